"""The workbench's server: one page and one address for its requests, for this machine and the holder of the token."""

import asyncio
import logging
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import FrameType
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from hornbeam.checks import whole_number
from hornbeam.data.wording import printable
from hornbeam.drawing.page import as_json
from hornbeam.errors import HornbeamError
from hornbeam.language import marked, speaking, tr
from hornbeam.workbench import responses
from hornbeam.workbench.requests import AnyRequest
from hornbeam.workbench.state import Workbench

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1 << 20
MAX_ERROR_LENGTH = 1000
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
UNSAVED = marked("The tree is not saved. Save it in the browser, or press Ctrl-C again to stop.")
STALE = marked("The tree was changed in another tab. This is how it stands now.")


class WorkbenchServer(uvicorn.Server):
    """It listens as soon as it is made, so its `address` can be opened before it runs."""

    def __init__(self, workbench: Workbench, port: int = 0) -> None:
        if whole_number("port", port, 0) > 65535:
            raise HornbeamError(f"port must be at most 65535, not {port}.")
        try:
            self.listener = socket.create_server((HOST, port))
        except OSError as error:
            raise HornbeamError(f"Port {port} cannot be used: {error.strerror}.") from None
        self.workbench, self.token, self.port = workbench, secrets.token_urlsafe(24), self.listener.getsockname()[1]
        self._launch_code: str | None = None
        self._worker = ThreadPoolExecutor(1)  # so that requests take turns at the workbench
        self._app = Starlette(routes=[Route("/", self._page), Route("/api", self._api, methods=["POST"])])
        self._warned_at: int | None = None
        quiet: dict[str, Any] = {"log_config": None, "log_level": "critical", "access_log": False}
        plain: dict[str, Any] = {"interface": "asgi3", "ws": "none", "lifespan": "off", "proxy_headers": False}
        super().__init__(uvicorn.Config(self._guarded, timeout_graceful_shutdown=1, **quiet, **plain))

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"

    def launch_address(self) -> str:
        """It leads to the `address`, but only once: others on this machine can see a browser's command line."""
        self._launch_code = secrets.token_urlsafe(24)
        return f"http://{HOST}:{self.port}/?launch={self._launch_code}"

    def run_until_stopped(self, browser: bool) -> None:
        """Work that is not saved by then is printed, as the Python that makes it again."""
        print(self.address, flush=True)
        _tell(tr("The workbench is at this address. Keep it to yourself, and press Ctrl-C here to stop."))
        if browser:  # a text browser would not return until it was closed
            threading.Thread(target=webbrowser.open, args=[self.launch_address()], daemon=True).start()
        try:
            with self.listener:
                self.run([self.listener])
        finally:
            self._worker.shutdown(wait=False, cancel_futures=True)
            if self.workbench.is_unsaved:
                _tell(tr("The tree was not saved. This Python makes it again:"))
                print(self.workbench.script(), flush=True)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """In place of Uvicorn's own, which would raise the signal again before the work could be printed."""
        if sig == signal.SIGINT and self.workbench.is_unsaved and self._warned_at != self.workbench.version:
            self._warned_at = self.workbench.version
            _tell(tr(UNSAVED))
        else:
            self.should_exit = True

    async def _guarded(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._diversion(Request(scope)) or self._app)(scope, receive, send)

    def _diversion(self, request: Request) -> Response | None:
        """What a request gets that may not pass. Another site can point its own name here, so the host is checked."""
        headers, host = request.headers, f"{HOST}:{self.port}"
        if headers.getlist("host") != [host]:
            return _error(403, f"The workbench answers only at {host}.")
        if headers.getlist("origin") not in ([], [f"http://{host}"]):
            return _error(403, "The workbench answers only its own page.")
        if self._launch_code and _is_same(request.query_params.get("launch", ""), self._launch_code):
            self._launch_code = None
            return RedirectResponse(self.address, 303, HEADERS)
        if not _is_same(headers.get("x-token") or request.query_params.get("token", ""), self.token):
            return _error(403, "The token is missing or wrong. Open the whole address that the command printed.")
        return None

    async def _page(self, _: Request) -> Response:
        return await self._in_turn(lambda: HTMLResponse(responses.document(self.workbench), headers=HEADERS))

    async def _api(self, request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    return _error(413, f"A request may have at most {MAX_REQUEST_BYTES:,} bytes.")
            action = msgspec.json.decode(body, type=AnyRequest)
        except (msgspec.DecodeError, UnicodeError, RecursionError, ClientDisconnect) as error:
            return _error(400, f"The request cannot be read: {error}.")
        return await self._in_turn(
            lambda: _error(409, tr(STALE)) if action.is_stale(self.workbench) else _reply(action.answer(self.workbench))
        )

    async def _in_turn(self, work: Callable[[], Response]) -> Response:
        return await asyncio.wrap_future(self._worker.submit(self._caught, work))

    def _caught(self, work: Callable[[], Response]) -> Response:
        try:
            with speaking(self.workbench.lang):
                return work()
        except HornbeamError as error:
            return _error(422, str(error))
        except OSError as error:
            return _error(507, f"{error.filename}: {error.strerror}.")
        except MemoryError:
            return _error(507, "There is not enough memory for this step.")
        except Exception as error:
            logging.getLogger(__name__).exception("A request failed")
            return _error(500, f"This is a fault in hornbeam ({type(error).__name__}). The work so far is kept.")


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _reply(answer: Any, status: int = 200) -> Response:
    if isinstance(answer, bytes):
        return Response(answer, status, HEADERS, "application/octet-stream")
    return Response(as_json(answer), status, HEADERS, "application/json")


def _error(status: int, message: str) -> Response:
    return _reply({"error": printable(message[:MAX_ERROR_LENGTH])}, status)


def _tell(line: str) -> None:
    with suppress(OSError):  # nobody is reading
        print(line, file=sys.stderr, flush=True)

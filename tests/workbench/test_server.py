"""The server's guards, and the command. Every request goes to a server that these tests have started."""

import http.client
import signal
import sys
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from support.command import COMMAND, finish, refusal, start
from support.workbenches import loans_file, replayed, request, serving

import hornbeam as hb
from hornbeam.workbench.server import MAX_REQUEST_BYTES

PLAN = {"target": "outcome", "algorithm": "id3", "max_depth": 1}


@pytest.fixture(scope="module")
def shared():
    with serving() as server:
        yield server


@pytest.fixture
def server(shared, tmp_path):
    (tmp_path / "out").mkdir()
    shared.workbench = hb.Workbench(loans_file(tmp_path), output=tmp_path / "out/model.json")
    shared.workbench.start(**PLAN)
    return shared


def send(server, name, /, **fields):
    return request(
        server.port, {"action": name, "version": server.workbench.version} | fields, {"X-Token": server.token}
    )


def test_it_listens_only_on_this_machine_with_a_long_token(server):
    assert server.listener.getsockname()[0] == "127.0.0.1"
    assert len(server.token) >= 32
    assert request(server.port, None, {}, "GET", f"/?token={server.token}")[0] == 200


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X-Token": ""}, "token"),
        ({"X-Token": "wröng"}, "token"),
        ({"Host": "elsewhere.example"}, "answers only at"),
        ({"Host": "127.0.0.1:1"}, "answers only at"),
        ({"Origin": "http://elsewhere.example"}, "its own page"),
        ({"Origin": "null"}, "its own page"),
    ],
)
def test_every_path_refuses_a_stranger(change, cause, server):
    step = {"action": "cutnode", "node": 0, "version": server.workbench.version}
    for target in [("POST", "/api"), ("GET", "/"), ("GET", "/loans.csv"), ("OPTIONS", "/api")]:
        status, answer = request(server.port, step, {"X-Token": server.token} | change, *target)
        assert (status, cause in answer["error"]) == (403, True)
    assert len(server.workbench.history) == 1


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b'{"action": "\xff"}', 400),
        (b'{"x": ' + b"[" * 100_000, 400),
        ({"action": "cutnode", "node": "0"}, 400),
        ({"action": "savemodel", "path": "other.json"}, 400),
        ({"action": "getfile", "name": "../loans.csv"}, 400),
        ({"action": "takesplit", "node": 0, "split": {"feature": "income", "cuts": list(range(101))}}, 400),
        ({"action": "cutnode", "node": 0, "version": 0}, 409),
        (b" " * (MAX_REQUEST_BYTES + 1), 413),
        ({"action": "cutnode", "node": -1}, 422),
        ({"action": "aboutnode", "node": 2**62}, 422),
        ({"action": "mergenodes", "nodes": []}, 422),
        ({"action": "goto", "position": 5}, 422),
        ({"action": "trysplit", "node": 0, "split": {"feature": "nothing"}}, 422),
        ({"action": "takesplit", "node": 0, "split": {"feature": "opened", "cuts": [1e300]}}, 422),
        ({"action": "getfile", "name": "score.sql", "dialect": "cobol"}, 422),
        ({"action": "starttree", "plan": {"target": "x" * 100_000}}, 422),
    ],
    ids=lambda each: str(each)[:40],
)
def test_a_bad_request_gets_a_clear_error_and_loses_nothing(body, status, server):
    before = send(server, "showtree")
    body = {"version": server.workbench.version} | body if isinstance(body, dict) else body
    found, answer = request(server.port, body, {"X-Token": server.token})
    assert (found, 10 < len(answer["error"]) <= 1000) == (status, True)
    assert send(server, "showtree") == before


def test_the_address_that_a_browser_is_started_with_works_once(server):
    launch, answers = urlsplit(server.launch_address()), []
    assert server.token not in launch.query
    for query in ("launch=", launch.query, launch.query):
        with closing(http.client.HTTPConnection(launch.netloc, timeout=120)) as connection:
            connection.request("GET", f"/?{query}")
            response = connection.getresponse()
            answers.append((response.status, response.getheader("Location")))
            assert response.getheader("X-Content-Type-Options") == "nosniff"
    assert answers == [(403, None), (303, server.address), (403, None)]


def test_no_file_is_served_even_with_the_token(server):
    for path in ("/loans.csv", "/../loans.csv", "/assets/page.js"):
        assert request(server.port, None, {"X-Token": server.token}, "GET", path)[0] == 404


def test_a_failed_save_leaves_the_work_unsaved_and_ready_to_download(server, tmp_path):
    (tmp_path / "out").rmdir()
    status, answer = send(server, "savemodel")
    assert (status, "model.json" in answer["error"], server.workbench.is_unsaved) == (507, True, True)
    (tmp_path / "out").mkdir()
    assert send(server, "savemodel")[1]["isUnsaved"] is False
    assert send(server, "getfile", name="model.json")[1] == (tmp_path / "out/model.json").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="A test cannot send Ctrl-C there")
def test_ctrl_c_asks_first_and_then_prints_the_unsaved_work(tmp_path):
    process = start([*COMMAND, "workbench", loans_file(tmp_path), "--target", "outcome", "--no-browser"])
    try:
        address = urlsplit(process.stdout.readline().strip())
        token = {"X-Token": parse_qs(address.query)["token"][0]}
        assert request(address.port, {"action": "starttree", "version": 0, "plan": PLAN}, token)[0] == 200
        process.send_signal(signal.SIGINT)
        assert any("press Ctrl-C again" in line for line in process.stderr)
        _, model = request(address.port, {"action": "getfile", "version": 1, "name": "model.json"}, token)
        process.send_signal(signal.SIGINT)
    except BaseException:
        process.kill()
        raise
    status, script, said = finish(process)
    assert (status, "Traceback" in said) == (0, False)
    assert replayed(script, tmp_path) == model


def test_the_command_refuses_before_it_serves(server, tmp_path):
    file = tmp_path / "loans.csv"
    assert "Did you mean 'outcome'" in refusal("workbench", file, "--target", "outcom")
    assert "cannot read a pipe" in refusal("workbench", "-")
    assert "would be overwritten" in refusal("workbench", file, "-o", file)
    assert f"Port {server.port} cannot be used" in refusal("workbench", file, "--port", server.port, "--no-browser")

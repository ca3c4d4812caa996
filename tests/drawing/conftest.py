import os
import shutil

import pytest
from support.pages import LAPTOP

from hornbeam.drawing import fonts

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
BROWSER = os.environ.get("HORNBEAM_BROWSER", "chromium")


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which(BROWSER)):
        pytest.skip(f"{BROWSER} is not on PATH")
    with api.sync_playwright() as playwright:
        if BROWSER.startswith("firefox"):  # by WebDriver BiDi, which needs no patched build
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="package")
def tab(browser):
    tab = browser.new_page(viewport=LAPTOP)
    tab.set_default_timeout(15_000)
    return tab


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a drawing. Anything that it logs, throws, pops up or requests fails the test."""
    events = []
    names = ("console", "pageerror", "dialog", "request")

    def record(event):
        if not getattr(event, "url", "").startswith(tmp_path.as_uri()):
            events.append(event)

    def open_drawing(drawing, name="tree.html", screen=LAPTOP):
        drawing.save(tmp_path / name)
        if tab.viewport_size != screen:
            tab.set_viewport_size(screen)
        tab.goto((tmp_path / name).as_uri())
        return tab

    for name in names:
        tab.on(name, record)
    yield open_drawing
    for name in names:
        tab.remove_listener(name, record)
    assert events == []


@pytest.fixture
def cjk_font():
    if not any(family in fonts.PREFERRED for family, _ in fonts._installed()):
        pytest.skip("no CJK font is installed")

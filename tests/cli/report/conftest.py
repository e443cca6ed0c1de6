import itertools
import re
import sys

import pytest
from browser import Browser
from program import BIN, ROOT, tidemark

# No two pages share a name, or the browser could show one from its cache.
NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="session")
def browser(folder):
    browser = Browser(folder)
    yield browser
    browser.close()


@pytest.fixture
def show(browser, folder, request):
    """Writes a report and opens it. No test may leave a message in the console, or make another request."""
    name = re.sub(r"\W", "_", request.node.name)[:100] + f"_{next(NUMBERS)}.html"

    def show(*arguments, wrap=None, width=1360):
        page = tidemark("report", *arguments, "-o", "-").stdout
        (folder / name).write_text(wrap(page) if wrap else page)
        browser.resize(width)
        browser.visit(name)
        if not wrap:
            browser.wait_until_drawn()
        return browser

    browser.console.clear()
    browser.server.requests.clear()
    yield show
    assert browser.console == []
    assert browser.server.requests == [f"/{name}"]


@pytest.fixture(scope="session")
def live_recording(tmp_path_factory):
    """A run on the CPU that leaks through a variable, and lets go of it before it exits."""
    if not (BIN.parent / "lib/tidemark").exists():
        pytest.skip("this build does not record")
    out = tmp_path_factory.mktemp("live") / "run.tidemark"
    tidemark("run", "-o", out, "--", sys.executable, ROOT / "tests/live/trainers/keepers.py", "view")
    return out

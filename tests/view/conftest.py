import shutil

import pytest

from tests.view.support import wait_until_drawn


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the view's tests need playwright")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("the view's tests need Chromium, and there is no `chromium` on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture(scope="package")
def tab(browser):
    """One for all tests, since each new tab is a new process. With it, what it asked for and what it logged."""
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    return page, requests, complaints


@pytest.fixture
def show(tab, tmp_path):
    """Opens a session's page. The test fails if that asks for anything else, or writes to the console."""
    (page, requests, complaints), file = tab, tmp_path / "view.html"
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    requests.clear()
    complaints.clear()

    def open_page(session, fragment=""):
        session.view(file)
        page.goto(file.as_uri() + fragment)
        wait_until_drawn(page)
        return page

    yield open_page
    page.evaluate("localStorage.clear()")
    page.evaluate("new Promise(requestAnimationFrame)")  # Lets the last of its reports arrive.
    assert (set(requests), complaints) == ({file.as_uri()}, [])

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens HTML at a phone's width. The test fails if the page has an error or asks for any other file."""
    tab, problems = browser.new_page(viewport={"width": 380, "height": 800}), []
    file = tmp_path / "page.html"
    tab.on("pageerror", problems.append)
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("request", lambda request: request.url != file.as_uri() and problems.append(request.url))

    def opened(html):
        file.write_text(html, encoding="utf-8")
        tab.goto(file.as_uri())
        return tab

    yield opened
    tab.close()
    assert not problems

"""Fixtures that open reports in a real browser."""

import shutil
from pathlib import Path

import pytest

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    # Playwright's event loop stays running in this thread, so it must end before other modules' tests.
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def open_report(browser):
    """Open an HTML file as a Playwright page. A script error or any other request fails the test."""
    pages, problems = [], []

    def open_file(path, **device):
        address = Path(path).resolve().as_uri()
        page = browser.new_page(**{"viewport": {"width": 1400, "height": 900}, **device}, offline=True)
        pages.append(page)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or problems.append(sent.url))
        page.goto(address)
        return page

    yield open_file
    for page in pages:
        page.close()
    assert problems == []

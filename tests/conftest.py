"""Fixtures that open reports and the workbench in a real browser."""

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
def open_page(browser):
    """Open an address as a Playwright page. A script error or a request to anywhere else fails the test."""
    pages, problems = [], []

    def open_address(address, **device):
        def note(message):
            # Chromium logs every answer of 400, which is how the workbench refuses an edit.
            if message.type == "error" and "status of 400" not in message.text:
                problems.append(message.text)

        page = browser.new_page(**{"viewport": {"width": 1400, "height": 900}, **device})
        pages.append(page)
        page.on("pageerror", problems.append)
        page.on("console", note)
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or problems.append(sent.url))
        page.goto(address)
        return page

    yield open_address
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def open_report(open_page):
    """Open an HTML file with the network off."""
    return lambda path, **device: open_page(Path(path).resolve().as_uri(), offline=True, **device)

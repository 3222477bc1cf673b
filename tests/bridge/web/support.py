"""A real browser, and a bare connection to a page's server."""

import contextlib
import json
import shutil
from urllib.parse import urljoin

import aiohttp
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import require

PATIENCE = 90
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def chromium():
    """For modules without async tests: Playwright holds the thread's event loop."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(path, "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@contextlib.contextmanager
def tab(browser, url, *, tolerated=None, **options):
    """A narrow window that must show no error, ask no other server, and fit its width."""
    with browser.new_context(**{"viewport": {"width": 420, "height": 600}} | options) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page, errors, requests = context.new_page(), [], []
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [error for error in errors if not (tolerated and tolerated in error)] == []
    assert all(request.startswith(url) for request in requests)


def page_address(process):
    line = process.stdout.readline()
    assert line.startswith("page at http://127.0.0.1:"), line
    return line.split()[-1]


@contextlib.asynccontextmanager
async def live(url, page, **options):
    async with (
        aiohttp.ClientSession() as client,
        client.ws_connect(urljoin(url, f"{page}/live"), **options) as socket,
    ):
        yield socket


async def ask(socket, **question):
    await socket.send_str(json.dumps(question))
    return await socket.receive_json(timeout=PATIENCE)

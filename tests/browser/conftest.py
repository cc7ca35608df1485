"""Chromium, and pages that fail a test on an error or a request beyond localhost."""

import os
import re
import shutil
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from built_book import get_site_directory
from playwright.sync_api import expect, sync_playwright

NO_BROWSER_MESSAGE = (
    "no browser: put Chromium on PATH (apt install chromium), "
    "or run `.venv/bin/playwright install chromium`"
)
# The omnibox popups cost a renderer process for each context. This switch replaces
# Playwright's own, so it repeats those that affect rendering or the network.
DISABLED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "PaintHolding,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,"
    "OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
)
# Playwright matches a pattern itself; a predicate would pass each request to Python.
EXTERNAL_URL = re.compile(r"^[a-z]+://(?!/|(localhost|127\.0\.0\.1)(:\d+)?/)")
# A long timeout prevents false failures on a loaded machine.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    """The Chromium on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(path).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER_MESSAGE)
        # Without a GPU, Chromium would otherwise emulate one in software.
        chromium = playwright.chromium.launch(
            executable_path=path,
            args=["--disable-gpu", f"--disable-features={DISABLED_FEATURES}"],
        )
        yield chromium
        chromium.close()


@pytest.fixture
def problems():
    """The console errors and outside requests from this test's pages."""
    messages = []
    yield messages
    assert messages == []


@pytest.fixture
def new_page(browser, problems):
    """Open a monitored page; keywords go to Playwright's ``new_context``."""
    contexts = []

    def block_request(route):
        problems.append(f"request beyond localhost: {route.request.url}")
        route.abort()

    def record_console_error(message):
        if message.type == "error":
            problems.append(f"console: {message.text} ({message.location['url']})")

    def open_page(width=1280, height=900, **options):
        viewport = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=viewport, **options))
        contexts[-1].route(EXTERNAL_URL, block_request)
        page = contexts[-1].new_page()
        page.on("console", record_console_error)
        page.on("pageerror", lambda error: problems.append(f"script: {error.stack}"))
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    """A monitored desktop page in the light theme."""
    return new_page()


@pytest.fixture
def show_figure(new_page, tmp_path):
    """Save a figure and open it, with reduced motion unless a keyword overrides it."""

    def open_figure(figure, **options):
        page = new_page(**{"reduced_motion": "reduce", **options})
        page.goto(figure.save(tmp_path / "figure.html").as_uri())
        return page

    return open_figure


@pytest.fixture(scope="session")
def site_url(browser):
    """The built book, served only under a sub-path, as GitHub Pages serves it."""
    site_directory, prefix = get_site_directory(), "/some/where"

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=site_directory)

        def translate_path(self, path):
            has_prefix = path.startswith(prefix)
            return super().translate_path(
                path[len(prefix) :] if has_prefix else "/none"
            )

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{prefix}"
        server.shutdown()

import shutil
from contextlib import contextmanager
from functools import partial

import pytest
from playwright.sync_api import sync_playwright
from serving import served


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"  # the first is much the lightest
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on the PATH")
    return playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """A test also fails on a script's error, or a request to anywhere else."""

    @contextmanager
    def opened(gallery, view="", *, width=1200, colours="light", latency=0, **server):
        look = {"viewport": {"width": width, "height": 800}, "color_scheme": colours}
        with served(gallery, **server) as client, browser.new_context(**look) as context:
            page, address, faults = context.new_page(), str(client.base_url), []
            page.on("pageerror", faults.append)
            page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
            page.on("request", lambda one: one.url.removeprefix("blob:").startswith(address) or faults.append(one.url))
            page.goto(f"{address}#/{view}")
            if latency:
                (network := context.new_cdp_session(page)).send("Network.enable")
                slow = {"offline": False, "latency": latency, "downloadThroughput": -1, "uploadThroughput": -1}
                network.send("Network.emulateNetworkConditions", slow)
            yield page
            assert not faults

    return opened


@pytest.fixture
def slowly(visit):
    """As `visit`, and every request takes a tenth of a second longer."""
    return partial(visit, latency=100)

"""Drive the page as a user would."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def button(page, name):
    scope = page.get_by_role("dialog").last if page.get_by_role("dialog").count() else page.get_by_role("main")
    return scope.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def pick(page, name):
    page.get_by_role("option").filter(has=page.locator("img"), has_text=name).click()


def told(page, words):
    """Waits for the notice, and for the view to be drawn again. Names stand between marks that isolate them."""
    expect(page.locator("#notice")).to_contain_text(re.compile("[\u2068\u2069]?".join(map(re.escape, words))))
    expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")


class Held:
    """Holds back the requests that match, as a slow connection would, until `release`."""

    def __init__(self, page, pattern):
        self._page, self._pattern, self.routes = page, re.compile(pattern), []
        page.route(self._pattern, lambda route: self.routes.append(route))

    def wait(self):
        while not self.routes:
            self._page.wait_for_timeout(20)

    def release(self):
        for route in self.routes:
            route.continue_()
        self._page.unroute(self._pattern)

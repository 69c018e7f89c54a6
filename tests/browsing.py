"""Drive the page as a user would."""

import re

from playwright.sync_api import expect
from scenes import face_in

expect.set_options(timeout=20_000)


def button(page, name):
    scope = page.get_by_role("dialog").last if page.get_by_role("dialog").count() else page.get_by_role("main")
    return scope.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def pick(page, name):
    page.get_by_role("option").filter(has=page.locator("img"), has_text=name).click()


def choose_files(page, files, picker=0):
    page.locator("input[type=file]").nth(picker).set_input_files(files)


def table(text, name="names.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def turn_to(page, view):
    page.evaluate("view => { location.hash = `/${view}` }", view)


def isolating(words):
    """Names stand between marks that isolate them."""
    return re.compile("[\u2068\u2069]?".join(map(re.escape, words)))


def told(page, words):
    """Waits for the notice, and for the view to be drawn again."""
    expect(page.locator("#notice")).to_contain_text(isolating(words))
    expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")


def in_notice(page, name):
    return page.locator("#notice").get_by_role("button", name=name)


def asked(page, faces=None):
    """Waits for a question that can be answered."""
    if faces:
        expect(page.locator(".heap li")).to_have_count(faces)
    expect(page.locator(".question[data-ready=true]")).to_be_visible()


def pulses(page, times=2):
    """Waits until the page has heard from the server, and has had the time to act on it."""
    for _ in range(times):
        page.wait_for_event("response", lambda response: "pulse" in response.url)


def actions(gallery):
    return [step.action for step in gallery.history()]


def suggest_grace(archive):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace"), archive.group()


class Held:
    """Holds back the requests that match, as a slow connection would, until `release` or `fail`."""

    def __init__(self, page, pattern):
        self._page, self._pattern, self.routes = page, re.compile(pattern), []
        page.route(self._pattern, lambda route: self.routes.append(route))

    def wait(self):
        while not self.routes:
            self._page.wait_for_timeout(20)

    def release(self):
        self._end(lambda route: route.continue_())

    def fail(self):
        self._end(lambda route: route.abort())

    def _end(self, end):
        self.wait()
        for route in self.routes:
            end(route)
        self._page.unroute(self._pattern)


class Failing:
    """Fails the requests that match, until `mend`."""

    def __init__(self, page, pattern):
        self._page, self._pattern = page, re.compile(pattern)
        page.route(self._pattern, lambda route: route.abort())

    def mend(self):
        self._page.unroute(self._pattern)

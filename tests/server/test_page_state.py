"""The page acts on what is true: with slow answers, quick hands, and other people at work."""

import shutil
import socket
import zipfile
from dataclasses import replace

import pytest
from browsing import Failing, Held, actions, asked, button, in_notice, press, suggest_grace, table, told
from made_media import acted, write_film
from marionette_driver import Wait
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect
from scenes import COLLINS, HOPPER, album, face_in, head, retaken, saved
from serving import served

from lineament import Gallery


@pytest.fixture
def fresh(tmp_path, recognizer):
    (album(tmp_path / "photos") / "torn.jpg").write_text("words")
    with Gallery(tmp_path / "new.db", recognizer) as gallery:
        yield gallery


def test_from_a_folder_to_a_named_archive_with_no_terminal(visit, fresh, tmp_path):
    with visit(fresh, folders=[tmp_path / "photos"]) as page:
        press(page, "Scan the folder")
        told(page, "Scanned 6 files, and found 6 new faces. 1 file could not be read.")
        page.get_by_role("link", name="See the list").click()
        expect(page.locator("details")).to_contain_text("torn.jpg: not a readable")
        press(page, "Import a catalogue…")
        page.get_by_label("File").set_input_files(table("photo,people\nnavy/a1.jpg,Grace\n"))
        press(page, "Import")
        told(page, "Suggested names for 3 faces")
        page.get_by_role("link", name="Review").click()
        asked(page, 3)
        expect(page.locator(".shortlist li").first).to_contain_text("Grace")
        expect(page.locator(".question")).to_contain_text("the catalogue (line 2)", ignore_case=True)
        page.keyboard.press("1")
        told(page, "Confirmed 3 faces as Grace")
        page.keyboard.type("Eileen\n")
        told(page, "Confirmed 3 faces as Eileen")
        page.get_by_role("link", name="Export the names").click()
        press(page, "Write sidecars")
        told(page, "Wrote 5 sidecars")
        assert "Eileen" in (tmp_path / "photos/both.jpg.xmp").read_text()


def test_the_main_path_in_firefox(fresh, tmp_path):
    """Playwright drives only its own build of Firefox, so this goes through Mozilla's Marionette."""
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")

    def shown(words):
        found = Wait(driver, 40).until(
            lambda _: driver.find_elements("xpath", f"//body//*[contains(text(), '{words}')]")
        )
        Wait(driver, 40).until(lambda _: not driver.find_elements("css selector", "main[aria-busy=true]"))
        return found[0]

    def type_keys(keys):
        driver.actions.sequence("key", "keyboard").send_keys(keys).perform()

    with served(fresh, folders=[tmp_path / "photos"]) as client, socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
        spare.close()
        # Whatever it would fetch for itself goes to a proxy that is our own server, and is refused there.
        proxy = {
            f"network.proxy.{kind}{part}": value
            for kind in ("http", "ssl")
            for part, value in (("", "127.0.0.1"), ("_port", client.base_url.port))
        }
        prefs = proxy | {"network.proxy.type": 1, "network.proxy.failover_direct": False, "network.dns.disabled": True}
        driver = Marionette(bin=firefox, port=port, headless=True, prefs=prefs, gecko_log=str(tmp_path / "firefox.log"))
        try:
            driver.start_session(), driver.navigate(str(client.base_url))
            shown("Scan the folder").click(), shown("Scanned 6 files")
            for name in ("Grace", "Eileen"):
                Wait(driver, 40).until(lambda _: driver.find_elements("css selector", ".question[data-ready=true]"))
                type_keys(f"{name}\ue007"), shown(f"as \u2068{name}")
            shown("Export the names").click(), shown("Write sidecars").click(), shown("Wrote 5 sidecars")
        finally:
            driver.quit(in_app=False), driver.cleanup()
    assert [one.faces for one in fresh.people()] == [3, 3]


def test_the_queue_takes_a_refusal_a_skip_and_an_unticked_face(visit, archive):
    suggest_grace(archive)
    with visit(archive) as page:
        asked(page, 3)  # Eileen's, before Grace's two
        page.keyboard.press("ArrowRight")
        asked(page, 2)
        page.get_by_label("in both.jpg").uncheck()
        page.keyboard.press("1")
        told(page, "Confirmed 1 face as Grace")
        page.keyboard.press("Control+z")
        told(page, "Undid")
        asked(page, 2)
        page.keyboard.press("-")
        told(page, "2 faces will not be suggested as Grace again")
    archive.group()
    assert (archive.sightings(suggested=True), archive.person("Grace").faces) == ([], 1)


def test_nothing_acts_between_a_request_and_its_redraw(visit, archive):
    with visit(archive, "review/unnamed") as page:
        page.get_by_label("Group 1").press("Space")
        page.keyboard.press("Enter")
        saving = Held(page, "/name$")
        page.keyboard.type("Ada\n")
        saving.wait()
        expect(button(page, "Cancel")).to_be_disabled()
        for key in ("Escape", "ArrowRight", "Space", "Enter"):
            page.keyboard.press(key)
        saving.release()
        told(page, "as Ada")
        page.keyboard.type("Mic hael Nunn\n", delay=60)
        told(page, "A name cannot be typed here")
        assert (actions(archive), page.get_by_role("dialog").count()) == (["name"], 0)


def test_a_double_click_acts_once_and_undo_means_its_own_step(visit, archive):
    suggest_grace(archive)
    with visit(archive, "people/1") as page:
        button(page, "Accept all").dblclick(delay=150)
        told(page, "Confirmed 2 faces")
        archive.correct.name_group(face_in(archive, "b1.jpg").group, "Eileen")
        in_notice(page, "Undo").dblclick(delay=150)
        told(page, "Undid: accepted 2 faces: Grace")
        assert [(one.person, one.faces) for one in archive.people()] == [("Eileen", 3), ("Grace", 1)]
        page.get_by_role("link", name="History").click()
        page.get_by_role("button", name="Redo: Accepted").click()
        told(page, "Redid")
        assert actions(archive) == ["redo", "undo", "name", "accept", "name"]


def test_accept_all_means_the_faces_on_the_screen_and_a_stale_action_is_refused(visit, archive, tmp_path):
    suggest_grace(archive)
    with visit(archive, "people/1") as page:
        expect(page.locator(".faces li")).to_have_count(3)
        Failing(page, "pulse")
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        archive.scan(saved(retaken(HOPPER, 3), tmp_path / "photos/a3.jpg")), archive.group()
        press(page, "Accept all")
        told(page, "Confirmed 2 faces")
        page.get_by_label("in a3.jpg").check()
        archive.correct.name_faces([face_in(archive, "a3.jpg").face_id], "Someone else")
        press(page, "Not a face")
        told(page, "changed since you saw it")
        assert face_in(archive, "a3.jpg").person == "Someone else"


def test_two_tabs_follow_each_other_and_a_server_that_comes_back(browser, gallery):
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        with served(gallery) as client:
            first.goto(f"{client.base_url}#/people/1"), second.goto(f"{client.base_url}#/people/abc")
            expect(second.locator(".people a")).to_have_text(["Eileen", "Grace"])
            press(first, "Forget…"), press(first, "Forget for good")
            expect(second.locator(".people a")).to_have_text(["Eileen"])
        expect(second.get_by_role("alert")).to_contain_text("does not answer")
        gallery.rename("Eileen", "Collins")
        with served(gallery, port=client.base_url.port):
            expect(second.locator(".people a")).to_have_text(["Collins"])
            expect(second.get_by_role("alert")).to_have_count(0)


def test_back_and_reload_keep_the_search_the_page_the_scroll_and_the_focus(visit, gallery):
    (face,) = gallery.recognizer.faces(HOPPER)
    names = [*(f"Ali {number:03}" for number in range(110)), "Li"]
    list(gallery.enroll_each((name, replace(face, crop=face.crop + number)) for number, name in enumerate(names)))
    assert gallery.browse.people("li", limit=1).items[0].person == "Li"
    with visit(gallery, "people") as page:
        page.get_by_label("Find by name").press_sequentially("ali")
        expect(page.get_by_role("main").get_by_role("status")).to_have_text("110 people")
        press(page, "Next")
        page.get_by_role("link", name="Ali 090").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Ali 090")
        for come_back in (page.go_back, page.reload):
            come_back()
            expect(page.get_by_role("link", name="Ali 090")).to_be_focused()
            expect(page.get_by_role("link", name="Ali 090")).to_be_in_viewport()
            expect(page.get_by_label("Find by name")).to_have_value("ali")
        page.go_back()
        expect(page.locator(".pager")).to_contain_text("1 to 48 of 110")


def test_ticks_are_kept_between_pages(visit, archive):
    ids = [
        archive.correct.add_face(face_in(archive, "both.jpg").photo, (11 * n, 250, 11 * n + 9, 259)).face_ids
        for n in range(48)
    ]
    for one in ids:
        archive.correct.split(one)
    with visit(archive, "review/unnamed") as page:
        page.get_by_label("Group 1", exact=True).check()
        press(page, "Next")
        page.get_by_label("Group 50").check()
        press(page, "Merge")
        told(page, "Merged 2 groups")
    assert archive.groups()[0].faces == 4


def test_photos_are_browsed_by_people_together_opened_at_their_place_and_downloaded(visit, archive, tmp_path):
    first, second = head(HOPPER).copy(), head(COLLINS).copy()
    saved(first, tmp_path / "photos/book.tif", save_all=True, append_images=[second])
    write_film(tmp_path / "photos/film.mp4", acted([(second, 1, 2, 60)], 2))
    archive.scan(tmp_path / "photos"), archive.group()
    for file, name in (("a1.jpg", "Grace"), ("b1.jpg", "Eileen")):
        archive.correct.name_group(face_in(archive, file).group, name)
    with visit(archive, "people/2") as page:
        for place, width in (("page 2", 250), ("0:00 to 0:02", 640)):
            page.get_by_role("link", name=place).click()
            expect(page.locator(".frame img")).to_have_js_property("naturalWidth", width)
            expect(page.locator(".question")).to_contain_text("Confirmed by")
            expect(page.locator(".box")).to_have_text(["Eileen"])
            page.go_back()
        press(page, "See photos"), press(page, "Together with…")
        page.keyboard.type("grace\n")
        expect(page.get_by_role("main").get_by_role("status")).to_have_text("1 photo")
        with page.expect_download() as saving:
            press(page, "Download these photos")
        assert sorted(zipfile.ZipFile(saving.value.path()).namelist()) == ["both.jpg"]
        page.get_by_label("From").fill("1923"), page.keyboard.press("Enter"), page.keyboard.press("Tab")
        expect(page.get_by_role("main")).to_contain_text("No photo fits")

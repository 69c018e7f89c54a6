"""The page says enough, and nothing false."""

import itertools

import pytest
from browsing import Failing, Held, asked, choose_files, press, suggest_grace, table, told, turn_to
from made_media import pdf_with
from playwright.sync_api import expect
from scenes import COLLINS, HOPPER, STRANGER, face_in, head, retaken, saved


def test_summaries_count_what_was_done_and_name_what_was_not(slowly, archive, tmp_path):
    with slowly(archive, "collection", folders=[tmp_path / "photos"]) as page:
        for summary in ("Suggested names for 3 faces. 1 row could not", "Suggested names for 0 faces. 1 row could not"):
            press(page, "Import a catalogue…")
            page.get_by_label("File").set_input_files(table("photo,people\na1.jpg,Grace\na1.jpg,Grace\nx.jpg,Bo; Cy\n"))
            press(page, "Import")
            told(page, summary)

        turn_to(page, "review")
        asked(page, 3)
        page.get_by_label("in both.jpg").uncheck()
        page.keyboard.press("1")
        told(page, "Confirmed 2 faces as Grace")

        (tmp_path / "photos/navy/a2.jpg").unlink()
        turn_to(page, "collection"), press(page, "Scan for changes")
        told(page, "Scanned 5 files, and found 0 new faces. 1 file is missing.")
        expect(page.locator(".steps > li").first).to_contain_text("a2.jpg: this file is missing")
        press(page, "Write sidecars")
        told(page, "1 photo was skipped")
        expect(page.locator(".steps > li").first).to_contain_text("a2.jpg")


def test_a_pdf_of_text_is_shown_and_a_download_of_nothing_is_refused(slowly, empty, tmp_path):
    (tmp_path / "letter.pdf").write_bytes(pdf_with(head(HOPPER), "unused"))
    empty.scan(tmp_path / "letter.pdf")
    with slowly(empty, "photos") as page:
        failing = Failing(page, "/picture")
        page.get_by_role("link", name="letter.pdf").click()
        expect(page.locator(".stage")).to_have_text("Opening…")
        failing.mend()
        expect(page.locator(".frame img[src^='blob:']")).to_be_visible()
        page.go_back()
        page.on("download", lambda _: pytest.fail("an empty zip was saved"))
        page.get_by_label("To", exact=True).fill("1800")
        press(page, "Download these photos")
        told(page, "nothing to download")


def test_clear_strangers_who_are_inconclusive_get_a_reason(slowly, gallery, shared):
    photos = sorted(path for path in (shared / "photos/strangers").rglob("*.jpg"))[:16]
    faces = {photo: gallery.recognizer.faces(photo, face="largest")[0] for photo in photos}
    clear = (pair for pair in itertools.combinations(photos, 2) if not any(faces[one].reasons for one in pair))
    pair = next(pair for pair in clear if gallery.recognizer.verify(*map(faces.get, pair)).verdict == "inconclusive")
    with slowly(gallery, "compare") as page:
        failing = Failing(page, "page/compare")
        for picker, photo in enumerate(pair):
            choose_files(page, photo, picker)
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        failing.mend()
        expect(page.locator(".verdict h2")).to_have_text("Inconclusive")
        expect(page.locator(".verdict")).to_contain_text("too low for a match, but not low enough to rule one out")


def test_identify_says_that_two_pass_tells_namesakes_apart_and_drops_the_forgotten(slowly, gallery, tmp_path):
    gallery.enroll("Grace", retaken(HOPPER, 2), new=True)
    with slowly(gallery, "people") as page:
        expect(page.locator(".people a")).to_have_text(["Eileen", "Grace (no. 1)", "Grace (no. 3)"])
        turn_to(page, "identify")
        choose_files(page, saved(retaken(HOPPER), tmp_path / "a.jpg"))
        expect(page.locator(".verdict")).to_contain_text("2 people pass")
        expect(page.locator(".candidates .named")).to_contain_text(["Grace (no. ", "Grace (no. "])
        searching = Held(page, "api/identify")
        gallery.forget(3)
        searching.wait()
        expect(page.locator(".candidates")).to_have_count(0)  # though no new result has come
        searching.release()
        expect(page.locator(".candidates li > a:not(.quiet)")).to_have_text(["Grace", "Eileen"])


def test_the_forgotten_leave_a_question_that_is_on_the_screen(slowly, archive):
    suggest_grace(archive)
    archive.correct.name_group(face_in(archive, "b1.jpg").group, "Eileen")
    with slowly(archive) as page:
        expect(page.locator(".shortlist")).to_contain_text("Grace")
        Held(page, "page/question")
        archive.forget("Grace", keep_suggested=True)
        expect(page.get_by_role("main")).not_to_contain_text("Grace")
        expect(page.locator("main img.face")).to_have_count(0)


def test_a_search_shows_that_it_works_and_finds_the_words_stored_with_a_person(slowly, gallery, text_model):
    gallery.enroll("Sam", STRANGER, description="the ship's cook")
    with slowly(gallery, "people") as page:
        searching = Held(page, "api/search")
        page.get_by_label("Find by description").fill("cook"), page.keyboard.press("Enter")
        expect(page.locator(".waiting:has(progress)")).to_contain_text("its model is loaded")
        searching.fail()
        expect(page.locator(".people a").first).to_have_text("Sam")


def test_each_page_of_a_document_is_reached_and_only_those_on_one_page_are_together(slowly, archive, tmp_path):
    first, *rest = (picture.copy() for picture in (head(HOPPER), head(HOPPER).point(lambda _: 200), head(COLLINS)))
    saved(first, tmp_path / "photos/book.pdf", save_all=True, append_images=rest)
    archive.scan(tmp_path / "photos"), archive.group()
    for file, name in (("a1.jpg", "Grace"), ("b1.jpg", "Eileen")):
        archive.correct.name_group(face_in(archive, file).group, name)
    with slowly(archive, "people/2") as page:
        expect(page.locator(".folk li")).to_have_text(["Grace1 picture together"])
        press(page, "See photos")
        page.get_by_role("link", name="book.pdf").click()
        expect(page.locator(".box")).to_have_text(["Eileen"])
        for names in ([], ["Grace"]):
            press(page, "Previous")
            expect(page.locator(".frame img")).to_be_visible()
            expect(page.locator(".box")).to_have_text(names)
        expect(page.get_by_label("Where in the file").locator("option")).to_have_text(
            ["page 1: Grace", "page 2", "page 3: Eileen"]
        )
        turn_to(page, "people/2"), press(page, "1 picture together")
        expect(page.locator(".piles .file")).to_have_text(["both.jpg"])


def test_every_tab_is_seen_at_phone_width(slowly, archive):
    with slowly(archive, width=320) as page:
        asked(page)
        expect(tabs := page.get_by_role("navigation").get_by_role("link")).to_have_count(7 + 6)
        for tab in tabs.all():
            expect(tab).to_be_in_viewport(ratio=1)

"""Nothing that was typed or chosen is lost."""

import time
import zipfile

from browsing import Failing, Held, choose_files, pick, press, told, turn_to
from playwright.sync_api import expect
from scenes import COLLINS, HOPPER, face_in, retaken, saved
from serving import served


def test_a_download_takes_a_date_that_has_just_been_typed(slowly, archive):
    suggested = archive.correct.name_group(face_in(archive, "a1.jpg").group, "Grace")
    for file, date in (("a1.jpg", "1950"), ("a2.jpg", "1984")):
        archive.correct.annotate(face_in(archive, file).photo, date=date)
    with slowly(archive, f"people/{suggested.person_id}") as page:
        press(page, "See photos")
        expect(page.get_by_role("main").get_by_role("status")).to_have_text("3 photos")
        Held(page, r"page/photos\?")
        page.get_by_label("From").press_sequentially("1960")
        with page.expect_download() as saving:
            press(page, "Download these photos")
        assert zipfile.ZipFile(saving.value.path()).namelist() == ["a2.jpg"]


def test_identify_keeps_a_description_that_was_typed_before_the_photo_was_read(slowly, gallery, tmp_path, text_model):
    with slowly(gallery, "identify") as page:
        page.get_by_label("Description").fill("an old woman")
        reading = Held(page, "page/preview")
        choose_files(page, saved(retaken(HOPPER), tmp_path / "a.png"))
        reading.wait()
        page.get_by_label("Description").fill("glasses"), page.keyboard.press("Enter")
        reading.fail()
        expect(page.locator(".verdict")).to_contain_text("these words: glasses")
        expect(page.get_by_label("Description")).to_have_value("glasses")


def test_a_merge_and_more_photos_keep_every_description(slowly, gallery, tmp_path):
    gallery.correct.describe("Grace", "in uniform")
    gallery.enroll("Amazing", retaken(HOPPER), description="glasses")
    with slowly(gallery, "people/3") as page:
        press(page, "Merge…"), pick(page, "Grace")
        failing = Failing(page, "/merge$")
        expect(page.get_by_role("dialog")).to_contain_text("Are they one person?")
        press(page, "Merge")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("does not answer")
        failing.mend()
        press(page, "Merge")
        told(page, "Merged into Grace")
        expect(page.get_by_label("Description")).to_have_value("in uniform; glasses")

        turn_to(page, "people"), press(page, "Add a person…")
        page.get_by_label("Name", exact=True).fill("Grace"), pick(page, "Grace")
        choose_files(page, saved(retaken(HOPPER, 2), tmp_path / "a.jpg"))
        page.get_by_label("Description, if").fill("a cap")
        press(page, "Add")
        told(page, "Added 1 face of Grace")
    assert gallery.person("Grace").description == "in uniform; glasses; a cap"


def test_a_cancelled_scan_can_be_resumed_though_another_job_came_after_it(slowly, empty, tmp_path):
    def endless(job):
        while True:
            job.update("Scanning", 0, 1), time.sleep(0.01)

    with slowly(empty, "history", folders=[saved(retaken(HOPPER), tmp_path / "photos/a.jpg").parent]) as page:
        empty.jobs.start("scan", endless, {"kind": "scan"})
        empty.jobs.start("group", lambda job: {"groups": 0}, {"kind": "group"})
        page.get_by_role("button", name="Cancel: Scan").click()
        told(page, "It was cancelled")
        page.reload()
        failing = Failing(page, "/resume$")
        page.get_by_role("button", name="Resume: Scan").click()
        told(page, "does not answer")
        failing.mend()
        page.get_by_role("button", name="Resume: Scan").click()
        told(page, "Scanned 1 file, and found 1 new face")
        expect(page.get_by_role("button", name="Resume: Scan")).to_have_count(0)


def test_compare_and_identify_carry_on_when_the_server_is_back_with_a_new_token(browser, gallery, tmp_path):
    first, second = "the-first-long-token", "the-second-long-token"
    with browser.new_context() as context:
        page = context.new_page()
        with served(gallery, first) as client:
            page.goto(f"{client.base_url}#token={first}")
            page.get_by_role("link", name="Identify").click()
            expect(page.locator("#gallery")).to_contain_text("2 people")
        choose_files(page, saved(retaken(COLLINS), tmp_path / "b.jpg"))
        page.get_by_role("link", name="Compare").click()
        choose_files(page, HOPPER), choose_files(page, saved(retaken(HOPPER), tmp_path / "a.jpg"), picker=1)
        expect(page.locator(".picker .problem")).to_have_count(2)
        with served(gallery, second, port=client.base_url.port):
            expect(page.get_by_label("Token")).to_be_visible()
            page.goto(f"{client.base_url}#token={second}")
            page.get_by_role("link", name="Compare").click()
            expect(page.locator(".verdict h2")).to_have_text("Match")
            expect(page.get_by_role("alert")).to_have_count(0)
            page.get_by_role("link", name="Identify").click()
            expect(page.locator(".verdict h2")).to_have_text("Eileen")


def test_unsaved_details_outlast_a_failure_a_refusal_and_another_view(slowly, archive):
    face = face_in(archive, "a1.jpg")
    with slowly(archive, f"photos/face/{face.face_id}") as page:
        page.get_by_label("Notes").fill("On the back: 0-1 at half time")
        page.get_by_label("Date").fill("last Tuesday week")
        failing = Failing(page, "/annotate$")
        press(page, "Save")
        told(page, "does not answer")
        failing.mend()
        press(page, "Save")
        told(page, "last Tuesday week")
        archive.correct.annotate(face.photo, place="Arlington")
        turn_to(page, "history"), page.go_back()
        page.get_by_label("Date").fill("1984"), page.keyboard.press("Enter")
        told(page, "Saved the details")
    (photo,) = archive.photos(start=1984)
    assert (photo.date, photo.place, photo.notes) == ("1984", "Arlington", "On the back: 0-1 at half time")

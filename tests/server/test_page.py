"""Each view of the page, in real Chromium."""

import re
from pathlib import Path

import pytest
from browsing import Held, pick, press, told, turn_to
from PIL import Image
from playwright.sync_api import expect
from scenes import COLLINS, HOPPER, STRANGER, couple, face_in, retaken, saved

from lineament import Gallery

MARKUP = '<img src=x onerror="document.title=1"> & Zoë'


def test_a_first_person_is_added_by_the_face_that_is_picked(visit, tmp_path, recognizer):
    with Gallery(tmp_path / "new.db", recognizer) as gallery, visit(gallery) as page:
        press(page, "Add a person…")
        page.get_by_label("Name", exact=True).fill("Eileen")
        page.locator("input[type=file]").set_input_files(saved(couple(), tmp_path / "both.jpg"))
        page.get_by_label("Face 2").check()
        press(page, "Add")
        told(page, "Added 1 face of Eileen")
        expect(page.get_by_role("heading", level=1)).to_have_text("Eileen")
        assert gallery.identify(COLLINS)[0].person == "Eileen"


def test_a_taken_name_is_asked_about_and_a_description_is_changed_by_itself(visit, gallery, tmp_path):
    with visit(gallery, "people") as page:
        press(page, "Add a person…")
        page.get_by_label("Name", exact=True).fill("grace")
        page.locator("input[type=file]").set_input_files([saved(retaken(HOPPER), tmp_path / "a.jpg"), HOPPER])
        page.get_by_label("Description, if").fill("glasses")
        press(page, "Add")
        expect(page.get_by_role("alert")).to_contain_text("Choose who is meant")
        pick(page, "Grace")
        press(page, "Add")
        told(page, "Added 1 face of Grace")
        assert [(one.faces, one.description) for one in gallery.people()] == [(1, None), (2, "glasses")]
        page.get_by_label("Description").fill("")
        page.locator("form:has-text('Description')").get_by_role("button", name="Save").click()
        told(page, "Saved the description")
        assert gallery.person("Grace").description is None


def test_compare_takes_several_photos_a_side_adds_up_and_gives_a_report(visit, gallery, tmp_path):
    with visit(gallery, "compare") as page:
        both = saved(retaken(COLLINS), tmp_path / "a.jpg"), saved(couple(), tmp_path / "both.tiff")
        dropped = page.evaluate_handle(
            "files => { const data = new DataTransfer();"
            " for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));"
            " return data }",
            [(path.name, list(path.read_bytes())) for path in both],
        )
        page.get_by_role("region", name="First person").dispatch_event("drop", {"dataTransfer": dropped})
        expect(page.locator(".verdict h2")).to_have_text("No match")
        page.get_by_label("Face 1").press("ArrowRight")
        expect(page.locator(".verdict h2")).to_have_text("Match")
        first = page.locator("input[type=file]").first
        first.set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"})
        expect(page.get_by_role("alert")).to_contain_text("notes.txt: not a readable")
        first.set_input_files(moved := saved(retaken(COLLINS, 3), tmp_path / "b.jpg"))
        expect(page.locator(".verdict")).to_contain_text("Pooled from 2 photos and 1 photo")
        moved.unlink()
        page.get_by_label("False matches allowed").select_option(label="1 in 100,000")
        expect(page.locator(".verdict")).to_contain_text("the limit is 1 in 100,000")
        expect(page.locator(".regions rect")).to_have_count(2 * 7 * 7)
        for text in page.locator(".sum").all_text_contents():
            *terms, score = (
                float(each.replace(" ", "")) for each in re.findall(r"-? ?\d\.\d+", text.replace("\u2212", "-"))
            )
            assert sum(terms) == pytest.approx(score, abs=1e-9)
        with page.expect_download() as report:
            press(page, "Download the report")
        assert "both.tiff" in report.value.path().read_text()


def test_identify_and_people_take_a_description(visit, gallery, tmp_path, text_model):
    with visit(gallery, "identify") as page:
        page.locator("input[type=file]").set_input_files(saved(retaken(HOPPER), tmp_path / "a.png"))
        expect(page.locator(".verdict h2")).to_have_text("Grace")
        expect(page.locator(".candidates li").first.locator("img[src^='data:image/jpeg']")).to_have_count(2)
        page.get_by_label("Description").fill("glasses")
        page.keyboard.press("Enter")
        expect(page.locator(".verdict")).to_contain_text("these words: glasses")
        page.locator("input[type=file]").set_input_files(COLLINS)
        expect(page.locator(".verdict h2")).to_have_text("Eileen")
        expect(page.locator("form")).to_contain_text("Not used yet")
        expect(page.locator(".verdict")).not_to_contain_text("glasses")
        page.get_by_role("link", name="People").click()
        page.get_by_label("Find by description").fill("an old woman with glasses")
        page.keyboard.press("Enter")
        expect(page.locator(".people a")).to_have_text(["Grace", "Eileen"])


def test_review_by_keyboard_alone(visit, archive):
    def tab_to(selector):
        expect(page.locator(selector).first).to_be_visible()
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    with visit(archive, "review/unnamed") as page:
        tab_to(".piles a")
        page.keyboard.press("Enter")
        tab_to(".faces input")
        for key in ("Shift+ArrowRight", "Enter"):
            page.keyboard.press(key)
        page.keyboard.type("Ada\n")
        told(page, "Confirmed 2 faces as Ada")
        assert len(archive.faces("Ada")) == 2
        page.keyboard.press("Space")  # the focus is back in the grid
        page.keyboard.press("Alt+x")
        told(page, "Set aside 1 face")
        assert len(archive.sightings()) == 5
        for what in ("set aside 1 face", "named 2 faces: Ada"):
            page.keyboard.press("Control+z")
            told(page, f"Undid: {what}")
        assert (len(archive.sightings()), archive.people()) == (6, [])


def test_groups_are_merged_split_and_named(visit, archive):
    with visit(archive, "review/unnamed") as page:
        page.get_by_label("Select all").check()
        press(page, "Merge")
        told(page, "Merged 2 groups")
        page.get_by_role("link", name="6 faces").click()
        page.get_by_label("in b1.jpg").click()
        page.get_by_label("in b2.jpg").click()
        press(page, "Split off")
        told(page, "Moved 2 faces")
        page.get_by_label("in both.jpg").first.click()
        page.get_by_label("in both.jpg").last.click(modifiers=["Shift"])
        press(page, "Take out")
        told(page, "Took out 2 faces")
        press(page, "Name the whole group…")
        page.keyboard.type("Grace\n")
        told(page, "Confirmed 2 faces as Grace")
        assert [(group.person, group.faces) for group in archive.groups()] == [("Grace", 2), (None, 2)]
        page.get_by_role("link", name="Ungrouped").click()
        page.get_by_label("in both.jpg").first.click()
        press(page, "Name…")
        names = Held(page, "page/people")
        page.keyboard.type("rac")
        page.keyboard.press("ArrowDown"), page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not on the screen yet")
        names.release()
        expect(page.get_by_role("option", selected=True)).to_contain_text("Grace")
        expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")
        page.keyboard.press("Enter")
        told(page, "Confirmed 1 face as Grace")
        assert face_in(archive, "both.jpg").person == "Grace"


def test_suggestions_are_rejected_and_accepted(visit, archive):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    with visit(archive, "review/suggested") as page:
        press(page, "Group faces")
        told(page, "Grouped the faces")
        page.get_by_role("link", name="Grace").click()
        for photo, action, words in (("both.jpg", "Reject", "Refused"), ("a2.jpg", "Accept", "Confirmed 1 face")):
            page.get_by_label(f"Grace? in {photo}").click()
            press(page, action)
            told(page, words)
        assert [face_in(archive, photo).person for photo in ("a2.jpg", "both.jpg")] == ["Grace", None]
        assert not archive.sightings(suggested=True)


def test_a_face_is_shown_in_its_photo_and_a_missed_one_is_drawn(visit, archive, tmp_path):
    (tmp_path / "photos/navy/a1.jpg").unlink()
    with visit(archive, f"review/unnamed/{face_in(archive, 'a1.jpg').group}") as page:
        page.get_by_title("a1.jpg").click()
        expect(page.get_by_role("main")).to_contain_text("This photo is missing")
        page.go_back()
        page.get_by_title("both.jpg").click()
        picture = page.locator(".frame img[src^='blob:']")
        expect(picture).to_have_js_property("naturalWidth", 560)
        left = page.locator(".box.chosen").bounding_box()["x"] - picture.bounding_box()["x"]
        assert left == pytest.approx(face_in(archive, "both.jpg").box[0], abs=1.5)
        page.go_back()

        page.get_by_role("link", name="Photos with no face").click()
        page.get_by_role("link", name="wall.png").click()
        expect(picture).to_have_js_property("naturalWidth", 200)
        press(page, "Add a missed face")
        corner = picture.bounding_box()
        page.mouse.move(corner["x"] + 120, corner["y"] + 110)
        page.mouse.down()
        page.mouse.move(corner["x"] + 40, corner["y"] + 20)
        page.mouse.up()
        press(page, "Use this box")
        page.keyboard.type("Ada\n")
        told(page, "Added a face of Ada")
        assert archive.faces("Ada")[0].box == pytest.approx((40, 20, 120, 110), abs=1)


def test_people_are_found_renamed_merged_and_forgotten_and_stay_text(visit, gallery):
    gallery.enroll(MARKUP, STRANGER, description=MARKUP)
    with visit(gallery, "people") as page:
        page.get_by_label("Find by name").fill("ZOE")
        expect(page.locator(".people a")).to_have_text([MARKUP])
        page.locator(".people a").click()
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        expect(page.get_by_label("Description")).to_have_value(MARKUP)
        assert not page.locator("img[src=x]").count()
        press(page, "Rename…")
        page.keyboard.type("Someone\n")
        told(page, "Renamed to Someone")
        press(page, "Merge…")
        pick(page, "Eileen")
        expect(page.get_by_role("dialog").locator("figure img")).to_have_count(2)
        press(page, "Merge")
        told(page, "Merged into Eileen")
        assert gallery.person("Eileen").description == MARKUP
        expect(page.get_by_role("heading", level=1)).to_have_text("Eileen")
        press(page, "Forget…")
        page.keyboard.press("Enter")  # the focus starts on Cancel
        assert len(gallery.people()) == 2
        press(page, "Forget…")
        press(page, "Forget for good")
        told(page, "Erased the person and 2 faces")
        expect(page.locator(".people a")).to_have_text(["Grace"])


VIEWS = {
    "review": ".question",
    "review/unnamed": ".piles li",
    "review/suggested": ".people li",
    "review/faceless": ".file",
    "people": ".people li",
    "people/duplicates": ".pairs li",
    "people/1": ".faces li",
    "photos": ".piles li",
    "photos/1": ".shortlist li",
    "collection": "#scan",
    "history": ".steps li",
    "compare": ".verdict",
    "identify": ".candidates",
}


@pytest.mark.parametrize(("width", "colours"), [(320, "dark"), (1200, "light")])
def test_every_view_fits_and_passes_axe(visit, archive, tmp_path, width, colours):
    if not (axe := Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js").exists():
        pytest.skip("needs axe-core: run `npm ci`")
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "W" * 300), archive.group()
    archive.correct.annotate(face_in(archive, "a1.jpg").photo, date="1984")
    archive.enroll("Twin", retaken(HOPPER, 3)), archive.correct.life(1, born="1906", relatives={"Twin": "sibling"})
    wide = saved(Image.open(HOPPER).resize((1000, 1150)), tmp_path / f"{'w' * 100}.jpg")

    def check(view):
        expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view
        found = page.evaluate("async () => (await axe.run()).violations")
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == [], view

    with visit(archive, width=width, colours=colours, folders=[tmp_path]) as page:
        page.evaluate(axe.read_text("utf-8") + ";0")
        for view, last in VIEWS.items():
            turn_to(page, view)
            expect(page).to_have_title(f"{view.partition('/')[0].title()} · Lineament")
            for chooser in page.locator("input[type=file]").all():
                chooser.set_input_files(wide)
            expect(page.locator(last).first).to_be_visible()
            check(view)
        turn_to(page, "people")
        press(page, "Add a person…")
        expect(page.get_by_role("option")).to_have_count(2)
        check("a dialog")


def test_the_page_asks_for_the_token_or_takes_it_from_the_address(visit, gallery):
    token = "a-token-of-16-or-more"
    with visit(gallery, "people", token=token) as page:
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not this server's")
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".people img[src^='data:image/jpeg']")).to_have_count(2)
        other = page.context.new_page()
        other.goto(page.url.replace("#/people", f"#token={token}"))
        expect(other.locator("#gallery")).to_contain_text("2 people")
        assert token not in other.url


def test_forgetting_shows_the_suggested_faces_first_and_then_what_remains(visit, archive, tmp_path):
    (table := tmp_path / "names.csv").write_text("photo,people\na1.jpg,Grace\na2.jpg,Grace\nboth.jpg,Grace; Eileen\n")
    archive.catalogue(table)
    with visit(archive, f"people/{archive.person('Grace').person_id}") as page:
        press(page, "Forget…")
        expect(page.get_by_role("dialog").get_by_role("checkbox", checked=True)).to_have_count(3)
        expect(page.get_by_role("button", name="Cancel")).to_be_focused()
        page.get_by_role("checkbox", name="Erase the face in a2.jpg").uncheck()
        press(page, "Forget for good")
        expect(page.get_by_role("dialog")).to_contain_text("names.csv: this catalogue lists them")
        press(page, "Close")
        told(page, "Erased the person and 2 faces")
    assert sorted(Path(face.photo).name for face in archive.sightings()) == ["a2.jpg", "b1.jpg", "b2.jpg", "both.jpg"]

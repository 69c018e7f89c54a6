"""The page in real Chromium. Every test also fails on a script's error, or a request to anywhere else."""

import shutil
from contextlib import contextmanager

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scenes import COLLINS, HOPPER, STRANGER, couple, face_in, retaken, saved
from serving import served

from lineament import Gallery

MARKUP = '<img src=x onerror="document.title=1"> & Zoë'
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    @contextmanager
    def opened(gallery, view="", *, width=1200, token=None):
        with served(gallery, token) as client, browser.new_context(viewport={"width": width, "height": 800}) as context:
            page, address, faults = context.new_page(), str(client.base_url), []
            page.on("pageerror", faults.append)
            page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
            page.on("request", lambda one: one.url.removeprefix("blob:").startswith(address) or faults.append(one.url))
            page.goto(f"{address}#/{view}")
            yield page
            assert not faults

    return opened


def press(page, name):
    scope = page.get_by_role("dialog").last if page.get_by_role("dialog").count() else page.get_by_role("main")
    scope.get_by_role("button", name=name, exact=True).click()


def told(page, words):
    """Waits for the notice, and for the view to be drawn again."""
    expect(page.locator("#notice")).to_contain_text(words)
    expect(page.get_by_role("main")).not_to_have_attribute("aria-busy", "true")


def test_an_empty_gallery_shows_how_to_begin_and_takes_a_first_person(visit, tmp_path, recognizer):
    with Gallery(tmp_path / "new.db", recognizer) as gallery, visit(gallery) as page:
        expect(page.locator("pre")).to_contain_text(f"lineament scan {tmp_path / 'new.db'}")
        press(page, "Add a person…")
        page.get_by_label("Name").fill("Grace")
        page.get_by_label("Photos").set_input_files(saved(couple(), tmp_path / "both.jpg"))
        press(page, "Add")
        expect(page.get_by_role("alert")).to_contain_text("both.jpg: 2 faces")
        page.get_by_label("Photos").set_input_files(HOPPER)
        press(page, "Add")
        told(page, "Added 1 face of Grace")
        assert [one.person for one in gallery.people()] == ["Grace"]


def test_compare_takes_dropped_photos_and_the_faces_that_are_picked(visit, gallery, tmp_path):
    with visit(gallery, "compare") as page:
        dropped = page.evaluate_handle(
            "bytes => { const data = new DataTransfer(); data.items.add(new File([new Uint8Array(bytes)], 'a.jpg'));"
            " return data }",
            list(saved(retaken(COLLINS), tmp_path / "a.jpg").read_bytes()),
        )
        page.get_by_role("region", name="First photo").dispatch_event("drop", {"dataTransfer": dropped})
        second = page.locator("input[type=file]").last
        second.set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": b"words"})
        expect(page.get_by_role("alert")).to_contain_text("notes.txt: not a readable")
        second.set_input_files(saved(couple(), tmp_path / "both.tiff"))
        expect(page.locator(".verdict h2")).to_have_text("No match")
        page.get_by_label("Face 1").press("ArrowRight")
        expect(page.locator(".verdict h2")).to_have_text("Match")
        page.get_by_label("False matches allowed").select_option(label="1 in 100,000")
        expect(page.locator(".verdict")).to_contain_text("the limit is 1 in 100,000")
        expect(page.locator(".regions rect")).to_have_count(2 * 7 * 7)


def test_identify_and_people_take_a_description(visit, gallery, tmp_path, text_model):
    with visit(gallery, "identify") as page:
        page.locator("input[type=file]").set_input_files(saved(retaken(HOPPER), tmp_path / "a.png"))
        expect(page.locator(".verdict h2")).to_have_text("Grace")
        expect(
            page.locator(".candidates li").first.locator("img[src^='blob:'], img[src^='data:image/jpeg']")
        ).to_have_count(2)
        page.get_by_label("Description").fill("glasses")
        page.keyboard.press("Enter")
        expect(page.locator(".verdict")).to_contain_text("these words: glasses")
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

    with visit(archive) as page:
        tab_to(".piles a")
        page.keyboard.press("Enter")
        tab_to(".faces input")
        for key in ("Space", "ArrowRight", "Space", "n"):
            page.keyboard.press(key)
        page.keyboard.type("Ada\n")
        told(page, "Confirmed 2 faces as Ada")
        assert len(archive.faces("Ada")) == 2
        page.keyboard.press("Space")  # the focus is back in the grid
        page.keyboard.press("x")
        told(page, "Set aside 1 face")
        assert len(archive.sightings()) == 5
        for action in ("not a face", "name"):
            page.keyboard.press("Control+z")
            told(page, f"Undid “{action}”")
        assert (len(archive.sightings()), archive.people()) == (6, [])


def test_groups_are_merged_split_and_named(visit, archive):
    with visit(archive) as page:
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
        page.get_by_role("dialog").get_by_role("button", name="Grace").click()
        told(page, "Confirmed 1 face as Grace")
        assert face_in(archive, "both.jpg").person == "Grace"


def test_suggestions_are_rejected_and_accepted(visit, archive):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    with visit(archive, "review/suggested") as page:
        press(page, "Group faces")
        told(page, "2 suggestions")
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
        expect(page.get_by_role("dialog")).to_contain_text("This photo is missing")
        page.keyboard.press("Escape")
        page.get_by_title("both.jpg").click()
        picture = page.locator(".frame img[src^='blob:']")
        expect(picture).to_have_js_property("naturalWidth", 560)
        left = page.locator(".box.chosen").bounding_box()["x"] - picture.bounding_box()["x"]
        assert left == pytest.approx(face_in(archive, "both.jpg").box[0], abs=1.5)
        page.keyboard.press("Escape")

        page.get_by_role("link", name="Photos with no face").click()
        page.get_by_role("button", name="wall.png").click()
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
        expect(page.get_by_text(MARKUP, exact=True)).to_have_count(2)
        assert not page.locator("img[src=x]").count()
        press(page, "Rename…")
        page.keyboard.type("Someone\n")
        told(page, "Renamed to Someone")
        press(page, "Merge…")
        page.get_by_role("dialog").get_by_role("button", name="Eileen").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Eileen")
        press(page, "Forget…")
        page.keyboard.press("Enter")  # the focus starts on Cancel
        assert len(gallery.people()) == 2
        press(page, "Forget…")
        press(page, "Forget for good")
        told(page, "Erased the person and 2 faces")
        expect(page.locator(".people a")).to_have_text(["Grace"])


def test_every_view_fits_a_phone(visit, archive, tmp_path):
    archive.correct.name_group(face_in(archive, "a1.jpg").group, "W" * 300)
    wide = saved(Image.open(HOPPER).resize((2000, 2300)), tmp_path / f"{'w' * 100}.jpg")
    with visit(archive, width=320) as page:
        for view, last in (
            ("review/unnamed", ".piles li"),
            ("review/faceless", ".file"),
            ("people", ".people li"),
            ("people/1", ".faces li"),
            ("compare", ".verdict"),
            ("identify", ".candidates"),
        ):
            page.evaluate("view => { location.hash = `/${view}` }", view)
            expect(page).to_have_title(f"{view.partition('/')[0].title()} · Lineament")
            for chooser in page.locator("input[type=file]").all():
                chooser.set_input_files(wide)
            expect(page.locator(last).first).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, view


def test_the_page_asks_for_the_token_or_takes_it_from_the_address(visit, gallery):
    token = "a-token-of-16-or-more"
    with visit(gallery, "people", token=token) as page:
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".people img[src^='blob:']")).to_have_count(2)
        other = page.context.new_page()
        other.goto(page.url.replace("#/people", f"#token={token}"))
        expect(other.locator("#gallery")).to_contain_text("2 people")
        assert token not in other.url

"""The page as a workbench: shortlists, lives, group photos, album pages, trees and duplicates."""

import random

from browsing import actions, asked, pick, press, told, turn_to
from made_albums import album_page, group_photo, person, saved_tree
from playwright.sync_api import expect
from scenes import COLLINS, HOPPER, STRANGER, face_in, head, retaken, saved

MARKUP = '<img src=x onerror="document.title=1">'


def dated_life(archive, tmp_path):
    """Grace is confirmed in 1930 and 1984. Her face of 1975 is suggested, and that of 1940 is not yet grouped."""
    archive.correct.name_faces([face_in(archive, file).face_id for file in ("a1.jpg", "a2.jpg")], "Grace")
    archive.group()
    archive.scan(saved(retaken(HOPPER, 3), tmp_path / "photos/a3.jpg"))
    for file, date in (("a1.jpg", "1930"), ("a2.jpg", "1984"), ("both.jpg", "1975"), ("a3.jpg", "1940")):
        archive.correct.annotate(face_in(archive, file).photo, date=date)


def test_a_candidate_is_shown_at_the_age_nearest_to_the_photo_and_one_key_chooses(visit, archive, tmp_path):
    dated_life(archive, tmp_path)
    archive.correct.life("Grace", born="1906-01-01")
    with visit(archive, "history") as page:
        for file, ages in (("both.jpg", ["Age 69", "Age 78"]), ("a3.jpg", ["Age 34", "Age 24"])):
            turn_to(page, f"photos/face/{face_in(archive, file).face_id}")
            expect(page.locator(".shortlist li").first.locator(".badge")).to_have_text(ages)
        expect(page.locator(".shortlist li").first).to_contain_text("Their likest face scores")
        asked(page)
        page.keyboard.press("1")
        told(page, "Confirmed 1 face as Grace")
    assert face_in(archive, "a3.jpg").person == "Grace"


def test_a_persons_page_is_their_life_with_its_gaps_and_the_faces_to_fill_them(visit, archive, tmp_path):
    dated_life(archive, tmp_path)
    archive.correct.name_group(face_in(archive, "b1.jpg").group, "Eileen")
    with visit(archive, "people/1") as page:
        page.get_by_label("Other names").fill(f"Grace Murray\n\n{MARKUP}")
        page.get_by_label("Born").fill("1 January 1930"), page.keyboard.press("Enter")
        told(page, "Saved their life")
        expect(page.locator(".years h2")).to_have_text(["Suggested", "1930", "1931 to 1983", "1984"])
        expect(page.locator(".gap a")).to_contain_text(["1940 age 10", "1975 age 45"])
        page.get_by_label("in a3.jpg").check(), page.keyboard.press("Alt+a")
        told(page, "Confirmed 1 face as Grace")
        expect(page.locator(".gap h2")).to_have_text(["1931 to 1939", "1941 to 1983"])
        press(page, "Accept all")
        expect(page.locator("section:has-text('Appears with') li")).to_contain_text("Eileen")
        press(page, "Add a child"), pick(page, "Eileen")
        told(page, "Saved their relatives")
        page.locator("section:has-text('Relatives')").get_by_role("link", name="Eileen").click()
        expect(page.locator("section:has-text('Relatives') li")).to_contain_text("GraceParent")
    grace = archive.person("Grace")
    assert (grace.born, {*grace.other_names}, grace.faces) == ("1930-01-01", {"Grace Murray", MARKUP}, 4)


def test_a_group_photo_is_named_row_by_row_without_the_mouse(visit, empty, tmp_path):
    rows = [[head(COLLINS), head(STRANGER), retaken(COLLINS)], [head(HOPPER), retaken(HOPPER)]]
    empty.scan(saved(group_photo(rows), tmp_path / "class.png"))
    with visit(empty, "photos/1") as page:
        expect(page.locator(".lineup h2")).to_have_text(["Back row", "Front row"])
        for at, name in enumerate(("Ada", "Bo", None, "Di", MARKUP)):
            expect(page.locator(".question")).to_contain_text(f"Face {at + 1} of 5")
            asked(page)
            if name:
                page.keyboard.type(f"{name}\n")
                told(page, f"as {name}")
            else:
                page.keyboard.press("ArrowRight")
        expect(page.locator(".box b")).to_have_text(["Ada", "Bo", "Di", MARKUP])
    faces = sorted(empty.sightings(), key=lambda face: (face.box[1] > 200, face.box[0]))
    assert [face.person for face in faces] == ["Ada", "Bo", None, "Di", MARKUP]


def test_each_print_of_an_album_page_has_its_own_details(visit, empty, tmp_path):
    pictures = [head(HOPPER), head(COLLINS), head(STRANGER), retaken(HOPPER)]
    empty.scan(saved(album_page(pictures, random.Random(0), across=2)[0], tmp_path / "page.jpg"))
    with visit(empty, "photos/1") as page:
        expect(page.locator(".print")).to_have_text(["1", "2", "3", "4"])
        page.get_by_label("Place").fill("The farm")
        press(page, "Print 2")
        page.get_by_label("Caption").fill(MARKUP), page.get_by_label("Date").fill("the 1920s"), press(page, "Save")
        told(page, "Saved the details")
        press(page, "Whole page"), press(page, "Save")
        expect(page.get_by_role("main")).not_to_contain_text("Not saved yet")
        page.reload(), press(page, "Print 2")
        expect(page.get_by_label("Caption")).to_have_value(MARKUP)
    (photo,) = empty.photos()
    assert (photo.place, [one.date for one in photo.prints]) == ("The farm", [None, "1920/1929", None, None])


def test_a_tree_is_imported_and_its_doubtful_links_are_settled(visit, gallery, tmp_path):
    gallery.rename("Grace", "Grace Hopper"), gallery.rename("Eileen", "Eileen Collins")
    records = [person("I1", "Eileen /Collins/", "1956"), person("I2", "Grace Ann /Hopper/", "1850")]
    tree = saved_tree(tmp_path / "tree.ged", *records, person("I3", "Grace Brewster /Hopper/", "1906"))
    with visit(gallery, "collection") as page:
        press(page, "Import a tree…")
        page.get_by_label("File").set_input_files(tree)
        press(page, "Import")
        told(page, "Linked 1 of the tree's 3 people. 2 links are doubtful")
        assert [one.born for one in gallery.people()] == ["1956", None]
        for record in ("Grace Ann", "Grace Brewster"):  # the second choice takes her from the first
            page.get_by_role("group", name=record).get_by_label("Grace Hopper").check()
        expect(page.get_by_role("group", name="Grace Ann").get_by_label("None of them")).to_be_checked()
        press(page, "Save the links")
        told(page, "Linked 2 of the tree's 3 people")
    assert [one.born for one in gallery.people()] == ["1956", "1906"]


def test_likely_duplicates_are_merged_or_put_aside(visit, gallery):
    gallery.enroll("G. Hopper", retaken(HOPPER)), gallery.enroll("Her twin", retaken(COLLINS))
    with visit(gallery, "people/duplicates") as page:
        expect(page.locator(".pairs img[src^='data:image/jpeg']")).to_have_count(4)
        page.locator(".pairs li", has_text="Her twin").get_by_role("button", name="They are two people").click()
        expect(page.locator(".pairs li")).to_have_count(1)
        press(page, "Merge under this name: G. Hopper")
        told(page, "Merged into G. Hopper")
        expect(page.locator(".pairs li")).to_have_count(0)
        page.reload()
        expect(page.get_by_role("main")).to_contain_text("Show the 1 pair that you put aside")
    assert ([one.person for one in gallery.people()], actions(gallery)[0]) == (
        ["Eileen", "G. Hopper", "Her twin"],
        "merge",
    )

"""An action applies to what the user saw and chose, once, or is refused with the reason."""

import re
import shutil
from pathlib import Path

from browsing import (
    Failing,
    Held,
    actions,
    asked,
    button,
    choose_files,
    in_notice,
    press,
    pulses,
    suggest_grace,
    told,
    turn_to,
)
from playwright.sync_api import expect
from scenes import COLLINS, HOPPER, STRANGER, album, face_in, retaken, saved
from serving import served

from lineament.gallery import planning


def named(gallery):
    return {one.person: one.faces for one in gallery.people()}


def test_what_is_typed_while_a_name_is_saved_is_text_and_never_an_answer(slowly, archive):
    with slowly(archive) as page:
        asked(page, 3)
        saving = Held(page, "page/answer")
        page.keyboard.type("Ada\n")
        saving.wait()
        page.keyboard.type("Sy")
        saving.release()
        told(page, "Confirmed 3 faces as Ada")
        page.keyboard.type("x-Ny 10", delay=150)
        assert actions(archive) == ["name"]

        failing = Failing(page, "page/answer")
        page.keyboard.press("Enter")
        told(page, "does not answer")
        expect(page.get_by_role("combobox")).to_have_value("Syx-Ny 10")
        failing.mend()
        in_notice(page, "Try again").click()
        told(page, "Confirmed 3 faces as Syx-Ny 10")
        page.keyboard.press("Control+z")
        asked(page, 3)
        expect(page.get_by_role("combobox")).to_have_value("")
        page.keyboard.press("Control+Shift+z")
        told(page, "Redid")
    assert named(archive) == {"Ada": 3, "Syx-Ny 10": 3}


def test_an_answer_counts_once_its_pictures_show_and_the_next_ones_are_loaded_ahead(slowly, archive):
    with slowly(archive, "history") as page:
        pictures = Held(page, "page/crops")
        turn_to(page, "review")
        pictures.wait()
        page.keyboard.press("0")
        expect(notice := page.locator("#notice")).to_contain_text("not on the screen yet")
        pictures.fail()
        expect(page.locator(".question")).to_contain_text("does not answer")
        asked(page, 3)
        pulses(page, 1)
        assert actions(archive) == []

        pictures, saving = Held(page, "page/crops"), Held(page, "page/nobody")
        for _ in range(3):
            page.keyboard.press("0")
        expect(notice).to_contain_text("That was not taken")
        saving.release()
        told(page, "You will not be asked about 3 faces again")
        asked(page, 3)
        expect(page.locator(".heap img[src^='data:image/jpeg']")).to_have_count(3)
        assert (actions(archive), pictures.routes) == (["nobody known"], [])


def test_a_less_sure_face_starts_unticked_and_is_neither_named_nor_refused(slowly, archive):
    def doubt_the_last(route):
        question = route.fetch().json()
        route.fulfill(json=question | {"doubtful": [question["faces"][-1]["face_id"]]})

    with slowly(archive, "history") as page:
        page.route("**/page/question", doubt_the_last, times=1)
        turn_to(page, "review")
        asked(page, 3)
        expect(page.locator(".heap li:has-text('Less sure') input")).not_to_be_checked()
        expect(page.locator(".heap input:checked")).to_have_count(2)
        page.keyboard.type("Ada\n")
        told(page, "Confirmed 2 faces as Ada")
    archive.group()
    assert [face.suggested for face in archive.sightings(suggested=True)] == ["Ada"]


def test_a_suggested_person_can_be_chosen_before_the_shortlists_and_keeps_their_key(slowly, archive, monkeypatch):
    monkeypatch.setattr(planning, "SMALL", 0)
    suggest_grace(archive)
    archive.correct.name_group(face_in(archive, "b1.jpg").group, "Eileen")
    with slowly(archive, "history") as page:
        shortlist = Held(page, "wait=true")
        turn_to(page, "review")
        asked(page, 2)
        expect(page.locator(".shortlist li")).to_have_text(["GraceSuggested by grouping.1"])
        shortlist.release()
        expect(page.locator(".shortlist li").first).to_contain_text(re.compile(r"Grace.*%"))
        page.keyboard.press("1")
        told(page, "Confirmed 2 faces as Grace")


def test_ticks_stay_with_their_faces_through_a_redraw_and_a_failure_and_a_refusal_takes_only_them(
    slowly, archive, tmp_path
):
    suggest_grace(archive)
    archive.correct.name_group(face_in(archive, "b1.jpg").group, "Eileen")
    with slowly(archive) as page:
        asked(page, 2)
        page.get_by_label("in a2.jpg").uncheck()
        archive.scan(saved(retaken(HOPPER, 3), tmp_path / "photos/a0.jpg")), archive.group()
        press(page, "The gallery has changed: ask afresh")
        asked(page, 3)
        expect(page.locator(".heap input:not(:checked)")).to_have_accessible_name("The face in a2.jpg")
        failing = Failing(page, "page/answer")
        page.keyboard.press("-")
        told(page, "does not answer")
        expect(page.get_by_label("in a2.jpg")).not_to_be_checked()
        failing.mend()
        in_notice(page, "Try again").click()
        told(page, "2 faces will not be suggested as Grace again")
    archive.group()
    assert [Path(face.photo).name for face in archive.sightings(suggested=True)] == ["a2.jpg"]


def test_an_answer_stands_after_a_grouping_but_not_after_someone_elses_answer(slowly, empty, tmp_path):
    empty.scan(album(tmp_path / "photos"))
    with slowly(empty) as page:
        asked(page, 3)
        empty.group()
        page.keyboard.type("Ada\n")
        told(page, "Confirmed 3 faces as Ada")
        asked(page, 3)
        empty.correct.name_faces([empty.browse.faces().items[0].face_id], "Bo")
        page.keyboard.type("Cy\n")
        told(page, "changed since you saw it")
        expect(page.get_by_role("combobox")).to_have_value("Cy")
    assert named(empty) == {"Ada": 3, "Bo": 1}


def test_an_undo_that_fails_or_is_refused_is_tried_again_and_the_step_in_its_way_is_named(slowly, archive):
    with slowly(archive) as page:
        for name in ("Ada", "Bo"):
            asked(page, 3)
            page.keyboard.type(f"{name}\n")
            told(page, f"as {name}")
        failing = Failing(page, "/undo$")
        press(page, "Undo")
        told(page, "does not answer")
        failing.mend()
        later = archive.correct.rename("Bo", "Bodil").step
        for _ in range(2):
            in_notice(page, "Dismiss").click()
            press(page, "Undo")
            told(page, f'because step {later} rests on it: "rename", for Bodil')
        assert named(archive) == {"Ada": 3, "Bodil": 3}
        archive.correct.undo(later)
        press(page, "Undo")
        told(page, "Undid: named 3 faces: Bo")
    assert named(archive) == {"Ada": 3}


def test_the_history_stays_under_the_pointer_while_another_tab_works(slowly, gallery):
    with slowly(gallery, "history") as page:
        page.locator("#step-2").hover()
        before = page.locator("#step-2").bounding_box()
        gallery.rename("Grace", "Ada")
        pulses(page)
        assert (page.locator(".steps li").count(), page.locator("#step-2").bounding_box()) == (2, before)
        page.get_by_role("heading", level=1).hover()
        expect(page.locator(".steps li")).to_have_count(3)


def test_another_gallery_at_the_same_address_gets_nothing_of_the_first(browser, archive, gallery):
    with browser.new_context() as context:
        page = context.new_page()
        with served(archive) as client:
            page.goto(str(client.base_url))
            asked(page, 3)
            page.keyboard.type("Ada\n")
            told(page, "as Ada")
            page.keyboard.type("Half a na")
            old = {one.get_attribute("src") for one in page.locator("img[src^='data:image/jpeg']").all()}
            pulse = Held(page, "pulse")
            pulse.wait()
        with served(gallery, port=client.base_url.port):
            press(page, "Undo")  # before the page can know
            pulse.release()
            told(page, "another gallery")
            expect(page.locator("#gallery")).to_contain_text("people.db")
            page.get_by_role("link", name="People").click()
            expect(shown := page.locator(".people img[src^='data:image/jpeg']")).to_have_count(2)
            assert old
            assert not old & {one.get_attribute("src") for one in shown.all()}
            press(page, "Undo")
            expect(page.get_by_role("dialog")).to_contain_text("Eileen")  # it asks, as this tab made no step here
    assert actions(gallery) == ["enroll", "enroll"]


def test_a_new_person_with_a_taken_name_is_new_and_a_drawn_face_is_undone_in_one_step(slowly, archive, tmp_path):
    archive.enroll("Grace", HOPPER, description="in uniform")
    with slowly(archive, "people") as page:
        press(page, "Add a person…")
        page.get_by_label("Name", exact=True).fill("Grace")
        page.get_by_role("option", name="A new person").click()
        choose_files(page, STRANGER)
        page.get_by_label("Description, if").fill("with a camera")
        failing = Failing(page, "page/enroll")
        press(page, "Add")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("does not answer")
        failing.mend()
        press(page, "Add")
        told(page, "Added 1 face of Grace")
        before = archive.people(), archive.sightings()
        assert [(one.faces, one.description) for one in before[0]] == [(1, "in uniform"), (1, "with a camera")]

        turn_to(page, "review/faceless")
        page.get_by_role("link", name="wall.png").click()
        press(page, "Add a missed face")
        expect(page.get_by_label("Left")).to_be_focused()
        for edge, key in ((40, "Tab"), (20, "Tab"), (120, "Tab"), (110, "Enter")):
            page.keyboard.type(str(edge)), page.keyboard.press(key)
        page.get_by_label("Name, if known").fill("Grace")
        page.get_by_role("option", name="A new person").click()
        told(page, "Added a face of Grace")
        assert [one.faces for one in archive.people()] == [1, 1, 1]
        in_notice(page, "Undo").click()
        told(page, "Undid")
        expect(page.locator(".box")).to_have_count(0)
    assert (archive.people(), archive.sightings(), archive.browse.overview().set_aside) == (*before, 0)


def test_a_name_is_what_was_typed_unless_another_is_chosen(slowly, archive):
    archive.enroll("Hòa", STRANGER), archive.correct.life("Hòa", other_names=["Bà"])
    with slowly(archive) as page:
        asked(page, 3)
        page.keyboard.type("Bà\n")
        told(page, "Choose who is meant")
        page.get_by_role("combobox").fill("Hoa")
        expect(page.get_by_role("option").first).to_contain_text("Hòa")
        page.keyboard.press("Enter")
        told(page, "Confirmed 3 faces as Hoa")
        page.keyboard.type("ho")
        expect(page.locator(".known[aria-busy=false] [role=option]")).to_have_count(3)
        for _ in range(1 + ("Hòa" not in page.get_by_role("option").first.text_content())):
            page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        told(page, "Confirmed 3 faces as Hòa")
    assert named(archive) == {"Hoa": 3, "Hòa": 4}


def test_a_catalogue_asks_which_of_two_folders_it_means(slowly, empty, tmp_path):
    folders = [saved(retaken(who), tmp_path / name / "1.jpg").parent for name, who in (("a", HOPPER), ("b", COLLINS))]
    empty.scan(folders)
    with slowly(empty, "collection", folders=folders) as page:
        press(page, "Import a catalogue…")
        (file := tmp_path / "names.csv").write_text("photo,people\n1.jpg,Eileen\n")
        page.get_by_label("File").set_input_files(file)
        press(page, "Import")
        told(page, "Which folder is meant?")
        assert not empty.history()
        file.unlink()
        in_notice(page, "Choose the folder…").click()
        page.get_by_label("Which folder").select_option(str(folders[1]))
        press(page, "Import")
        told(page, "Suggested names for 1 face")
    assert [face.photo for face in empty.sightings(suggested=True)] == [str(folders[1] / "1.jpg")]


def test_someone_elses_photo_is_shown_beside_the_persons_before_it_is_added(slowly, gallery, tmp_path):
    with slowly(gallery, "people/1") as page:
        press(page, "Add photos…")
        choose_files(
            page, [saved(retaken(HOPPER), tmp_path / "her.jpg"), saved(retaken(COLLINS), tmp_path / "not.jpg")]
        )
        press(page, "Add")
        expect(page.locator(".odd")).to_contain_text("not.jpg seems to be someone else's")
        expect(page.locator(".odd img[src^='data:image/jpeg']")).to_have_count(2)
        expect(button(page, "Add")).to_be_disabled()
        assert gallery.person("Grace").faces == 1
        press(page, "Leave it out: not.jpg"), press(page, "Add")
        told(page, "Added 1 face of Grace")

        in_notice(page, "Dismiss").click(), press(page, "Add photos…")
        choose_files(page, STRANGER)
        press(page, "Add"), press(page, "It is one person: add them all")
        told(page, "Added 1 face of Grace")
    assert gallery.person("Grace").faces == 3


def test_compare_warns_of_two_people_on_one_side_and_gives_them_no_match(slowly, gallery, tmp_path):
    with slowly(gallery, "compare") as page:
        choose_files(page, [HOPPER, shutil.copy(COLLINS, tmp_path / "not.png")])
        choose_files(page, saved(retaken(HOPPER), tmp_path / "her.jpg"), picker=1)
        expect(page.locator(".odd img")).to_have_count(2)
        assert not page.locator(".verdict").count()
        press(page, "Each side is one person: compare them")
        expect(page.locator(".verdict h2")).to_have_text("Inconclusive")
        press(page, "Remove not.png")
        expect(page.locator(".verdict h2")).to_have_text("Match")

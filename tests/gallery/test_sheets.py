"""Sheets to print, and the answers to "Do you know these people?"."""

import os
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_albums import group_photo
from reading_albums import names_on, parsed, pictures_in, words
from scenes import COLLINS, HOPPER, STRANGER, face_in, head, retaken, saved

from lineament import CatalogueLayout, Gallery, LineamentError
from lineament.gallery.sharing.lives import Appearance, spread
from lineament.media.answer_tables import answer_rows, read_answer


@pytest.fixture
def asked(archive, tmp_path, monkeypatch):
    """A sheet on which Grace's four photos are number 1, and Eileen's three number 2."""
    monkeypatch.chdir(tmp_path)
    archive.scan(saved(retaken(HOPPER, 3), "photos/navy/a3.jpg")), archive.group()
    archive.correct.annotate("photos/both.jpg", date="1984", place="Elmira")
    assert archive.share.ask("ask.html").numbers == (1, 2)
    return archive


def answer(gallery, *rows, header="number,name,from,notes"):
    Path("answers.csv").write_text("\n".join([header, *rows]), "utf-8")
    return gallery.catalogue("answers.csv")


def suggested(gallery, name):
    return sorted(Path(face.photo).name for face in gallery.sightings(shortlists=False) if face.suggested == name)


def test_a_key_numbers_the_rows_from_the_back_and_leaves_blanks(cli, empty):
    rows = [[head(HOPPER), head(STRANGER), head(COLLINS)], [retaken(COLLINS), retaken(HOPPER)]]
    empty.scan(saved(group_photo(rows), "class.jpg"))
    (back, front) = empty.browse.rows(1)
    for face_id, name in ((front[1], "Front Right"), (back[0], "Back Left"), (back[2], "Back Right")):
        empty.correct.name_faces([face_id], name)
    assert "3 names and 2 blanks" in cli("sheet", "archive.db", "--photo", "class.jpg", "-o", "key.html").out
    key = words(parsed("key.html").xpath("//div[@class='key']")[0])
    assert key == "Back row, from the left 1 Back Left 2 3 Back Right Front row, from the left 4 5 Front Right"
    assert names_on(parsed("key.html"))[0] == "Back Left"
    assert cli("sheet", "archive.db", "--photo", "class.jpg", "-o", "k.html", "--without", "Back Left").refused(
        "left out"
    )
    assert cli("sheet", "archive.db", "--photo", "class.jpg", "-o", "k.pdf").refused("k.pdf", ".html")
    assert cli("sheet", "archive.db", "-o", "k.html").refused("--photo", "--person")
    assert not os.path.exists("k.html")


def test_a_life_sheet_has_their_faces_in_order_and_goes_on_without_a_missing_one(cli, asked):
    asked.correct.name_group(face_in(asked, "a1.jpg").group, "Grace")
    asked.correct.life("Grace", born="1906-12-09", died="1992")
    asked.correct.annotate("photos/navy/a2.jpg", date="1944-01"), os.unlink("photos/navy/a3.jpg")
    ran = cli("sheet", "archive.db", "--person", "Grace", "-o", "life.html")
    assert "a3.jpg: missing" in ran.err
    assert "January 1944 aged 37 1984 aged 77 or 78 Elmira Undated" in words(sheet := parsed("life.html"))
    assert [asked.identify(one, face="largest")[0].person for one in pictures_in(sheet)] == ["Grace"] * 4


def test_a_long_life_is_sampled_from_its_first_year_to_its_last():
    years = [1900, *[1950] * 100, *range(1951, 1990), 0]
    chosen = spread([Appearance(at, year, at % 7) for at, year in enumerate(years)])
    assert (len({one.year for one in chosen}), chosen[0].year, chosen[-1].year) == (20, 1900, 1989)
    assert [one.merit for one in spread([Appearance(at, 1950, at) for at in range(30)])] == [*range(10, 30)]


def test_the_sheet_shows_those_who_appear_most_and_where(cli, asked, recognizer):
    first, second = parsed("ask.html").xpath("//section")
    assert "In 4 photos, 1984. At Elmira" in words(first).replace(" .", ".")
    for section, photo, faces in ((first, HOPPER, 4), (second, COLLINS, 3)):
        *portraits, _ = pictures_in(section)
        assert [recognizer.verify(one, photo).match for one in portraits] == [True] * faces
    asked.correct.name_faces([face_in(asked, "a1.jpg").face_id], "Grace"), asked.group()
    assert cli("ask", "archive.db", "-o", "ask.html", "--json").json["numbers"] == [2]
    asked.share.ask("ask.html", without="Grace")
    assert "In 2 photos." in words(parsed("ask.html"))
    assert cli("ask", "archive.db", "-o", "ask.html", "--person", "Grace").refused("nobody to ask about")


def test_a_gallery_that_was_never_grouped_is_grouped_first(empty):
    empty.scan([saved(retaken(HOPPER, take), f"{take}.jpg") for take in (1, 2)] + [saved(head(COLLINS), "3.jpg")])
    assert empty.share.ask("ask.html").numbers == (1, 2)
    assert "In 2 photos" in words(parsed("ask.html"))


@pytest.mark.parametrize("kind", ["file", "postgres"])
def test_the_numbers_hold_after_more_scanning_and_grouping(cli, asked, kind, request):
    path = "archive.db" if kind == "file" else request.getfixturevalue("postgres")
    if kind != "file":
        asked.copy(path)
    with Gallery(path, asked.recognizer) as gallery:
        new = [saved(retaken(COLLINS, take), f"photos/space/b{take}.jpg") for take in (3, 4)]
        gallery.scan([*new, saved(head(STRANGER), "photos/c.jpg"), saved(retaken(HOPPER, 5), "photos/navy/a1.jpg")])
        gallery.group()
        gallery.correct.split([face.face_id for face in gallery.sightings(group=face_in(gallery, "b1.jpg").group)])
        assert gallery.share.ask("again.html").numbers == (2, 1, 3)
        Path("answers.csv").write_text("number,name,from\n2,Eileen Collins,Aunt May\n1,Grace Hopper,Tom\n3,,\n")
        assert "9 faces, from the answers" in cli("catalogue", path, "answers.csv").out
        for _ in range(2):
            assert suggested(gallery, "Eileen Collins") == ["b1.jpg", "b2.jpg", "b3.jpg", "b4.jpg", "both.jpg"]
            assert face_in(gallery, "b4.jpg").reason == "answered for number 2 by Aunt May"
            assert face_in(gallery, "a1.jpg").reason == "answered for number 1 by Tom"
            Path("names.csv").write_text("photo,people\nphotos/c.jpg,Sam\n")
            gallery.group(), gallery.catalogue("names.csv")
        assert gallery.browse.overview().named == 0


def test_a_group_that_was_split_gets_new_numbers_and_the_old_one_stays_true(asked):
    asked.correct.split([face_in(asked, "a1.jpg").face_id])
    assert asked.share.ask("again.html").numbers in ((2, 3, 4), (3, 2, 4))
    answer(asked, "4,Ann,May")
    assert suggested(asked, "Ann") == ["a1.jpg"]


def test_answers_are_one_step_and_lead_the_queue(asked):
    done = answer(asked, "1,Grace Hopper?,May,my aunt", "2,don't know")
    assert (done.suggested, done.by_answer, done.unplaced) == (4, 4, ())
    assert face_in(asked, "a2.jpg").reason == "answered for number 1 by May (not sure; my aunt)"
    assert asked.browse.question().person == "Grace Hopper"
    assert answer(asked, "1,Grace Hopper?,May,my aunt").step is None
    asked.correct.undo(done.step)
    assert (suggested(asked, "Grace Hopper"), asked.people()) == ([], [])


def test_a_second_answer_is_added_if_it_agrees_and_reported_if_not(asked):
    answer(asked, "1,Grace Hopper,May")
    done = answer(asked, "1,grace hopper,Tom", "1,Ada King,Sue", "2,,Sue,she lived next door", "9,Bo,Sue", "x,Bo,Sue")
    assert face_in(asked, "a1.jpg").reason == "answered for number 1 by May, and by Tom"
    assert [person.person for person in asked.people()] == ["Grace Hopper"]
    for line, part in zip(
        done.unplaced, ("Ada King by Sue; this was not", "next door", "number 9", "'x' is not"), strict=True
    ):
        assert part in line.cause


def test_an_answer_never_changes_what_the_keeper_said(asked):
    asked.correct.name_group(face_in(asked, "a1.jpg").group, "Grace Hopper")
    asked.correct.answer("Grace Hopper", [], [face_in(asked, "b1.jpg").face_id])
    asked.correct.life("Grace Hopper", born="1906"), asked.correct.annotate("photos/space/b2.jpg", date="1890")
    done = answer(asked, "1,Ada King,May", "2,Grace Hopper,May", "1,Grace Hopper,May")
    assert (done.step, [line.row for line in done.unplaced]) == (None, ["answers.csv, line 2", "answers.csv, line 3"])
    assert "confirmed as Grace Hopper" in done.unplaced[0].cause
    asked.correct.annotate("photos/space/b2.jpg", date="1990")
    asked.correct.not_a_face([face_in(asked, "b1.jpg").face_id])
    assert "of 1 of its 3 faces this was not taken" in answer(asked, "2,Eileen,May").unplaced[0].cause
    assert suggested(asked, "Eileen") == ["b2.jpg", "both.jpg"]


def test_forget_erases_whoever_an_answer_names_or_gave_it(asked, tmp_path):
    asked.correct.undo(answer(asked, "1,Grace Hopper,May Smith").step)
    answer(asked, "1,Grace Hopper,May Smith,a friend of Eileen Collins", "2,Eileen Collins,Tom")
    places = [one.place for one in asked.forget("Eileen Collins").remains]
    assert places == [str(tmp_path / "ask.html"), "answers.csv"]
    asked.forget("May Smith")
    assert face_in(asked, "a1.jpg").reason == "answered for number 1 by \u2026 (a friend of \u2026)"
    assert not any(name in Path("archive.db").read_bytes() for name in (b"Eileen", b"May Smith"))
    causes = [line.cause for line in answer(asked, "1,Eileen Collins", "2,Ann").unplaced]
    assert ["forgotten" in causes[0], "no longer in the gallery" in causes[1]] == [True, True]


def test_answers_as_people_save_them(asked):
    (book := openpyxl.Workbook()).active.append(["What Aunt May said"])
    for row in (["No.", "Name", "Answered by"], [1.0, " Grace Hopper", "May"], [], ["#2e+00", "Eileen Collins"]):
        book.active.append(row)
    book.save("answers.xlsx")
    assert asked.catalogue("answers.xlsx").suggested == 7
    assert face_in(asked, "b1.jpg").reason == "answered for number 2 by May"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("number,name\n1,\n2,?", "gives no number a name"),
        ("number,name\n7,Ann", "line 2: no sheet of this gallery has a number 7"),
        ("number,name\n1,Ann; Bo", "several names"),
        ("number,name,scan\n1,Ann,a1.jpg", "no header row with the columns photo"),
    ],
)
def test_a_table_that_answers_nothing_is_refused(cli, asked, table, cause):
    Path("answers.csv").write_text(table)
    assert cli("catalogue", "archive.db", "answers.csv").refused("answers.csv", cause)
    assert asked.people() == []


@given(st.lists(st.text(max_size=12).map(lambda cell: cell.replace('"', '""')), min_size=4, max_size=4))
def test_any_row_is_an_answer_or_nothing_or_one_line(cells):
    table = "number,name,from,notes\n" + ",".join(f'"{cell}"' for cell in cells)
    try:
        rows = answer_rows("a.csv", CatalogueLayout(), table.encode())
        found = [read_answer(row, "May", lambda _: False, CatalogueLayout()) for row in rows]
    except LineamentError as error:
        found = [None] * str(error).count("\n") + [None]
    assert len(found) <= 1
    assert all(one is None or one.name or one.notes for one in found)

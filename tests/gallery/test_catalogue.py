import datetime
import shutil
import sqlite3
import unicodedata
import zipfile
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from made_archives import make_archive, score
from PIL import Image
from scenes import COLLINS, HOPPER, STRANGER, couple, face_in, head, page, retaken, saved

from lineament import CatalogueLayout, Gallery

ROWS = "photo,people,date\nphotos/both.jpg,Eileen; Grace,1923\nphotos/navy/a1.jpg,Grace,1950-05-17\n"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="c.csv"):
    Path(name).write_text(text, "utf-8")
    return name


def suggested(gallery):
    return {(Path(face.photo).name, face.suggested) for face in gallery.sightings(suggested=True)}


EVERYONE = {(file, "Grace") for file in ("both.jpg", "a1.jpg", "a2.jpg")} | {
    (file, "Eileen") for file in ("both.jpg", "b1.jpg", "b2.jpg")
}


def test_most_faces_of_a_faulty_catalogue_get_the_right_name_and_next_to_none_a_wrong_one(shared, tmp_path, recognizer):
    people = {folder.name: sorted(folder.glob("*.jpg")) for folder in sorted((shared / "photos/people").iterdir())}
    people |= {photo.stem: [photo] for photo in sorted((shared / "photos/strangers").rglob("*.jpg"))[:12]}
    truth = make_archive(people, tmp_path, seed=0)
    with Gallery(tmp_path / "g.db", recognizer) as gallery:
        gallery.scan(tmp_path)
        done = gallery.catalogue(tmp_path / "catalogue.csv")
        tally = score(gallery.sightings(), truth)
        assert tally["right"] >= 0.96 * len(truth)
        assert tally["wrong"] <= 1
        assert done.by_elimination >= 8
        assert (gallery.faces(), len(gallery.history())) == ([], 1)


def test_suggestions_have_reasons_outlast_grouping_and_are_one_step(cli, archive):
    before = archive.sightings()
    ran = cli("catalogue", "archive.db", write(ROWS + "photos/wall.png,Nobody Seen,\nlost.jpg,Ada,\n"))
    assert suggested(archive) == EVERYONE
    assert "line 4: photos/wall.png: no face was found for Nobody Seen" in ran.err
    assert "line 5: lost.jpg: no such photo" in ran.err
    assert "(line 3) lists this name, which goes with this face in 2 photos" in face_in(archive, "a1.jpg").reason
    assert face_in(archive, "both.jpg", 1).reason.startswith("by elimination")
    archive.correct.undo()
    assert (archive.sightings(), archive.people(), archive.photos(start=1900)) == (before, [], [])
    archive.correct.redo()
    archive.group()
    assert (suggested(archive), archive.identify(HOPPER)[0].person) == (EVERYONE, None)
    archive.correct.reject([face_in(archive, "a1.jpg").face_id])
    assert cli("undo", "archive.db", "--step", 1).refused("reject")
    archive.catalogue("c.csv")
    assert suggested(archive) == EVERYONE - {("a1.jpg", "Grace")}
    assert cli("accept", "archive.db", "--all").out == "Confirmed 5 faces\n"


@pytest.mark.parametrize(
    ("cell", "left"),
    [
        ("Grace; Eileen", None),
        ("Left to right: Grace; Eileen", "Grace"),
        ("Grace; Eileen (l-r)", "Grace"),
        ("R. to L.: Eileen; Grace", "Grace"),
        ("from left: Grace; unidentified woman", "Grace"),
        ("Left to right: Grace; Hidden; Eileen", None),
        ("Left to right, front row: Grace; back row: Eileen", None),
    ],
)
def test_two_people_who_are_only_seen_together_are_told_apart_by_their_order_alone(cli, archive, cell, left):
    assert cli("catalogue", "archive.db", write(f'photo,people\nboth.jpg,"{cell}"\n')).code == 0
    assert face_in(archive, "both.jpg").suggested == left
    assert face_in(archive, "both.jpg", 1).suggested == ("Eileen" if left and "Eileen" in cell else None)


def test_a_confirmed_name_stays_and_settles_the_other_face(cli, archive):
    archive.enroll("grace", HOPPER)
    archive.correct.name_faces([face_in(archive, "b1.jpg").face_id], "Collins")
    archive.catalogue(write("photo,people\nboth.jpg,Grace\nb1.jpg,Grace\n"))
    assert (face_in(archive, "b1.jpg").person, face_in(archive, "both.jpg").suggested) == ("Collins", "grace")


def test_a_listed_name_follows_a_renaming_and_a_merge_and_is_erased(cli, archive, tmp_path):
    archive.catalogue(write(ROWS + "wall.png,Grace; Only Listed,\n"))
    archive.rename("Grace", "Grace Murray")
    archive.enroll("Hopper", HOPPER)
    archive.correct.merge_people("Hopper", "Grace Murray")
    archive.catalogue()
    assert [one.person for one in archive.people()] == ["Eileen", "Hopper"]
    assert archive.photos("Only Listed", unconfirmed=True)[0].listed == ("Hopper", "Only Listed")
    cli("accept", "archive.db", "--person", "Hopper")
    assert [cli("forget", "archive.db", name).code for name in ("Hopper", "Only Listed")] == [0, 0]
    archive.catalogue()
    assert not any(word in (tmp_path / "archive.db").read_bytes() for word in (b"Grace", b"Listed"))
    assert {name for _, name in suggested(archive)} == {"Eileen"}


def test_a_workbook_with_its_own_headings_and_a_row_a_name(cli, archive):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Box 1")
    rows = [
        ["Our archive"],
        [],
        ["Ref", "Sitter", "Taken"],
        ["BOTH", "Collins, Eileen", 1923],
        ["both", "Hopper, Grace"],
    ]
    for row in [*rows, ["navy\\a1.jpg", "Hopper, Grace", datetime.date(1950, 2, 1)]]:
        sheet.append(row)
    book.save("c.xlsx")
    assert cli("catalogue", "archive.db", "c.xlsx").refused("no header row", "--photo-column")
    flags = "--photo-column", "ref", "--people-column", "Sitter", "--date-column", "taken"
    assert 'sheet Box 1, row 4: BOTH: its names were not used: "Collins, Eileen" is ambiguous' in (
        cli("catalogue", "archive.db", "c.xlsx", *flags).err
    )
    assert not suggested(archive)
    cli("catalogue", "archive.db", "c.xlsx", *flags, "--surname-first")
    assert [(one.date, one.suggested) for one in archive.photos(end=2000)] == [
        ("1923", ("Grace Hopper", "Eileen Collins")),
        ("1950-02-01", ("Grace Hopper",)),
    ]
    assert cli("catalogue", "archive.db", write("not a zip", "bad.xlsx")).refused("bad.xlsx", "not a readable workbook")


def test_an_ambiguous_date_is_not_guessed(cli, archive):
    table = write("photo,people,date\na1.jpg,Grace,01/02/1950\n")
    assert "line 2: a1.jpg: its date was not used" in cli("catalogue", "archive.db", table).err
    assert archive.photos(start=1900) == []
    archive.catalogue(table, CatalogueLayout(dates="mdy"))
    assert archive.photos(start=1900)[0].date == "1950-01-02"


def test_an_approximate_date_is_shown_and_searched_as_one(cli, archive):
    archive.catalogue(write("photo,people,date\na1.jpg,Grace,c. 1946\nb1.jpg,Eileen,1946\n"))
    assert [one.date for one in archive.photos(start=1947, end=1960)] == ["1946~"]
    assert archive.photos(start=1949, end=1960) == []
    assert "a1.jpg  about 1946" in cli("photos", "archive.db").out


def test_every_photo_in_a_zip_has_a_name_of_its_own(archive):
    for number, path in enumerate(("x/p.jpg", "y/p (2).jpg", "z/P.jpg")):
        saved(head(HOPPER).resize((300 + number, 300)), f"more/{path}")
    archive.scan("more")
    archive.write_zip("all.zip", [one for one in archive.photos() if "/more/" in one.photo])
    assert len({name.casefold() for name in zipfile.ZipFile("all.zip").namelist()}) == 3


def test_enroll_refuses_several_names_for_one_photo(cli, archive):
    for rows in ("photos/both.jpg,Grace; Eileen\n", "photos/both.jpg,Grace\n./photos/both.jpg,Eileen\n"):
        ran = cli("enroll", "archive.db", "--csv", write(f"photo,person\n{rows}"), "--face", "largest")
        assert ran.refused("c.csv, line 2", "lineament catalogue")
    assert archive.people() == []


@pytest.mark.parametrize("command", [("enroll", "new.db", "--csv"), ("catalogue", "new.db")])
def test_our_own_table_reads_back_as_it_was_written(cli, archive, command):
    names = ["=Grace; Hopper, USN", "'+Eileen"]
    for number, name in enumerate(names):
        archive.correct.name_faces([face_in(archive, "both.jpg", number).face_id], name)
    archive.write_csv("who.csv")
    cli("scan", "new.db", "photos/both.jpg")
    assert cli(*command, "who.csv").code == 0
    faces = sorted(cli("faces", "new.db", "--json").lines, key=lambda face: face["box"])
    assert [face["person"] or face["suggested"] for face in faces] == names


@pytest.mark.parametrize(("on_disk", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_path_matches_its_file_in_either_unicode_form(cli, on_disk, typed):
    saved(head(HOPPER), unicodedata.normalize(on_disk, "año/café 사진.jpg"))
    table = write(unicodedata.normalize(typed, "photo,person\naño/café 사진.jpg,Zoë\n"))
    cli("scan", "g.db", ".")
    assert cli("catalogue", "g.db", table, "--json").json["suggested"] == 1
    assert cli("enroll", "g.db", "--csv", table, "--json").json["person"] == "Zoë"


def test_an_invisible_name_is_refused_and_an_override_stays_text(cli, gallery):
    assert cli("rename", "people.db", "Grace", "\u200b\u3164\u202e").refused("invisible")
    cli("rename", "people.db", "Grace", "Grace\u202egpj.exe")
    assert "Grace\\u202egpj.exe" in cli("people", "people.db").out


def test_photos_finds_people_together_between_dates_and_copies_them(cli, archive, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "1999:07:23 04:31:00"
    saved(couple().resize((700, 325)), tmp_path / "photos/scans/both.jpg", exif=exif)
    archive.scan(tmp_path / "photos")
    archive.catalogue(write(ROWS))
    both = "photos", "archive.db", "--person", "Grace", "--person", "Eileen"
    assert "--unconfirmed adds 2 photos" in cli(*both).err
    cli("accept", "archive.db", "--all")
    first, second = cli(*both, "--json").lines
    assert (first["people"], first["date"], second["date"]) == (["Grace", "Eileen"], "1923", "1999-07-23")
    assert (second["duplicate_of"], cli(*both).out.count("\n")) == (first["photo"], 1)
    spans = [("1923-06-01", "1950-05"), ("1924", "1950-05-16"), ("1990s", "1990s")]
    assert [len(archive.photos("Grace", start=start, end=end)) for start, end in spans] == [2, 0, 1]
    assert cli(*both, "--from", "01/02/1950").refused("01/02/1950")
    for _ in range(2):
        cli(*both, "--copy-to", "out", "--link-to", "links")
    assert sorted(path.name for path in Path("out").iterdir()) == ["both (2).jpg", "both.jpg"]
    assert Path("links/both.jpg").resolve() == tmp_path / "photos/both.jpg"
    assert len(cli("faces", "archive.db", *both[2:], "--json").lines) == 8


def test_a_group_shows_its_nearest_named_person_and_its_faces_that_share_a_photo(cli, archive, tmp_path):
    archive.enroll("Sam", STRANGER), archive.enroll("Eileen", COLLINS)
    (theirs,) = [one for one in archive.groups() if one.group == face_in(archive, "b1.jpg").group]
    assert (theirs.nearest.person, theirs.nearest.score > 0.7, theirs.clashes) == ("Eileen", True, ())
    shutil.rmtree(tmp_path / "photos/space")
    saved(page((520, 250), (head(HOPPER), (0, 0)), (retaken(HOPPER), (270, 0))), tmp_path / "photos/twice.jpg")
    archive.scan(tmp_path / "photos")
    twins = [face_in(archive, "twice.jpg", number).face_id for number in (0, 1)]
    archive.correct.split(twins)
    assert sorted(
        line["face_id"] for line in cli("group", "--gallery", "archive.db", "--json").lines if line.get("clash")
    ) == sorted(twins)


def test_a_headings_years_are_kept_until_its_person_is_forgotten(archive, tmp_path):
    archive.catalogue(write('photo,people\nphotos/navy/a1.jpg,"Hopper, Grace, 1906-1992."\n'))
    with closing(sqlite3.connect(tmp_path / "archive.db")) as connection:
        assert connection.execute("SELECT name, years FROM listed").fetchall() == [("Grace Hopper", "1906-1992")]
    archive.forget("Grace Hopper")
    assert b"1906-1992" not in (tmp_path / "archive.db").read_bytes()

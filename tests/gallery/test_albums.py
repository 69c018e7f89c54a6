"""Captions that name people row by row, and album pages with several prints."""

import random
from pathlib import Path

import pytest
from made_albums import album_page, group_photo
from PIL import Image
from scenes import COLLINS, HOPPER, couple, retaken, saved

from lineament import LineamentError

BACK, FRONT = ["Ada King", "Tom Brown", "Ann Lee", "Bob Ray"], ["Mary Smith", "John Smith", "Sue May"]


@pytest.fixture
def school(empty, shared):
    faces = [
        Image.open(min(one.iterdir())).crop((60, 30, 190, 210)) for one in sorted((shared / "photos/people").iterdir())
    ]
    empty.scan(saved(group_photo([faces[:4], faces[4:7]], tilt=0.04), "school.jpg", quality=95))
    return empty


@pytest.fixture
def album(empty):
    """Grace is on three prints of one page, once beside Eileen, who has a fourth."""
    pictures = [retaken(HOPPER, 1), retaken(HOPPER, 2), couple(), retaken(COLLINS, 1)]
    empty.scan(saved(album_page(pictures, random.Random(0), across=2)[0], "page.jpg", quality=95))
    return empty


def by_row(gallery):
    return [face.suggested for face in sorted(gallery.sightings(), key=lambda face: (face.box[1] > 200, face.box[0]))]


def by_print(gallery):
    return sorted(gallery.sightings(), key=lambda face: (face.print, face.box[0]))


def captioned(cli, back, front, column="caption"):
    before = "The class of 1948, at Holly House. " * (column == "caption")
    Path("c.csv").write_text(f'photo,{column}\nschool.jpg,"{before}Back row, left to right: {back}; seated: {front}"\n')
    return cli("catalogue", "archive.db", "c.csv")


@pytest.mark.parametrize(("column", "between"), [("caption", ", "), ("people", "; ")])
def test_each_rows_names_are_suggested_for_its_faces(cli, school, column, between):
    assert captioned(cli, between.join(BACK), between.join(FRONT), column).err == ""
    assert (by_row(school), school.faces()) == (BACK + FRONT, [])
    school.group()
    assert by_row(school) == BACK + FRONT
    assert all(face.shortlist[0].person == face.suggested and face.shortlist[0].listed for face in school.sightings())


def test_a_row_whose_counts_differ_is_reported_and_not_guessed(cli, school):
    assert "back row: it has 3 names for 4 faces" in captioned(cli, ", ".join(BACK[:3]), ", ".join(FRONT)).err
    assert by_row(school) == [None] * 4 + FRONT


def test_one_person_is_suggested_on_each_of_their_prints(album):
    assert [face.print for face in by_print(album)] == [1, 2, 3, 3, 4]
    album.correct.name_faces([by_print(album)[0].face_id], "Grace")
    album.group()
    assert [face.suggested for face in by_print(album)] == [None, "Grace", "Grace", None, None]
    assert album.correct.accept([face.face_id for face in by_print(album)[1:3]]).face_ids


def test_people_are_together_only_on_one_print(album):
    faces = [face.face_id for face in by_print(album)]
    album.correct.name_faces(faces[:3], "Grace")
    album.correct.name_faces(faces[4:], "Eileen")
    assert album.photos(["Grace", "Eileen"]) == []
    album.correct.name_faces(faces[3:4], "Eileen")
    (page,) = album.photos(["Grace", "Eileen"])
    assert [one.people for one in page.prints] == [("Grace",), ("Grace",), ("Grace", "Eileen"), ("Eileen",)]


def test_an_order_for_a_whole_page_runs_across_its_prints(empty):
    empty.scan(saved(album_page([retaken(HOPPER), retaken(COLLINS)], random.Random(0), across=2)[0], "page.jpg"))
    Path("c.csv").write_text("photo,people\npage.jpg,Left to right: Grace; Eileen\n")
    empty.catalogue("c.csv")
    assert [(face.print, face.suggested) for face in by_print(empty)] == [(1, "Grace"), (2, "Eileen")]


def test_each_print_has_its_own_caption_and_date(album):
    Path("c.csv").write_text(
        'photo,print,caption,date\npage.jpg,3.0,"Left to right: Grace, Eileen",1960\npage.jpg,9,,1961\n'
    )
    assert [one.cause for one in album.catalogue("c.csv").unplaced] == ["its print is not a number from 1 to 4"]
    assert [face.suggested for face in by_print(album)][2:4] == ["Grace", "Eileen"]
    album.correct.accept([face.face_id for face in by_print(album)[2:4]])
    album.correct.life("Grace", born="1906")
    album.correct.annotate("page.jpg", date="1900", print=1)
    album.group()
    assert [face.suggested for face in by_print(album)][:2] == [None, "Grace"]
    assert [one.date for one in album.photos()[0].prints] == ["1900", None, "1960", None]
    with pytest.raises(LineamentError, match="has no print 5"):
        album.correct.annotate("page.jpg", date="1900", print=5)

"""A person's faces through their life, who is together, and one photo's details and rows."""

import random
from pathlib import Path

import pytest
from made_albums import album_page
from made_media import acted, write_film
from PIL import Image
from scenes import COLLINS, HOPPER, couple, face_in, head, retaken, saved

from lineament import Gallery, LineamentError, Sighting
from lineament.gallery.reading_order import in_rows


@pytest.fixture(params=["file", "postgres"])
def pages(request, tmp_path, recognizer):
    """Grace and Eileen apart on the prints of one page and the pages of a book, and together in `both.jpg`."""
    grace, eileen = retaken(HOPPER, 1), retaken(COLLINS, 1)
    page = album_page([grace, retaken(HOPPER, 2), eileen, retaken(COLLINS, 2)], random.Random(0), across=2)[0]
    saved(page, tmp_path / "photos/page.jpg", quality=95)
    saved(grace, tmp_path / "photos/book.tif", save_all=True, append_images=[eileen])
    saved(couple(), tmp_path / "photos/both.jpg", quality=95)
    place = tmp_path / "g.db" if request.param == "file" else request.getfixturevalue("postgres")
    with Gallery(place, recognizer) as gallery:
        gallery.scan(tmp_path / "photos")
        faces = gallery.sightings()
        is_grace = [(one.print or 9) < 3 or one.page == 1 or one == face_in(gallery, "both.jpg") for one in faces]
        for name, wanted in (("Grace", True), ("Eileen", False)):
            gallery.correct.name_faces(
                [one.face_id for one, her in zip(faces, is_grace, strict=True) if her == wanted], name
            )
        yield gallery


def told(faces):
    return [(Path(one.face.photo).name, one.date, one.age) for one in faces]


def test_a_story_goes_by_date_with_ages_gaps_and_companions(pages, tmp_path):
    page = tmp_path / "photos/page.jpg"
    pages.correct.life("Grace", born="1906-12-09", died="1992")
    pages.correct.annotate(page, date="1950s")
    pages.correct.annotate(page, date="1912-06", print=2)
    pages.correct.annotate(tmp_path / "photos/both.jpg", date="1901")
    story = pages.browse.story("Grace")
    assert told(story.faces) == [
        ("both.jpg", "1901", None),
        ("page.jpg", "1912-06", (5, 5)),
        ("page.jpg", "1950/1959", (43, 53)),
        ("book.tif", None, None),
    ]
    conflicts = [one.face.conflict for one in story.faces]
    assert conflicts == ["Grace was born on 1906-12-09, and the photo is dated 1901", None, None, None]
    assert [(gap.first, gap.last) for gap in story.gaps] == [(1906, 1911), (1913, 1949), (1960, 1992)]
    assert [(one.person, one.pictures) for one in story.companions] == [("Eileen", 1)]
    part = pages.browse.story("Grace", offset=1, limit=2)
    assert (part.faces, part.gaps, part.person.faces) == (story.faces[1:3], story.gaps, 4)

    pages.correct.life("Eileen", born="1940")
    hers = pages.browse.dated([one.face for one in pages.browse.story("Grace").faces[1:]], "Eileen")
    assert [(one.age, bool(one.face.conflict)) for one in hers] == [(None, True), ((9, 19), False), (None, False)]

    found = pages.browse.details(pages.browse.photo_of(story.faces[1].face.face_id).photo_id)
    assert found in pages.photos()
    assert [one.date for one in found.prints] == ["1950/1959", "1912-06", "1950/1959", "1950/1959"]
    assert [pages.browse.face(row[0]).print for row in pages.browse.rows(found.photo_id)] == [1, 2, 3, 4]
    for missing in (pages.browse.details, pages.browse.rows):
        with pytest.raises(LineamentError, match="no photo has the id"):
            missing(2**70)


def test_a_story_has_its_suggested_faces_with_their_ages(archive):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace"), archive.group()
    archive.correct.life("Grace", born="1906-01-01")
    archive.correct.annotate(face_in(archive, "a2.jpg").photo, date="1984")
    story = archive.browse.story("Grace")
    assert (story.suggestions, {*told(story.suggested)}) == (
        2,
        {("a2.jpg", "1984", (78, 78)), ("both.jpg", None, None)},
    )


def test_the_day_of_copying_gives_no_age(empty):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2019:05:01 10:00:00"
    empty.enroll("Grace", saved(retaken(HOPPER), "scan.jpg", exif=exif))
    empty.correct.life("Grace", born="1960")
    story = empty.browse.story("Grace")
    assert (told(story.faces), [(gap.first, gap.last) for gap in story.gaps]) == (
        [("scan.jpg", "2019-05-01", (58, 59))],
        [(1960, 2018)],
    )
    empty.correct.life("Grace", died="1992")
    story = empty.browse.story("Grace")
    assert (told(story.faces), story.faces[0].face.conflict) == ([("scan.jpg", None, None)], None)


@pytest.mark.parametrize("tilt", [0, 0.1])
@pytest.mark.parametrize("counts", [(1,), (2,), (9,), (1, 1), (8, 7, 8)])
def test_rows_are_read_from_the_back_and_from_the_left(counts, tilt):
    nobody = dict.fromkeys(("photo", "person", "person_id", "suggested", "suggested_id", "group"))
    rows = [[100 * level + at for at in range(count)] for level, count in enumerate(counts)]
    faces = []
    for face_id in (one for row in rows for one in row):
        x = 150 * (face_id % 100)
        y = 190 * (face_id // 100) + 14 * (face_id % 2) + tilt * x
        faces.append(Sighting(face_id=face_id, box=(x, y, x + 80, y + 100), missing=False, **nobody))
    assert in_rows(faces[::-1]) == rows


def test_the_order_of_photos_follows_each_change(pages, tmp_path):
    def second():
        return Path(pages.browse.photos(offset=1, limit=1).items[0].photo).name

    pages.correct.annotate(tmp_path / "photos/both.jpg", date="1950")
    pages.correct.annotate(tmp_path / "photos/page.jpg", date="1960", print=2)
    assert second() == second() == "page.jpg"
    pages.correct.annotate(tmp_path / "photos/page.jpg", date="1940", print=2)
    assert second() == "both.jpg"
    pages.correct.undo()
    assert second() == "page.jpg"


def test_people_are_together_only_on_one_page_or_print(pages, tmp_path):
    def together(**options):
        return sorted(Path(one.photo).name for one in pages.photos(["Grace", "Eileen"], **options))

    assert together() == ["both.jpg"]
    (tmp_path / "c.csv").write_text("photo,people\nphotos/book.tif,Grace; Eileen; Ada\n")
    pages.catalogue(tmp_path / "c.csv")
    assert together(unconfirmed=True) == ["both.jpg"]
    assert [Path(one.photo).name for one in pages.photos(["Eileen", "Ada"], unconfirmed=True)] == ["book.tif"]


@pytest.mark.parametrize(("start", "is_together"), [(0.5, True), (1.5, False)])
def test_people_are_together_in_a_video_only_at_one_time(empty, start, is_together):
    write_film("film.mp4", acted([(head(HOPPER), 0, 1, 40), (head(COLLINS), start, start + 1, 340)], 2.5, rate=8))
    empty.scan("film.mp4")
    for face, name in zip(empty.sightings(), ("Grace", "Eileen"), strict=True):
        empty.correct.name_faces([face.face_id], name)
    assert len(empty.photos(["Grace", "Eileen"])) == len(empty.browse.story("Grace").companions) == is_together

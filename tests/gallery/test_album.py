"""The album that is handed on: what it shows, what it must not give away, and how it is written again."""

import os
import random
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from made_albums import album_page
from made_media import acted, write_film
from PIL import ExifTags, Image
from reading_albums import all_text, contents, names_on, parsed, photo_pages, reachable, words
from scenes import COLLINS, HOPPER, STRANGER, couple, face_in, head, in_new_process, page, retaken, saved

from lineament import CancelledError, Gallery, GalleryError, Job, LineamentError, StorageError
from lineament.gallery.sharing import site
from lineament.media.album_folder import MANIFEST
from lineament.storage.database import Database


@pytest.fixture
def named(archive, tmp_path, monkeypatch):
    """Grace, who has died, and Eileen, who is living. Each has a photo in which they are only suggested."""
    monkeypatch.chdir(tmp_path)
    for name, faces in {
        "Grace Hopper": [("a1.jpg", 0), ("both.jpg", 0)],
        "Eileen Collins": [("b1.jpg", 0), ("both.jpg", 1)],
    }.items():
        archive.correct.name_faces([face_in(archive, *face).face_id for face in faces], name)
    archive.correct.life("Eileen Collins", born="1956-11-19", other_names=["Mom"])
    archive.correct.life("Grace Hopper", born="1906-12-09", died="1992", relatives={"Eileen Collins": "child"})
    archive.correct.annotate("photos/both.jpg", date="1984-11-20", place="Elmira", caption="A visit", notes="Private")
    archive.correct.annotate("photos/navy/a1.jpg", date="1986", caption="Grace Hopper, at Eileen's wedding")
    archive.group()
    return archive


def large_picture(folder, photo_page):
    return Image.open(Path(folder) / photo_page.xpath("//div[@class='frame']/img/@src")[0].removeprefix("../../"))


def test_an_album_has_each_photo_life_year_and_pair_and_says_what_it_wrote(cli, named):
    ran = cli("album", "archive.db", "-o", "album")
    assert (ran.code, ran.err) == (0, "")
    assert "6 photos and 2 named people" in ran.out
    assert reachable("album") == contents("album").keys() - {MANIFEST}
    (both,) = (one for one in photo_pages("album") if len(names_on(one)) == 2)
    assert "20 November 1984 Elmira A visit From the left 1 Grace Hopper aged 77 2 Eileen Collins" in words(both)
    life = words(parsed("album/people/1.html"))
    assert "9 December 1906 \u2013 1992 Child Eileen Collins" in life
    assert "20 November 1984 aged 77 Elmira 1986 aged 79 or 80 Together with Eileen Collins 1 photo" in life
    assert "also Mom" in words(parsed("album/people.html"))
    assert "1984 1 photo 1986 1 photo Undated Undated 4 photos" in words(parsed("album/years.html"))
    assert "Grace Hopper and Eileen Collins" in words(parsed("album/together.html"))


def test_each_name_lies_on_its_own_face_in_a_photo_that_was_stored_on_its_side(empty, recognizer):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    empty.scan(saved(couple().resize((2800, 1300)).rotate(90, expand=True), "photos/both.jpg", exif=exif))
    for at, name in enumerate(["Grace", "Eileen"]):
        empty.correct.name_faces([face_in(empty, "both.jpg", at).face_id], name)
    empty.share.album("album")
    (shown,) = photo_pages("album")
    picture = large_picture("album", shown)
    assert picture.size == (1800, 836)
    for link in shown.xpath("//a[@class='face']"):
        x, y, width, height = (float(part.split(":")[1][:-1]) / 100 for part in link.get("style").split(";"))
        (found,) = (one for one in empty.identify(picture) if one.person == link.get("aria-label"))
        assert np.array(found.box) / (picture.size * 2) == pytest.approx([x, y, x + width, y + height], abs=0.03)
    portrait = Path("album") / parsed("album/people.html").xpath("//li[contains(., 'Eileen')]//@src")[0]
    assert recognizer.verify(portrait, COLLINS).match


def test_pages_prints_and_moments_are_in_it_but_no_page_without_a_face(empty):
    os.mkdir("photos")
    head(HOPPER).save("photos/book.pdf", save_all=True, append_images=[page((250, 250)), head(COLLINS)])
    page((250, 250)).save("photos/letter.pdf")
    write_film("photos/film.mp4", acted([(head(HOPPER, 200), 0, 1, 30), (head(COLLINS, 200), 0, 1, 380)], 1, rate=8))
    album_page([retaken(HOPPER), retaken(COLLINS)], random.Random(0), across=2)[0].save("photos/page.jpg")
    empty.scan("photos")
    for name, photo in {"Grace": HOPPER, "Eileen": COLLINS}.items():
        empty.correct.name_faces([face.face_id for face in empty.find(photo) if face.match], name)
    empty.correct.annotate("photos/page.jpg", date="1932", print=2)
    assert empty.share.album("album").photos == len(photo_pages("album")) > 4
    for shown in photo_pages("album"):
        assert {*names_on(shown)} <= {one.person for one in empty.identify(large_picture("album", shown))}
    life = words(parsed("album/people/2.html"))
    assert all(part in life for part in ("1932", "Page 3", "Film, at 0:00"))
    assert empty.share.album("album").written == 0

    # Her page goes, and all of a film or an album's page that she is in.
    assert empty.share.album("album", without="Eileen").photos == 1
    assert "Page 1" in words(photo_pages("album")[0])


def test_long_lists_go_on_over_pages(named, monkeypatch):
    monkeypatch.setattr(site, "_ON_A_PAGE", 1)
    named.correct.name_faces([face_in(named, "a2.jpg").face_id], "Grace Hopper")
    named.share.album("album")
    assert reachable("album") == contents("album").keys() - {MANIFEST}
    dates = [
        parsed(f"album/people/1{part}.html").xpath("//ul[@class='faces']//b//text()")
        for part in ("", "-part2", "-part3")
    ]
    assert dates == [["20 November 1984"], ["1986"], ["Undated"]]
    assert named.share.album("album").written == 0


def test_it_gives_away_no_metadata_path_note_guess_or_birthday(named, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist], exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "Hidden", "Hidden"
    named.scan(saved(head(STRANGER), "photos/Hidden.jpg", exif=exif, comment="Hidden", icc_profile=b"Hidden" * 30))
    Path("names.csv").write_text("photo,people\nphotos/Hidden.jpg,Hidden Guess\n")
    assert named.catalogue("names.csv").suggested == 1
    named.update("Grace Hopper", description="Hidden", external_id="Hidden", data={"Hidden": 1})
    named.correct.annotate("photos/space/b1.jpg", date="1984-11-18", caption="Eileen, born 19 November 1956")
    named.correct.annotate("photos/wall.png", caption="By Tom, born 3 May 1990. Grace was born in 1906.")
    named.rename("Eileen Collins", "Eileen Collins (1956-)")
    named.share.album("album")
    for secret in ("Hidden", "Private", str(tmp_path), "archive.db", "both", "navy"):
        assert not any(secret.encode() in content or secret in name for name, content in contents("album").items())
    assert {key for path in Path("album").rglob("*.jpg") for key in Image.open(path).info} <= {
        *("jfif", "jfif_version", "jfif_unit", "jfif_density")
    }
    assert not any("1956" in words(parsed(path)) for path in Path("album").rglob("*.html"))
    assert "By Tom, \u2026. Grace was born in 1906." in all_text("album")
    # A day before her birthday and a day after it, her age reads the same.
    assert words(parsed("album/people/2.html")).count("aged 27 or 28") == 2
    assert sorted(map(len, map(names_on, photo_pages("album")))) == [0, 0, 0, 0, 1, 1, 2]


def test_a_scanners_date_is_not_shown_as_the_photos(named):
    (exif := Image.Exif()).get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2011:05:06 10:00:00"
    named.scan(saved(retaken(HOPPER, 3), "photos/scan.jpg", exif=exif))
    named.share.album("album")
    assert "6 May 2011" in all_text("album")
    named.correct.name_faces([face_in(named, "scan.jpg").face_id], "Grace Hopper")
    named.share.album("album")
    assert "May 2011" not in all_text("album")


def test_person_limits_it_to_their_photos_and_tells_nobody_elses_life(cli, named):
    assert cli("album", "archive.db", "-o", "album", "--person", "Eileen Collins", "--json").json["photos"] == 2
    assert sorted(map(names_on, photo_pages("album"))) == [["Eileen Collins"], ["Grace Hopper", "Eileen Collins"]]
    assert not any(word in all_text("album") for word in ("aged 77", "December", "people/1", "Parent"))
    assert reachable("album") == contents("album").keys() - {MANIFEST}
    assert named.share.album("album", people=["Eileen Collins", "Grace Hopper"]).photos == 3


@pytest.mark.parametrize("typed", ["Eileen Collins", "mom"])
def test_without_leaves_out_each_photo_that_shows_or_lists_them_and_their_name(cli, named, typed):
    named.share.album("album")
    shutil.copy("photos/space/b2.jpg", "photos/copy.jpg"), named.scan("photos")
    named.correct.take_out([face_in(named, "copy.jpg").face_id])
    Path("names.csv").write_text("photo,people\nphotos/wall.png,Eileen Collins\n")
    named.catalogue("names.csv")
    ran = cli("album", "archive.db", "-o", "album", "--without", typed, "--title", "From Eileen")
    assert "Left out 5 photos" in ran.out
    assert not any(word in all_text("album") for word in ("Eileen", "eileen", "Collins", "Mom", "Child"))
    assert "Grace Hopper, at \u2026's wedding" in " ".join(map(words, photo_pages("album")))
    found = [one.person for path in Path("album").rglob("*.jpg") for one in named.identify(path)]
    assert found == ["Grace Hopper"] * 5


def test_without_takes_a_name_that_is_only_listed_and_refuses_one_that_means_nobody(cli, named):
    Path("names.csv").write_text("photo,people\nphotos/wall.png,Tom Hill\n")
    named.catalogue("names.csv")
    assert named.share.album("album", without="Tom Hill").left_out == 1
    assert cli("album", "archive.db", "-o", "new", "--without", "Eileen Colins").refused("did you mean Eileen Collins")
    assert cli("album", "archive.db", "-o", "new", "--without", "Mom", "--person", "Eileen Collins").refused("both")
    assert not os.path.exists("new")


@pytest.mark.parametrize("kind", ["file", "postgres"])
def test_forget_names_the_albums_that_held_them_and_the_next_album_hides_their_face(
    cli, named, kind, request, tmp_path
):
    path = "archive.db" if kind == "file" else request.getfixturevalue("postgres")
    named.share.album("Eileen Collins", people="Eileen Collins"), named.share.album("others", without="Eileen Collins")
    if kind != "file":
        named.copy(path)
    with Gallery(path, named.recognizer) as gallery:
        gallery.share.album("all"), gallery.share.life("grace.html", "Grace Hopper")
        ran = cli("forget", path, "Eileen Collins", "--json")
        held = [(one["kind"], one["place"]) for one in ran.json["remains"] if one["kind"] != "database"]
        assert held == [
            ("album", str(tmp_path / "Eileen Collins")),
            ("album", str(tmp_path / "all")),
            ("sheet", str(tmp_path / "grace.html")),
        ]
        assert f"{tmp_path / 'all'}: an album" in ran.err
        assert kind != "file" or b"Eileen Collins" not in Path(path).read_bytes()
        gallery.share.album("all")
    assert "Collins" not in all_text("all")
    found = [face for one in Path("all").rglob("*.jpg") for face in named.recognizer.faces(one)]
    assert len(found) == 8
    assert not named.recognizer.compare(found, named.recognizer.faces(COLLINS)).match.any()


def test_forget_names_an_album_from_before_they_had_a_name(archive, tmp_path):
    archive.share.album(tmp_path / "album")
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    assert archive.forget("Grace").still_in == (str(tmp_path / "album"),)


def test_an_erasure_while_it_is_written_stops_it(named):
    def forget(job):
        if (job.stage, job.done) == ("Pages", 1):
            named.forget("Eileen Collins")

    with pytest.raises(GalleryError, match="forgotten meanwhile"):
        named.share.album("album", job=Job(forget))
    assert not os.path.exists("album")


def test_writing_it_again_touches_little_and_gives_what_a_first_writing_would(named):
    first = named.share.album("album")
    before = {path: path.stat().st_ino for path in Path("album").rglob("*.jpg")}
    named.correct.name_faces([face_in(named, "a2.jpg").face_id], "Grace Hopper")
    assert 0 < named.share.album("album").written < first.written / 3
    assert before.items() < {path: path.stat().st_ino for path in Path("album").rglob("*.jpg")}.items()
    changes = [
        lambda: named.rename("Grace Hopper", "Amazing Grace"),
        lambda: named.correct.life("Eileen Collins", died="2026"),
        lambda: named.correct.annotate("photos/both.jpg", date="1990s", caption=""),
        lambda: named.scan(saved(retaken(HOPPER, 4), "photos/navy/a1.jpg")),
        lambda: os.unlink("photos/space/b1.jpg"),
        lambda: os.unlink("album/people.html"),
    ]
    for number, change in enumerate(changes):
        change()
        named.share.album("album"), named.share.album(f"fresh{number}")
        assert contents("album") == contents(f"fresh{number}")


@pytest.mark.parametrize(
    "strange", ["letter.txt", "years/1950.html", "pictures/0/mine.jpg", "mine/index.html", ".git/HEAD"]
)
def test_a_folder_with_anything_else_is_refused_untouched(cli, named, strange):
    named.share.album("album")
    for folder in ("album", "other"):
        Path(folder, strange).parent.mkdir(parents=True, exist_ok=True), Path(folder, strange).write_text("mine")
        before = contents(folder)
        assert cli("album", "archive.db", "-o", folder, "--without", "Mom").refused(folder, strange.partition("/")[0])
        assert contents(folder) == before


def test_other_places_that_are_no_album(cli, named):
    saved(page((9, 9)), "site/pictures/0/1-0123456789ab.jpg"), Path("site/index.html").write_text("mine")
    assert cli("album", "archive.db", "-o", "site").refused("site", "left alone")
    assert cli("album", "archive.db", "-o", "archive.db").refused("archive.db", "not a directory")
    named.share.album("album")
    shutil.move("album/people", "elsewhere"), os.symlink("../elsewhere", "album/people")
    assert cli("album", "archive.db", "-o", "album").refused("holds people")
    Path("album", MANIFEST).write_text('{"lineament_album": 2}')
    assert cli("album", "archive.db", "-o", "album").refused("upgrade Lineament")
    os.mkdir("stick"), Path("stick/.DS_Store").write_text("")
    assert cli("album", "archive.db", "-o", "stick").code == 0


def test_a_scan_passes_over_an_album_among_the_photos(cli, named):
    named.share.album("photos/album")
    assert "photos/album: passed over" in cli("scan", "archive.db", "photos").err
    assert named.browse.overview().photos == 6


def test_a_missing_original_is_listed_and_an_unplugged_drive_changes_nothing(cli, named):
    os.unlink("photos/both.jpg"), Path("photos/wall.png").write_bytes(b"another")
    ran = cli("album", "archive.db", "-o", "album")
    assert (ran.code, len(photo_pages("album")), len(ran.err.splitlines())) == (0, 4, 2)
    assert all(name in ran.err for name in ("both.jpg", "wall.png"))
    assert reachable("album") == (before := contents("album")).keys() - {MANIFEST}
    shutil.move("photos", "unplugged")
    assert cli("album", "archive.db", "-o", "album").refused("none of its photos can be read", "both.jpg: missing")
    assert contents("album") == before


def test_progress_is_told_and_a_cancel_or_a_second_writer_changes_nothing(named):
    seen = {}
    named.share.album("album", job=Job(lambda job: seen.update({job.stage: job.done})))
    assert (seen["Pictures"], seen["Pages"], seen["People"]) == (6, 6, 2)
    before = contents("album")

    def interfere(job):
        if job.stage == "Years":
            with pytest.raises(LineamentError, match="another program is writing"):
                named.share.album("album")
            job.cancel()

    with pytest.raises(CancelledError):
        named.share.album("album", title="Another", job=Job(interfere))
    assert contents("album") == before


def test_a_stop_at_any_change_to_the_folder_leaves_it_usable_and_the_next_writing_right(named, monkeypatch):
    named.share.album("earlier", without="Grace Hopper")
    named.share.album("wanted", people="Grace Hopper")
    for stop in count(0, 3):
        shutil.rmtree("album", ignore_errors=True), shutil.copytree("earlier", "album")
        calls = count()

        def stopping(act, calls=calls, stop=stop):
            def attempt(*paths, **options):
                if str(paths[-1]).endswith((".html", ".jpg")) and not options and next(calls) == stop:
                    raise KeyboardInterrupt
                return act(*paths, **options)

            return attempt

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", stopping(os.replace)), patch.setattr(os, "unlink", stopping(os.unlink))
            try:
                named.share.album("album", people="Grace Hopper")
                break
            except KeyboardInterrupt:
                assert len(reachable("album")) > 10
        named.share.album("album", without="Grace Hopper")
        assert contents("album") == contents("earlier")
    assert stop > 25
    assert contents("album") == contents("wanted")


def test_the_draft_of_a_killed_writing_is_deleted_by_the_next_or_by_forget(named):
    named.share.album("album", people="Grace Hopper")
    before = contents("album")
    killing = "import os, lineament.media.album_folder as f; f.AlbumFolder.finish = lambda _: os._exit(9)"
    assert in_new_process("album", "archive.db", "-o", "album", prelude=killing).returncode == 9
    assert before.items() < contents("album").items()
    shutil.copytree("album", "copy")
    named.share.album("copy", people="Grace Hopper"), named.forget("Eileen Collins")
    assert contents("album") == contents("copy") == before


def test_names_and_captions_stay_text(named):
    hostile = "../<script>alert(1)</script>\"'{{7*7}}&amp;"
    named.rename("Grace Hopper", hostile), named.correct.life(1, other_names=[hostile + "2"])
    named.correct.annotate("photos/both.jpg", place=hostile, caption=hostile)
    named.share.album("album", title=hostile)
    named.share.key("key.html", "photos/both.jpg"), named.share.life("life.html", 1)
    for path in [*Path("album").rglob("*.html"), Path("key.html"), Path("life.html")]:
        assert len(parsed(path).xpath("//script")) == 1
        assert hostile in words(parsed(path))
    assert reachable("album") == contents("album").keys() - {MANIFEST}


def test_a_gallery_that_cannot_be_written_to_still_gives_an_album_and_says_what_is_lost(cli, named, monkeypatch):
    def refuse(database):
        raise StorageError(f"{database.name}: it is read-only")

    monkeypatch.setattr(Database, "noting", refuse)
    ran = cli("album", "archive.db", "-o", "album")
    assert (ran.code, len(photo_pages("album"))) == (0, 6)
    assert "read-only; so `forget` will not name this album" in ran.err

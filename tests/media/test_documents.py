"""Documents, raw files and the less usual stills."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
import tifffile
from made_media import locked_pdf, pdf_with, write_dng
from PIL import Image
from scenes import COLLINS, HOPPER, STRANGER, couple, encoded, head, in_new_process, page, retaken, saved

from lineament import AmbiguousFaceError, Gallery, PartlyReadWarning, PhotoError
from lineament.media import documents
from lineament.media.photos import Photo


def book(path, pages=None, **options):
    first, *rest = (one.copy() for one in pages or [head(HOPPER), page((300, 200)), head(COLLINS), couple()])
    return saved(first, path, save_all=True, append_images=rest, **options)


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_every_page_is_scanned_named_drawn_and_forgotten(cli, gallery, name):
    book(name, **{"resolution": 300, "quality": 95} if "pdf" in name else {})
    assert [
        (line["page"], line["person"], line["duplicate"]) for line in cli("identify", "people.db", name, "--json").lines
    ] == [
        (1, "Grace", False),
        (3, "Eileen", False),
        (4, "Grace", False),
        (4, "Eileen", False),
    ]
    cli("scan", "people.db", name, "--no-crops"), gallery.group()
    faces = gallery.sightings(suggested=True)
    assert [(face.page, face.suggested) for face in faces] == [(1, "Grace"), (3, "Eileen"), (4, "Grace"), (4, "Eileen")]
    assert faces[3].box == pytest.approx(gallery.recognizer.faces(couple())[1].box, abs=4)
    assert gallery.recognizer.verify(gallery.browse.face_picture(faces[1].face_id), COLLINS).match
    assert "page 3" in cli("faces", "people.db").out
    cli("detect", name, "--draw", "drawn")
    assert len(list(Path("drawn").glob("book.faces.page[134].jpg"))) == 3
    assert cli("add-face", "people.db", name, 50, 50, 150, 150, "--page", 2).code == 0
    gallery.correct.accept([faces[0].face_id])
    gallery.forget("Grace")
    Path(name).touch()
    gallery.scan(name)
    assert [face.page for face in gallery.sightings() if face.page] == [3, 4, 2]
    with pytest.raises(AmbiguousFaceError):
        gallery.recognizer.verify(name, HOPPER)
    assert cli("verify", name, COLLINS, "--face-a", 2).code == 0


def test_a_name_follows_its_face_to_another_page(gallery, tmp_path):
    gallery.scan(path := book(tmp_path / "book.tif", [retaken(HOPPER), retaken(COLLINS)]))
    gallery.enroll("Eileen", path, face=2)
    gallery.scan(book(path, [retaken(COLLINS), retaken(HOPPER)]))
    assert sorted((face.page, face.person) for face in gallery.sightings() if face.page) == [(1, "Eileen"), (2, None)]


def test_a_tiff_that_an_earlier_release_scanned_is_read_in_whole(gallery, tmp_path, monkeypatch):
    path = book(tmp_path / "book.tif")
    with monkeypatch.context() as earlier:
        earlier.setattr("lineament.pipeline.engine.sequence_kind", lambda _: None)
        gallery.scan(path)
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute("UPDATE scans SET sidecars = ''")
    gallery.correct.name_faces([3], "Grace")
    assert [gallery.scan(path)[0].status for _ in "12"] == ["changed", "unchanged"]
    assert (gallery.browse.face(3).page, gallery.browse.face(3).person, len(gallery.sightings())) == (1, "Grace", 6)


def test_a_pdfs_page_is_drawn_as_finely_as_a_small_picture_on_it(recognizer, tmp_path):
    source = pypdfium2.PdfDocument(encoded(head(HOPPER, 200), "PDF", resolution=72))
    document = pypdfium2.PdfDocument.new()
    sheet, form = document.new_page(600, 800), source.page_as_xobject(0, document).as_pageobject()
    form.transform(pypdfium2.PdfMatrix().scale(0.25, 0.25).translate(100, 100))
    sheet.insert_obj(form), sheet.gen_content(), document.new_page(600, 800), document.save(tmp_path / "a.pdf")
    (face,) = recognizer.faces((tmp_path / "a.pdf").read_bytes())
    assert face.measures.size == pytest.approx(recognizer.faces(head(HOPPER, 200))[0].measures.size, rel=0.05)


def test_what_is_not_read_in_whole_gets_a_line_and_the_scan_goes_on(cli, monkeypatch):
    whole = book("p/torn.tif").read_bytes()
    Path("p/torn.tif").write_bytes(whole[: len(whole) * 3 // 4])
    Path("p/locked.pdf").write_bytes(locked_pdf())
    Path("p/empty.dng").write_bytes(b"II*\0" + bytes(99))
    book("p/long.tif", [page((20, 20))] * 7), book("p/moving.gif", [head(HOPPER), head(COLLINS)])
    monkeypatch.setattr(documents, "MAX_PAGES", 6)
    causes = {
        "empty": "raw",
        "locked": "locked",
        "long": "limit of 6 pages",
        "moving": "first of its",
        "torn": "page 4",
    }
    for _ in range(2):
        ran = cli("scan", "g.db", "p", "--json")
        assert (ran.code, len(ran.err.splitlines())) == (0, 5)
        assert all(causes[Path(line["photo"]).stem] in line["notes"][0] for line in ran.lines)
        assert [line["faces"] for line in ran.lines] == [0, 0, 0, 1, 2]
    assert "page 4" in cli("detect", "p/torn.tif", "--json").json["notes"][0]


@pytest.mark.parametrize(("module", "name"), [("pypdfium2", "a.pdf"), ("rawpy", "a.dng"), ("av", "a.mp4")])
def test_the_extra_is_named_where_it_is_missing(cli, monkeypatch, module, name):
    book("a.pdf"), write_dng("a.dng", head(HOPPER), 80), Path("a.mp4").write_bytes(b"\0\0\0\x18ftypisom")
    monkeypatch.setitem(sys.modules, module, None)
    assert cli("scan", "g.db", name).refused(name, '".[media]"')


@pytest.mark.parametrize(("preview", "orientation"), [(160, 1), (160, 6), (1000, 8)])
def test_a_raw_file_is_read_at_full_size(recognizer, tmp_path, preview, orientation):
    upright = page((1120, 1120), (head(COLLINS, 200), (800, 100)))
    stored = upright.rotate({1: 0, 6: 90, 8: -90}[orientation])
    (expected,), path = recognizer.faces(upright), write_dng(tmp_path / "a.dng", stored, preview, orientation)
    with Gallery(":memory:", recognizer) as gallery:
        gallery.scan(tmp_path)
        (found,) = gallery.find(expected)
    assert (found.box, found.score > 0.85) == (pytest.approx(expected.box, abs=6), True)
    assert (Photo(path.read_bytes())._image.width == preview) == (preview == 1000)  # noqa: SLF001


@pytest.mark.parametrize("name", ["a.jp2", "a.ppm", "a.pgm"])
def test_more_still_formats(cli, name):
    saved(head(HOPPER).convert("L" if "pgm" in name else "RGB"), f"p/{name}")
    Path("p/notes").write_text("Photos of the navy")
    assert cli("scan", "g.db", "p").out == "Scanned 1 photo (1 new) with 1 face\n"


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_and_no_more(progressive):
    whole = encoded(head(HOPPER), "JPEG", progressive=progressive)
    assert np.array_equal(Photo(whole[:-2]).fitted(250), Photo(whole).fitted(250))
    with pytest.raises(PhotoError, match="truncated"):
        Photo(whole[:-300])


@pytest.mark.parametrize(("bits", "orientation"), [(10, 1), (12, 1), (12, 6), (14, 3), (16, 1)])
def test_colour_of_fewer_bits_in_a_16_bit_tiff_keeps_them_all(tmp_path, bits, orientation):
    upright = np.asarray(couple())
    stored = np.rot90(upright, {1: 0, 6: 1, 3: 2}[orientation]).astype(np.uint16) << (bits - 8)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(Photo(tmp_path / "a.tif").fitted(999), upright)


def test_python_warns_of_a_file_that_was_read_in_part(recognizer, tmp_path):
    with pytest.warns(PartlyReadWarning, match="first of its frames"):
        recognizer.faces(book(tmp_path / "a.webp", [head(HOPPER), head(COLLINS)]))


@pytest.mark.parametrize("absent", ["pi_heif", "pillow_heif"])
def test_heic_is_read_by_either_decoder(tmp_path, absent):
    import pillow_heif

    pillow_heif.from_pillow(Image.open(HOPPER)).save(tmp_path / "a.heic")
    prelude = f"import sys; sys.modules['{absent}'] = None"
    assert in_new_process("verify", tmp_path / "a.heic", HOPPER, prelude=prelude).returncode == 0


def test_a_reduced_copy_before_a_tiffs_picture_is_no_page(recognizer, tmp_path):
    portrait = head(HOPPER)
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(np.asarray(portrait.reduce(2)), subfiletype=1, metadata=None)
        file.write(np.asarray(portrait), subfiletype=0, metadata=None)
    (face,) = recognizer.faces(tmp_path / "a.tif")
    assert (face.page, face.box) == (None, pytest.approx(recognizer.faces(portrait)[0].box, abs=1))


@pytest.mark.parametrize("place", ["stamp", "field", "pattern"])
def test_a_photo_that_is_not_among_a_pdfs_objects_is_found(recognizer, place):
    assert recognizer.verify(pdf_with(head(HOPPER), place), HOPPER).score > 0.8


def test_a_page_of_text_and_drawings_is_not_searched():
    with documents.open_document(pdf_with(head(HOPPER), "unused"), "pdf") as document:
        assert document.page(1) is None


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_a_table_enrols_from_the_pages_that_it_gives_and_reads_each_once(cli, monkeypatch, name):
    book(name, [page((300, 200)), head(HOPPER), head(STRANGER), head(COLLINS)])
    rows = [("Grace", 2), ("Eileen", 4), ("Eileen", 4), ("Nobody", 9), ("Nobody", "ii")]
    Path("t.csv").write_text("photo,person,Page\n" + "".join(f"{name},{who},{number}\n" for who, number in rows))
    kind, read = getattr(documents, "_Pdf" if name == "book.pdf" else "_Tiff"), []
    monkeypatch.setattr(kind, "page", lambda self, number, page=kind.page: read.append(number) or page(self, number))
    ran = cli("enroll", "g.db", "--csv", "t.csv")
    assert ("no page 9" in ran.err, "line 6" in ran.err, sorted(read)) == (True, True, [1, 2, 4])
    with Gallery("g.db") as gallery:
        assert [gallery.identify(photo)[0].person for photo in (HOPPER, COLLINS)] == ["Grace", "Eileen"]
        gallery.scan(name)
        assert {face.page: face.person for face in gallery.sightings()} == {2: "Grace", 3: None, 4: "Eileen"}


def test_a_tiff_in_which_an_earlier_release_found_nobody_is_searched_once_more(gallery, tmp_path, monkeypatch):
    path = saved(head(COLLINS), tmp_path / "scan.tif")
    with monkeypatch.context() as earlier:
        earlier.setattr("lineament.ingest.plan.READER", "2 ")
        earlier.setattr("lineament.media.tiffs.with_all_bits", lambda *_: page((250, 250)))
        assert [one.faces for one in gallery.scan(path)] == [0]
    assert [(one.status, one.faces) for _ in "12" for one in gallery.scan(path)] == [("changed", 1), ("unchanged", 1)]


def test_an_albums_page_beside_a_single_photo_makes_no_difference(cli):
    saved(head(HOPPER), "a.jpg"), saved(head(COLLINS), "b.tif")
    Path("t.csv").write_text("photo,person,page\na.jpg,Grace,12 verso\nb.tif,Eileen,13\n")
    assert [line["added"] for line in cli("enroll", "g.db", "--csv", "t.csv", "--json").lines] == [True, True]


def test_a_pdf_with_only_text_has_no_face_and_is_drawn_for_a_reviewer(empty):
    Path("letter.pdf").write_bytes(pdf_with(head(HOPPER), "unused"))
    assert [(one.status, one.faces) for one in empty.scan("letter.pdf")] == [("new", 0)]
    (found,) = empty.photos()
    pixels, (width, height) = empty.browse.whole_picture(found.photo_id, 400)
    assert (found.missing, width / height) == (False, pytest.approx(595 / 842, abs=0.01))
    assert (pixels.min() < 140, np.median(pixels)) == (True, 255)
    assert empty.browse.whole_picture(found.photo_id, 400, page=2) is None

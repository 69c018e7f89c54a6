"""A name follows the face and never the place, and photo managers' own files stay whole."""

import os
import random
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageOps
from scenes import COLLINS, HOPPER, STRANGER, couple, face_in, head, in_new_process, page, retaken, saved

from lineament import Gallery
from lineament.media.keywords import people_in
from lineament.media.regions import read_sidecar
from lineament.media.xmp import Packet

WHO = {"Grace": HOPPER, "Eileen": COLLINS, "Sam": STRANGER}


@pytest.fixture
def tagged(shared):
    def copy(*names):
        for name in names:
            shutil.copyfile(shared / "formats/xmp" / name, name)
        return names[0]

    return copy


def shown(gallery):
    faces = sorted((face for face in gallery.sightings() if not face.missing), key=lambda face: face.box[0])
    return {
        file: [face.person for face in faces if Path(face.photo).name == file]
        for file in {Path(face.photo).name for face in faces}
    }


def in_sidecar(path):
    return [
        region.name for region in sorted(read_sidecar(path).regions, key=lambda one: one.box) if not region.microsoft
    ]


def exported(gallery):
    saved(head(HOPPER), "p/1.jpg"), saved(head(COLLINS), "p/2.jpg"), saved(couple(), "p/both.jpg")
    gallery.scan("p")
    for name, places in (("Grace", [("1.jpg", 0), ("both.jpg", 0)]), ("Eileen", [("2.jpg", 0), ("both.jpg", 1)])):
        gallery.correct.name_faces([face_in(gallery, *place).face_id for place in places], name)
    gallery.write_xmp()


EDITS = {
    "renamed": (lambda: (os.rename("p/1.jpg", "p/0.jpg"), os.rename("p/2.jpg", "p/1.jpg")), "1.jpg", ["Eileen"]),
    "mirrored": (lambda: saved(ImageOps.mirror(couple()), "p/both.jpg"), "both.jpg", ["Eileen", "Grace"]),
    "overwritten": (lambda: saved(retaken(COLLINS), "p/1.jpg"), "1.jpg", [None]),
    "cropped": (lambda: saved(couple().crop((280, 40, 560, 170)), "p/both.jpg"), "both.jpg", ["Eileen"]),
    "cropped to another shape": (
        lambda: saved(couple().crop((280, 0, 560, 260)), "p/both.jpg"),
        "both.jpg",
        ["Eileen"],
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_region_that_an_edit_left_on_another_face_names_nobody(empty, recognizer, edit):
    exported(empty)
    change, file, names = EDITS[edit]
    change()
    assert any("was not used" in note for result in empty.scan("p") for note in result.notes)
    assert shown(empty)[file] == names
    with Gallery(":memory:", recognizer) as stranger:  # which never saw the faces that they were written for
        stranger.scan("p")
        assert shown(stranger)[file] == [None] * len(names)
    empty.write_xmp()
    assert in_sidecar(f"p/{file}.xmp") == [name for name in names if name]
    with Gallery(":memory:", recognizer) as restored:
        restored.scan("p")
        assert shown(restored) == shown(empty)


def test_a_sidecar_without_an_extension_names_one_picture_or_none(empty):
    packet = Packet("")
    packet.add("Grace", (0.3, 0.25, 0.7, 0.75), (250, 250))
    for stem, other in (("a", head(COLLINS)), ("b", head(HOPPER, 400))):
        (
            saved(head(HOPPER), f"{stem}.jpg"),
            saved(other, f"{stem}.png"),
            Path(f"{stem}.xmp").write_bytes(packet.to_bytes()),
        )
    assert sum("another picture" in note for result in empty.scan(".") for note in result.notes) == 2
    assert shown(empty) == {"a.jpg": [None], "a.png": [None], "b.jpg": ["Grace"], "b.png": ["Grace"]}
    empty.rename("Grace", "Hopper")
    empty.correct.name_faces([face_in(empty, "a.png").face_id], "Eileen")
    empty.write_xmp()
    assert {path.name: in_sidecar(path) for path in Path().glob("*.xmp")} == {
        "a.xmp": ["Grace"],
        "a.png.xmp": ["Eileen"],
        "b.xmp": ["Hopper"],
    }


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_edits_moves_exports_and_undos_puts_a_name_on_another_face(empty, seed):
    """The model is who each file shows. A face may have its own person's name or none, and an unedited one keeps it."""
    chance, files, takes = random.Random(seed), {}, iter(range(1000))

    def paint(file, names):
        heads = ((head(WHO[name], 200), (200 * place, 0)) for place, name in enumerate(names))
        sheet = page((200 * len(names), 200), *heads)
        sheet.putpixel((0, 0), (next(takes), 0, 0))
        files[saved(sheet, f"p/{file}", quality=90 + next(takes) % 8).name] = names

    def names():
        return {face.face_id: face.person for face in empty.sightings() if face.person}

    for number in range(3):
        paint(f"{number}.jpg", chance.sample(list(WHO), 2))
    for _ in range(14):
        before, file, other = names(), chance.choice(sorted(files)), f"{chance.randrange(4)}.jpg"
        match chance.choice(["swap", "crop", "overwrite", "move", "move", "nothing"]):
            case "swap":
                paint(file, files[file][::-1])
            case "crop":
                paint(file, files[file][-1:])
            case "overwrite":
                paint(file, chance.sample(list(WHO), 2))
            case "move":
                os.replace(f"p/{file}", f"p/{other}")
                files[other] = files.pop(file)
        if chance.random() < 0.2:
            empty.write_xmp()
        empty.scan("p")
        assert before.items() <= names().items()
        for file, found in shown(empty).items():
            assert all(name in (None, true) for name, true in zip(found, files[file], strict=True))
        if chance.random() < 0.2 and empty.browse.overview().undo:
            empty.correct.undo()
        else:
            for place, name in enumerate(files[file := chance.choice(sorted(files))]):
                empty.correct.name_faces([face_in(empty, file, place).face_id], name)
        if chance.random() < 0.7:
            empty.write_xmp()


def test_undoing_an_import_leaves_the_managers_region(empty):
    packet = Packet("")
    packet.add("Grace", (0.3, 0.25, 0.7, 0.75), (250, 250))
    packet.add("Off the edge", (2, 2, 3, 3), (250, 250))
    saved(head(HOPPER), "a.jpg"), Path("a.jpg.xmp").write_bytes(packet.to_bytes())
    (result,) = empty.scan("a.jpg")
    assert (result.named, "Off the edge is malformed" in result.notes[0]) == (1, True)
    assert empty.correct.undo().action == "import"
    empty.write_xmp()
    assert (empty.people(), in_sidecar("a.jpg.xmp")) == ([], ["Grace"])


@pytest.mark.parametrize("file", ["Portrait_1.jpg", "Portrait_5.jpg", "Portrait_6.jpg"])
def test_lightrooms_regions_land_in_one_place_however_the_photo_is_turned(empty, tagged, file):
    empty.scan(tagged(file))
    assert empty.faces("Joe")[0].box == pytest.approx((467, 1089, 590, 1222), abs=3)


def test_a_name_with_no_rectangle_is_in_the_photo_and_on_no_face(empty, tagged):
    results = empty.scan([tagged("digikam.jpg"), tagged("IMG_7943.HEIC")])
    assert [result.notes for result in results] == [(), ()]
    assert [(one.date, one.people, one.listed) for one in empty.photos()] == [
        ("2005-09-11", ("Æske Øllegård",), ("æÆøØåÅéÉüÜäÄöÖïÏñÑ",)),
        ("2026-03-23", (), ()),
    ]
    empty.write_xmp()
    sidecar = Path("digikam.jpg.xmp").read_text()
    assert all(kept in sidecar for kept in ("Digikam Caption field", "Rating>4<", "Test/Æske", "MPReg:Rectangle"))
    assert people_in(read_sidecar(tagged("flatxmp.xmp"))) == ["Person1", "Person2"]


@pytest.mark.parametrize(
    "files", [["photo.6.embedded.jpg"], ["photo.8.embedded_sidecar.jpg", "photo.8.embedded_sidecar.jpg.xmp"]]
)
@pytest.mark.parametrize("export_first", [True, False])
def test_forget_takes_a_name_out_of_every_field_and_lists_the_photo(cli, empty, tagged, files, export_first):
    photo = tagged(*files)
    empty.scan(photo)
    assert shown(empty) == {photo: ["Marie Curie", "Pierre Curie"]}
    empty.rename("Marie Curie", "Maria")
    if export_first:
        empty.write_xmp()
    assert f"{photo}: still holds the name" in cli("forget", "archive.db", "Pierre Curie").err
    assert "Pierre" not in Path(f"{photo}.xmp").read_text()
    empty.write_xmp(), empty.scan(photo)
    assert not any(name in Path(f"{photo}.xmp").read_text() for name in ("Pierre", "Marie"))
    assert (in_sidecar(f"{photo}.xmp"), shown(empty)) == (["Maria"], {photo: ["Maria"]})
    assert b"Pierre" not in Path("archive.db").read_bytes()


def test_a_new_sidecar_repeats_the_caption_that_exif_holds(empty):
    exif = Image.Exif()
    exif[270], exif[315] = "At the console", "US Navy"
    empty.enroll("Grace", saved(head(HOPPER), "a.jpg", exif=exif))
    empty.write_xmp()
    assert all(text in Path("a.jpg.xmp").read_text() for text in ("At the console", "US Navy"))


def test_names_that_a_photo_lists_with_no_region_become_suggestions(empty):
    listing = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"><i:PersonInImage><rdf:Bag>{}</rdf:Bag>'
        "</i:PersonInImage></rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    saved(couple(), "both.jpg", xmp=listing.format("<rdf:li>Eileen</rdf:li><rdf:li>Grace</rdf:li>").encode())
    saved(retaken(HOPPER), "one.jpg", xmp=listing.format("<rdf:li>Grace</rdf:li>").encode())
    empty.scan(".")
    assert [face_in(empty, "both.jpg", number).suggested for number in (0, 1)] == ["Grace", "Eileen"]
    assert (empty.faces(), [step.action for step in empty.history()]) == ([], ["suggest"])


def test_forget_reaches_lone_and_orphaned_sidecars_and_hides_nobody_else(empty):
    exported(empty)
    os.rename("p/both.jpg", "p/moved.jpg")
    empty.scan("p"), empty.write_xmp()
    Path("p/notes.xmp").write_text("<broken>Grace")
    erased = empty.forget("Grace")
    assert [path.name for path in Path("p").glob("*.xmp") if b"Grace" in path.read_bytes()] == ["notes.xmp"]
    assert ([Path(path).name for path in erased.still_in], len(erased.cleaned)) == (["notes.xmp"], 3)
    saved(head(COLLINS).rotate(3), "p/1.jpg")
    empty.scan("p")
    assert shown(empty) == {"1.jpg": [None], "2.jpg": ["Eileen"], "moved.jpg": ["Eileen"]}


@pytest.mark.parametrize("then", [("faces", "archive.db", "--xmp"), ("forget", "archive.db", "Hopper")])
def test_what_a_killed_export_left_is_swept_away(cli, empty, then):
    exported(empty)
    empty.rename("Grace", "Hopper")
    in_new_process("faces", "archive.db", "--xmp", prelude="import os; os.replace = lambda *_: os._exit(9)")
    assert list(Path("p").glob(".*.part"))
    assert (cli(*then).code, list(Path("p").glob(".*"))) == (0, [])

import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scenes import couple, face_in, saved

from lineament import Gallery
from lineament.media.regions import Frame
from lineament.media.xmp import Packet

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool (libimage-exiftool-perl)")

HEADS = {"Grace": (70, 50, 190, 190), "Zoë & <Co>": (360, 50, 470, 175)}  # loosely, in `couple`
# As Lightroom and Picasa write it: attributes, on descriptions inside the structures.
IN_ATTRIBUTES = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
  xmlns:a="http://ns.adobe.com/xmp/sType/Area#" xmlns:mine="http://example.org/" mine:note="two&#xA;lines">
<!-- kept --><m:Regions rdf:parseType="Resource"><m:RegionList><rdf:Bag>
<rdf:li><rdf:Description m:Name="Grace" m:Type="Face"><m:Area a:x="0.23" a:y="0.46" a:w="0.2" a:h="0.5"/>
</rdf:Description></rdf:li>
<rdf:li><rdf:Description m:Name="Rex" m:Type="Pet"><m:Area a:x="0.9" a:y="0.9" a:w="0.1" a:h="0.1"/>
</rdf:Description></rdf:li>
</rdf:Bag></m:RegionList></m:Regions></rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def exiftool(*arguments):
    return subprocess.run(["exiftool", "-q", *map(str, arguments)], check=True, capture_output=True).stdout


def as_stored(upright, orientation):
    """The pixels that a viewer turns into `upright`, found by trying Pillow's own reading of the tag."""
    for turn in (None, *Image.Transpose):
        stored = upright.copy() if turn is None else upright.transpose(turn)
        stored.getexif()[0x0112] = orientation
        if ImageOps.exif_transpose(stored).tobytes() == upright.tobytes():
            return stored
    raise AssertionError(orientation)


def area(box, orientation):
    mask = Image.new("L", couple().size)
    mask.paste(255, box)
    stored = as_stored(mask, orientation)
    (x1, y1, x2, y2), (width, height) = stored.getbbox(), stored.size
    return {"X": (x1 + x2) / 2 / width, "Y": (y1 + y2) / 2 / height, "W": (x2 - x1) / width, "H": (y2 - y1) / height}


def tag(path, heads, orientation=1):
    width, height = as_stored(couple(), orientation).size
    areas = {
        name: ",".join(f"{key}={value}" for key, value in area(box, orientation).items()) for name, box in heads.items()
    }
    regions = ",".join(f"{{Area={{{text},Unit=normalized}},Name={name},Type=Face}}" for name, text in areas.items())
    info = f"{{AppliedToDimensions={{W={width},H={height},Unit=pixel}},RegionList=[{regions}]}}"
    exiftool("-overwrite_original", f"-XMP-mwg-rs:RegionInfo={info}", path)


def regions_in(path):
    listed = json.loads(exiftool("-j", "-struct", path))[0]["RegionInfo"]["RegionList"]
    return {region["Name"]: region["Area"] for region in listed}


def turned_photo(path, orientation):
    stored = as_stored(couple(), orientation)
    return saved(stored, path, exif=stored.getexif())


@pytest.fixture
def empty(tmp_path, recognizer):
    with Gallery(tmp_path / "archive.db", recognizer) as opened:
        yield opened


@needs_exiftool
@pytest.mark.parametrize(
    ("file", "tagged", "orientation"),
    [
        *(("p.jpg", "p.jpg", orientation) for orientation in range(1, 9)),
        *((f"p.{kind}", f"p.{kind}", 6) for kind in ("png", "tif", "webp")),
        ("p.jpg", "p.jpg.xmp", 8),
        ("p.jpg", "p.xmp", 1),
    ],
)
def test_names_that_exiftool_wrote_are_confirmed(empty, tmp_path, file, tagged, orientation):
    photo = turned_photo(tmp_path / file, orientation)
    tag(tmp_path / tagged, HEADS, orientation)
    (result,) = empty.scan(photo)
    assert (result.faces, result.named, result.notes) == (2, 2, ())
    assert [face_in(empty, file, number).person for number in (0, 1)] == list(HEADS)


@needs_exiftool
def test_regions_in_the_upright_frame_of_a_turned_photo_are_understood(empty, tmp_path):
    photo = turned_photo(tmp_path / "p.jpg", 6)
    tag(tmp_path / "p.jpg.xmp", HEADS)
    empty.scan(photo)
    assert [face_in(empty, "p.jpg", number).person for number in (0, 1)] == list(HEADS)


@needs_exiftool
@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
def test_exiftool_reads_the_confirmed_names_and_all_that_was_there(cli, empty, tmp_path, orientation):
    photo, sidecar = turned_photo(tmp_path / "p.jpg", orientation), tmp_path / "p.jpg.xmp"
    exiftool("-Subject=launch", "-Rating=4", sidecar)
    empty.scan(photo)
    face, before = face_in(empty, "p.jpg", 1), photo.read_bytes()
    empty.correct.name_faces([face.face_id], "Zoë & <Co>")
    assert cli("faces", "archive.db", "--xmp").out == "Wrote 1 sidecar\n"
    assert cli("faces", "archive.db", "--xmp").out == "Wrote 0 sidecars; 1 unchanged\n"
    ((name, written),) = regions_in(sidecar).items()
    assert (name, written.pop("Unit")) == ("Zoë & <Co>", "normalized")
    assert written == pytest.approx(area(tuple(map(round, face.box)), orientation), abs=0.005)
    assert exiftool("-s3", "-Subject", "-Rating", "-Warning", sidecar).split() == [b"launch", b"4"]
    assert photo.read_bytes() == before


@needs_exiftool
def test_a_correction_beats_an_old_tag_and_a_new_tag_beats_its_own_old_one(empty, tmp_path):
    photo, sidecar = saved(couple(), tmp_path / "p.jpg"), tmp_path / "p.jpg.xmp"
    left, right = HEADS.values()
    tag(photo, {"Wrong": left, "Eileen": right, "Back turned": (250, 180, 300, 250)})
    assert empty.scan(photo)[0].named == 3
    empty.correct.name_faces([face_in(empty, "p.jpg").face_id], "Grace")
    tag(sidecar, {"Eileen Collins": right})
    exiftool("-overwrite_original", "-Rating=5", photo)
    empty.scan(photo)
    assert [face_in(empty, "p.jpg", n).person for n in range(3)] == ["Grace", "Back turned", "Eileen Collins"]

    tag(sidecar, {"Admiral": left})
    assert "keeps Admiral" in empty.write_xmp()[0].notes[0]
    assert "Admiral" in regions_in(sidecar)
    assert "stays Grace" in empty.scan(photo)[0].notes[0]
    empty.write_xmp()
    empty.correct.take_out([face_in(empty, "p.jpg", 2).face_id])
    empty.forget("Back turned")
    empty.write_xmp()
    empty.scan(photo)
    assert list(regions_in(sidecar)) == [face.person for face in empty.faces()] == ["Grace"]


def test_the_attribute_form_is_read_and_edited_in_place(empty, tmp_path):
    photo, sidecar = saved(couple(), tmp_path / "p.jpg"), tmp_path / "p.jpg.xmp"
    sidecar.write_text(IN_ATTRIBUTES, "utf-8")
    empty.scan(photo)
    assert [one.person for one in empty.people()] == ["Grace"]
    empty.rename("Grace", "Grace Hopper")
    empty.correct.name_faces([face_in(empty, "p.jpg", 1).face_id], "Eileen")
    empty.write_xmp()
    assert [region.name for region in Packet("", sidecar.read_bytes()).regions] == ["Grace Hopper", "Eileen"]
    assert all(kept in sidecar.read_text() for kept in ("two&#10;lines", "<!-- kept -->", "Rex", "xpacket end"))


def test_a_suggested_name_is_not_written(archive, tmp_path):
    archive.correct.name_faces([face_in(archive, "a1.jpg").face_id], "Grace")
    archive.group()
    archive.write_xmp()
    assert [path.name for path in tmp_path.rglob("*.xmp")] == ["a1.jpg.xmp"]


@pytest.mark.parametrize(
    "content",
    [
        IN_ATTRIBUTES[:400],
        "",
        "<html/>",
        IN_ATTRIBUTES.replace("<x:xmpmeta", '<!DOCTYPE x [<!ENTITY who "Mallory">]><x:xmpmeta').replace(
            "Grace", "&who;"
        ),
    ],
    ids=["cut short", "empty", "not XMP", "entity"],
)
def test_a_malformed_sidecar_is_named_skipped_and_never_overwritten(cli, empty, tmp_path, content):
    saved(couple(), tmp_path / "p.jpg")
    (tmp_path / "p.jpg.xmp").write_text(content, "utf-8")
    for _ in range(2):
        ran = cli("scan", "archive.db", "p.jpg")
        assert (ran.code, ran.err.count("p.jpg.xmp"), empty.people()) == (0, 1, [])
    empty.correct.name_faces([1], "Grace")
    assert cli("faces", "archive.db", "--xmp").refused("p.jpg.xmp", "malformed")
    assert (tmp_path / "p.jpg.xmp").read_text("utf-8") == content


@given(
    name=st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1).map("A{}".format),
    corner=st.tuples(st.integers(0, 300), st.integers(0, 200)),
    orientation=st.integers(1, 8),
)
def test_a_region_comes_back_as_it_was_written(name, corner, orientation):
    box, frame, packet = (*corner, corner[0] + 50, corner[1] + 70), Frame(orientation, 400, 300), Packet("")
    packet.add(name, frame.from_photo(box), frame.size)
    (region,) = Packet("", packet.to_bytes()).regions
    assert (region.name, frame.to_photo(region.box)) == (name, pytest.approx(box, abs=0.01))

"""Dates and captions are read from a file as ExifTool's Metadata Working Group module reads them."""

import shutil
import subprocess
import time
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from made_media import acted, write_film
from scenes import HOPPER, head, saved

from lineament import Gallery
from lineament.media.metadata import read_metadata

SCANNED = "-EXIF:DateTimeOriginal=2015:06:07 10:00:00"
SIDECAR = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:e="http://ns.adobe.com/exif/1.0/" e:DateTimeOriginal="{}"/></rdf:RDF></x:xmpmeta>'
)


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("needs ExifTool on the PATH")
    return subprocess.run(["exiftool", *map(str, arguments)], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def photo(tmp_path):
    return str(saved(head(HOPPER), tmp_path / "a.jpg"))


def scanned_date(path, recognizer):
    with Gallery(":memory:", recognizer) as gallery:
        gallery.scan(path)
        return gallery.photos()[0].date


@pytest.mark.parametrize(
    ("tags", "date"),
    [
        (["-EXIF:CreateDate=2001:02:03 04:05:06"], "2001-02-03"),
        (["-EXIF:CreateDate=2001:02:03 04:05:06", SCANNED], "2015-06-07"),
        (["-IPTC:DateCreated=1923:05:17"], "1923-05-17"),
        (["-XMP-photoshop:DateCreated=1923:05"], "1923-05"),
        (["-XMP-xmp:CreateDate=1999:12:31 23:00:00"], "1999-12-31"),
    ],
)
def test_a_photos_date_agrees_with_exiftool(photo, tags, date):
    exiftool(*tags, photo)
    theirs = exiftool("-use", "MWG", "-s3", "-MWG:DateTimeOriginal", "-MWG:CreateDate", photo)
    assert read_metadata(photo).date == date == theirs.split()[0].replace(":", "-")


@pytest.mark.parametrize(("in_sidecar", "date"), [(None, "1923-05-17"), ("2015-06-07", "1923-05-17"), ("1924", "1924")])
def test_a_prints_date_beats_the_scanners_wherever_that_is_copied(photo, recognizer, in_sidecar, date):
    exiftool("-IPTC:DateCreated=1923:05:17", SCANNED, SCANNED.replace("EXIF", "XMP-exif"), photo)
    if in_sidecar:
        Path(f"{photo}.xmp").write_text(SIDECAR.format(in_sidecar))
    assert scanned_date(photo, recognizer) == date


def test_a_video_is_dated_by_its_sidecar_then_by_apple_then_by_its_container(tmp_path, recognizer):
    tags, found = {"creation_time": "2020-01-02T03:04:05Z"}, []
    for more in ({}, {"com.apple.quicktime.creationdate": "2011-12-13T14:15:16+0100"}):
        frames = acted([(head(HOPPER, 220), 0, 1, 60)], 0.4)
        film = write_film(tmp_path / "a.mov", frames, tags=tags | more, movflags="use_metadata_tags")
        found.append(scanned_date(film, recognizer))
    (tmp_path / "a.xmp").write_text(SIDECAR.format("1987-08"))
    assert [*found, scanned_date(film, recognizer)] == ["2020-01-02", "2011-12-13", "1987-08"]


def test_a_pdf_is_dated(tmp_path, recognizer):
    head(HOPPER).save(tmp_path / "a.pdf", creationDate=time.strptime("2003-04-05", "%Y-%m-%d"))
    assert scanned_date(tmp_path / "a.pdf", recognizer) == "2003-04-05"


@pytest.mark.parametrize("charset", ["UTF8", "Latin"])
@pytest.mark.parametrize(("group", "tag"), [("IPTC", "Caption-Abstract"), ("EXIF", "ImageDescription")])
def test_a_caption_keeps_its_accents(photo, charset, group, tag):
    exiftool("-charset", f"{group}={charset}", f"-{group}:{tag}=Zoë à l\u2019école", photo)
    assert read_metadata(photo).captions["dc:description"] == ["Zoë à l\u2019école"]


@pytest.mark.parametrize(("name", "count"), [("a.jpg", 180), ("a.jp2", 2), ("a.gif", 2), ("a.jxl", 2)])
def test_regions_are_found_wherever_exiftool_puts_them(tmp_path, name, count):
    path, names = tmp_path / name, [f"Person {number}" for number in range(count)]
    if name == "a.jxl":
        path.write_bytes(imagecodecs.jpegxl_encode(np.asarray(head(HOPPER)), usecontainer=True))
    else:
        saved(head(HOPPER), path)
    regions = ",".join(f"{{Name={one},Type=Face,Area={{X=0.5,Y=0.5,W=0.2,H=0.2,Unit=normalized}}}}" for one in names)
    exiftool("-overwrite_original", f"-RegionInfo={{RegionList=[{regions}]}}", "-XMP:DateCreated=1923", path)
    assert (b"xmp/extension" in path.read_bytes()) == (count > 2)
    found = read_metadata(str(path))
    assert ([region.name for region in found.packet(name).regions], found.date) == (names, "1923")


def test_a_jpeg_xl_is_dated_by_its_exif(tmp_path):
    (path := tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(np.asarray(head(HOPPER)), usecontainer=True))
    exiftool("-overwrite_original", SCANNED, path)
    assert read_metadata(str(path)).date == "2015-06-07"

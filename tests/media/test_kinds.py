"""The decoders decide what a file is, whatever its name."""

import gzip
import os
import shutil
import sqlite3
import sys
import tarfile
import wave
import zipfile
from contextlib import closing
from pathlib import Path

import av
import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from made_media import acted, write_film
from scenes import HOPPER, encoded, head, in_new_process, saved

from lineament import PhotoError
from lineament.media import tried
from lineament.media.folders import list_photos
from lineament.media.photos import Photo
from lineament.media.pictures import picture_at

PORTRAIT = head(HOPPER, 128)
RGB, GREY = np.asarray(PORTRAIT), np.asarray(PORTRAIT.convert("L"))


def error_of(photo, right=RGB):
    return np.abs(photo.resized(128, 128).astype(int) - np.atleast_3d(right)).mean()


def only_photo(path):
    assert list_photos([str(path.parent)]).photos == [str(path)]
    return picture_at(path, None, None)


def filmed(path, form, codec):
    with av.open(str(path), "w", form) as container:
        stream = container.add_stream(codec, 25, width=128, height=128, bit_rate=10**6)
        for _ in range(25):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(RGB)))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "form", "codec"),
    [
        ("a.MOD", "vob", "mpeg2video"),
        ("a.TOD", "mpegts", "mpeg2video"),
        ("a.asf", "asf", "wmv2"),
        ("a.3g2", "3g2", "mpeg4"),
        ("a.rm", "rm", "rv10"),
        ("a.txt", "matroska", "libx264"),
        ("a", "mpeg1video", "mpeg1video"),
        ("a", "h264", "libx264"),
        ("a", "yuv4mpegpipe", "wrapped_avframe"),
    ],
)
def test_film_is_found_under_any_name(tmp_path, name, form, codec):
    assert error_of(only_photo(filmed(tmp_path / name, form, codec))) < 6
    assert error_of(picture_at(tmp_path / name, None, 0.8)) < 6


@pytest.mark.parametrize("atom", [b"pnot", b"skip", b"free"])
def test_a_mov_may_start_with_any_atom(tmp_path, atom):
    content = filmed(path := tmp_path / "a.qt", "mov", "mpeg4").read_bytes()
    path.write_bytes(content[:4] + atom + content[8:])
    assert error_of(only_photo(path)) < 6


def by_ffmpeg(codec, form, samples=RGB):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 128, 128, form
    return b"".join(map(bytes, encoder.encode(av.VideoFrame.from_ndarray(samples).reformat(format=form))))


STILLS = {
    "tga": lambda: encoded(PORTRAIT, "TGA"),
    "pcx": lambda: encoded(PORTRAIT, "PCX"),
    "psd": lambda: b"8BPS\0\1" + bytes(6) + b"\0\3\0\0\0\x80\0\0\0\x80\0\x08\0\3" + bytes(14) + planes(RGB).tobytes(),
    "jpeg xl": lambda: imagecodecs.jpegxl_encode(RGB),
    "jpeg xl in boxes": lambda: imagecodecs.jpegxl_encode(RGB.astype(np.uint16) * 257, usecontainer=True),
    "12-bit jpeg": lambda: imagecodecs.jpeg8_encode(RGB.astype(np.uint16) * 16, 95, bitspersample=12),
    "dpx": lambda: by_ffmpeg("dpx", "gbrp10le"),
}


def planes(samples):
    return np.ascontiguousarray(np.moveaxis(samples, 2, 0))


@pytest.mark.parametrize("kind", STILLS)
def test_rarer_stills_are_found_under_any_name(tmp_path, kind):
    (path := tmp_path / "0001").write_bytes(STILLS[kind]())
    assert error_of(only_photo(path)) < 3


def test_a_raw_file_is_known_by_libraw_and_by_its_size_alone(tmp_path, shared):
    shutil.copy(shared / "formats/raw/RAW_KODAK_DC50.KDC", path := tmp_path / os.fsdecode(b"caf\xe9"))
    assert only_photo(path).width == 768
    path.write_bytes(cv2.resize(GREY, (1024, 768)).tobytes())  # as an AVT F-080C writes it
    assert np.corrcoef(only_photo(path).resized(128, 128)[..., 1].ravel(), GREY.ravel())[0, 1] > 0.9


def test_without_libraw_a_raw_files_thumbnail_is_not_taken_for_it(cli, shared, monkeypatch):
    shutil.copy(shared / "formats/raw/RAW_KODAK_DC50.KDC", "0001")
    monkeypatch.setitem(sys.modules, "rawpy", None)
    assert cli("detect", "0001").refused("0001", '".[media]"')


def deep_tiffs():
    deep, grey = RGB.astype(np.uint16) * 257, GREY.astype(np.uint16) * 257
    lab = cv2.cvtColor(RGB.astype(np.float32) / 255, cv2.COLOR_RGB2Lab) * (655.35, 256, 256)
    opaque, planar = np.full_like(grey, 65535), {"photometric": "rgb", "planarconfig": "separate"}
    return {
        "planar": (planes(deep), planar, RGB),
        "planar of 12 bits": (planes(deep >> 4), planar, RGB),
        "planar and turned": (planes(np.rot90(deep)), planar | {"extratags": [(274, "H", 1, 6)]}, RGB),
        "white is zero": (~grey, {"photometric": "miniswhite"}, GREY),
        "lab": (lab.round().astype(np.int32).astype(np.uint16), {"photometric": "cielab"}, RGB),
        "alpha": (np.dstack([grey, opaque]), {"photometric": "minisblack", "extrasamples": ["unassalpha"]}, GREY),
        "infrared": (np.dstack([grey, ~grey]), {"photometric": "minisblack", "extrasamples": ["unspecified"]}, GREY),
        "real": (RGB.astype(np.float32) / 255, {"photometric": "rgb"}, RGB),
    }


@pytest.mark.parametrize("coding", [{}, {"compression": "lzw", "byteorder": ">"}, {"compression": "zlib"}], ids=str)
@pytest.mark.parametrize("kind", deep_tiffs())
def test_every_kind_of_deep_tiff_gives_the_picture(tmp_path, kind, coding):
    samples, options, right = deep_tiffs()[kind]
    tifffile.imwrite(path := tmp_path / "a.tif", samples, **options, **coding)
    assert error_of(Photo(path), right) < 2


def test_a_plain_install_reads_planes_in_lzw_and_names_the_extra_for_the_rest(tmp_path):
    for kind in ("planar", "alpha"):
        samples, options, _ = deep_tiffs()[kind]
        tifffile.imwrite(tmp_path / f"{kind}.tif", samples, **options, compression="lzw")
    ran = in_new_process("detect", tmp_path, "--json", prelude="import sys; sys.modules['imagecodecs'] = None")
    assert ("planar.tif" in ran.stdout, "alpha.tif: this kind of TIFF needs imagecodecs" in ran.stderr) == (True, True)


@pytest.mark.parametrize(("mode", "compression"), [("RGB", "tiff_lzw"), ("RGB", "tiff_adobe_deflate"), ("1", "group4")])
def test_a_damaged_tiff_gets_our_one_line(tmp_path, mode, compression):
    content = bytearray(encoded(PORTRAIT.convert(mode), "TIFF", compression=compression))
    content[300:340] = np.random.default_rng(0).bytes(40)
    (path := tmp_path / "a.tif").write_bytes(content)
    ran = in_new_process("detect", path)
    assert ["a.tif: damaged" in line for line in ran.stderr.splitlines() if "no face" not in line] == [True]


def test_a_jpeg_xl_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("lineament.media.rare_stills.MAX_PIXELS", 1000)
    with pytest.raises(PhotoError, match="200 megapixels"):
        Photo(bytes(STILLS["jpeg xl"]()))


def test_a_jpeg_xl_names_the_extra_that_it_needs(cli, monkeypatch):
    Path("a.jxl").write_bytes(STILLS["jpeg xl"]())
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    assert cli("detect", "a.jxl").refused("a.jxl", '".[media]"')


def test_what_is_no_picture_is_not_taken_for_one(tmp_path):
    film, random = write_film(tmp_path / "film.mp4", acted([], 1)), np.random.default_rng(0)
    (folder := tmp_path / "others").mkdir()
    texts = {
        "notes.txt": "words\n" * 999,
        "art.ans": "\x1b[1;31mwords\x1b[0m\n\x01" * 99,
        "main.f": "      PROGRAM MAIN\n      END\n",
        "code.ts": "let a = 1\n",
        "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{film}\n#EXT-X-ENDLIST\n\0",
        "list.ffconcat": "ffconcat version 1.0\nfile ../film.mp4\n\0",
        "P3.md": "P3 is a room\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    for number in range(100):
        (folder / f"{number}.bin").write_bytes(random.bytes(5000) if number else bytes(64000))
    (folder / "a.gz").write_bytes(gzip.compress(HOPPER.read_bytes()))
    with zipfile.ZipFile(folder / "a.docx", "w") as zipped, tarfile.open(folder / "a.tar", "w") as tarred:
        for number in range(5):
            zipped.write(HOPPER, f"{number}.jpg"), tarred.add(HOPPER, f"{number}.jpg")
    with wave.open(str(folder / "a.wav"), "w") as sound, closing(sqlite3.connect(folder / "a.db")) as database:
        sound.setparams((1, 2, 8000, 0, "NONE", "")), sound.writeframes(random.bytes(8000))
        database.execute("CREATE TABLE t (a)")
    listing = list_photos([str(folder)])
    assert (listing.photos, listing.passed_over, len(listing.other_files)) == ([], [], 112)


def test_a_file_is_tried_again_only_once_it_has_changed(tmp_path, monkeypatch):
    for number in range(60):
        (tmp_path / f"Ada {number}.doc").write_bytes(bytes(range(256)))
    assert list_photos([str(tmp_path)]).photos == []
    changed, asked, recognise = filmed(tmp_path / "Ada 7.doc", "avi", "mpeg4"), [], tried.recognise
    monkeypatch.setattr(tried, "recognise", lambda path, **how: asked.append(path) or recognise(path, **how))
    assert [list_photos([str(tmp_path)]).photos for _ in range(2)] == [[str(changed)]] * 2
    assert asked == [str(changed)]
    assert not any(b"Ada" in path.read_bytes() for path in (tried.cache_folder() / "listings").iterdir())


def test_a_file_that_is_replaced_by_another_kind_is_read_as_that_kind(recognizer, tmp_path):
    path = saved(head(HOPPER), tmp_path / "scan", format="JPEG")
    assert recognizer.faces(path)[0].page is None
    saved(head(HOPPER), path, format="PDF")
    assert recognizer.faces(path)[0].page == 1

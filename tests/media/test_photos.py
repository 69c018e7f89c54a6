import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from scenes import HOPPER, encoded, head, page, saved

from lineament import PhotoError
from lineament.media.folders import list_photos
from lineament.media.photos import Photo


def pixels_of(source):
    photo = Photo(source)
    return photo.resized(photo.width, photo.height)


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def png_claiming(width, height):
    data = bytearray(encoded(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"])
def test_every_format_is_read_whatever_its_extension(kind, tmp_path):
    (tmp_path / "a.txt").write_bytes(encoded(head(HOPPER), kind))
    assert difference(pixels_of(tmp_path / "a.txt"), head(HOPPER)) < 5


def test_public_samples_decode_heic_among_them(shared):
    files = (
        path for path in (shared / "formats").glob("*/*") if path.parent.name not in ("xmp", "gedcom")
    )  # no pictures
    samples = [path for path in files if not path.name.startswith("LICENSE")]
    assert {".heic", ".heif", ".avif"} <= {path.suffix for path in samples}
    assert all(pixels_of(path).std() > 5 for path in samples)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_as_pillow_would(kind, orientation):
    stored, tagged = head(HOPPER).crop((0, 0, 250, 180)), head(HOPPER).crop((0, 0, 250, 180))
    tagged.getexif()[ExifTags.Base.Orientation] = orientation
    found = pixels_of(encoded(stored, kind, exif=tagged.getexif().tobytes()))
    assert difference(found, ImageOps.exif_transpose(tagged)) < 5


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("P", "PNG"), ("RGBA", "PNG"), ("L", "JPEG"), ("LA", "PNG")]
)
def test_colour_modes_become_rgb(mode, kind):
    image = head(HOPPER).convert(mode)
    assert difference(pixels_of(encoded(image, kind)), image.convert("RGB")) < 5


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_deep_grey_is_scaled_and_not_clipped(bits, kind):
    grey = np.asarray(head(HOPPER).convert("L"))
    deep = Image.fromarray(grey.astype(np.uint16) << (bits - 8))
    assert difference(pixels_of(encoded(deep, kind))[..., 0], grey) < 1


def test_transparent_parts_lie_on_white():
    assert pixels_of(encoded(Image.new("RGBA", (4, 4), (0, 0, 0, 0)))).min() == 255


def test_a_reduced_decode_keeps_the_full_size_and_refines_on_demand():
    stripes = np.tile(np.array([0, 0, 255, 255], np.uint8), (600, 2000))
    photo = Photo(encoded(Image.fromarray(stripes), "JPEG", quality=95))
    assert (photo.width, photo.height) == (8000, 600)
    assert photo.region((0, 0, 64, 64), 1)[0].std() < 20
    photo.decode_for(1)
    assert photo.region((0, 0, 64, 64), 1)[0].std() > 100


def test_a_face_is_found_in_200_megapixels(recognizer):
    sheet = Image.new("L", (16320, 12240), 200)
    sheet.paste(head(HOPPER, 900), (15000, 11000))
    (face,) = recognizer.faces(encoded(sheet, "JPEG"))
    assert 15000 < face.box[0] < face.box[2] < 15900


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"name,photo\n", "not a readable JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a readable JPEG"),
        (HOPPER.read_bytes()[:20000], "truncated"),
        (encoded(head(HOPPER))[:9000], "truncated"),
        (png_claiming(60000, 60000), "200 megapixels"),
        (png_claiming(15000, 15000), "200 megapixels"),
    ],
    ids=["empty", "text", "eps", "cut-jpeg", "cut-png", "60000", "15000"],
)
def test_a_bad_file_is_refused_in_one_line(cli, tmp_path, content, cause):
    (tmp_path / "bad.jpg").write_bytes(content)
    assert cli("verify", "bad.jpg", HOPPER).refused("bad.jpg", cause)


def test_a_missing_file_a_folder_and_a_pipe_are_refused(cli):
    os.mkdir("folder.jpg")
    os.mkfifo("pipe.jpg")
    assert cli("verify", "gone.jpg", HOPPER).refused("gone.jpg", "no such file")
    assert cli("verify", "folder.jpg", HOPPER).refused("folder.jpg", "is a folder")
    assert cli("verify", "pipe.jpg", HOPPER).refused("pipe.jpg", "not a regular file")


@pytest.mark.parametrize("array", [np.zeros((9, 9, 3)), np.zeros(9, np.uint8), np.zeros((9, 9, 4), np.uint8)])
def test_only_uint8_rgb_or_grey_arrays_are_taken(array):
    with pytest.raises(PhotoError, match="expected uint8 RGB"):
        Photo(array)


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"]),
    st.integers(0, 400),
    st.binary(min_size=1, max_size=4),
)
def test_damage_gives_a_picture_or_a_photo_error(kind, position, junk):
    data = bytearray(encoded(head(HOPPER, 32), kind))
    data[position : position + len(junk)] = junk
    try:
        outcome = Photo(bytes(data)).resized(8, 8).shape
    except PhotoError as error:
        outcome = len(str(error).splitlines())
    assert outcome in [(8, 8, 3), 1]


def test_folders_are_listed_in_order_without_clutter_or_loops(tmp_path):
    for name in ["b.JPG", "a/z.png", "a/._z.png", "a/@eaDir/z.png", ".cache/x.png"]:
        saved(page((4, 4)), tmp_path / name)
    saved(page((4, 4)), tmp_path / "scan0001", format="TIFF")
    (tmp_path / "notes.txt").write_text("words")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    listing = list_photos([str(tmp_path)])
    assert listing.photos == [str(tmp_path / name) for name in ["a/z.png", "b.JPG", "scan0001"]]
    assert listing.other_files == [str(tmp_path / "notes.txt")]

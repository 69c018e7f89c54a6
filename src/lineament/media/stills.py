"""Open a picture with Pillow, and bring what any decoder gives to 8 bits."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from lineament.media.files import MAX_PIXELS, File, name_of, open_file, reading

# EPS runs an outside program. Pillow knows the others by sight only, or reads one frame of a film.
_NOT_DECODED = {"EPS", "WMF", "BUFR", "GRIB", "HDF5", "IPTC", "MPEG", "FLI"}
_USUAL = "JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "GIF", "JPEG2000"  # nothing else starts as these do


@cache
def _prepare_pillow() -> None:
    from PIL import AvifImagePlugin, Jpeg2KImagePlugin, TiffImagePlugin, WebPImagePlugin  # noqa: F401  (importing registers them)

    Image.preinit()
    import_module("pillow_heif" if find_spec("pillow_heif") else "pi_heif").register_heif_opener()  # see docs/media.md
    # Pillow's own limit is for the whole process, and would refuse photos that ours admits.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def usual_format(head: bytes) -> str | None:
    """The format that Pillow knows a file's first bytes for, if it is one of the usual ones."""
    _prepare_pillow()
    return next((name for name in _USUAL if (accepts := Image.OPEN[name][1]) and accepts(head)), None)


def open_still(file: IO[bytes]) -> ImageFile.ImageFile:
    """Read a picture's header, and none of its pixels."""
    usual = usual_format(file.read(16))
    file.seek(0)
    if usual == "TIFF":
        from lineament.media.tiffs import Tiff  # which uses this module

        return Tiff(file)
    if not usual:
        Image.init()
    return Image.open(file, formats=[usual] if usual else [name for name in Image.ID if name not in _NOT_DECODED])


@contextmanager
def opened(source: File) -> Iterator[ImageFile.ImageFile]:
    with open_file(source) as file:
        with reading(name_of(source)):
            image = open_still(file)
        yield image


def load_jpeg(image: Image.Image, file: IO[bytes], reduction: int) -> Image.Image:
    """Decode a JPEG. One that lacks only its end marker is whole, if no pixel depends on what would follow."""

    def loaded(one: Image.Image) -> Image.Image:
        one.draft(None, (max(1, one.width // reduction), max(1, one.height // reduction)))
        one.load()
        return one

    try:
        return loaded(image)
    except OSError:
        content = (file.seek(0), file.read())[1].removesuffix(b"\xff")
        ended, padded = (loaded(Image.open(io.BytesIO(content + tail + b"\xff\xd9"))) for tail in (b"", b"\x5a" * 512))
        if ended.tobytes() != padded.tobytes():
            raise
        return ended


def with_all_bits(image: Image.Image, source: File, frame: int = 0) -> Image.Image:
    """Load a picture. Pillow keeps the upper byte of 16-bit colour, which is dark if only 12 bits are filled."""
    is_deep = image.format in ("PPM", "JPEG2000") or any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()))
    image.load()
    if not is_deep or image.mode not in ("RGB", "RGBA") or np.asarray(image)[..., :3].max() > 127:
        return image
    with open_file(source) as file:
        _, pages = cv2.imdecodemulti(
            np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED, range=(frame, frame + 1)
        )
    if not pages or pages[0].dtype != np.uint16 or pages[0].shape[:2] != image.size[::-1]:
        return image
    return oriented(Image.fromarray(to_bytes(pages[0][..., 2::-1])), orientation_of(image))


def oriented(image: Image.Image, orientation: object) -> Image.Image:
    image.getexif().update({ExifTags.Base.Orientation: orientation or 1})
    return image


def orientation_of(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, OSError):  # damaged metadata does not spoil the picture
        return None


def to_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Scale samples to 8 bits. Scanners also store 10 or 12 bits in 16, so white is told from the brightest value."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0)
        # Real numbers mostly run to 1, and highlights may go past it.
        values = (values.clip(0, 1) * 255 if values.max() < 16 else values.clip(0, 2**30)).round().astype(np.int32)
    return np.asarray(values.clip(0) >> max(int(values.max()).bit_length() - 8, 0), np.uint8)


def from_samples(samples: NDArray[Any]) -> Image.Image:
    """A picture of grey or RGB samples of any depth, with an alpha as the last of two or four."""
    samples = np.atleast_3d(samples)
    colours = 1 if samples.shape[2] < 3 else 3
    parts = [to_bytes(part) for part in np.split(samples[..., : colours + 1], [colours], axis=2) if part.size]
    joined = np.dstack(parts)
    return Image.fromarray(joined[..., 0] if joined.shape[2] == 1 else joined)


def to_8_bits(image: Image.Image) -> Image.Image:
    """The image as RGB, or as grey, which takes a quarter of the memory."""
    if image.mode.startswith("I") or image.mode == "F":
        return Image.fromarray(to_bytes(np.asarray(image)))  # Pillow's conversion clips at 255
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")

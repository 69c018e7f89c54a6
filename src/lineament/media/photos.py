"""Turn a path, bytes, a file, a PIL image or an array into upright RGB pixels, decoding no more than is needed."""

import hashlib
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import IO, Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from lineament.arrays import Pixels
from lineament.errors import PhotoError, reason
from lineament.media.kinds import File, kind_of, open_file
from lineament.media.kinds import name_of as name_of
from lineament.media.raw import read_raw

PhotoSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Pixels

MAX_PIXELS = 16384 * 12288  # the frame of a "200 megapixel" sensor
MAX_SIDE = 65535
MAX_FILE_BYTES = 2**31  # read from an open file
# Pillow's other readers stay out of reach: some, such as EPS, run outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "JPEG2000", "PPM")
_NOT_A_PHOTO = "not a readable JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF, BMP, JPEG 2000, PPM or raw image"
_TOO_LARGE = f"over the limit of 200 megapixels, or {MAX_SIDE} pixels a side"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_MOST_PREVIEWS = 100  # before a TIFF's first full picture
_SIDEWAYS = (5, 6, 7, 8)
# Reading a JPEG's bit stream costs the same at any size, so a second decode is dear. This is enough for most faces.
_FIRST_DECODE_SIDE = 1920


class _NamedBytes(bytes):
    """An open file's bytes, with the name that results and messages give it."""

    name: str


class Photo:
    """One photo. Coordinates refer to the upright, full-size picture, whatever size has been decoded so far."""

    _image: Image.Image  # as decoded
    _view: Image.Image  # the last reduced copy

    def __init__(self, source: PhotoSource, *, bgr: bool = False, name: str | None = None) -> None:
        self.name, self.notes = name or name_of(source), list[str]()  # on what of it is not read
        source = in_memory(source)
        self.path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self._source = source
        self._reduction = 1
        with reading(self.name):
            if isinstance(source, np.ndarray):
                self._adopt(_from_array(source, self.name, bgr))
            elif isinstance(source, Image.Image):
                check_size(self.name, *source.size)
                self._adopt(source)
            else:
                self._decode(None)

    def fitted(self, side: int) -> Pixels:
        """The whole photo, shrunk if it is longer than `side`."""
        scale = min(1, side / max(self.width, self.height))
        return self.resized(max(1, round(self.width * scale)), max(1, round(self.height * scale)))

    def resized(self, width: int, height: int) -> Pixels:
        """The whole photo at the given size."""
        self.decode_for(max(width / self.width, height / self.height))
        # A finer view, if one was made, is much quicker to shrink than the photo.
        image = self._view if self._view.width >= 2 * width and self._view.height >= 2 * height else self._image
        if image.size == (width, height):
            return _to_array(image)
        if 1 <= image.width / width < 1.5:  # too slight to alias
            return np.asarray(cv2.resize(_to_array(image), (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)
        factor = max(1, min(image.width // width, image.height // height))
        whole = (0, 0, image.width / factor, image.height / factor)
        kernel = Image.Resampling.HAMMING if width < image.width else Image.Resampling.BICUBIC
        view = (image.reduce(factor) if factor > 1 else image).resize((width, height), kernel, whole)
        if image is self._image and factor > 1:
            self._view = view
        return _to_array(view)

    def region(self, xyxy: tuple[float, float, float, float], scale: float) -> tuple[Pixels, tuple[float, ...]]:
        """The decoded pixels that cover a box, averaged down to between one and two times `scale`, and never enlarged.

        Also returns where they lie in the photo: left, top, and the width and height of one pixel.
        """
        image = self._image
        step_x, step_y = self.width / image.width, self.height / image.height
        factor = max(1, int(1 / (scale * step_x)))
        # One more pixel on each side leaves room to interpolate.
        left = min(max(math.floor(xyxy[0] / step_x) - factor, 0), image.width - 1)
        top = min(max(math.floor(xyxy[1] / step_y) - factor, 0), image.height - 1)
        right = max(min(math.ceil(xyxy[2] / step_x) + factor, image.width), left + 1)
        bottom = max(min(math.ceil(xyxy[3] / step_y) + factor, image.height), top + 1)
        box = (left, top, right, bottom)
        part = image.reduce(factor, box) if factor > 1 else image.crop(box)
        return _to_array(part), (left * step_x, top * step_y, factor * step_x, factor * step_y)

    def sha256(self) -> bytes:
        """A fingerprint of the file's bytes, or of the pixels where there is no file."""
        if isinstance(self._source, np.ndarray | Image.Image):
            return hashlib.sha256(repr(self._image.size).encode() + self._image.tobytes()).digest()
        return file_sha256(self._source)

    def decode_for(self, scale: float) -> None:
        """Decode again, more finely, if the pixels at hand are too few to show the photo at `scale`."""
        # Accept a little less than was asked for, rather than decode again.
        reduction = 2 ** max(0, math.floor(math.log2(1.1 / scale)))
        if reduction < self._reduction:
            with reading(self.name):
                self._decode(reduction)

    def _decode(self, reduction: int | None) -> None:
        assert not isinstance(self._source, np.ndarray | Image.Image)
        _prepare_pillow()
        if (kind := kind_of(self._source)) == "raw":
            self._adopt(*read_raw(self._source, partial(check_size, self.name)))
            return
        if kind in ("pdf", "video"):
            raise PhotoError(self.name, f"is a {'PDF' if kind == 'pdf' else kind}, and a single picture is needed here")
        with open_file(self._source) as file:
            image = Image.open(file, formats=_FORMATS)
            frame = _seek_full_picture(image) if image.format == "TIFF" else 0
            check_size(self.name, *(size := image.size))
            if image.format not in ("MPO", "TIFF") and getattr(image, "is_animated", False):
                self.notes = ["only the first of its frames was read"]
            if reduction is None:
                reduction = min(4, max(1, max(size) // _FIRST_DECODE_SIDE))
            if image.format in ("JPEG", "MPO"):
                self._adopt(_jpeg(image, file, reduction), size)
            else:
                self._adopt(_with_all_bits(image, self._source, frame))
        self._reduction = round(self.width / self._image.width)

    def _adopt(self, image: Image.Image, full_size: tuple[int, int] | None = None, orientation: object = None) -> None:
        # Load first: TIFF's reader turns the picture itself, and then drops the tag.
        image.load()
        orientation = orientation or orientation_of(image)
        width, height = full_size or image.size
        self.width, self.height = (height, width) if orientation in _SIDEWAYS else (width, height)
        image = _to_8_bits(image)
        self._image = self._view = image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image


def is_full_picture(tiff: Any) -> bool:
    """Whether a TIFF's present directory is neither a reduced copy nor a mask."""
    return not tiff.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 5


def _seek_full_picture(tiff: Image.Image) -> int:
    with suppress(EOFError):
        for frame in range(_MOST_PREVIEWS):
            tiff.seek(frame)
            if is_full_picture(tiff):
                return frame
    tiff.seek(0)
    return 0


def page_of_tiff(source: File, image: Image.Image, frame: int) -> Photo:
    image.seek(frame)
    check_size(name_of(source), *image.size)
    return Photo(_with_all_bits(image, source, frame).copy(), name=name_of(source))


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise PhotoError(name, f"{width} x {height} pixels is {_TOO_LARGE}", code="photo_too_large")
    if width * height == 0:
        raise PhotoError(name, "the image has no pixels")


def in_memory(source: PhotoSource) -> File | Image.Image | Pixels:
    """Read an open file into bytes. Any other source is returned as it is."""
    is_file = not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray)
    return _read_file(source, name_of(source)) if is_file else source  # type: ignore[arg-type, return-value]


def _jpeg(image: Image.Image, file: IO[bytes], reduction: int) -> Image.Image:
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


def _with_all_bits(image: Image.Image, source: File, frame: int) -> Image.Image:
    """Scale 16-bit colour. Pillow keeps the upper byte, which is nearly black if a scanner filled only 12 bits."""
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
    colours = np.asarray(pages[0][..., 2::-1], np.uint16)
    deep = Image.fromarray((colours >> max(int(colours.max()).bit_length() - 8, 0)).astype(np.uint8))
    deep.getexif().update({ExifTags.Base.Orientation: orientation_of(image) or 1})
    return deep


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except UnidentifiedImageError:
        raise PhotoError(name, _NOT_A_PHOTO, code="not_a_photo") from None
    except Image.DecompressionBombError:
        raise PhotoError(name, f"the image is too large: {_TOO_LARGE}", code="photo_too_large") from None
    except Exception as error:  # decoders report damage with a dozen exception types
        raise PhotoError(name, f"damaged or truncated image ({reason(error)})", code="photo_damaged") from error


def file_sha256(source: str | os.PathLike[str] | bytes) -> bytes:
    """A fingerprint of a photo's file, without decoding it."""
    with open_file(source) as file:
        return hashlib.file_digest(file, "sha256").digest()


def stamp_of(path: str) -> str:
    """A stamp that changes when the file does, even by a program that puts its date back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        raise PhotoError(path, reason(error), code="photo_unreadable") from error
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@contextmanager
def opened(path: File) -> Iterator[ImageFile.ImageFile]:
    """Open an image, and read its header but none of its pixels."""
    _prepare_pillow()
    with open_file(path) as file:
        with reading(name_of(path)):
            image = Image.open(file, formats=_FORMATS)
        yield image


def has_photo_header(path: str) -> bool:
    """Whether a file starts like one of the supported formats, whatever its name."""
    _prepare_pillow()
    try:
        with open_file(path) as file:
            header = file.read(16)
    except PhotoError:
        return False
    checks = (Image.OPEN[name][1] for name in _FORMATS)
    return any(check(header) for check in checks if check) and not re.match(rb"P[^1-6]|P.\S", header)


def _read_file(file: IO[bytes], name: str) -> bytes:
    """Read an open file, from its start if it can seek. It is left open."""
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise PhotoError(
            name, "a photo must be a path, bytes, a file open in binary mode, a PIL image or a uint8 array"
        )
    content = bytearray()
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        while len(content) <= MAX_FILE_BYTES and (part := file.read(2**20)):
            content += part
    except (OSError, ValueError, TypeError) as error:
        raise PhotoError(name, f"cannot read: {reason(error)}", code="photo_unreadable") from error
    if len(content) > MAX_FILE_BYTES:
        raise PhotoError(name, "over the limit of 2 GB for an open file", code="photo_too_large")
    named = _NamedBytes(content)
    named.name = name
    return named


@cache
def _prepare_pillow() -> None:
    from PIL import AvifImagePlugin, Jpeg2KImagePlugin, TiffImagePlugin, WebPImagePlugin  # noqa: F401  (importing registers them)

    Image.preinit()
    import_module("pillow_heif" if find_spec("pillow_heif") else "pi_heif").register_heif_opener()  # see docs/media.md
    # Pillow's own limit is for the whole process, and would refuse photos that ours admits.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def _from_array(array: Pixels, name: str, bgr: bool) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)) or array.size == 0:
        expected = "uint8 RGB of shape (height, width, 3), or grey of shape (height, width)"
        raise PhotoError(name, f"expected {expected}, got {array.dtype} {array.shape}")
    height, width = array.shape[:2]
    check_size(name, width, height)
    if array.shape[2:] != (3,):
        return Image.fromarray(array.reshape(height, width))
    return Image.fromarray(array[..., ::-1] if bgr else array)


def orientation_of(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, OSError):  # damaged metadata does not spoil the picture
        return None


def _to_8_bits(image: Image.Image) -> Image.Image:
    """The image as RGB, or as grey, which takes a quarter of the memory."""
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's conversion clips at 255. Scanners also store 10 or 12 bits in 16, so go by the brightest value.
        values = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0)
        peak = float(values.max())
        white = 1 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
        values *= 255 / white
        return Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _to_array(image: Image.Image) -> Pixels:
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

"""Turn a path, bytes, a file, a PIL image or an array into upright RGB pixels, decoding no more than is needed."""

import hashlib
import io
import math
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from lineament.arrays import Pixels
from lineament.errors import PhotoError, reason

PhotoSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Pixels

MAX_PIXELS = 16384 * 12288  # the frame of a "200 megapixel" sensor
MAX_SIDE = 65535
MAX_FILE_BYTES = 2**31  # read from an open file
# Pillow's other readers stay out of reach: some, such as EPS, run outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP")
_NOT_A_PHOTO = "not a readable JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP image"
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

    def __init__(self, source: PhotoSource, *, bgr: bool = False) -> None:
        self.name = name_of(source)
        if not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray):
            source = _read_file(source, self.name)
        self.path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self._source = source
        self._reduction = 1
        with _reading(self.name):
            if isinstance(source, np.ndarray):
                self._adopt(_from_array(source, self.name, bgr))
            elif isinstance(source, Image.Image):
                self._check_size(source)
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
            with _reading(self.name):
                self._decode(reduction)

    def _decode(self, reduction: int | None) -> None:
        assert not isinstance(self._source, np.ndarray | Image.Image)
        _prepare_pillow()
        with _open(self._source) as file:
            image = Image.open(file, formats=_FORMATS)
            self._check_size(image)
            width, height = image.size
            if reduction is None:
                reduction = min(4, max(1, max(width, height) // _FIRST_DECODE_SIDE))
            reduced = None
            if image.format in ("JPEG", "MPO") and reduction > 1:
                reduced = image.draft(None, (max(1, width // reduction), max(1, height // reduction)))
            self._adopt(image, (width, height) if reduced else None)
        self._reduction = round(self.width / self._image.width)

    def _adopt(self, image: Image.Image, full_size: tuple[int, int] | None = None) -> None:
        # Load first: TIFF's reader turns the picture itself, and then drops the tag.
        image.load()
        orientation = orientation_of(image)
        width, height = full_size or image.size
        self.width, self.height = (height, width) if orientation in _SIDEWAYS else (width, height)
        image = _to_8_bits(image)
        self._image = self._view = image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image

    def _check_size(self, image: Image.Image) -> None:
        width, height = image.size
        if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
            raise PhotoError(self.name, f"{width} x {height} pixels is {_TOO_LARGE}")
        if width * height == 0:
            raise PhotoError(self.name, "the image has no pixels")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except UnidentifiedImageError:
        raise PhotoError(name, _NOT_A_PHOTO) from None
    except Image.DecompressionBombError:
        raise PhotoError(name, f"the image is too large: {_TOO_LARGE}") from None
    except Exception as error:  # decoders report damage with a dozen exception types
        raise PhotoError(name, f"damaged or truncated image ({reason(error)})") from error


def name_of(source: object) -> str:
    """What messages call a photo: its path as given, or its kind."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(name := getattr(source, "name", None), str):  # of an open file
        return name
    return "<array>" if isinstance(source, np.ndarray) else f"<{type(source).__name__}>"


def file_sha256(source: str | os.PathLike[str] | bytes) -> bytes:
    """A fingerprint of a photo's file, without decoding it."""
    with _open(source) as file:
        return hashlib.file_digest(file, "sha256").digest()


def stamp_of(path: str) -> str:
    """Changes when the file does, even by a program that puts its date back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        raise PhotoError(path, reason(error)) from error
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@contextmanager
def opened(path: str) -> Iterator[ImageFile.ImageFile]:
    """With its header read, and none of its pixels."""
    _prepare_pillow()
    with _reading(path), _open(path) as file:
        yield Image.open(file, formats=_FORMATS)


def has_photo_header(path: str) -> bool:
    """Whether a file starts like one of the supported formats, whatever its name."""
    _prepare_pillow()
    try:
        with _open(path) as file:
            header = file.read(16)
    except PhotoError:
        return False
    checks = (Image.OPEN[name][1] for name in _FORMATS)
    return any(check(header) for check in checks if check)


def _read_file(file: IO[bytes], name: str) -> bytes:
    """From its start, where it can go back there. It is left open."""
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
        raise PhotoError(name, f"cannot read: {reason(error)}") from error
    if len(content) > MAX_FILE_BYTES:
        raise PhotoError(name, "over the limit of 2 GB for an open file")
    named = _NamedBytes(content)
    named.name = name
    return named


def _open(source: str | os.PathLike[str] | bytes) -> io.BytesIO | io.BufferedReader:
    name = name_of(source)
    if isinstance(source, bytes):
        if not source:
            raise PhotoError(name, "the file is empty")
        return io.BytesIO(source)
    try:
        status = os.stat(source)
        if not stat.S_ISREG(status.st_mode):  # opening a named pipe would wait for ever
            raise PhotoError(name, "is a folder, not a photo" if stat.S_ISDIR(status.st_mode) else "not a regular file")
        if status.st_size == 0:
            raise PhotoError(name, "the file is empty")
        return open(source, "rb")
    except (OSError, ValueError) as error:
        raise PhotoError(name, reason(error)) from error


@cache
def _prepare_pillow() -> None:
    import pi_heif
    from PIL import AvifImagePlugin, TiffImagePlugin, WebPImagePlugin  # noqa: F401  (importing registers them)

    Image.preinit()
    pi_heif.register_heif_opener()
    # Pillow's own limit is for the whole process, and would refuse photos that ours admits.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def _from_array(array: Pixels, name: str, bgr: bool) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)) or array.size == 0:
        expected = "uint8 RGB of shape (height, width, 3), or grey of shape (height, width)"
        raise PhotoError(name, f"expected {expected}, got {array.dtype} {array.shape}")
    height, width = array.shape[:2]
    if height * width > MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise PhotoError(name, f"{width} x {height} pixels is {_TOO_LARGE}")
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

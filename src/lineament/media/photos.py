"""Turn a path, bytes, a file, a PIL image or an array into upright RGB pixels, decoding no more than is needed."""

import hashlib
import io
import math
import os
from functools import partial
from typing import IO

import cv2
import numpy as np
from PIL import Image

from lineament.arrays import Pixels
from lineament.errors import PhotoError, reason
from lineament.media.files import File, check_size, file_sha256, name_of, open_file, reading
from lineament.media.kinds import kind_of
from lineament.media.rare_stills import read_rare
from lineament.media.raw import read_raw
from lineament.media.stills import load_jpeg, open_still, orientation_of, to_8_bits, with_all_bits
from lineament.media.tiffs import Tiff

PhotoSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Pixels

MAX_FILE_BYTES = 2**31  # read from an open file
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
_SMALL = 2**20  # pixels


class _NamedBytes(bytes):
    """An open file's bytes, with the name that results and messages give it."""

    name: str


class Photo:
    """One photo. Coordinates refer to the upright, full-size picture, whatever size has been decoded so far."""

    _image: Image.Image  # as decoded
    _view: Image.Image  # the last reduced copy
    _pixels: Pixels | None  # a small `_image` as an array, which is quicker to cut parts from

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
            return self._array_of(image)
        if 1 <= image.width / width < 1.5:  # too slight to alias
            return np.asarray(
                cv2.resize(self._array_of(image), (width, height), interpolation=cv2.INTER_LINEAR), np.uint8
            )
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
        box, place = (left, top, right, bottom), (left * step_x, top * step_y, factor * step_x, factor * step_y)
        if factor == 1 and self._pixels is not None:
            return self._pixels[top:bottom, left:right], place
        return _to_array(image.reduce(factor, box) if factor > 1 else image.crop(box)), place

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

    def _array_of(self, image: Image.Image) -> Pixels:
        return self._pixels if image is self._image and self._pixels is not None else _to_array(image)

    def _decode(self, reduction: int | None) -> None:
        assert not isinstance(self._source, np.ndarray | Image.Image)
        if (kind := kind_of(self._source)) == "raw":
            self._adopt(*read_raw(self._source, partial(check_size, self.name)))
            return
        if kind == "rare":
            self._adopt(read_rare(self._source))
            return
        if kind in ("pdf", "video"):
            raise PhotoError(self.name, f"is a {'PDF' if kind == 'pdf' else kind}, and a single picture is needed here")
        with open_file(self._source) as file:
            image = open_still(file)
            if isinstance(image, Tiff):
                image.seek_full_picture()
                self._adopt(image.picture(self._source))
                self.notes = image.notes
                return
            check_size(self.name, *(size := image.size))
            if image.format not in ("MPO", "PSD") and getattr(image, "is_animated", False):
                self.notes = ["only the first of its frames was read"]
            if reduction is None:
                reduction = min(4, max(1, max(size) // _FIRST_DECODE_SIDE))
            if image.format in ("JPEG", "MPO"):
                self._adopt(load_jpeg(image, file, reduction), size)
            else:
                self._adopt(with_all_bits(image, self._source))
        self._reduction = round(self.width / self._image.width)

    def _adopt(self, image: Image.Image, full_size: tuple[int, int] | None = None, orientation: object = None) -> None:
        # Load first: TIFF's reader turns the picture itself, and then drops the tag.
        image.load()
        orientation = orientation or orientation_of(image)
        width, height = full_size or image.size
        self.width, self.height = (height, width) if orientation in _SIDEWAYS else (width, height)
        image = to_8_bits(image)
        self._image = self._view = image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image
        self._pixels = _to_array(self._image) if image.width * image.height <= _SMALL else None


def in_memory(source: PhotoSource) -> File | Image.Image | Pixels:
    """Read an open file into bytes. Any other source is returned as it is."""
    is_file = not isinstance(source, str | os.PathLike | bytes | Image.Image | np.ndarray)
    return _read_file(source, name_of(source)) if is_file else source  # type: ignore[arg-type, return-value]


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


def _from_array(array: Pixels, name: str, bgr: bool) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)) or array.size == 0:
        expected = "uint8 RGB of shape (height, width, 3), or grey of shape (height, width)"
        raise PhotoError(name, f"expected {expected}, got {array.dtype} {array.shape}")
    height, width = array.shape[:2]
    check_size(name, width, height)
    if array.shape[2:] != (3,):
        return Image.fromarray(array.reshape(height, width))
    return Image.fromarray(array[..., ::-1] if bgr else array)


def _to_array(image: Image.Image) -> Pixels:
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

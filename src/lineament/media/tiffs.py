"""A TIFF's pictures. Pillow reads the usual kinds, and tifffile those that Pillow refuses or misreads."""

import ctypes
import logging
import threading
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, TiffImagePlugin, _imaging

from lineament.errors import PhotoError
from lineament.media.files import File, check_size, media_library, name_of, open_file
from lineament.media.stills import from_samples, oriented, to_bytes, with_all_bits

_Tag = ExifTags.Base
_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB, _ICC_LAB = 0, 1, 2, 3, 5, 6, 8, 9
_MOST_PREVIEWS = 100  # before the first full picture
_MOST_SAMPLES = 8  # in a pixel
_libtiff = threading.local()


class Tiff(TiffImagePlugin.TiffImageFile):
    """Opens whatever its pixels are, so that any TIFF's pages and metadata can be read."""

    def _setup(self) -> None:
        tags = self.tag_v2
        try:
            super()._setup()
        except (SyntaxError, KeyError):
            self._mode, self.tile, self._is_rare = "RGB", [], True
            self._size = tags[_Tag.ImageWidth], tags[_Tag.ImageLength]
        else:
            is_deep, is_planar = max(tags.get(_Tag.BitsPerSample, (1,))) > 8, tags.get(_Tag.PlanarConfiguration) == 2
            self._is_rare = is_deep and is_planar
            self._is_negative = is_deep and tags.get(_Tag.PhotometricInterpretation) == _WHITE_IS_ZERO

    @property
    def is_full_picture(self) -> bool:
        """Whether the present directory is neither a reduced copy nor a mask."""
        return not self.tag_v2.get(_Tag.NewSubfileType, 0) & 5

    def seek_full_picture(self) -> None:
        with suppress(EOFError):
            for frame in range(_MOST_PREVIEWS):
                self.seek(frame)
                if self.is_full_picture:
                    return
        self.seek(0)

    def picture(self, source: File) -> Image.Image:
        """Decode the present directory. `source` is the file that was opened. `notes` then say what was lost."""
        check_size(name_of(source), *self.size)
        self.notes = list[str]()
        # tifffile needs an extra for LZW. Pillow reads such planes by libtiff, to their upper bytes.
        is_left = self.tile and self.info["compression"] == "tiff_lzw" and not find_spec("imagecodecs")
        if self._is_rare and not is_left:
            return oriented(_by_tifffile(source, self.tell()), self.tag_v2.get(_Tag.Orientation))
        _libtiff.failed = False
        picture = self.copy() if self._is_rare else with_all_bits(self, source, self.tell())
        self.notes = ["damaged: some of its lines could not be decoded"] * _libtiff.failed
        return Image.fromarray(~to_bytes(np.asarray(picture))) if self._is_negative else picture


def _by_tifffile(source: File, frame: int) -> Image.Image:
    import tifffile  # slow to import, and few files need it

    with open_file(source) as file, tifffile.TiffFile(file) as tiff:
        page = tiff.pages[frame].aspage()
        if page.samplesperpixel > _MOST_SAMPLES or page.imagedepth > 1:
            raise PhotoError(name_of(source), "a TIFF of many bands or of a volume, and not a photo")
        check_size(name_of(source), page.imagewidth, page.imagelength)
        check_size(name_of(source), page.tilewidth or 1, page.tilelength or 1)
        try:
            samples = page.asarray(squeeze=False, maxworkers=1)
        except (ValueError, ImportError, NotImplementedError):
            media_library("imagecodecs", source, "this kind of TIFF")
            raise
        samples = np.moveaxis(samples[:, 0], 0, 2).reshape(page.imagelength, page.imagewidth, -1)
        has_alpha = page.extrasamples[:1] in ((1,), (2,))  # any other extra, such as a scanner's infrared, is left out
        colours = samples.shape[2] - len(page.extrasamples)
        if (shown := _shown(samples[..., :colours], page)) is None:
            raise PhotoError(name_of(source), f"a TIFF whose colours are {page.photometric!r} cannot be read")
    return from_samples(np.dstack([shown, to_bytes(samples[..., colours])]) if has_alpha else shown)


def _shown(samples: NDArray[Any], page: Any) -> NDArray[np.uint8] | None:
    """A page's colour samples as 8-bit grey or RGB."""
    if (kind := page.photometric) in (_GREY, _WHITE_IS_ZERO):
        return to_bytes(samples[..., :1]) if kind == _GREY else ~to_bytes(samples[..., :1])
    if kind == _RGB or (kind == _YCBCR and page.is_jpeg):
        return to_bytes(samples[..., :3])
    if kind == _PALETTE:
        return np.asarray(to_bytes(page.colormap.T)[samples[..., 0]], np.uint8)
    if kind not in (_CMYK, _LAB, _ICC_LAB) or samples.dtype.kind == "f":
        return None
    upper = (samples >> 8 * (samples.itemsize - 1)).astype(np.uint8)
    if kind == _CMYK:
        return np.asarray(Image.fromarray(upper, "CMYK").convert("RGB"))
    upper[..., 1:] ^= 128 * (kind == _LAB)  # its a and b have a sign
    return np.asarray(cv2.cvtColor(upper, cv2.COLOR_Lab2RGB) if upper.shape[2] == 3 else upper, np.uint8)


def _on_libtiff_error(module: bytes | None, *_: object) -> None:
    if module and b"Decode" in module:  # it fills in those lines; other errors are about tags, or end the read
        _libtiff.failed = True


# Both libraries would otherwise write to standard error. Pillow for Windows hides its libtiff.
logging.getLogger("tifffile").addHandler(logging.NullHandler())
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)(_on_libtiff_error)
with suppress(OSError, AttributeError):
    ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(_HANDLER)

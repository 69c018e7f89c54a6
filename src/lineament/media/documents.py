"""The pages of a TIFF or a PDF, one at a time. Each may be asked for from any thread."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, Protocol

import numpy as np

from lineament.errors import PhotoError, reason
from lineament.media.files import MAX_PIXELS, File, media_library, name_of, open_file, reading
from lineament.media.kinds import Kind
from lineament.media.photos import Photo
from lineament.media.stills import opened

MAX_PAGES = 10_000
MAX_PAGE_PIXELS = 80_000_000  # a PDF's page is drawn no larger
_LEAST_PICTURE, _LEAST_SHARE = 24, 0.002  # in pixels a side, and of its page
_PIXELS_CACHED, _A_PAGE = 8_000_000, 3_000  # a page with no picture counts as this many
_PLAIN_SCALE = 200 / 72  # pixels to a point, where no picture gives its own
_GLANCE_SIDE, _FLAT_TONES = 400, 40  # text and drawings, if they are not smoothed, have fewer greys than any photo
_pdfium = threading.Lock()  # it may be called by one thread at a time, whatever the document


class Document(Protocol):
    pages: int
    shrunk: list[int]  # the pages that were drawn smaller than their pictures
    damaged: list[int]  # those that were read in part

    def page(self, number: int, *, always: bool = False) -> Photo | None:
        """Decode a page, counted from 1. One with no picture gives None, unless it is to be drawn `always`."""


@contextmanager
def open_document(source: File, kind: Kind) -> Iterator[Document]:
    if kind == "tiff":
        with opened(source) as image:
            yield _checked(_Tiff(source, image), source)
        return
    document = _Pdf(source)
    try:
        yield _checked(document, source)
    finally:
        document.close()


def pdf_date(source: File) -> str | None:
    """The day on which a PDF says that it was made."""
    with closing(_Pdf(source)) as document:
        return document.created()


def _checked(document: Document, source: File) -> Document:
    if document.pages > MAX_PAGES:
        raise PhotoError(name_of(source), f"over the limit of {MAX_PAGES:,} pages; split it")
    return document


class _Tiff:
    def __init__(self, source: File, image: Any) -> None:
        self._source, self._image, self._lock = source, image, threading.Lock()
        self._frames, self.shrunk, self.damaged = list[int](), list[int](), list[int]()
        for frame in range(2 * MAX_PAGES + 2):
            try:
                image.seek(frame)
            except EOFError:
                break
            except Exception:  # it is reported when that page is read
                self._frames.append(frame)
                break
            if image.is_full_picture:
                self._frames.append(frame)
        self._frames = self._frames or [0]
        self.pages = len(self._frames)

    def page(self, number: int, *, always: bool = False) -> Photo:
        with self._lock, reading(name_of(self._source)):
            self._image.seek(self._frames[number - 1])
            photo = Photo(self._image.picture(self._source).copy(), name=name_of(self._source))
            self.damaged += [number] * bool(self._image.notes)
            return photo


class _Pdf:
    def __init__(self, source: File) -> None:
        self._library, self._name = media_library("pypdfium2", source, "a PDF"), name_of(source)
        self._file, self._held, self.shrunk, self.damaged = open_file(source), 0, list[int](), list[int]()
        try:
            with _pdfium:
                self._document = self._library.PdfDocument(self._file)
                self.pages = len(self._document)
        except self._library.PdfiumError as error:
            self._file.close()
            is_locked = "password" in str(error).lower()
            cause = "this PDF is locked; save a copy with no password" if is_locked else "damaged or truncated PDF"
            raise PhotoError(self._name, cause) from error

    def close(self) -> None:
        with _pdfium:
            self._document.close()
        self._file.close()

    def created(self) -> str | None:
        with _pdfium:
            found = re.match(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?", self._document.get_metadata_value("CreationDate"))
        return "-".join(filter(None, found.groups())) if found else None

    def page(self, number: int, *, always: bool = False) -> Photo | None:
        try:
            with _pdfium:
                pixels = self._draw(number, always)
        except self._library.PdfiumError as error:
            raise PhotoError(self._name, f"damaged page ({reason(error)})") from error
        return None if pixels is None else Photo(pixels, name=self._name)

    def _draw(self, number: int, always: bool) -> Any:
        # An open document keeps every picture that it has read, and opening it again takes longer the longer it is.
        self._held += _A_PAGE
        if self._held > _PIXELS_CACHED:
            self._document.close()
            self._document, self._held = self._library.PdfDocument(self._file), 0
        page = self._document[number - 1]
        try:
            width, height = page.get_size()
            if not (scale := self._finest(page, width * height)) and self._flattened(page):
                page.close()
                scale = self._finest(page := self._document[number - 1], width * height)
            if not (scale := scale or (always or self._has_pattern(page)) * _PLAIN_SCALE):
                return None
            most = min(math.sqrt(MAX_PAGE_PIXELS / (width * height)), 65_000 / max(width, height))
            self.shrunk += [number] * (scale > most)
            # Sizes are rounded up, so a whole number is approached from below.
            bitmap = page.render(min(scale, most) * (1 - 1e-6), rev_byteorder=True, may_draw_forms=False)
            pixels = bitmap.to_numpy()[..., :3].copy()
            bitmap.close()
            return pixels
        finally:
            page.close()

    def _flattened(self, page: Any) -> bool:
        """Make a page's stamps, notes and fields part of its content, in memory. It must then be loaded again."""
        raw = self._library.raw
        return bool(raw.FPDFPage_GetAnnotCount(page) and raw.FPDFPage_Flatten(page, 0) == raw.FLATTEN_SUCCESS)

    def _has_pattern(self, page: Any) -> bool:
        """Whether a shape is filled with a picture, which PDFium draws but does not list."""
        if not any(page.get_objects([self._library.raw.FPDF_PAGEOBJ_PATH])):
            return False
        plain = {"no_smoothtext": True, "no_smoothpath": True, "may_draw_forms": False}
        with closing(page.render(_GLANCE_SIDE / max(page.get_size()), grayscale=True, **plain)) as bitmap:
            found = bool(np.count_nonzero(np.bincount(bitmap.to_numpy().ravel())) > _FLAT_TONES)
        self._held += found * _PIXELS_CACHED  # its size is not known
        return found

    def _finest(self, page: Any, area: float) -> float:
        """The pixels to a point of a page's finest picture. A speck, such as a logo, counts only if it is alone."""
        found = []
        for picture in page.get_objects([self._library.raw.FPDF_PAGEOBJ_IMAGE]):
            (across, down), matrix, within = picture.get_px_size(), picture.get_matrix(), picture.container
            if across * down > MAX_PIXELS:
                raise PhotoError(self._name, "a picture is over the limit of 200 megapixels")
            self._held += across * down
            while within:
                matrix, within = matrix.multiply(within.get_matrix()), within.container
            wide, high = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
            if max(across, down) >= _LEAST_PICTURE and wide * high > 0:
                found.append((wide * high >= _LEAST_SHARE * area, max(across / wide, down / high)))
        return float(max(found, default=(False, 0))[1])

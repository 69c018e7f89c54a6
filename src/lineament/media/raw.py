"""A camera's raw file at full size: its embedded preview where that is large enough, and else developed."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from PIL import Image

from lineament.errors import PhotoError
from lineament.media.files import File, media_library, name_of, open_file

_LARGE_ENOUGH = 0.75  # of the full width
_ORIENTATIONS = {1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # from LibRaw's flip to EXIF's


def read_raw(source: File, check_size: Callable[[int, int], None]) -> tuple[Image.Image, tuple[int, int], int]:
    """The picture as it is stored, the full size that it stands for, and its orientation."""
    with _opened(source) as raw:
        size, orientation = (raw.sizes.width, raw.sizes.height), _ORIENTATIONS.get(raw.sizes.flip, 1)
        check_size(*size)
        if preview := _preview(raw, size, source):
            return preview, size, orientation
        developed = Image.fromarray(raw.postprocess(use_camera_wb=True, user_flip=0, gamma=(2.4, 12.92)))
        return developed, developed.size, orientation


def raw_orientation(source: File) -> int:
    with _opened(source) as raw:
        return _ORIENTATIONS.get(raw.sizes.flip, 1)


def raw_size(source: File) -> tuple[int, int] | None:
    """The size of the sensor, if LibRaw is installed and knows the file."""
    with suppress(PhotoError), _opened(source) as raw:
        return raw.sizes.raw_width, raw.sizes.raw_height
    return None


@contextmanager
def _opened(source: File) -> Iterator[Any]:
    rawpy = media_library("rawpy", source, "a raw file")
    try:
        with open_file(source) as file, rawpy.imread(file if isinstance(source, bytes) else _path(file)) as raw:
            yield raw
    except rawpy.LibRawError as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise PhotoError(name_of(source), f"damaged raw file, or of a camera that LibRaw lacks ({cause})") from error


def _path(file: Any) -> str:
    """Given a path, LibRaw reads only what it needs. rawpy takes none that is not UTF-8."""
    path = os.fsdecode(file.name)
    return path if path == os.fsencode(path).decode(errors="replace") else f"/dev/fd/{file.fileno()}"


def _preview(raw: Any, size: tuple[int, int], source: File) -> Image.Image | None:
    with suppress(media_library("rawpy", source, "a raw file").LibRawError, OSError, ValueError):
        data = raw.extract_thumb().data
        image = Image.open(io.BytesIO(data), formats=["JPEG"]) if isinstance(data, bytes) else Image.fromarray(data)
        across, down = image.width / size[0], image.height / size[1]
        if _LARGE_ENOUGH <= across < 1.1 and abs(across - down) < 0.02:  # a camera may crop it to another shape
            image.load()
            return image
    return None

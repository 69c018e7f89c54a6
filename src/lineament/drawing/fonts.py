"""A font for people's names."""

from contextlib import suppress
from functools import cache

from PIL import ImageFont


@cache
def font_of_size(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Load one of the system's fonts, because Pillow's own has hardly an accent."""
    for name in ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf", "LiberationSans-Regular.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)

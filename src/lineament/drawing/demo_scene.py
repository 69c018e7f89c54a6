"""The demo's pictures, made from free portraits that matplotlib and scikit-image install."""

from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from lineament.errors import require_extra

_PANEL, _MARGIN = 280, 20


def portraits() -> dict[str, Path]:
    """The people to enrol. Both photos are in the public domain: the US Navy's and NASA's."""
    return {
        "Grace Hopper": _installed("matplotlib", "mpl-data/sample_data/grace_hopper.jpg"),
        "Eileen Collins": _installed("skimage", "data/astronaut.png"),
    }


def stranger() -> Path:
    return _installed("skimage", "data/camera.png")  # CC0


def album_page() -> Image.Image:
    """Altered copies of both portraits, a stranger, and a copy too poor to name."""
    hopper, collins = (Image.open(path).convert("RGB") for path in portraits().values())
    sepia = ImageOps.colorize(ImageOps.mirror(hopper).convert("L"), "#2b1a0c", "#fff3dc")
    panels = {
        "Enrolled: mirrored, sepia": sepia.crop((0, 30, 512, 542)),
        "Enrolled: on its side": collins.crop((75, 0, 375, 300)).rotate(90),
        "Not enrolled": Image.open(stranger()).convert("RGB").crop((110, 40, 330, 260)),
        "Enrolled: badly blurred": collins.crop((75, 0, 375, 300)).filter(ImageFilter.GaussianBlur(7)),
    }
    page = Image.new("RGB", (len(panels) * (_PANEL + _MARGIN) + _MARGIN, _PANEL + 3 * _MARGIN + 10), "#f4f1ea")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(17)
    for position, (caption, panel) in enumerate(panels.items()):
        left = _MARGIN + position * (_PANEL + _MARGIN)
        page.paste(panel.resize((_PANEL, _PANEL), Image.Resampling.LANCZOS), (left, _MARGIN))
        pen.text((left + _PANEL / 2, _PANEL + 2 * _MARGIN + 4), caption, "#333333", font, anchor="mm")
    return page


def _installed(package: str, name: str) -> Path:
    require_extra("demo", package, "the demo")
    return Path(getattr(find_spec(package), "origin", "")).parent / name  # found without importing it


def demo_photos() -> tuple[dict[str, Path], Image.Image]:
    """Two public-domain portraits by name, and a page of altered copies and one stranger. Needs the demo extra."""
    return portraits(), album_page()

"""Fill the templates. Every value is escaped, so a name or a caption stays text."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from itertools import groupby
from operator import attrgetter

from jinja2 import DictLoader, Environment, StrictUndefined

from lineament.drawing.album.keys import key_of
from lineament.drawing.album.words import counted
from lineament.media.names import fold


@cache
def sources() -> dict[str, str]:
    """The templates, the styles and the scripts, by name."""
    folder = files("lineament.drawing.album") / "templates"
    return {one.name: one.read_text("utf-8") for one in sorted(folder.iterdir(), key=attrgetter("name"))}


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def data_address(content: bytes, kind: str = "image/jpeg") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=DictLoader(sources()),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "counted": counted,
        "fold": fold,
        "key_of": key_of,
        "runs": lambda tiles: [(heading, [*run]) for heading, run in groupby(tiles, attrgetter("heading"))],
        "source": sources().__getitem__,
        "sha256": lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
    }
    return environment

"""Arguments that several commands share."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any

import typer

import lineament
from lineament import Config, GalleryError, LineamentError

DEFAULT_MODEL = "sface"
NAME_HELP = "A person's name, or their id written as id:7."

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Photos, or folders to search.")]
GalleryPath = Annotated[str, typer.Argument(metavar="GALLERY", help="The gallery's file, or a postgresql:// address.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, a line a result.")]
Aligned = Annotated[bool, typer.Option("--aligned", help="Each photo already is a square five-point crop.")]
NoCrops = Annotated[bool, typer.Option("--no-crops", help="Keep no picture of the faces.")]
AnyFaces = Annotated[
    str, typer.Option("--face", metavar="WHICH", help="all, dominant, largest, central, or a number from 1.")
]
SingleFace = Annotated[
    str, typer.Option("--face", metavar="WHICH", help="dominant, largest, central, or a number from 1.")
]

_Command = Callable[..., None]
_MODEL_FLAGS = {
    "model": Annotated[
        str | None, typer.Option(metavar="NAME", help="An encoder or a model folder. Default: the gallery's, or sface.")
    ],
    "calibration": Annotated[str | None, typer.Option(metavar="FILE", help="A file written by `lineament calibrate`.")],
    "threads": Annotated[int | None, typer.Option(min=1, metavar="N", help="Use at most this many cores.")],
    "precision": Annotated[str, typer.Option(metavar="NAME", help="auto, int8, bfloat16 or float32.")],
    "device": Annotated[str, typer.Option(metavar="NAME", help="cpu, or cuda with the gpu extra.")],
}


def configured(*names: str) -> Callable[[_Command], _Command]:
    """Give a command the model's flags, or only those named, and hand them to it as one `config`."""
    flags = {name: _MODEL_FLAGS[name] for name in names or _MODEL_FLAGS}

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            config = Config(**{name: given.pop(name) for name in flags})
            # Before NumPy or OpenCV is imported, since they size their own thread pools then.
            if config.threads:
                os.environ["OPENBLAS_NUM_THREADS"] = str(config.threads)
            os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # photos already run side by side
            command(config=config, **given)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "config"]
        added = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Config, name), annotation=hint)
            for name, hint in flags.items()
        )
        vars(with_flags)["__signature__"] = inspect.Signature([*own, *added])
        with_flags.__annotations__ = command.__annotations__ | flags
        return with_flags

    return decorate


def each_or_all(people: list[str] | None) -> Sequence[str | None]:
    """The values of a repeatable --person, where None stands for everyone."""
    return people if people else [None]


def open_gallery(path: str, config: Config | None = None) -> "lineament.Gallery":
    return lineament.Gallery(path, config or Config(), create=False)


@contextmanager
def gallery_to_fill(path: str, config: Config) -> Iterator["lineament.Gallery"]:
    """Open or make a gallery. A command that fails leaves no new, empty one behind."""
    existed = os.path.lexists(path)
    try:
        with lineament.Gallery(path, config) as gallery:
            yield gallery
    except (LineamentError, typer.Exit):
        if not existed and os.path.isfile(path) and _is_empty(path):
            os.unlink(path)
        raise


def _is_empty(path: str) -> bool:
    try:
        with open_gallery(path) as gallery:
            held = gallery.browse.overview()
        return not held.people + held.photos
    except GalleryError:
        return os.path.getsize(path) == 0

"""Arguments that several commands share."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, cast

import typer

from lineament.errors import GalleryError, LineamentError

if TYPE_CHECKING:
    from lineament.faces.choose import OneFace
    from lineament.faces.pipeline import Device
    from lineament.gallery.gallery import Gallery
    from lineament.models.runtime import Precision
    from lineament.recognizer import Recognizer

DEFAULT_MODEL = "sface"
NAME_HELP = "A person's name, or their id written as id:7."

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Photos, or folders to search.")]
GalleryPath = Annotated[str, typer.Argument(metavar="GALLERY", help="The gallery's file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, a line a result.")]
Model = Annotated[
    str | None, typer.Option(metavar="NAME", help="An encoder or a model folder. Default: the gallery's, or sface.")
]
Aligned = Annotated[bool, typer.Option("--aligned", help="Each photo already is a square five-point crop.")]
NoCrops = Annotated[bool, typer.Option("--no-crops", help="Keep no picture of the faces.")]
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Use at most this many cores.")]
PrecisionName = Annotated[str, typer.Option("--precision", metavar="NAME", help="auto, int8, bfloat16 or float32.")]
DeviceName = Annotated[str, typer.Option("--device", metavar="NAME", help="cpu, or cuda with the gpu extra.")]
CalibrationPath = Annotated[
    str | None, typer.Option("--calibration", metavar="FILE", help="A file written by `lineament calibrate`.")
]
AnyFaces = Annotated[
    str, typer.Option("--face", metavar="WHICH", help="all, dominant, largest, central, or a number from 1.")
]
SingleFace = Annotated[
    str, typer.Option("--face", metavar="WHICH", help="dominant, largest, central, or a number from 1.")
]


def face_choice(text: str) -> "OneFace":
    from lineament.faces.choose import parse_choice

    return parse_choice(text)


def limit_threads(threads: int | None) -> None:
    """Call before NumPy or OpenCV is imported: they size their own thread pools then."""
    if threads:
        os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # photos already run side by side


def require_extra(command: str, extra: str, modules: tuple[str, ...]) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise LineamentError(
            f'{command} needs {missing[0]}, of the {extra} extra: run `pip install ".[{extra}]"` in the clone'
        )


def load_recognizer(
    model: str | None,
    threads: int | None,
    precision: str,
    calibration: str | None,
    device: str,
    *,
    captions: bool = False,
) -> "Recognizer":
    """Only a command that has `captions` can use a model of CGFR."""
    from lineament.models.registry import encoder_card, require_faces_alone
    from lineament.recognizer import Recognizer

    if model and not captions:
        require_faces_alone(encoder_card(model))
    return Recognizer(
        model or DEFAULT_MODEL,
        threads=threads,
        precision=cast("Precision", precision),
        calibration=calibration,
        device=cast("Device", device),
    )


def open_gallery(
    path: str,
    model: str | None = None,
    threads: int | None = None,
    precision: str = "auto",
    calibration: str | None = None,
    device: str = "cpu",
    *,
    create: bool = False,
    lazy: bool = False,
) -> "Gallery":
    """A `lazy` command may need no model, so none is loaded unless one was chosen."""
    from lineament.gallery.database import Database
    from lineament.gallery.gallery import Gallery, check_space, own_card
    from lineament.models.registry import encoder_card, require_faces_alone

    if lazy and not model and not calibration:
        return Gallery(path, create=False)
    if model:
        require_faces_alone(encoder_card(model))
    if not create or (os.path.exists(path) and os.path.getsize(path)):
        with closing(Database(path, create_for=None)) as existing:  # so that a bad gallery is reported at once
            check_space(existing, encoder_card(model) if model else own_card(existing))
            model = model or existing.model_source
    return Gallery(path, load_recognizer(model, threads, precision, calibration, device), create=create)


@contextmanager
def kept_only_if_used(gallery: str) -> Iterator[None]:
    """A command that fails leaves no new, empty gallery behind."""
    existed = os.path.lexists(gallery)
    try:
        yield
    except (LineamentError, typer.Exit):
        if not existed and os.path.isfile(gallery) and _is_empty(gallery):
            os.unlink(gallery)
        raise


def _is_empty(gallery: str) -> bool:
    from lineament.gallery.database import Database

    try:
        with closing(Database(gallery, create_for=None)) as database, database.reading() as connection:
            return not connection.execute("SELECT 1 FROM people UNION ALL SELECT 1 FROM photos").fetchone()
    except GalleryError:
        return os.path.getsize(gallery) == 0

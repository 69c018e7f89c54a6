"""Arguments that several commands share."""

import os
from typing import TYPE_CHECKING, Annotated, cast

import typer

if TYPE_CHECKING:
    from lineament.faces.choose import OneFace
    from lineament.gallery.gallery import Gallery
    from lineament.models.runtime import Precision
    from lineament.recognizer import Recognizer

DEFAULT_MODEL = "sface"

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Photos, or folders to search.")]
GalleryPath = Annotated[str, typer.Argument(metavar="GALLERY", help="The gallery's file.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, a line a result.")]
Model = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoder. Default: the gallery's own, or else sface.")
]
Aligned = Annotated[bool, typer.Option("--aligned", help="Each photo already is a square five-point crop.")]
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Use at most this many cores.")]
PrecisionName = Annotated[str, typer.Option("--precision", metavar="NAME", help="auto, int8, bfloat16 or float32.")]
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
    """The library checks the choice, and says what is allowed."""
    return cast("OneFace", int(text) if text.isascii() and text.isdigit() and len(text) < 10 else text.lower())


def limit_threads(threads: int | None) -> None:
    """Call before NumPy or OpenCV is imported: they size their own thread pools then."""
    if threads:
        os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # photos already run side by side


def load_recognizer(model: str | None, threads: int | None, precision: str, calibration: str | None) -> "Recognizer":
    from lineament.recognizer import Recognizer

    return Recognizer(
        model or DEFAULT_MODEL, threads=threads, precision=cast("Precision", precision), calibration=calibration
    )


def open_gallery(
    path: str, model: str | None, threads: int | None, precision: str, calibration: str | None, *, create: bool = False
) -> "Gallery":
    from lineament.gallery.gallery import Gallery

    if not create or (os.path.exists(path) and os.path.getsize(path)):
        with Gallery(path, create=False) as existing:  # a bad gallery is reported before any model is loaded
            model = model or existing.model
    return Gallery(path, load_recognizer(model, threads, precision, calibration), create=create)

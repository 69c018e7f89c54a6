"""The demo: the main job, with no photos from the user."""

import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from lineament.cli import options
from lineament.cli.output import complain, say
from lineament.cli.searching import say_identification
from lineament.errors import ModelError, reason

_NEXT_STEPS = """
The copies come from the enrolled photos, so they are easier than new photos would be. Try your own:
  lineament verify a.jpg b.jpg{flag}
  lineament enroll people.db "Ada Lovelace" ada1.jpg ada2.jpg{flag}
  lineament identify people.db party.jpg"""
_PATIENCE = 3  # seconds for the hub's first answer


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.png", help="The picture to write.")] = Path(
        "lineament-demo.png"
    ),
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: sface, or builtin if that cannot be downloaded.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Enrol two sample portraits, and find them on a page of photos."""
    options.limit_threads(threads)
    from lineament.drawing.boxes import AMBER, GREEN, GREY, draw_boxes
    from lineament.drawing.demo_scene import album_page, portraits
    from lineament.gallery.gallery import Gallery
    from lineament.output_files import replacing
    from lineament.photos import Photo

    page, model = album_page(), model or _available_model()
    recognizer = options.load_recognizer(model, threads, "auto", None, "cpu")
    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder, "demo.db"), recognizer) as gallery,
    ):
        for name, portrait in portraits().items():
            gallery.enroll(name, portrait)
        say(f"Enrolled {' and '.join(portraits())}. Faces on a page of altered copies and one stranger, left to right:")
        results = sorted(gallery.identify(page), key=lambda found: found.box)

    boxes = []
    for number, found in enumerate(results, start=1):
        say_identification(number, found)
        unnamed = ("too poor to tell", AMBER) if found.reasons else ("unknown", GREY)
        boxes.append((found.box, *((found.person, GREEN) if found.person else unnamed)))
    with replacing(output) as file:
        draw_boxes(Photo(page), boxes).save(file, "PNG")
    say(f"Saved the picture as {output}")
    say(_NEXT_STEPS.format(flag="" if model == options.DEFAULT_MODEL else f" --model {shlex.quote(model)}"), lines=True)


def _available_model() -> str:
    from lineament.models.cards import BUILTIN, SFACE, YUNET
    from lineament.models.files import obtain

    try:
        obtain([YUNET.file, SFACE.file], _PATIENCE)
    except ModelError as error:
        cause = f"cannot be downloaded ({reason(error.__cause__)})" if error.__cause__ else f"cannot be used ({error})"
        complain(f"the default models {cause}, so the demo uses --model {BUILTIN}, which is for research only")
        return BUILTIN
    return SFACE.name

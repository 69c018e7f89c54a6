"""The demo: the main job, with no photos from the user."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from lineament.cli import options
from lineament.cli.output import say
from lineament.cli.searching import say_identification

_NEXT_STEPS = """
The copies come from the enrolled photos, so they are easier than new photos would be. Try your own:
  lineament verify a.jpg b.jpg
  lineament enroll people.db "Ada Lovelace" ada1.jpg ada2.jpg
  lineament identify people.db party.jpg"""


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.png", help="The picture to write.")] = Path(
        "lineament-demo.png"
    ),
    threads: options.Threads = None,
) -> None:
    """Enrol two sample portraits, and find them on a page of photos."""
    options.limit_threads(threads)
    from lineament.drawing.boxes import AMBER, GREEN, GREY, draw_boxes
    from lineament.drawing.demo_scene import album_page, portraits
    from lineament.gallery.gallery import Gallery
    from lineament.output_files import replacing
    from lineament.photos import Photo
    from lineament.recognizer import Recognizer

    page = album_page()
    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder, "demo.db"), Recognizer(threads=threads)) as gallery,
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
    say(_NEXT_STEPS, lines=True)

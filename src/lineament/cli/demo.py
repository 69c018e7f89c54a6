"""The demo: the main job, with no photos from the user."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config, ModelError
from lineament.cli import options
from lineament.cli.output import complain, say
from lineament.cli.searching import say_identification

_NEXT_STEPS = """
The copies come from the enrolled photos, so they are easier than new photos would be. Try your own:
  lineament verify a.jpg b.jpg{flag}
  lineament enroll people.db "Ada Lovelace" ada1.jpg ada2.jpg{flag}
  lineament identify people.db party.jpg"""
_PATIENCE = 3  # seconds for the hub's first answer


@options.configured("threads")
def demo(
    config: Config,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.png", help="The picture to write.")] = Path(
        "lineament-demo.png"
    ),
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: sface, or builtin if that cannot be downloaded.")
    ] = None,
) -> None:
    """Enrol two sample portraits, and find them on a page of photos."""
    (portraits, page), model = lineament.inputs.demo_photos(), model or _available_model()
    with lineament.Gallery(":memory:", replace(config, model=model)) as gallery:
        for name, portrait in portraits.items():
            gallery.enroll(name, portrait)
        say(f"Enrolled {' and '.join(portraits)}. Faces on a page of altered copies and one stranger, left to right:")
        results = sorted(gallery.identify(page), key=lambda found: found.box)
    for number, found in enumerate(results, start=1):
        say_identification(number, found)
    lineament.outputs.write_identified(output, page, results)
    say(f"Saved the picture as {output}")
    say(_NEXT_STEPS.format(flag="" if model == options.DEFAULT_MODEL else f" --model {shlex.quote(model)}"), lines=True)


def _available_model() -> str:
    try:
        lineament.download_models(patience=_PATIENCE)
    except ModelError as error:
        why = str(error.__cause__).strip().partition("\n")[0] or type(error.__cause__).__name__
        cause = f"cannot be downloaded ({why})" if error.__cause__ else f"cannot be used ({error})"
        complain(f"the default models {cause}, so the demo uses --model builtin, which is for research only")
        return "builtin"
    return options.DEFAULT_MODEL

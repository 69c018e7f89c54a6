"""Commands on model files."""

from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament.cli import options
from lineament.cli.output import say, say_json

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def list_models(context: typer.Context, as_json: options.Json = False) -> None:
    """List the models, their licences, and what is on disk."""
    if context.invoked_subcommand:
        return
    for model in lineament.list_models():
        card, file = model.card, model.card["file"]
        if as_json:
            say_json(card | {"role": model.role, "status": model.status, "path": model.path and str(model.path)})
            continue
        say(f"{model.name} ({model.role}): {card['summary']}")
        say(f"  Licence: {card['licence']}")
        say(f"  Data:    {card['training_data']}")
        if file["repository"]:
            say(f"  Source:  huggingface.co/{file['repository']}, {file['hub_name'] or file['name']}")
        if model.needs_export:
            say(f"  On disk: no; `lineament export {model.name}` downloads and converts it")
        else:
            say(
                f"  On disk: {model.path}, {model.status}"
                if model.path
                else "  On disk: no; it is downloaded on first use"
            )
        if warnings := ["untested"] * (not card["tested"]) + ["uncalibrated"] * (card.get("calibrated") is False):
            say(f"  Beware:  {' and '.join(warnings)}")


@app.command()
def download(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to fill.")],
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add this model's files too. Descriptions need minilm.")
    ] = None,
) -> None:
    """Fill a folder with the default models' files, for a machine that is offline."""
    lineament.download_models(folder, model or [])
    say(f"The models are in {folder}. Copy it to the other machine, and set LINEAMENT_MODELS to it there.")

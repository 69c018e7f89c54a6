"""Commands on model files."""

from pathlib import Path
from typing import Annotated

import typer

from lineament.cli import options
from lineament.cli.output import say, say_json

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def list_models(context: typer.Context, as_json: options.Json = False) -> None:
    """List the models, their licences, and what is on disk."""
    if context.invoked_subcommand:
        return
    from lineament.models.cards import EncoderCard, all_cards
    from lineament.models.files import is_intact, on_disk

    for card in all_cards():
        path = on_disk(card.file)
        status = "missing" if path is None else "ready" if is_intact(card.file, path) else "damaged"
        role = "encoder" if isinstance(card, EncoderCard) else "detector"
        if as_json:
            facts = {"name", "summary", "file", "licence", "commercial_use", "training_data", "embedding_space"}
            where = {"role": role, "status": status, "path": path and str(path)}
            say_json(card.model_dump(include=facts | {"calibration_source"}) | where)
            continue
        say(f"{card.name} ({role}): {card.summary}")
        say(f"  Licence: {card.licence}, {'commercial use allowed' if card.commercial_use else 'research only'}")
        say(f"  Source:  huggingface.co/{card.file.repository}, {card.file.name}")
        say(f"  On disk: {path}, {status}" if path else "  On disk: no; it is downloaded on first use")


@app.command()
def download(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to fill.")]) -> None:
    """Fill a folder with the model files, for a machine that is offline."""
    from lineament.models.cards import all_cards
    from lineament.models.files import FOLDER_VARIABLE, fill_folder

    fill_folder(folder, [card.file for card in all_cards()])
    say(f"The models are in {folder}. Copy it to the other machine, and set {FOLDER_VARIABLE} to it there.")

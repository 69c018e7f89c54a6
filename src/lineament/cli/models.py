"""Commands on model files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.output import say, say_json

if TYPE_CHECKING:
    from lineament.models.cards import Licensed

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def list_models(context: typer.Context, as_json: options.Json = False) -> None:
    """List the models, their licences, and what is on disk."""
    if context.invoked_subcommand:
        return
    from lineament.models.cards import DetectorCard, EncoderCard
    from lineament.models.registry import all_cards

    for card in all_cards():
        status, path = _status(card)
        encoder = card if isinstance(card, EncoderCard) else None
        role = "encoder" if encoder else "detector" if isinstance(card, DetectorCard) else "text"
        if as_json:
            facts = {"name", "summary", "file", "licence", "commercial_use", "training_data", "tested", "departures"}
            more = {"role": role, "status": status, "path": path and str(path)}
            calibrated = {"calibrated": bool(encoder.calibration)} if encoder else {}
            say_json(card.model_dump(include=facts | {"embedding_space", "calibration_source"}) | more | calibrated)
            continue
        say(f"{card.name} ({role}): {card.summary}")
        say(f"  Licence: {card.licence}")
        say(f"  Data:    {card.training_data}")
        if card.file.repository:
            say(f"  Source:  huggingface.co/{card.file.repository}, {card.file.hub_name or card.file.name}")
        if encoder and encoder.needs_export:
            say(f"  On disk: no; `lineament export {card.name}` downloads and converts it")
        else:
            say(f"  On disk: {path}, {status}" if path else "  On disk: no; it is downloaded on first use")
        if warnings := ["untested"] * (not card.tested) + ["uncalibrated"] * bool(encoder and not encoder.calibration):
            say(f"  Beware:  {' and '.join(warnings)}")


def _status(card: "Licensed") -> tuple[str, Path | None]:
    from lineament.models.files import is_intact, on_disk

    path = None
    for file in card.files:
        if (path := on_disk(file)) is None:
            return "missing", None
        if not is_intact(file, path):
            return "damaged", path
    return "ready", path


@app.command()
def download(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to fill.")],
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add this model's files too. Descriptions need minilm.")
    ] = None,
) -> None:
    """Fill a folder with the default models' files, for a machine that is offline."""
    from lineament.models.cards import LARGER, MINILM, SFACE, YUNET
    from lineament.models.files import FOLDER_VARIABLE, fill_folder
    from lineament.models.registry import encoder_card

    named = {card.name: card for card in (*LARGER, MINILM)}
    cards = [YUNET, SFACE, *(named.get(name) or encoder_card(name) for name in model or [])]
    fill_folder(folder, dict.fromkeys(file for card in cards for file in card.files if not file.folder))
    say(f"The models are in {folder}. Copy it to the other machine, and set {FOLDER_VARIABLE} to it there.")

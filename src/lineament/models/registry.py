"""Find an encoder's card by its name, or read it from a model folder."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from lineament.errors import ModelError, reason
from lineament.models.cards import LARGER, SFACE, YUNET, Card, EncoderCard, ModelFile
from lineament.models.files import FOLDER_VARIABLE
from lineament.output_files import cache_folder

FORMAT_VERSION = 1
CARD_FILE = "card.json"
RESEARCH_FOLDER = Path(__file__).parent / "research_only"
_MAX_BYTES = 1_000_000


class _Version(BaseModel):
    lineament_model: Annotated[int, Field(ge=1)]


class CardFile(_Version):
    card: EncoderCard


def encoders() -> dict[str, EncoderCard]:
    """Every encoder that has a name. One that needs an export is listed as it was exported, if it was."""
    shipped = [read_folder(path.parent) for path in sorted(RESEARCH_FOLDER.glob(f"*/{CARD_FILE}"))]
    return {card.name: _exported(card) or card for card in (SFACE, *shipped, *LARGER)}


def all_cards() -> list[Card]:
    return [YUNET, *encoders().values()]


def encoder_card(model: str | os.PathLike[str]) -> EncoderCard:
    """A name, or a model folder. Write ./sface for a folder that has a model's name."""
    if model == SFACE.name:
        return SFACE
    named = encoders()
    if isinstance(model, str) and model in named:
        if named[model].needs_export:
            raise ModelError(f"{model}: convert it once with `lineament export {model}`, which needs the train extra")
        return named[model]
    if not os.path.isdir(model):
        raise ModelError(f"{model}: neither a model folder nor a known model; the encoders are {', '.join(named)}")
    return read_folder(Path(model))


def export_folder(name: str) -> Path:
    """Where `--model NAME` looks for what `export NAME` wrote."""
    return cache_folder() / "models" / name


def read_folder(folder: Path) -> EncoderCard:
    path = folder / CARD_FILE
    if not path.is_file():
        raise ModelError(f"{folder}: not a model folder, as it has no {CARD_FILE}; `lineament export` writes one")
    try:
        with path.open("rb") as file:
            text = file.read(_MAX_BYTES)
        if (version := _Version.model_validate_json(text).lineament_model) > FORMAT_VERSION:
            raise ModelError(f"{path}: model format {version} is newer than this release reads; upgrade Lineament")
        card = CardFile.model_validate_json(text).card
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: damaged card: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if card.head is None or card.blocks is None:
        raise ModelError(f"{path}: damaged card: it names no head or no blocks")

    def placed(file: ModelFile) -> ModelFile:
        # A card from elsewhere may build on SFace, but may not make us download anything else.
        return file if file == SFACE.file else file.model_copy(update={"folder": folder.absolute()})

    return card.model_copy(update={"file": placed(card.file), "head": placed(card.head)})


def _exported(card: EncoderCard) -> EncoderCard | None:
    users = os.environ.get(FOLDER_VARIABLE)
    folders = [*([Path(users).expanduser() / card.name] if users else []), export_folder(card.name)]
    found = (read_folder(folder) for folder in folders if card.needs_export and (folder / CARD_FILE).is_file())
    return next(found, None)

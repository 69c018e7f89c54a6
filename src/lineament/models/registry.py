"""Find an encoder's card by its name, or read it from a model folder."""

import os
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from lineament.errors import ModelError, reason
from lineament.models.cards import (
    BUFFALO_S,
    LARGER,
    MINILM,
    RESEARCH_FOLDER,
    SFACE,
    CaptionCard,
    EncoderCard,
    Licensed,
    LowresCard,
    ModelFile,
    StandaloneCard,
)
from lineament.models.describer_card import CARD_PATH, describer_card
from lineament.models.files import FOLDER_VARIABLE
from lineament.output_files import cache_folder

FORMAT_VERSION = 5  # a model is written in the first version that knew its method
CARD_FILE = "card.json"
_MAX_BYTES = 1_000_000
_Card = TypeVar("_Card", bound=Licensed)


class _Version(BaseModel):
    lineament_model: Annotated[int, Field(ge=1)]


class _Method(_Version):
    method: Literal["cgfr", "lowres", "standalone"] | None = None


class _CardFile(_Version):
    card: EncoderCard


class _CaptionCardFile(_Version):
    method: Literal["cgfr"] = "cgfr"
    card: CaptionCard


class _LowresCardFile(_Version):
    method: Literal["lowres"] = "lowres"
    card: LowresCard


class _StandaloneCardFile(_Version):
    method: Literal["standalone"] = "standalone"
    card: StandaloneCard


_FILES: dict[str | None, type[_CardFile | _CaptionCardFile | _LowresCardFile | _StandaloneCardFile]] = {
    None: _CardFile,
    "cgfr": _CaptionCardFile,
    "lowres": _LowresCardFile,
    "standalone": _StandaloneCardFile,
}


def encoders() -> dict[str, EncoderCard]:
    """Every encoder that has a name. One that needs an export is listed as it was exported, if it was."""
    shipped = [read_folder(path.parent) for path in sorted(RESEARCH_FOLDER.glob(f"*/{CARD_FILE}"))]
    return {card.name: _exported(card) or card for card in (SFACE, *shipped, BUFFALO_S, *LARGER)}


def all_cards() -> list[Licensed]:
    named = encoders().values()
    detectors = {card.detector_card.name: card.detector_card for card in named}.values()
    return [*detectors, *named, *([describer_card()] if CARD_PATH.is_file() else []), MINILM]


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
        card = _FILES[_Method.model_validate_json(text).method].model_validate_json(text).card
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: damaged card: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    is_whole = isinstance(card, CaptionCard) or (version >= 5 and not card.head)
    if not is_whole and not (card.blocks and (card.head or isinstance(card, LowresCard))):
        raise ModelError(f"{path}: damaged card: it names no head or no blocks")
    return _placed(card, folder.absolute())


def _placed(card: _Card, folder: Path) -> _Card:
    # A card from elsewhere may build on SFace, but may not make us download anything else.
    files = {name: value for name, value in card if isinstance(value, ModelFile) and value != SFACE.file}
    return card.model_copy(
        update={name: file.model_copy(update={"folder": folder}) for name, file in files.items()}
        | {name: _placed(value, folder) for name, value in card if isinstance(value, Licensed)}
    )


def write_card(card: EncoderCard, folder: Path) -> None:
    content: _Version = _CardFile(lineament_model=1 if card.head else 5, card=card)
    if isinstance(card, CaptionCard):
        content = _CaptionCardFile(lineament_model=2, card=card)
    elif isinstance(card, LowresCard):
        content = _LowresCardFile(lineament_model=3, card=card)
    elif isinstance(card, StandaloneCard):
        content = _StandaloneCardFile(lineament_model=4, card=card)
    (folder / CARD_FILE).write_text(content.model_dump_json(indent=2) + "\n", "utf-8")


def require_faces_alone(card: EncoderCard) -> None:
    if isinstance(card, CaptionCard):
        raise ModelError(
            f"{card.name} needs a description with each face, so it serves only `verify --describe-a --describe-b` and "
            "`eval captions`; on a gallery, use `identify --describe` with the gallery's own model"
        )


def _exported(card: EncoderCard) -> EncoderCard | None:
    users = os.environ.get(FOLDER_VARIABLE)
    folders = [*([Path(users).expanduser() / card.name] if users else []), export_folder(card.name)]
    found = (read_folder(folder) for folder in folders if card.needs_export and (folder / CARD_FILE).is_file())
    return next(found, None)

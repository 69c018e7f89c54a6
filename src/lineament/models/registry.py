"""Find an encoder's card by its name, or read it from a model folder."""

import json
import os
from pathlib import Path
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from lineament.errors import ModelError, reason
from lineament.media.output_files import cache_folder
from lineament.models.cards import (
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
from lineament.models.other_encoders import BUFFALO_S, LARGER

FORMAT_VERSION = 5  # a model is written in the first version that knew its method
CARD_FILE = "card.json"
_MAX_BYTES = 1_000_000
_Card = TypeVar("_Card", bound=Licensed)
_Encoder = TypeVar("_Encoder", bound=EncoderCard)
_MethodName = Literal["cgfr", "lowres", "standalone"] | None


class _Version(BaseModel):
    lineament_model: Annotated[int, Field(ge=1)]


class _Method(_Version):
    method: _MethodName = None


class _CardFile(_Method, Generic[_Encoder]):
    card: _Encoder


# Each method's card, and the first version that knew it.
_METHODS: dict[_MethodName, tuple[type[EncoderCard], int]] = {
    None: (EncoderCard, 1),
    "cgfr": (CaptionCard, 2),
    "lowres": (LowresCard, 3),
    "standalone": (StandaloneCard, 4),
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
    """Find a card by its name, or in a model folder. Write ./sface for a folder that has a model's name."""
    if model == SFACE.name:
        return SFACE
    named = encoders()
    if isinstance(model, str) and model in named:
        if named[model].needs_export:
            raise ModelError(
                f"{model}: has not been converted",
                code="needs_export",
                advice=f'call `export("{model}")` once, which needs the train extra',
                model=model,
            )
        return named[model]
    if not os.path.isdir(model):
        raise ModelError(f"{model}: neither a model folder nor a known model; the encoders are {', '.join(named)}")
    return read_folder(Path(model))


def export_folder(name: str) -> Path:
    """The folder that a named model is exported to, and loaded from."""
    return cache_folder() / "models" / name


def read_folder(folder: Path) -> EncoderCard:
    path = folder / CARD_FILE
    if not path.is_file():
        raise ModelError(f"{folder}: not a model folder, as it has no {CARD_FILE}; `export` writes one")
    try:
        with path.open("rb") as file:
            text = file.read(_MAX_BYTES)
        if (version := _Version.model_validate_json(text).lineament_model) > FORMAT_VERSION:
            raise ModelError(
                f"{path}: model format {version} is newer than this release reads; upgrade Lineament",
                code="newer_format",
            )
        kind, _ = _METHODS[_Method.model_validate_json(text).method]
        card: EncoderCard = _CardFile[kind].model_validate_json(text).card  # type: ignore[valid-type]
    except OSError as error:
        raise ModelError(f"{path}: {reason(error)}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: damaged card: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    is_whole = card.takes_descriptions or (version >= 5 and not card.head)
    if not is_whole and not (card.blocks and (card.head or isinstance(card, LowresCard))):
        raise ModelError(f"{path}: damaged card: it names no head or no blocks")
    return _placed(card, folder.absolute())


def _placed(card: _Card, folder: Path) -> _Card:
    # A card from elsewhere may build on SFace or buffalo-s, but may not make us download anything else.
    known = SFACE.file, BUFFALO_S.file
    files = {name: value for name, value in card if isinstance(value, ModelFile) and value not in known}
    return card.model_copy(
        update={name: file.model_copy(update={"folder": folder}) for name, file in files.items()}
        | {name: _placed(value, folder) for name, value in card if isinstance(value, Licensed)}
    )


def write_card(card: EncoderCard, folder: Path) -> None:
    method, version = next((name, first) for name, (kind, first) in _METHODS.items() if type(card) is kind)
    content = {"lineament_model": version if method or card.head else 5} | ({"method": method} if method else {})
    (folder / CARD_FILE).write_text(json.dumps(content | {"card": card.model_dump(mode="json")}, indent=2) + "\n")


def require_faces_alone(card: EncoderCard) -> None:
    if card.takes_descriptions:
        raise ModelError(
            f"{card.name} needs a description with each face",
            code="needs_descriptions",
            advice="it serves only `verify` and `evaluate_captions`; in a gallery, `identify` takes `describe`",
        )


def _exported(card: EncoderCard) -> EncoderCard | None:
    users = os.environ.get(FOLDER_VARIABLE)
    folders = [*([Path(users).expanduser() / card.name] if users else []), export_folder(card.name)]
    found = (read_folder(folder) for folder in folders if card.needs_export and (folder / CARD_FILE).is_file())
    return next(found, None)

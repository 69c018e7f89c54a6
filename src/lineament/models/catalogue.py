"""List the models, and fetch their files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lineament.models import cards, other_encoders
from lineament.models.files import fill_folder, is_intact, obtain, on_disk
from lineament.models.registry import all_cards, encoder_card

_FACTS = {"name", "summary", "file", "licence", "commercial_use", "training_data", "tested", "departures"}


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelInfo:
    """A model, and whether it is on this machine."""

    name: str
    role: Literal["encoder", "detector", "text"]
    status: Literal["ready", "missing", "damaged"]
    path: Path | None
    needs_export: bool  # it is published as a PyTorch checkpoint, which `export` converts
    card: dict[str, Any]  # its summary, file, licence, training data and more, as `lineament models --json` has them


def list_models() -> list[ModelInfo]:
    """Every model that has a name."""
    return [_info(card) for card in all_cards()]


def download_models(
    folder: str | os.PathLike[str] | None = None, models: Iterable[str] = (), *, patience: float = 10
) -> None:
    """Fetch the default models and these others now, into the hub's cache or into a `folder` for an offline machine.

    `patience` is how many seconds to wait for the hub's first answer, where there is no `folder`.
    """
    named = {card.name: card for card in (*other_encoders.LARGER, cards.MINILM)}
    wanted = [cards.YUNET, cards.SFACE, *(named.get(name) or encoder_card(name) for name in models)]
    files = list(dict.fromkeys(file for card in wanted for file in card.files if not file.folder))
    if folder is not None:
        fill_folder(Path(folder), files)
    else:
        obtain(files, patience)


def _info(card: cards.Licensed) -> ModelInfo:
    encoder = card if isinstance(card, cards.EncoderCard) else None
    facts = card.model_dump(include=_FACTS | {"embedding_space", "calibration_source"})
    status, path = _status(card)
    return ModelInfo(
        name=card.name,
        role="encoder" if encoder else "detector" if isinstance(card, cards.DetectorCard) else "text",
        status=status,
        path=path,
        needs_export=bool(encoder and encoder.needs_export),
        card=facts | ({"calibrated": bool(encoder.calibration)} if encoder else {}),
    )


def _status(card: cards.Licensed) -> tuple[Literal["ready", "missing", "damaged"], Path | None]:
    path = None
    for file in card.files:
        if (path := on_disk(file)) is None:
            return "missing", None
        if not is_intact(file, path):
            return "damaged", path
    return "ready", path

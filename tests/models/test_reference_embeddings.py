"""Stored galleries depend on each card giving the embeddings that it always gave.

`python tests/models/test_reference_embeddings.py NAME`, with `tests` on the path, stores those of new weights.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes import COLLINS, HOPPER

from lineament import Recognizer
from lineament.models.cards import CaptionCard
from lineament.models.registry import encoders

STORED = Path(__file__).with_name("reference_embeddings.json")
CARDS = {name: card for name, card in encoders().items() if card.tested}


def embed(name):
    recognizer = Recognizer(name, precision="float32")
    faces = [recognizer.engine.one_face(photo, "dominant", False) for photo in (HOPPER, COLLINS)]
    if isinstance(CARDS[name], CaptionCard):
        fuser = recognizer.engine.fuser
        return np.array([fuser.fuse(fuser.see(face.crop), fuser.hear("she smiles")).embedding for face in faces])
    return np.array([face.embedding for face in faces])


@pytest.mark.parametrize("name", CARDS)
def test_each_card_gives_its_stored_embeddings_and_keeps_to_its_space(name, request, monkeypatch):
    if name == "buffalo-s":
        monkeypatch.setenv("LINEAMENT_MODELS", str(request.getfixturevalue("shared") / "models"))
    if isinstance(CARDS[name], CaptionCard):
        request.getfixturevalue("text_model")
    stored, found = json.loads(STORED.read_text()), embed(name)
    assert np.vecdot(found, stored[name]).min() > 0.999
    first = next(other for other, card in CARDS.items() if card.embedding_space == CARDS[name].embedding_space)
    assert np.vecdot(found, stored[first]).min() > 0.8


if __name__ == "__main__":
    held = json.loads(STORED.read_text()) if STORED.exists() else {}
    held |= {name: embed(name).astype(float).round(4).tolist() for name in sys.argv[1:]}
    STORED.write_text("{\n" + ",\n".join(f'"{name}": {json.dumps(rows)}' for name, rows in held.items()) + "\n}\n")

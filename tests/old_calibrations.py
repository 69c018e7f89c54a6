"""A calibration of version 1 for any model, whose thresholds depend on the rate and the qualities alone."""

import json
from pathlib import Path

from lineament.calibration.record import QualityWeights
from lineament.models.registry import encoder_card

RATES = [0.5, 1e-2, 1e-4, 1e-9]
GOOD, POOR = [0.05, 0.3, 0.42, 0.65], [0.2, 0.45, 0.6, 0.8]


def version_1(model="sface"):
    card = encoder_card(model)
    weights = dict.fromkeys(QualityWeights.model_fields, 0) | {"constant": 9}
    table = {
        "qualities": [0, 1],
        "rates": RATES,
        "thresholds": [[POOR, GOOD], [GOOD, GOOD]],
        "least_observed": [[1e-5] * 2] * 2,
    }
    facts = {"model": card.name, "embedding_space": card.embedding_space, "source": "Ours", "people": 9, "photos": 99}
    quality = {"weights": weights, "drift_direction": [0] * card.dimensions}
    return {"lineament_calibration": 1, **facts, "quality": quality, "table": table}


def saved_version_1(model="sface"):
    Path("old.json").write_text(json.dumps(version_1(model)))
    return "old.json"

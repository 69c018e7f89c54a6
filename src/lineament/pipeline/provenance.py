"""Say how a result was made, so that someone else can repeat it."""

import hashlib
import os
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from lineament.models.runtime import arithmetic
from lineament.pipeline.engine import Engine


def provenance(engine: Engine) -> dict[str, object]:
    """A report's rows on the release, the model, the calibration and the precision."""
    card, calibration, path = engine.card, engine.judge.calibration, engine.config.calibration
    files = "; ".join(f"{file.name} {file.sha256[:16]}" for file in (*card.files, *card.detector_card.files))
    digest = hashlib.sha256(Path(path).read_bytes() if path else calibration.to_bytes()).hexdigest()
    origin = os.path.basename(path) if path else "The model's own"
    fitted = f"{origin} ({digest[:16]}). {calibration.source}; {calibration.photos:,} photos"
    return {
        "Made": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}, by Lineament version {version('lineament')}",
        "Model": f"{card.name}, with the detector {card.detector_card.name}. Their SHA-256s begin: {files}",
        "Calibration": fitted,
        "Precision": f"{arithmetic(card, engine.precision)}, on the {engine.config.device.upper()}",
    }

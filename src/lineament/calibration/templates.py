"""Pool several photos of one person, as AFRN pools a template: within each picture's copies, and then across them."""

from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.profiles import Profiles

SURELY_COPIES = 0.96  # the score, where there are no pixels to go by


def shares_of(faces: Profiles) -> Floats:
    """Each face's weight in the template. One that is unusable has none, unless all are."""
    usable = faces.usable if faces.usable.any() else np.ones(len(faces), bool)
    copies = ((faces.raw @ faces.raw.T >= SURELY_COPIES) & usable).sum(axis=1)
    weights = usable * np.maximum(faces.base_quality, 1e-3) / np.maximum(copies, 1)
    return np.asarray(weights / weights.sum(), np.float32)


def pooled(faces: Profiles) -> Profiles:
    """One profile, with the quality and reasons of the weightiest face."""
    if len(faces) == 1:
        return faces
    shares = shares_of(faces)
    raw, scored = ((shares * faces.lengths)[np.newaxis] @ each for each in (faces.raw, faces.scored))
    raw_length, length = (np.maximum(np.linalg.norm(each, axis=1), 1e-6) for each in (raw, scored))
    best, terms = faces[shares.argmax(axis=0, keepdims=True)], (shares @ faces.terms)[np.newaxis]
    return replace(best, raw=raw / raw_length, scored=scored / length, terms=terms, lengths=length)

"""How well a face can be recognised, from 0 to 1, and why not."""

import numpy as np

from lineament.arrays import Flags, Floats
from lineament.calibration.packed import Record
from lineament.faces.turned import IN_PROFILE
from lineament.results import Measures, Reason

# Quality estimates the score against a good photo of the same person, as a share of a very good score.
POOR = 0.5  # below this, most true matches are missed at the default rate
UNUSABLE = 0.15  # below this, a score says nothing, however high

_AMPLE_SIZE = 80
_AMPLE_CONTRAST = 40
_BLANK_CONTRAST = 2


class QualityWeights(Record):
    """The terms of a logistic curve. `quality_terms` says what each one multiplies."""

    constant: float
    norm: float
    smallness: float
    blur: float
    noise: float
    faintness: float
    turn: float
    drift: float
    deep_drift: float


class QualityModel(Record):
    weights: QualityWeights
    drift_direction: tuple[float, ...]  # the mean embedding of unrecognisable faces, less that of good ones


def smallness(size: Floats) -> Floats:
    return np.asarray(np.log(np.clip(size, 1, _AMPLE_SIZE) / _AMPLE_SIZE) ** 2)


def quality_terms(measures: Floats, embeddings: Floats, drift_direction: Floats) -> dict[str, Floats]:
    """The value that each weight multiplies, for rows of `Measures` and of unit embeddings."""
    size, blur, noise, contrast, turn, norm = measures.T
    # As a face gets poorer, its embedding shortens and drifts towards a point that all poor faces share.
    drift = embeddings @ drift_direction
    return {
        "constant": np.ones_like(size),
        "norm": norm,
        "smallness": smallness(size),
        "blur": blur,
        "noise": np.minimum(noise / (contrast + 1), 1),
        "faintness": np.log((_AMPLE_CONTRAST + 1) / (np.minimum(contrast, _AMPLE_CONTRAST) + 1)) ** 2,
        "turn": (turn / 90) ** 2,
        "drift": drift,
        "deep_drift": np.maximum(drift, 0) ** 2,
    }


def qualities(model: QualityModel, measures: Floats, embeddings: Floats) -> Floats:
    terms = quality_terms(measures, embeddings, np.asarray(model.drift_direction))
    logits = sum(weight * terms[name] for name, weight in model.weights)
    return np.where(_is_blank(Measures(*measures.T)), 0, (1 + np.tanh(logits / 2)) / 2)


def reasons_for(quality: float, measures: Measures, seen: tuple[Reason, ...] = ()) -> tuple[Reason, ...]:
    """What to change in a retake. Empty unless the face is poor. `seen` is what its looks showed."""
    if quality >= POOR:
        return ()
    if _is_blank(measures):
        return ("blank",)
    if "not_a_face" in seen:
        return ("not_a_face",)
    too_small = measures.size < 48
    faults: dict[Reason, bool] = {
        "too_small": too_small,
        "blurred": measures.blur > 0.4 and not too_small and "shaken" not in seen,
        "noisy": measures.noise > max(6, 0.15 * measures.contrast),
        "turned_away": measures.turn >= IN_PROFILE,
    }
    named = [reason for reason, present in faults.items() if present] + [each for each in seen if each != "unfamiliar"]
    return tuple(named) or seen or ("unclear",)


def _is_blank(measures: Measures) -> Flags:
    """Whether a crop holds nothing but grain."""
    return np.asarray(measures.contrast < np.hypot(_BLANK_CONTRAST, 1.1 * measures.noise))

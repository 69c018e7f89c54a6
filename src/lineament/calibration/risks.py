"""What makes a face score higher than usual against strangers who share its damage."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from lineament.arrays import Flags, Floats

Risk = Literal[
    "constant",
    "far_from_kind",
    "ood",
    "poor_of_damaged_kind",
    "ood_of_damaged_kind",
    "covered",
    "shaken",
    "odd_shading",
    "very_poor",
    "poor",
    "blurred",
    "tiny",
]
RISKS: tuple[Risk, ...] = get_args(Risk)


class Appearance(NamedTuple):
    """What is known of each face before it is placed among strangers."""

    base_quality: Floats
    measures: Floats
    odds: Floats  # the log odds of shake, of a cover, and of no face
    ood_score: Floats
    shading_ood: Floats


def risks_of(faces: Appearance, distance: Floats, damaged: Floats) -> Floats:
    """A row a face, and a column for each of `RISKS`. `damaged` is a face's share in the damaged cohorts.

    A hard pose is far from its cohort and poor too, but shared with nobody, so those count only in damaged faces.
    Some models embed a blurred face among the clean cohorts, so the last three count whatever its cohort.
    """
    size, blur = faces.measures.T[:2]
    poorness = np.square(1 - faces.base_quality)
    risks: dict[Risk, Floats | Flags] = {
        "constant": np.ones_like(size),
        "far_from_kind": damaged * np.clip(distance, 0, 1),
        "ood": np.clip(faces.ood_score - 0.2, 0, 1.2),
        "poor_of_damaged_kind": damaged * poorness,
        "ood_of_damaged_kind": 3 * np.sqrt(damaged) * np.clip(faces.ood_score - 0.2, 0, 0.3),
        "covered": faces.odds[:, 1] > 0,
        "shaken": faces.odds[:, 0] > 0,
        "odd_shading": np.clip(faces.shading_ood, 0, 0.5),
        "very_poor": np.maximum(0.5 - faces.base_quality, 0),
        "poor": poorness,
        "blurred": 3 * np.maximum(blur - 0.25, 0),  # nine in ten clean portraits are sharper
        "tiny": 2 * np.log(32 / np.clip(size, 10, 32)),
    }
    return np.column_stack([risks[name] for name in RISKS])

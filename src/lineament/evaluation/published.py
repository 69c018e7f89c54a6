"""Figures that others published, in percent. None was measured here."""

from collections.abc import Sequence

# A figure is found by its metric, and by the rate or rank that it is taken at.
Published = dict[tuple[str, float | None], float]

_SFACE = "SFace, on ready-made crops (OpenCV's model zoo)"
_AFRN = "AFRN model C, ResNet-101 (Kang et al. 2019)"

_ACCURACY = {
    _SFACE: {"lfw": 99.60, "cfp-fp": 94.80, "agedb-30": 94.90, "calfw": 93.95, "cplfw": 91.05},
    _AFRN: {"lfw": 99.85, "ytf": 97.1, "calfw": 96.30, "cplfw": 93.48, "cfp-fp": 95.56, "agedb-30": 95.35},
}


def _ijb(tars: dict[float, float], tpirs: Sequence[float], ranks: Sequence[float]) -> Published:
    figures: Published = {("tar_at_far", far): tar for far, tar in tars.items()}
    figures |= {("tpir_at_fpir", fpir): tpir for fpir, tpir in zip((0.01, 0.1), tpirs, strict=True)}
    return figures | {("rank", top): share for top, share in zip((1, 5, 10), ranks, strict=True)}


_AFRN_IJB = {
    "ijb-a": _ijb({1e-3: 94.9, 1e-2: 98.5, 1e-1: 99.8}, (94.2, 96.8), (99.3, 99.5, 99.6)),
    "ijb-b": _ijb({1e-5: 77.1, 1e-4: 88.5, 1e-3: 94.9, 1e-2: 97.9}, (86.4, 93.7), (97.3, 97.6, 97.7)),
    "ijb-c": _ijb({1e-5: 88.3, 1e-4: 93.0, 1e-3: 96.3, 1e-2: 98.7}, (88.4, 93.1), (95.7, 97.6, 97.7)),
}


def published_for(protocol: str) -> dict[str, Published]:
    """The published figures for a protocol, by system."""
    if protocol in _AFRN_IJB:
        return {_AFRN: _AFRN_IJB[protocol]}
    return {name: {("accuracy", None): table[protocol]} for name, table in _ACCURACY.items() if protocol in table}

"""Fit a calibration to labelled faces and to degraded copies of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.errors import LineamentError
from lineament.faces.degrade import Degradation, generator_for
from lineament.faces.pipeline import Crop, Pipeline
from lineament.matching.quality import POOR, UNUSABLE, qualities, quality_terms
from lineament.matching.thresholds import deviate
from lineament.models.calibration import (
    FORMAT_VERSION,
    Calibration,
    QualityModel,
    QualityWeights,
    ThresholdTable,
    load_calibration,
    stand_in,
)
from lineament.models.cards import SFACE, EncoderCard

RATES = (0.5, 1e-1, 1e-2, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7, 1e-9)
_QUALITY_EDGES = np.array([UNUSABLE, 0.2, 0.26, 0.34, 0.44, 0.55, 0.68, 0.8, 1])
_QUALITIES = (_QUALITY_EDGES[:-1] + _QUALITY_EDGES[1:]) / 2
_GOOD = 0.68  # a face of this quality shares no damage with another
# Blur causes more false matches than its harm to true ones suggests, so it gets this much more weight than was fitted.
_BLUR_PENALTY, _USUAL_BLUR = 0.8, 0.3
_LEAST_EVENTS = 10  # false matches that must be seen for a rate to count as observed
SFACE_SCORES = (0, 0.75)  # for a quality of 0 and of 1
LEAST_PEOPLE = 10
_LEAST_WITH_MATES = 200  # photos
_SCORE_BINS = 2000
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class LabelledFaces:
    """Each photo's face in several versions. The first version is the photo as it is."""

    people: Integers  # photo
    embeddings: Floats  # version x photo x dimension
    measures: Floats  # version x photo x measure

    @classmethod
    def of(cls, names: list[str], versions: list[tuple[Floats, Floats]]) -> Self:
        embeddings, measures = (np.stack(part, axis=1) for part in zip(*versions, strict=True))
        return cls(np.unique(names, return_inverse=True)[1], embeddings, measures)

    def qualities(self, model: QualityModel) -> Floats:
        return np.array([qualities(model, *version) for version in zip(self.measures, self.embeddings, strict=True)])


def embed_versions(pipeline: Pipeline, crop: Crop, degradations: dict[str, Degradation]) -> tuple[Floats, Floats]:
    """The embeddings and measures of a crop, then of a poor copy of each kind."""
    random = generator_for(crop.pixels.tobytes(), seed=0)
    copies = [crop.degraded(degradation, random) for degradation in degradations.values()]
    embeddings, measures = zip(*pipeline.embed([crop, *copies]), strict=True)
    return np.array(embeddings), np.array(measures)


def fit_quality(
    faces: LabelledFaces, scores: tuple[float, float] | None = None, *, pixels_only: bool = False
) -> QualityModel:
    """Predict each version's mean score against the other photos of its person, by logistic regression.

    `scores` are those that stand for a quality of 0 and of 1: by default a stranger's, and a very good match's.
    """
    originals = faces.embeddings[0]
    totals = np.zeros((faces.people.max() + 1, originals.shape[1]))
    np.add.at(totals, faces.people, originals)
    others = np.bincount(faces.people)[faces.people] - 1
    mates = (totals[faces.people] - originals)[others > 0] / others[others > 0, np.newaxis]
    embeddings = faces.embeddings[:, others > 0]
    genuine = (embeddings * mates).sum(axis=2)
    worst, best = scores or (float(np.square(originals.mean(axis=0)).sum()), float(np.quantile(genuine[0], 0.95)))
    target = np.clip((genuine.ravel() - worst) / max(best - worst, 1e-3), 0, 1)
    embeddings = embeddings.reshape(len(target), -1)

    direction = embeddings[target <= max(1 / 3, np.quantile(target, 0.1))].mean(axis=0) - originals.mean(axis=0)
    direction = (direction / max(np.linalg.norm(direction), 1e-9)).astype(np.float64).round(4)
    terms = quality_terms(faces.measures[:, others > 0].reshape(len(target), -1), embeddings, direction)
    ignored = ("norm", "drift", "deep_drift") if pixels_only else ()
    design = np.column_stack([values * (name not in ignored) for name, values in terms.items()])
    weights = np.zeros(len(terms))
    for _ in range(25):  # Newton's method
        predicted = (1 + np.tanh(design @ weights / 2)) / 2
        curvature = (design.T * predicted * (1 - predicted)) @ design + 1e-3 * np.eye(len(terms))
        weights += np.linalg.solve(curvature, design.T @ (target - predicted))
    named = dict(zip(terms, weights.tolist(), strict=True))
    named["blur"] -= _BLUR_PENALTY
    named["constant"] += _BLUR_PENALTY * _USUAL_BLUR
    rounded = QualityWeights(**{name: round(weight, 4) for name, weight in named.items()})
    return QualityModel(weights=rounded, drift_direction=direction.tolist())


def impostor_blocks(people: Integers, *, ordered: bool) -> Iterator[tuple[slice, slice, Flags]]:
    """Rows and columns of the table of all pairs, a block at a time, and which of them are of different people.

    Unless `ordered`, each pair comes once.
    """
    for start in range(0, len(people), _BLOCK):
        rows, columns = slice(start, start + _BLOCK), slice(0 if ordered else start, None)
        different = people[rows, np.newaxis] != people[columns]
        yield rows, columns, different if ordered else np.triu(different, 1)


def fit_table(faces: LabelledFaces, quality: QualityModel, prior: ThresholdTable | None) -> ThresholdTable:
    """For each pair of qualities, the threshold that keeps each rate under the worst kind of degradation.

    Past the rates that the pairs can show, a curve goes on in the shape of `prior`, or else as a straight line.
    """
    return fit_table_within([(faces, faces.embeddings)], quality, prior, faces.people)


def fit_table_within(
    groups: list[tuple[LabelledFaces, Floats]], quality: QualityModel, prior: ThresholdTable | None, people: Integers
) -> ThresholdTable:
    """As `fit_table`, but faces are scored by the embeddings beside them, and only within their group."""
    # Band 0 is unusable.
    banded = [
        (faces.people, scored, np.searchsorted(_QUALITY_EDGES[:-1], faces.qualities(quality), side="right"))
        for faces, scored in groups
    ]

    def histogram(first: int, second: int) -> Integers:
        return reduce(np.add, (_count_scores(*group, first, second) for group in banded))

    as_they_are, copies = histogram(0, 0), range(1, len(groups[0][1]))
    most_pairs = min(_impostor_pairs(people), sum(_impostor_pairs(faces.people) for faces, _ in groups))
    mixed = sum((histogram(0, version) for version in copies), as_they_are)
    # Poor faces resemble each other most when they are poor in the same way, as those of one source are.
    alike = [histogram(version, version) for version in copies]
    size = len(_QUALITIES)
    levels, least_observed = np.full((size, size, len(RATES)), np.nan), np.ones((size, size))
    for a, b in np.ndindex(size, size):
        shape = None if prior is None else np.arctanh(prior.thresholds[a][b])
        kinds = [as_they_are, mixed, *(alike if _QUALITIES[max(a, b)] < _GOOD else [])]
        counts = [kind[a, b] for kind in kinds]
        pairs = max(int(count.sum()) for count in counts)
        # A kind that is rare at this quality would add only its sampling noise.
        observed = [_observed_levels(count) for count in counts if count.sum() >= pairs / 20]
        curves = [_continued(curve, shape) for curve in observed if len(curve) >= 3]
        if curves:
            levels[a, b] = np.max(curves, axis=0)
            # The copies of one pair of photos are not new evidence.
            least_observed[a, b] = _LEAST_EVENTS / min(pairs, most_pairs)
        elif shape is not None:
            levels[a, b] = shape
    if np.isnan(levels).all():
        raise LineamentError("too few faces to fit thresholds; add people, or photos of each")
    # Qualities that were too rare to measure get the strictest curve of the rest, and stay marked as unobserved.
    levels = np.where(np.isnan(levels), np.nanmax(levels, axis=(0, 1)), levels)
    rising = np.maximum.accumulate(np.tanh(levels).round(4), axis=2) + 1e-5 * np.arange(len(RATES))
    return ThresholdTable(
        qualities=_QUALITIES.round(4).tolist(),
        rates=RATES,
        thresholds=(rising.clip(-0.999, 0.999 + 1e-5 * np.arange(len(RATES)))).round(5).tolist(),
        least_observed=tuple(tuple(float(f"{rate:.2g}") for rate in row) for row in least_observed),
    )


def refit(prior: Calibration, faces: LabelledFaces, source: str = "The user's own photos") -> Calibration:
    """New thresholds, on the prior's scale of quality. An uncalibrated model gets its own scale, given enough mates."""
    quality = prior.quality if prior.measured or _with_mates(faces) < _LEAST_WITH_MATES else fit_quality(faces)
    return Calibration(
        lineament_calibration=FORMAT_VERSION,
        model=prior.model,
        embedding_space=prior.embedding_space,
        source=source,
        people=len(np.unique(faces.people)),
        photos=len(faces.people),
        quality=quality,
        table=fit_table(faces, quality, prior.table if prior.measured else None),
    )


def first_calibration(card: EncoderCard, faces: LabelledFaces, source: str) -> Calibration:
    """A model in SFace's space keeps SFace's scale of quality, since their faces meet in one gallery."""
    prior = stand_in(card)
    if card.embedding_space == SFACE.embedding_space:
        prior = load_calibration(SFACE).model_copy(update={"model": card.name})
        if _with_mates(faces) >= _LEAST_WITH_MATES:
            prior = prior.model_copy(update={"quality": fit_quality(faces, SFACE_SCORES)})
    return refit(prior, faces, source)


def most_alike_strangers(faces: LabelledFaces, quality: QualityModel, above: float) -> list[tuple[int, int, float]]:
    """Up to five pairs of good photos, labelled as different people, that may be of one: (photo, photo, score)."""
    embeddings = faces.embeddings[0] * (faces.qualities(quality)[0] >= POOR)[:, np.newaxis]
    found = []
    for rows, columns, different in impostor_blocks(faces.people, ordered=False):
        scores = embeddings[rows] @ embeddings[columns].T * different
        for row, column in enumerate(scores.argmax(axis=1).tolist()):
            if scores[row, column] > above:
                found.append((rows.start + row, columns.start + column, float(scores[row, column])))
    return sorted(found, key=lambda pair: -pair[2])[:5]


def _with_mates(faces: LabelledFaces) -> int:
    return int((np.bincount(faces.people)[faces.people] > 1).sum())


def _impostor_pairs(people: Integers) -> int:
    return int(len(people) ** 2 - (np.bincount(people) ** 2).sum()) // 2


def _count_scores(people: Integers, embeddings: Floats, bands: Integers, first: int, second: int) -> Integers:
    """A histogram of impostor scores between two versions, for each unordered pair of usable bands."""
    size = len(_QUALITY_EDGES)
    counts = np.zeros(size * size * _SCORE_BINS, np.int64)
    for rows, columns, different in impostor_blocks(people, ordered=first != second):
        scores = embeddings[first, rows] @ embeddings[second, columns].T
        bins = ((scores + 1) * (_SCORE_BINS / 2)).astype(np.int32).clip(0, _SCORE_BINS - 1)
        bins += bands[first, rows, np.newaxis] * size * _SCORE_BINS
        bins += bands[second, columns] * _SCORE_BINS
        counts += np.bincount(bins[different], minlength=len(counts))
    table = counts.reshape(size, size, _SCORE_BINS)[1:, 1:]
    return np.where(np.eye(size - 1, dtype=bool)[..., np.newaxis], table, table + table.transpose(1, 0, 2))


def _observed_levels(counts: Integers) -> Floats:
    """atanh of the threshold for each of the first `RATES` that the histogram can show."""
    total = counts.sum()
    at_or_above = np.append(counts[::-1].cumsum()[::-1], 0)
    edges = [np.argmax(at_or_above <= rate * total) for rate in RATES if rate * total >= _LEAST_EVENTS]
    return np.arctanh(np.clip(np.array(edges) * 2 / _SCORE_BINS - 1, -0.999, 0.999))


def _continued(observed: Floats, shape: Floats | None) -> Floats:
    last = len(observed) - 1
    if shape is None:
        deviates = np.array([deviate(rate) for rate in RATES])
        # Tails are heavier than normal, so take the slope of the last stretch, and never less than the whole curve's.
        slope = max((observed[last] - observed[i]) / (deviates[last] - deviates[i]) for i in (0, max(0, last - 3)))
        shape = slope * deviates
    return np.concatenate([observed, observed[last] + shape[last + 1 :] - shape[last]])

"""Fit a calibration to labelled faces and to damaged copies of them."""

import numpy as np

from lineament.arrays import Floats
from lineament.errors import LineamentError
from lineament.evaluation.degradations import COVERS, EVERYDAY, NOT_FACES
from lineament.evaluation.fitting import fit_mixture, logistic
from lineament.evaluation.samples import AS_IT_IS, Samples
from lineament.evaluation.tails import fit_strangers
from lineament.faces.cues import DIRECTIONS
from lineament.matching.evidence import evidence_terms
from lineament.matching.looks import look_terms
from lineament.matching.mixture import Kinds
from lineament.matching.profiles import Profiler
from lineament.matching.quality import quality_terms
from lineament.matching.thresholds import row_by_row
from lineament.models.calibration import (
    FORMAT_VERSION,
    SPECTRUM_CUES,
    Calibration,
    Evidence,
    Looks,
    QualityModel,
    QualityWeights,
    load_calibration,
    stand_in,
)
from lineament.models.cards import SFACE, CaptionCard, EncoderCard

LEAST_PEOPLE = 10
SFACE_SCORES = (0, 0.75)  # for a quality of 0 and of 1
# Blur causes more false matches than its harm to true ones suggests, so it gets this much more weight than was fitted.
_BLUR_PENALTY, _USUAL_BLUR = 0.8, 0.3
_LEAST_WITH_MATES = 200  # photos
_LEAST_FOR_LOOKS, _FACES_A_LOOK, _MOST_LOOKS, _LOOK_RANK = 5000, 600, 48, 14
_FAMILIAR = 0.985  # the share of the faces whose looks count as familiar; the rest have the rarest damage
_MOST_PAIRS = 60_000
_MISLABELLED = 0.1  # a score of two good photos under which they are taken to be filed wrongly


def fit_calibration(card: EncoderCard, samples: Samples, source: str, who: str | None = None) -> Calibration:
    """What the samples are too few for is borrowed, if it can be. Quality keeps SFace's scale in SFace's space."""
    sees_with_sface = isinstance(card, CaptionCard) and card.file == SFACE.file
    on_sface, faces = card.embedding_space == SFACE.embedding_space, samples[~np.isin(samples.kinds, [*NOT_FACES])]
    originals = faces.people[faces.original]
    plenty, with_mates = (
        len(samples) >= _LEAST_FOR_LOOKS,
        (np.bincount(originals)[originals] > 1).sum() >= _LEAST_WITH_MATES,
    )
    borrowed = (
        load_calibration(SFACE) if sees_with_sface or (on_sface and not (plenty and with_mates)) else stand_in(card)
    )
    people, quality, looks = len(np.unique(faces.people)), borrowed.quality, borrowed.looks
    if people < LEAST_PEOPLE:
        raise LineamentError(f"a calibration needs faces of at least {LEAST_PEOPLE} people, and got {people}")
    if with_mates and not sees_with_sface:
        quality = fit_quality(faces, SFACE_SCORES if on_sface else None)
    if plenty and not sees_with_sface:
        looks = fit_looks(samples)

    draft = stand_in(card).model_copy(update={"quality": quality, "looks": looks})
    calibration = Calibration(
        lineament_calibration=FORMAT_VERSION,
        model=card.name,
        embedding_space=card.embedding_space,
        source=source,
        people=people,
        photos=int(faces.original.sum()),
        quality=quality,
        looks=looks,
        strangers=fit_strangers(faces, Profiler(draft)),
        who=who or draft.who,
    )
    return calibration.model_copy(
        update={"evidence": fit_evidence(faces, Profiler(calibration)) if with_mates else None}
    )


def fit_quality(faces: Samples, scores: tuple[float, float] | None = None) -> QualityModel:
    """Predict each face's mean score against the other photos of its person, by logistic regression.

    `scores` are those that stand for a quality of 0 and of 1: by default a stranger's, and a very good match's.
    """
    originals = faces[faces.original]
    by_photo, totals = np.zeros((2, max(faces.photos.max(), faces.people.max()) + 1, faces.embeddings.shape[1]))
    by_photo[originals.photos] = originals.embeddings
    np.add.at(totals, originals.people, originals.embeddings)
    others = np.bincount(originals.people, minlength=len(totals))[faces.people] - 1
    faces, others, average = faces[others > 0], others[others > 0], originals.embeddings.mean(axis=0)
    genuine = row_by_row(faces.embeddings, totals[faces.people] - by_photo[faces.photos]) / others
    worst, best = scores or (float(average @ average), float(np.quantile(genuine[faces.original], 0.95)))
    target = np.clip((genuine - worst) / max(best - worst, 1e-3), 0, 1)

    direction = faces.embeddings[target <= max(1 / 3, np.quantile(target, 0.1))].mean(axis=0) - average
    direction = (direction / max(np.linalg.norm(direction), 1e-9)).astype(np.float64).round(4)
    terms = quality_terms(faces.measures, faces.embeddings, direction)
    named = dict(zip(terms, logistic(np.column_stack([*terms.values()]), target).tolist(), strict=True))
    named["blur"] -= _BLUR_PENALTY
    named["constant"] += _BLUR_PENALTY * _USUAL_BLUR
    rounded = QualityWeights(**{name: round(weight, 4) for name, weight in named.items()})
    return QualityModel(weights=rounded, drift_direction=direction.tolist())


def fit_looks(samples: Samples) -> Looks:
    """The mixture has only everyday faces. Rarer damage lies far from it, whether of a known kind or not."""
    is_face = ~np.isin(samples.kinds, [*NOT_FACES])
    usual, scales = samples.cues[samples.original].mean(axis=0), np.maximum(samples.cues[is_face].std(axis=0), 0.02)
    # One scale for a band's directions, so that they stay comparable.
    scales[:SPECTRUM_CUES] = scales[:SPECTRUM_CUES].reshape(-1, DIRECTIONS).mean(axis=1).repeat(DIRECTIONS)
    scaled, shown = (samples.cues - usual) / scales, np.isin(samples.kinds, [AS_IT_IS, *EVERYDAY]) & ~samples.held_out
    count = min(_MOST_LOOKS, max(1, int(shown.sum()) // _FACES_A_LOOK))
    kinds = fit_mixture(scaled[shown], samples.people[shown], count, _LOOK_RANK)
    terms, strangeness = look_terms(Kinds(kinds), scaled, samples.embeddings)

    def sign(names: list[str], odds: float) -> Floats:
        """Its weights, such that it is seen from these odds up."""
        weights = logistic(terms, np.isin(samples.kinds, names).astype(float), ridge=1.0)
        weights[0] -= np.log(odds)
        return weights

    return Looks(
        usual_cues=usual,
        cue_scales=scales,
        kinds=kinds,
        farthest=round(float(np.quantile(strangeness[is_face], _FAMILIAR)), 3),
        shaken=sign(["shaken"], odds=0.5),
        covered=sign([*COVERS], odds=1),
        not_a_face=sign([*NOT_FACES], odds=0.3),
    )


def fit_evidence(faces: Samples, profiler: Profiler) -> Evidence:
    """A logistic regression of mates against as many strangers gives the logarithm of the likelihood ratio.

    A face meets another photo as it is, or one from its own group.
    """
    profiles, random = profiler(faces, faces.scored), np.random.default_rng(0)
    originals = np.flatnonzero(faces.original)
    by_person = originals[np.argsort(faces.people[originals], kind="stable")]
    starts, ends = (np.searchsorted(faces.people[by_person], faces.people, side) for side in ("left", "right"))
    clean_mates = by_person[
        np.minimum(starts + (random.random(len(faces)) * (ends - starts)).astype(int), len(originals) - 1)
    ]
    in_groups = np.lexsort((faces.people, faces.groups))
    a, b = np.append(np.arange(len(faces)), in_groups[:-1]), np.append(clean_mates, in_groups[1:])

    first_version = np.zeros(faces.photos.max() + 1, int)
    first_version[faces.photos[originals]] = originals
    as_they_are = row_by_row(*(faces.embeddings[first_version[faces.photos[side]]] for side in (a, b)))
    kept = (faces.people[a] == faces.people[b]) & (faces.photos[a] != faces.photos[b]) & (as_they_are > _MISLABELLED)
    chosen = random.permutation(np.flatnonzero(kept & profiles.usable[a] & profiles.usable[b]))[:_MOST_PAIRS]
    a, b = a[chosen], b[chosen]

    # The stranger is of the mate's group, so that the two kinds of pair are alike in all else.
    first, last = (np.searchsorted(faces.groups[in_groups], faces.groups[b], side) for side in ("left", "right"))
    others = in_groups[(first + random.random((4, len(b))) * (last - first)).astype(int)].ravel()
    apart = (faces.people[others] != np.tile(faces.people[a], 4)) & profiles.usable[others]
    left, right = profiles[np.append(a, np.tile(a, 4)[apart])], profiles[np.append(b, others[apart])]
    pairs = profiler.thresholds.pairs(left.terms, right.terms, row_by_row)
    terms = np.column_stack(evidence_terms(left, right, pairs, row_by_row(left.scored, right.scored), row_by_row))
    mates = np.arange(len(terms)) < len(a)
    weights = logistic(terms, mates.astype(float), np.where(mates, 1, len(a) / max(apart.sum(), 1)), ridge=0.05)

    # The least is where ten mates were seen: their share, over that of the strangers who lie as low.
    logs = terms @ weights
    lowest = np.sort(logs[mates])[:LEAST_PEOPLE][-1]
    least = LEAST_PEOPLE / len(a) / max((logs[~mates] <= lowest).mean(), 1e-9)
    return Evidence(weights=weights.round(4).tolist(), least=float(f"{np.clip(least, 0.01, 0.99):.2g}"))

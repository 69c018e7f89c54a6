"""Fit a whole calibration to labelled faces and to damaged copies of them.

What a threshold needs is measured by cross-fitting. Each fold fits the scorer, the cohorts and the looks without some
of the people and some of the kinds of damage, and tries those. So the room for unknown damage is fitted like all else.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.cohorts import CohortThresholds
from lineament.calibration.fitting import tails
from lineament.calibration.fitting.appearance import fit_looks, fit_quality
from lineament.calibration.fitting.estimators import members_of
from lineament.calibration.fitting.mates import fit_ageing, fit_evidence, paired_terms
from lineament.calibration.fitting.samples import FAMILIES, Samples
from lineament.calibration.fitting.scorers import fit_scorer
from lineament.calibration.profiles import Profiler
from lineament.calibration.record import Calibration, Cohorts, Evidence, load_calibration, uncalibrated
from lineament.calibration.risks import RISKS
from lineament.degradations.kinds import KINDS, NOT_FACES
from lineament.errors import LineamentError
from lineament.models.cards import SFACE, EncoderCard, LowresCard, StandaloneCard

LEAST_PEOPLE = 10
SFACE_SCORES = (0, 0.75)  # for a quality of 0 and of 1
_LEAST_WITH_MATES, _LEAST_FOR_LOOKS = 200, 5000  # photos; faces
_FOLDS, _PEOPLE_A_FOLD = 4, 50
_UNKNOWN_WEIGHT = 0.3  # how common unknown damage is taken to be; more costs true matches of all poor faces
_FAMILIAR = 0.999  # the share of unseen people's faces whose embeddings count as familiar


@dataclass(frozen=True, eq=False)
class _Fold:
    calibration: Calibration
    columns: Integers  # of its cohorts, among those of the whole calibration
    known: Flags  # the faces to try: unseen people, or unseen settings of known damage
    unknown: Flags  # and damage of kinds that it has not seen


def fit_calibration(card: EncoderCard, samples: Samples, source: str, who: str | None = None) -> Calibration:
    """Fit a calibration. In SFace's space, quality keeps SFace's scale, and is SFace's own if samples are few."""
    is_fused, faces = card.takes_descriptions, samples[~np.isin(samples.kinds, [*NOT_FACES])]
    if (people := len(np.unique(faces.people))) < LEAST_PEOPLE:
        raise LineamentError(f"a calibration needs faces of at least {LEAST_PEOPLE} people, and got {people}")
    originals, on_sface = faces.people[faces.original], card.embedding_space == SFACE.embedding_space
    sees_with_sface = is_fused and card.face_card is SFACE
    with_mates = (np.bincount(originals)[originals] > 1).sum() >= _LEAST_WITH_MATES and not sees_with_sface
    with_looks = len(samples) >= _LEAST_FOR_LOOKS and not sees_with_sface
    blank = uncalibrated(card)
    spare = load_calibration(SFACE) if sees_with_sface or (on_sface and not (with_looks and with_mates)) else blank
    quality = fit_quality(faces, SFACE_SCORES if on_sface else None) if with_mates else spare.quality
    facts = {"source": source, "who": who or blank.who, "people": people, "photos": len(originals), "quality": quality}
    ageing = fit_ageing(faces)
    blank = blank.model_copy(update=facts | {"evidence": Evidence(weights=(0,) * 10, least=0.5, ageing=ageing)})
    labels = tails.sort_into_cohorts(faces, faces.scored)
    weighted = not isinstance(card, LowresCard | StandaloneCard)  # they lose 2 to 4 points of rank-1 on small faces

    def draft(shown: Flags) -> tuple[Calibration, list[int]]:
        """Fit all but the tails, and give the cohorts' labels. A fused embedding needs no scorer."""
        some, scorer = faces[shown], None if is_fused else fit_scorer(faces[shown], weighted=weighted)
        members = members_of(labels[shown], some.people)
        strangers = tails.unshifted(scorer(some.scored) if scorer else some.scored, members)
        no_faces = samples[np.isin(samples.kinds, [*NOT_FACES])]
        looks = fit_looks(Samples.joined([some, no_faces])) if with_looks else spare.looks
        return blank.model_copy(update={"scorer": scorer, "strangers": strangers, "looks": looks}), [*members]

    whole, cohorts = draft(np.ones(len(faces), bool))
    folds = []
    for known, unknown in _left_out(faces, _FOLDS if people >= _FOLDS * _PEOPLE_A_FOLD else 2, is_fused):
        calibration, own = draft(~known & ~unknown)
        columns = [cohorts.index(label) if label in cohorts else 0 for label in own]
        folds.append(_Fold(calibration, np.array(columns), known, unknown))
    assert whole.strangers
    strangers = _with_tails(whole.strangers, folds, faces)
    paired = [paired_terms(faces, fold.known, Profiler(_like(strangers, fold))) for fold in folds]
    return whole.model_copy(update={"strangers": strangers, "evidence": fit_evidence(paired, ageing)})


def _left_out(faces: Samples, folds: int, is_fused: bool) -> Iterator[tuple[Flags, Flags]]:
    """Yield each fold's left-out faces: unseen people or settings, and unseen kinds of damage.

    Among many people, one person's copies teach the cohorts nothing, so damaged groups are left out whole.

    So are all the groups of a model that takes words, since each has a description that the cohorts would learn.
    """
    by_group = np.random.default_rng(0).permutation(2**16)[faces.groups % 2**16]
    lots = np.where((faces.original & (not is_fused)) | (folds < _FOLDS), faces.people, by_group)
    for fold in range(folds):
        unknown = np.isin(faces.kinds, [*KINDS][fold::_FOLDS]) & (folds == _FOLDS)
        yield (lots % folds == fold) & ~unknown, unknown


def _like(strangers: Cohorts, fold: _Fold) -> Calibration:
    """A fold's calibration, with the shifts and the tail of these."""
    assert fold.calibration.strangers
    changes = {"shifts": strangers.shifts[fold.columns], "risks": strangers.risks, "deviates": strangers.deviates}
    return fold.calibration.model_copy(update={"strangers": fold.calibration.strangers.model_copy(update=changes)})


def _trial(calibration: Calibration, faces: Samples) -> tuple[tails.Trial, Floats, Floats]:
    """Score the strangers among these faces. Also gives each face's risks, and its distance from its cohort."""
    assert calibration.strangers
    profiler, cohorts = Profiler(calibration), CohortThresholds(calibration.strangers)
    placed = cohorts.place((profiles := profiler(faces, faces.scored)).scored)
    trial = tails.run_trial(cohorts, profiles, faces, profiles.usable & (faces.populations != FAMILIES))
    return trial, cohorts.risks(placed, profiler.appearance(faces)), placed.distance


def _with_tails(strangers: Cohorts, folds: list[_Fold], faces: Samples) -> Cohorts:
    trials, designs, distances, groups, count = [], list[Floats](), [], [], len(strangers.shifts)
    for fold in folds:
        tried, start = fold.known | fold.unknown, sum(map(len, designs))
        trial, own, distance = _trial(fold.calibration, faces[tried])
        weights = trial.weights * np.where(fold.unknown[tried], _UNKNOWN_WEIGHT, 1)[trial.first]
        trials.append(tails.Trial(trial.first + start, trial.second + start, trial.z_scores, weights))
        designs.append(np.zeros((len(own), count + len(RISKS)), np.float32))
        designs[-1][:, np.append(fold.columns, count + np.arange(len(RISKS)))] = own
        distances.append(distance[fold.known[tried]])
        groups.append(faces.groups[tried])
    trial, design, group = tails.Trial.joined(trials), np.concatenate(designs), np.concatenate(groups)
    if (original := group < 0)[trial.first].sum() < tails.LEAST_EVENTS:
        raise LineamentError(tails.TOO_FEW)
    shifts = tails.fit_shifts(trial, design, group)
    risks = dict(zip(RISKS, shifts[count:].round(3).tolist(), strict=True))
    shifted = Cohorts.model_validate(dict(strangers) | {"shifts": shifts[:count], "risks": risks})
    pairs_by_cohort = trial.by_face(np.ones(len(trial)), len(design)) @ design[:, :count]
    # The tail's shape is that of the photos as they are.
    plain = [_trial(_like(shifted, fold), faces[fold.known & faces.original])[0] for fold in folds]
    changes = {
        "deviates": tails.fit_tail(tails.Trial.joined(plain)),
        "farthest": round(float(np.quantile(np.concatenate(distances), _FAMILIAR)), 3),
        # The copies of one pair are not new evidence.
        "least_observed": tails.least_observed(pairs_by_cohort, min(len(trial), math.comb(int(original.sum()), 2))),
    }
    return Cohorts.model_validate(dict(shifted) | changes)

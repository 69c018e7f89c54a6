"""Fit the scorer: within-class covariance normalisation (Hatch et al. 2006), with PLDA's weights (Ioffe 2006)."""

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.fitting.estimators import means_by
from lineament.calibration.fitting.samples import Samples
from lineament.calibration.scorer import Scorer

# These were chosen by cross-validation on `family`, and on CelebA's validation people.
_DAMAGE, _YEARS = 2, 3  # beside the variation between one person's photos
_WHITENED, _BETWEEN = 0.35, 0.3  # how far the map goes from the identity; people's variance, beside their photos'
_AGE_BANDS = (2, 4, 7, 11, 15, 20, 30, 45, 60)


def fit_scorer(faces: Samples, *, weighted: bool = True) -> Scorer:
    """Fit the map. If `weighted`, the directions in which people differ most count for more."""
    plain, copies, identity = faces[faces.original], faces[~faces.original], np.eye(faces.scored.shape[1])
    aged, ageless = plain[~np.isnan(plain.ages)], plain[np.isnan(plain.ages)]
    by_photo = np.full((faces.photos.max() + 1, len(identity)), plain.scored.mean(axis=0))
    by_photo[plain.photos] = plain.scored
    moves = means_by(copies.scored - by_photo[copies.photos], copies.groups)[0]
    bands = means_by(aged.scored, np.digitize(aged.ages, _AGE_BANDS))[0]
    nuisance = (
        _within(ageless.scored, ageless.people)
        + _YEARS * _within(aged.scored, aged.people)
        + _DAMAGE * moves.T @ moves / max(len(moves), 1)
        + _within(bands, np.zeros(len(bands), np.int64))
    )
    people, _, photos = means_by(plain.scored, plain.people)
    people = people[photos > 1] if (photos > 1).sum() > len(identity) else people
    # The covariances of few people are mostly those people, so the map then stays near the identity.
    trust = len(people) / (len(people) + 2 * len(identity))
    share = trust * _WHITENED
    variances, axes = np.linalg.eigh(share * _scaled(nuisance) + (1 - share) * identity)
    whitening = axes / np.sqrt(variances)
    between, axes = np.linalg.eigh(trust * _scaled(np.cov((people @ whitening).T)) + (1 - trust) * identity)
    weights = np.sqrt(between / (2 * _BETWEEN * between + 1) if weighted else np.ones_like(between))
    return Scorer(mean=trust * plain.scored.mean(axis=0), transform=whitening @ axes * weights)


def _within(rows: Floats, labels: Integers) -> Floats:
    means, places, _ = means_by(rows, labels)
    residuals = rows - means[places]
    return np.asarray(residuals.T @ residuals / max(len(rows) - len(means), 1), np.float64)


def _scaled(covariance: Floats) -> Floats:
    """Scale a covariance to a mean variance of 1."""
    return np.asarray(covariance / max(np.trace(covariance) / len(covariance), 1e-12))

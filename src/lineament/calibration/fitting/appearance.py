"""Fit what is told of one face: its quality, and what its cues show."""

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.fitting.estimators import fit_mixture, gaussians, logistic
from lineament.calibration.fitting.samples import AS_IT_IS, Samples
from lineament.calibration.looks import look_terms
from lineament.calibration.mixture import GaussianMixture
from lineament.calibration.quality import QualityModel, QualityWeights, quality_terms
from lineament.calibration.record import Looks
from lineament.calibration.thresholds import row_by_row
from lineament.degradations.kinds import COVERS, EVERYDAY, NOT_FACES
from lineament.faces.cues import DIRECTIONS, MAP_CUES, SPECTRUM_CUES

_FACES_A_LOOK, _MOST_LOOKS, _LOOK_RANK = 600, 48, 14
_FALSE_SIGNS = 0.008  # the share of everyday faces
_FAMILIAR = 0.985  # the share of the faces whose looks count as familiar; the rest have the rarest damage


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
    rounded = QualityWeights(**{name: round(weight, 4) for name, weight in named.items()})
    return QualityModel(weights=rounded, drift_direction=direction.tolist())


def fit_looks(samples: Samples) -> Looks:
    """Fit the classifiers of cues, and a mixture of everyday faces, from which rarer damage lies far."""
    is_face = ~np.isin(samples.kinds, [*NOT_FACES])
    usual, scales = samples.cues[samples.original].mean(axis=0), np.maximum(samples.cues[is_face].std(axis=0), 0.02)
    # One scale for a band's directions, so that they stay comparable.
    scales[:SPECTRUM_CUES] = scales[:SPECTRUM_CUES].reshape(-1, DIRECTIONS).mean(axis=1).repeat(DIRECTIONS)
    scaled, shown = (samples.cues - usual) / scales, np.isin(samples.kinds, [AS_IT_IS, *EVERYDAY])
    count = min(_MOST_LOOKS, max(1, int(shown.sum()) // _FACES_A_LOOK))
    kinds = fit_mixture(scaled[shown], samples.people[shown], count, _LOOK_RANK)
    terms, ood_score = look_terms(GaussianMixture(kinds), scaled, samples.embeddings)

    def sign(names: list[str]) -> Floats:
        """Fit one classifier. It fires where its sign is likelier than not, or where few other faces reach."""
        is_so = np.isin(samples.kinds, names)
        weights = logistic(terms, is_so.astype(float), ridge=1.0)
        weights[0] -= min(np.quantile(terms[shown & ~is_so] @ weights, 1 - _FALSE_SIGNS), 0)
        return weights

    return Looks(
        usual_cues=usual,
        cue_scales=scales,
        kinds=kinds,
        farthest=round(float(np.quantile(ood_score[is_face], _FAMILIAR)), 3),
        shaken=sign(["shaken"]),
        covered=sign([*COVERS]),
        not_a_face=sign([*NOT_FACES]),
        bare=gaussians(scaled[:, MAP_CUES], [shown & ~np.isin(samples.kinds, [*COVERS])], 2 * _LOOK_RANK),
    )

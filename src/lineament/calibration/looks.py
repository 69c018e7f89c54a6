"""What a face's cues show: shake, a cover, that it is no photographed face, or that it is like nothing known."""

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.mixture import GaussianMixture
from lineament.calibration.record import Looks
from lineament.faces.cues import DIRECTIONS, MAP_CUES, SPECTRUM_CUES

SIGNS = ("shaken", "covered", "not_a_face")


def look_terms(kinds: GaussianMixture, scaled: Floats, embeddings: Floats) -> tuple[Floats, Floats]:
    """What each weight of a sign multiplies, and how far each face lies from its kind of look."""
    placed = kinds.place(scaled)
    # Shake empties one direction of the spectrum, whichever that is.
    ranked = np.sort(scaled[:, :SPECTRUM_CUES].reshape(len(scaled), -1, DIRECTIONS)).reshape(len(scaled), -1)
    parts = [np.ones((len(scaled), 1)), ranked, scaled, 4 * placed.shares, 4 * embeddings]
    return np.hstack(parts, dtype=np.float32), placed.distance


class CueClassifier:
    def __init__(self, looks: Looks) -> None:
        self.looks, self._kinds, self._bare = (
            looks,
            GaussianMixture(looks.kinds),
            looks.bare and GaussianMixture(looks.bare),
        )
        self._weights = np.column_stack([getattr(looks, sign) for sign in SIGNS])

    def __call__(self, cues: Floats, embeddings: Floats) -> tuple[Floats, Floats, Floats]:
        """The log odds of each sign, and the out-of-distribution scores of all the cues and of the shading alone.

        A face that was stored without cues shows nothing.
        """
        known = ~np.isnan(cues[:, :1])
        scaled = np.where(known, (cues - self.looks.usual_cues) / self.looks.cue_scales, 0)
        terms, ood_score = look_terms(self._kinds, scaled, embeddings)
        shading_ood = self._bare.place(scaled[:, MAP_CUES]).distance if self._bare else np.zeros(len(cues))
        return np.where(known, terms @ self._weights, -np.inf), ood_score * known[:, 0], shading_ood * known[:, 0]

"""What a collection's confirmed names teach, and how much a face's likeness to a named person says."""

import numpy as np

from lineament.arrays import Floats, Integers
from lineament.calibration.thresholds import Thresholds, row_by_row
from lineament.shortlists.spreading import Spread, unit

# Of the log likelihood ratio against someone unknown. `benchmarks/life_weights.py` fits them.
WEIGHTS = {
    "constant": -6.31,
    "cosine": 15.73,
    "drawn": -10.52,
    "drawn cosine": 18.75,
    "poor": 9.04,
    "poor cosine": -11.04,
    "varied cosine": 6.89,
    "strangers": -11.04,
    "plain match": 1.48,
    "young": 1.93,
    "young cosine": -2.1,
    "many": -0.18,
    "many cosine": 0.76,
}
_WHITENED, _HALF_TRUSTED = 0.5, 6  # how far the map goes from the identity, and the faces a dimension that give half
_PLAIN = 4  # spreads of strangers' scores
_MOST_TAUGHT, _MOST_FITTED, _AT_ONCE, _ENOUGH = 20_000, 3000, 2048, 100  # faces
_MOST_ODDS, _TRUST_IN_UNUSABLE = 20, 0.3  # in logs
_GROWN = 3.1  # an apparent log(age + 3)


class People:
    """Each person's confirmed faces, pooled. `owners` gives each face's person, from 0, or -1.

    If these are only some of the people, how a person's faces vary is taken from `everyone`, and to be quick each is
    pooled from a sample of their faces.
    """

    def __init__(self, collection: Spread, owners: Integers, count: int, everyone: "People | None" = None) -> None:
        self._collection, faces = collection, collection.faces
        rows = np.flatnonzero((owners >= 0) & faces.usable)
        self._rows = rows = rows[np.argsort(owners[rows], kind="stable")]
        self.counts = np.bincount(owners[rows], minlength=count)
        self._starts, shown = np.cumsum(self.counts) - self.counts, self.counts > 0
        if everyone:
            rows = rows[np.arange(len(rows)) % (self.counts // _ENOUGH + 1)[owners[rows]] == 0]
        theirs, weights = owners[rows], np.maximum(faces.quality[rows], 0.05)
        starts = np.searchsorted(theirs, np.flatnonzero(shown))
        weights /= np.bincount(theirs, weights, count)[theirs]

        def pooled(values: Floats) -> Floats:
            means = np.zeros((count, *values.shape[1:]), np.float32)
            if len(rows):
                means[shown] = np.add.reduceat((values[rows].T * weights).T, starts)
            return means

        self._scored, self._terms, self._quality = pooled(faces.scored), pooled(faces.terms), pooled(faces.quality)
        taught, freedom = rows[:: len(rows) // _MOST_TAUGHT + 1], len(rows) - int(shown.sum())
        self.whitening: Floats = (
            everyone.whitening if everyone else _whitening(faces.scored[taught] - self._scored[owners[taught]], freedom)
        )
        self._lengths = np.maximum(np.linalg.norm(self._scored, axis=1), 0.1)
        self.pooled = unit(pooled(collection.embeddings))
        self._whitened = unit(self.pooled @ self.whitening)

    def ratios(self, rows: Integers, people: Integers, thresholds: Thresholds) -> Floats:
        """How much likelier each face's looks are if it is each of its row of people, than if it is a stranger."""
        parts = np.array_split(np.arange(len(rows)), len(rows) // _AT_ONCE + 1)
        logs = np.concatenate([self.terms(rows[at], people[at], thresholds) @ [*WEIGHTS.values()] for at in parts])
        usable = self._collection.faces.usable[rows, np.newaxis]
        logs = np.where(usable, np.minimum(logs, _MOST_ODDS), np.minimum(_TRUST_IN_UNUSABLE * logs, 0))
        return np.asarray(np.exp(logs * (self.counts[people] > 0)))

    def terms(self, rows: Integers, people: Integers, thresholds: Thresholds) -> Floats:
        """What each of `WEIGHTS` multiplies, for each of these faces with each of its row of people."""
        whitened = unit(self._collection.embeddings[rows] @ self.whitening)
        cosines = np.vecdot(whitened[:, np.newaxis], self._whitened[people])
        faces, drawn, lengths = self._collection.faces, self._collection.drawn[rows, np.newaxis], self._lengths[people]
        own, scored = faces.terms[rows].astype(np.float32), faces.scored[rows].astype(np.float32)
        pairs = [thresholds.pairs(own, self._terms[column], row_by_row) for column in people.T]
        centre, spread = (np.column_stack([getattr(pair, name) for pair in pairs]) for name in ("centre", "spread"))
        rarity = (np.vecdot(scored[:, np.newaxis], self._scored[people]) - centre) / lengths / np.maximum(spread, 0.01)
        poor = 1 - np.sqrt(faces.quality[rows, np.newaxis] * self._quality[people])
        young = np.maximum(_GROWN - faces.ageing[rows, np.newaxis], 0)
        many = np.log(min(len(faces), _MOST_FITTED) / 500)
        terms = {
            "constant": np.ones_like(cosines),
            "cosine": cosines,
            "drawn": drawn,
            "drawn cosine": drawn * cosines,
            "poor": poor,
            "poor cosine": poor * cosines,
            "varied cosine": (1 - lengths) * cosines,
            "strangers": centre,  # how alike strangers are in faces of these two kinds
            "plain match": np.clip(rarity - _PLAIN, 0, _PLAIN),
            "young": young,
            "young cosine": young * cosines,
            "many": many,
            "many cosine": many * cosines,
        }
        return np.stack(np.broadcast_arrays(*(terms[name] for name in WEIGHTS)), axis=-1)

    def likest(self, rows: Integers, people: Integers) -> tuple[Integers, Floats]:
        """For each face and person, the row of that person's likest face and its score; or -1 and 0."""
        faces, found, scores = self._collection.faces, np.full(len(rows), -1), np.zeros(len(rows))
        order = np.argsort(people, kind="stable")
        for asked in np.split(order, np.flatnonzero(np.diff(people[order])) + 1) if len(rows) else ():
            theirs = self._rows[self._starts[(person := people[asked[0]])] :][: self.counts[person]]
            own = faces.scored[theirs].astype(np.float32)
            for some in np.array_split(asked, len(asked) * len(theirs) // 2**22 + 1) if len(theirs) else ():
                found[some] = theirs[(faces.scored[rows[some]].astype(np.float32) @ own.T).argmax(axis=1)]
                scores[some] = np.vecdot(faces.raw[rows[some]], faces.raw[found[some]], dtype=np.float32)
        return found, scores


def _whitening(residuals: Floats, freedom: int) -> Floats:
    """Shrink the directions in which one person's faces vary, as far as so many faces can tell."""
    size = residuals.shape[1]
    share, within = _WHITENED * freedom / (freedom + _HALF_TRUSTED * size), residuals.T @ residuals
    variances, axes = np.linalg.eigh(share * size * within / max(np.trace(within), 1e-3) + (1 - share) * np.eye(size))
    return np.asarray(axes / np.sqrt(variances), np.float32)

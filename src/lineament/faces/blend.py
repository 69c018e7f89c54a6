"""`sface-lowres`: SFace embeds good faces, a tuned trunk embeds poor ones, and faces in between get some of each."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.measure import measure_pixels
from lineament.models.cards import EncoderCard, LowresCard
from lineament.models.encoder import Encoder
from lineament.models.graph import Tail
from lineament.models.splitter import Split

_Part = TypeVar("_Part", covariant=True)

# Chosen on validation people. A wider overlap gains half a point, but runs both trunks on most faces of 40 px.
_PLAINLY_BLURRED, _PLAINLY_NOISY = 0.32, 15
_POOR_NORM, _GOOD_NORM = 8.5, 10


class _Loader(Protocol[_Part]):
    def __call__(self, card: EncoderCard, paths: Sequence[Path], *, tail: Tail | None) -> _Part: ...


def load_both(card: LowresCard, paths: Sequence[Path], load: _Loader[_Part]) -> tuple[_Part, _Part]:
    """Load SFace, and the tuned trunk with SFace's head."""
    assert card.blocks
    return load(card, paths[:1], tail=None), load(card.tuned, paths[1:], tail=Tail(paths[0], card.blocks.tensor))


def is_plainly_poor(crop: Pixels) -> bool:
    """Whether the pixels alone show a face to be poor, so that SFace need not run."""
    blur, noise, _ = measure_pixels(crop)
    return blur >= _PLAINLY_BLURRED or noise >= _PLAINLY_NOISY


def tuned_share(embedding: Floats) -> float:
    """The tuned trunk's share in the blend. It rises as SFace's embedding shortens."""
    return float(np.interp(np.linalg.norm(embedding), (_POOR_NORM, _GOOD_NORM), (1, 0)))


class BlendedEncoder:
    """Blends SFace with the tuned trunk, by the pixels alone, so a stored crop always gives the same embedding."""

    def __init__(self, sface: Encoder, tuned: Encoder) -> None:
        self._sface, self._tuned = sface, tuned
        self.fingerprint = f"{sface.fingerprint} {tuned.fingerprint}"

    def __call__(self, crops: Sequence[Pixels]) -> list[Floats]:
        originals, shares = self._first_look(crops)
        poor = [row for row, share in enumerate(shares) if share]
        embeddings = dict(originals)
        for row, tuned in zip(poor, self._tuned([crops[row] for row in poor]), strict=True):
            embeddings[row] = shares[row] * tuned + (1 - shares[row]) * originals.get(row, 0)
        return [embeddings[row] for row in range(len(crops))]

    def share(self, crop: Pixels) -> float:
        """How much of the crop's embedding is the tuned trunk's."""
        return self._first_look([crop])[1][0]

    def _first_look(self, crops: Sequence[Pixels]) -> tuple[dict[int, Floats], list[float]]:
        rows = [row for row, crop in enumerate(crops) if not is_plainly_poor(crop)]
        originals = dict(zip(rows, self._sface([crops[row] for row in rows]), strict=True))
        return originals, [tuned_share(originals[row]) if row in originals else 1.0 for row in range(len(crops))]


def blended_split(encoder: BlendedEncoder, splitters: Sequence[Callable[[Pixels], Split]], crop: Pixels) -> Split:
    """Split a blended embedding, as the same weighted sum of the two models' parts."""
    share, (original, tuned) = encoder.share(crop), (splitter(crop) for splitter in splitters)
    return Split((1 - share) * original.regions + share * tuned.regions, original.bias)  # they have one head

"""Load what splits a model's embeddings into regions, and find what those give for the average face."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.align import mirrored
from lineament.faces.blend import BlendedEncoder, blended_split, load_both
from lineament.faces.turned import IN_PROFILE
from lineament.models.cards import EncoderCard, LowresCard
from lineament.models.files import obtain
from lineament.models.runtime import Precision
from lineament.models.splitter import Split, Splitter
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Pipeline
from lineament.results import Face

AVERAGED = 300  # faces are enough


def load_splitter(card: EncoderCard, pipeline: Pipeline, precision: Precision) -> Callable[[Pixels], Split]:
    load, paths = partial(Splitter, side=pipeline.alignment.side, precision=precision), obtain(card.files)
    if isinstance(card, LowresCard) and isinstance(pipeline.encoder, BlendedEncoder):
        return partial(blended_split, pipeline.encoder, load_both(card, paths, load))
    return load(card, paths)


def split_face(splitter: Callable[[Pixels], Split], face: Face) -> Split:
    """The parts of a face's embedding, from the same views that made it."""
    split = splitter(face.crop)
    if face.measures.turn < IN_PROFILE:
        return split
    twin, side = splitter(mirrored(face.crop)), math.isqrt(len(split.regions))
    unmirrored = twin.regions.reshape(side, side, -1)[:, ::-1].reshape(split.regions.shape)
    return Split((split.regions + unmirrored) / 2, (split.bias + twin.bias) / 2, split.attention)


def average_regions(card: EncoderCard, crops: Sequence[Crop]) -> Floats | None:
    if not card.blocks:
        return None
    split = load_splitter(card, Pipeline.load(card, threads=1, precision="auto"), "auto")
    return np.asarray(np.mean([split(crop.pixels).regions for crop in crops[:: len(crops) // AVERAGED + 1]], axis=0))

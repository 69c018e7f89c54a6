"""Load what splits a model's embeddings into regions, and find what those give for the average face."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lineament.arrays import Floats, Pixels
from lineament.faces.blend import BlendedEncoder, blended_split, load_both
from lineament.faces.pipeline import Pipeline
from lineament.models.cards import EncoderCard, LowresCard
from lineament.models.files import obtain
from lineament.models.runtime import Precision
from lineament.models.splitter import Split, Splitter

AVERAGED = 300  # faces are enough


def load_splitter(card: EncoderCard, pipeline: Pipeline, precision: Precision) -> Callable[[Pixels], Split]:
    load, paths = partial(Splitter, side=pipeline.alignment.side, precision=precision), obtain(card.files)
    if isinstance(card, LowresCard) and isinstance(pipeline.encoder, BlendedEncoder):
        return partial(blended_split, pipeline.encoder, load_both(card, paths, load))
    return load(card, paths)


def average_regions(card: EncoderCard, crops: Sequence[Pixels]) -> Floats:
    split = load_splitter(card, Pipeline.load(card, threads=1, precision="auto"), "auto")
    return np.asarray(np.mean([split(crop).regions for crop in crops], axis=0))

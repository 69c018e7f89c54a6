"""Strangers who share a description, which is the hardest case for a model that takes words as evidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Integers
from lineament.calibration.fitting.samples import FAMILIES, Group, Photos, Samples
from lineament.faces.pipeline import Crop, Pipeline
from lineament.models.fuser import CaptionEncoder
from lineament.parallel import Workers


def embed_described(
    pipeline: Pipeline,
    model: CaptionEncoder,
    photos: Photos,
    groups: list[Group],
    read: Callable[[Integers], list[Crop]],
    descriptions: Sequence[str],
) -> Iterator[Samples]:
    """Each group, with all its faces given the words for its first. They are scored by their fused embeddings."""

    def embed(group: Group) -> Samples:
        crops, heard = group.damaged(read(group.rows)), model.hear(descriptions[group.rows[0]])
        seen = [model.see(crop.pixels) for crop in crops]
        samples = Samples.gathered(photos, [(group, pipeline.observe(crops, [each.embedding for each in seen]))])
        fused = np.array([model.fuse(each, heard).embedding for each in seen])
        return replace(
            samples, scored=fused, groups=np.full(len(fused), group.number if group.is_damaged else -1 - group.number)
        )

    with Workers(pipeline.workers) as workers:
        yield from (samples for _, samples in workers.map(embed, groups))


def alike_in_attributes(photos: Photos, attributes: Sequence[frozenset[str]]) -> Photos:
    """Populations of people whom one description could fit."""
    telling = [(("Male" in held) + 2 * ("Young" in held) + 4 * ("Blond_Hair" in held)) for held in attributes]
    return replace(photos, populations=FAMILIES + 1 + np.array(telling))

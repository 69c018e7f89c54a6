"""Damage copies of faces in groups, and embed them as the samples that a calibration is fitted to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from lineament.arrays import Integers
from lineament.calibration.fitting.samples import FAMILIES, Group, Photos, Samples
from lineament.degradations.kinds import draw_setting
from lineament.jobs.parallel import Workers
from lineament.models.fuser import CaptionEncoder
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Observation, Pipeline


def embed_groups(
    pipeline: Pipeline, groups: list[Group], read: Callable[[Integers], list[Crop]]
) -> Iterator[tuple[Group, Observation]]:
    """Embed each group's crops, which `read` gives by their rows."""

    def embed(group: Group) -> Observation:
        return pipeline.observe(damaged(group, read(group.rows)))

    with Workers(pipeline.workers) as workers:
        yield from workers.map(embed, groups)


def embed_described(
    pipeline: Pipeline,
    model: CaptionEncoder,
    photos: Photos,
    groups: list[Group],
    read: Callable[[Integers], list[Crop]],
    descriptions: Sequence[str],
) -> Iterator[Samples]:
    """Embed each group with one description for all its faces, which is the hardest case for a model of CGFR."""

    def embed(group: Group) -> Samples:
        crops, heard = damaged(group, read(group.rows)), model.hear(descriptions[group.rows[0]])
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


def damaged(group: Group, crops: list[Crop]) -> list[Crop]:
    """Apply the group's one setting of its kind of damage to every crop."""
    if not group.is_damaged:
        return crops
    random = np.random.default_rng(group.number)
    degradation = draw_setting(group.kind, random)
    return [crop.degraded(degradation, random) for crop in crops]

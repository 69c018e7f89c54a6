"""Strangers who share a description, which is the hardest case for a model that takes words as evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.evaluation.calibrating import LabelledFaces
from lineament.evaluation.hardships import HARDSHIPS
from lineament.faces.degrade import Degradation, generator_for
from lineament.faces.pipeline import Crop, Pipeline
from lineament.models.fuser import CaptionEncoder
from lineament.parallel import Workers

_GROUPS, _GROUP_SIZE = 48, 100

Embedded = tuple[Floats, Floats, dict[int, Floats]]  # a face's versions: embeddings, measures, and fused by group


@dataclass(frozen=True, eq=False)
class Groups:
    """Each is the people whose attributes are nearest to those of one face, and all are given that face's words."""

    descriptions: list[str]
    members: Flags  # face x group

    @classmethod
    def around(cls, attributes: Sequence[frozenset[str]], people: Integers, descriptions: Sequence[str]) -> "Groups":
        random, members = np.random.default_rng(0), np.zeros((len(people), _GROUPS), bool)
        centres = random.integers(len(people), size=_GROUPS)
        for group, centre in enumerate(centres):
            differences = np.array([len(held ^ attributes[centre]) for held in attributes])
            nearest = np.argsort(differences + random.random(len(people)))
            first_of_each = np.sort(np.unique(people[nearest], return_index=True)[1])
            members[nearest[first_of_each[:_GROUP_SIZE]], group] = True
        return cls([descriptions[centre] for centre in centres], members)

    @property
    def rows(self) -> Integers:
        """The faces that are in any group."""
        return np.flatnonzero(self.members.any(axis=1))

    def embed(
        self,
        crops: Iterator[Crop],
        pipeline: Pipeline,
        model: CaptionEncoder,
        degradations: dict[str, Degradation] = HARDSHIPS,
    ) -> Iterator[Embedded]:
        """`crops` are those of `rows`."""
        heard = [model.hear(description) for description in self.descriptions]

        def work(entry: tuple[int, Crop]) -> Embedded:
            row, crop = entry
            random = generator_for(crop.pixels.tobytes(), seed=0)
            versions = [crop, *(crop.degraded(degradation, random) for degradation in degradations.values())]
            seen = [model.see(version.pixels) for version in versions]
            embeddings, measures = zip(*map(pipeline.measure, versions, (each.embedding for each in seen)), strict=True)
            fused = {
                group: np.array([model.fuse(each, heard[group]).embedding for each in seen])
                for group in np.flatnonzero(self.members[row]).tolist()
            }
            return np.array(embeddings), np.array(measures), fused

        with Workers(pipeline.workers) as workers:
            yield from (result for _, result in workers.map(work, zip(self.rows.tolist(), crops, strict=True)))

    def gather(self, embedded: list[Embedded], people: Integers) -> list[tuple[LabelledFaces, Floats]]:
        """Each group's faces, which tell their quality, and their fused embeddings: version x face x dimension."""
        gathered = []
        for group, inside in enumerate(self.members[self.rows].T):
            theirs = [embedded[row] for row in np.flatnonzero(inside)]
            faces = LabelledFaces.of(people[self.rows][inside].tolist(), [each[:2] for each in theirs])
            gathered.append((faces, np.stack([fused[group] for *_, fused in theirs], axis=1)))
        return gathered

"""One shape for every benchmark: samples are pooled into templates, which are compared in pairs or searched."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lineament.arrays import Flags, Integers
from lineament.media.folders import Listing


@dataclass(frozen=True, slots=True)
class Sample:
    """One face to embed."""

    photo: str | bytes
    box: tuple[float, ...] | None = None  # x1, y1, x2, y2: look for the face here
    landmarks: tuple[float, ...] | None = None  # five x, y points: align by these, and do not search
    origin: str = field(default="", compare=False)  # the list and line that first named it


@dataclass(frozen=True, eq=False)
class Pairs:
    left: Integers  # templates
    right: Integers
    same: Flags
    folds: Integers | None = None


@dataclass(frozen=True, eq=False)
class Search:
    gallery: Integers  # templates, one a person
    probes: Integers
    mates: Integers  # each probe's position in `gallery`, or -1 for a stranger


class Member(NamedTuple):
    template: int
    medium: int  # a still or a video; unique across templates
    sample: int


@dataclass(eq=False)
class Benchmark:
    """A benchmark's samples, pairs and searches. Several `pairs` or `searches` are splits, and are averaged."""

    source: str  # the list that was read
    aligned: bool = False
    photo_folder: str = ""  # where the listed photos were found, if they were looked for
    passed_over: Listing = field(default_factory=Listing)
    pairs: list[Pairs] = field(default_factory=list)
    searches: list[Search] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    templates: dict[Hashable, int] = field(default_factory=dict)
    _samples: dict[Sample, int] = field(default_factory=dict)
    _media: dict[tuple[int, Hashable], int] = field(default_factory=dict)

    @property
    def samples(self) -> list[Sample]:
        return list(self._samples)

    @property
    def one_sided(self) -> bool:
        """Whether a split has pairs of only one label, and so has no ROC."""
        return any(pairs.same.all() or not pairs.same.any() for pairs in self.pairs)

    def add(self, template_key: Hashable, sample: Sample, medium_key: Hashable = None) -> int:
        """Put a sample in a template, and return the template's number."""
        template = self.templates.setdefault(template_key, len(self.templates))
        medium = self._media.setdefault((template, medium_key), len(self._media))
        self.members.append(Member(template, medium, self._samples.setdefault(sample, len(self._samples))))
        return template

    def single(self, sample: Sample) -> int:
        """The template that holds just this sample."""
        return self.templates[sample] if sample in self.templates else self.add(sample, sample)

    def set_pairs(self, rows: list[tuple[int, int, bool]], folds: Integers | None = None) -> None:
        """One split of (left, right, same). Without `folds`, ten contiguous ones."""
        left, right, same = np.array(rows, dtype=np.int32).reshape(-1, 3).T
        self.pairs = [Pairs(left, right, same.astype(bool), contiguous_folds(len(rows)) if folds is None else folds)]


def contiguous_folds(count: int, folds: int = 10) -> Integers:
    """Number pairs by fold. Where folds cannot be equal, the first are the longer."""
    return np.repeat(np.arange(folds), count // folds + (np.arange(folds) < count % folds))

"""Which faces are seen together, and so are different people: those of one picture, or tracks that overlap in time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence

Span = tuple[float | None, float | None]  # None for a face in a still picture


def scenes_of(spans: Sequence[Span]) -> list[range]:
    """Give the faces of a page or a film ranges that overlap exactly where two are seen together."""
    starts = sorted({start or 0 for start, _ in spans})
    firsts = [bisect_left(starts, start or 0) for start, _ in spans]
    return [
        range(first, max(bisect_left(starts, end or 0), first + 1))
        for first, (_, end) in zip(firsts, spans, strict=True)
    ]


def shared_scenes(pictures: Sequence[Hashable], spans: Sequence[Span]) -> list[range]:
    """Each face's scenes, over many pages and films. Faces that share a scene were seen together."""
    rows, scenes, used = defaultdict(list), [range(0)] * len(spans), 0
    for row, picture in enumerate(pictures):
        rows[picture].append(row)
    for theirs in rows.values():
        is_film = spans[theirs[0]][0] is not None
        own = scenes_of([spans[row] for row in theirs]) if is_film else [range(1)] * len(theirs)
        for row, numbers in zip(theirs, own, strict=True):
            scenes[row] = range(used + numbers.start, used + numbers.stop)
        used += len(theirs)
    return scenes

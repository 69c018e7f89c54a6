"""Embed the faces of several photos together, which is quicker than a photo at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from lineament.jobs.parallel import Workers
from lineament.models.encoder import BATCH
from lineament.pipeline.crops import Crop
from lineament.results import Face

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")
# Measuring and rating faces is quicker in long runs, but those would leave cores idle in a short job.
_LONG_JOB, _BATCHES_A_RUN = 200, 4


def embed_together(
    workers: Workers,
    embed: Callable[[list[Crop]], list[Face]],
    items: Iterable[tuple[_Item, Sequence[Crop]]],
    finish: Callable[[_Item, list[Face]], _Done],
) -> Iterator[_Done]:
    """Embed each item's crops, and yield what `finish` makes of it and its faces, in order. Both run on `workers`."""

    def work(run: list[tuple[_Item, Sequence[Crop]]]) -> list[_Done]:
        faces = iter(embed([crop for _, crops in run for crop in crops]))
        return [finish(item, list(islice(faces, len(crops)))) for item, crops in run]

    # Behind every file in the queue, a photo's faces would hold back the results after them.
    for _, done in workers.map(work, _runs(items), is_quick=lambda run: not run[0][1], urgent=True):
        yield from done


def _runs(items: Iterable[tuple[_Item, Sequence[Crop]]]) -> Iterator[list[tuple[_Item, Sequence[Crop]]]]:
    """Runs whose crops fill the encoder's batches exactly, where a short run can.

    An item with no crops ends its run, so that a finished video does not wait for the files after it.
    """
    run, waiting = [], 0
    for number, (item, crops) in enumerate(items):
        run.append((item, crops))
        waiting += len(crops)
        least = BATCH * (1 if number < _LONG_JOB else _BATCHES_A_RUN)
        if not crops or (waiting >= least and waiting % BATCH == 0) or len(run) == least + BATCH:
            yield run
            run, waiting = [], 0
    if run:
        yield run

"""Print a table as the docs show it."""

from collections.abc import Iterable
from itertools import chain


def print_table(head: list[str], rows: Iterable[list[str]]) -> None:
    for cells in chain((head, ["---"] * len(head)), rows):
        print("| " + " | ".join(cells) + " |", flush=True)
    print(flush=True)


def with_interval(figure) -> str:
    """A resampled share, in percent."""
    estimate = figure.estimate
    return f"{100 * estimate.value:.1f} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})"

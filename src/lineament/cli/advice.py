"""Advice on what to do next."""

from collections.abc import Iterable

from lineament.cli.options import DEFAULT_MODEL
from lineament.cli.output import complain, count


class PoorFaces:
    """Mentions the model for poor faces, the first time that the default model meets one that it would help with."""

    def __init__(self, model: str) -> None:
        self._due = model == DEFAULT_MODEL

    def notice(self, reasons: Iterable[str]) -> None:
        if self._due and {"too_small", "blurred", "noisy", "shaken", "unclear"}.intersection(reasons):
            self._due = False
            complain("small or blurred faces do better with --model sface-lowres, which works on the same galleries")


def nobody_named(gallery: str, unnamed: int) -> str:
    if not unnamed:
        return f"{gallery} holds no faces; `lineament enroll` adds them"
    return f"{gallery} holds {count(unnamed, 'face')} and no names yet; `lineament serve` or `name` adds them"

"""Advice that a command gives at most once."""

from collections.abc import Iterable

from lineament.cli.options import DEFAULT_MODEL
from lineament.cli.output import complain


class PoorFaces:
    """Mentions the model for poor faces, the first time that the default model meets one that it would help with."""

    def __init__(self, model: str) -> None:
        self._due = model == DEFAULT_MODEL

    def notice(self, reasons: Iterable[str]) -> None:
        if self._due and {"too_small", "blurred", "noisy", "shaken", "unclear"}.intersection(reasons):
            self._due = False
            complain("small or blurred faces do better with --model sface-lowres, which works on the same galleries")

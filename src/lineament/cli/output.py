"""Results go to standard output; progress and complaints go to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO, TypeVar

import lineament
from lineament.cli.wording import for_the_terminal

Item = TypeVar("Item")

# A file's name must not break a line, send the terminal a command, or reorder the text around it.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def say(text: str, *, lines: bool = False) -> None:
    for line in text.split("\n") if lines else [text]:
        _write(line, sys.stdout)


def say_json(value: object) -> None:
    print(json.dumps(lineament.outputs.to_json(value), allow_nan=False))


def say_result(record: object, text: str, as_json: bool) -> None:
    if as_json:
        say_json(record)
    else:
        say(text)


def complain(about: str | lineament.LineamentError) -> None:
    _write(f"lineament: {about if isinstance(about, str) else for_the_terminal(about)}", sys.stderr)


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def box_text(box: Iterable[float]) -> str:
    return f"[{', '.join(f'{edge:.0f}' for edge in box)}]"


def place_text(record: "lineament.Face | lineament.Identification | lineament.Sighting | lineament.GroupedFace") -> str:
    return "  ".join(filter(None, [lineament.outputs.moment_of(record), box_text(record.box)]))


class _Terminal(lineament.Job):
    def note(self, text: str) -> None:
        complain(text)

    def skip(self, error: lineament.LineamentError) -> None:
        complain(error)

    def progress(self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """Draw a bar, if standard error is a terminal."""
        if total < 2 or not sys.stderr.isatty():
            yield from items
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        console = Console(stderr=True, soft_wrap=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            yield from bar.track(items, total, description=escape(_visible(label)))


TERMINAL = _Terminal()


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], lineament.without_passwords(text))


def _write(line: str, stream: TextIO) -> None:
    line = _visible(line)
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream)

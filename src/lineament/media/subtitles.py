"""Who appears when, as WebVTT."""

import html
import os
from collections.abc import Iterable
from pathlib import Path

from lineament.media.output_files import replacing
from lineament.results import Identification


def write_webvtt(path: str | os.PathLike[str], found: Iterable[Identification]) -> int:
    """Write a cue for each named track of one video, and give their number."""
    named = sorted(
        (one.start, one.end, one.person) for one in found if one.person and one.start is not None and one.end
    )
    cues = [f"{clock(start)} --> {clock(end)}\n{html.escape(name, quote=False)}\n" for start, end, name in named]
    with replacing(Path(path)) as file:
        file.write("\n".join(["WEBVTT\n", *cues]).encode())
    return len(cues)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"


def moment_of(record: object) -> str:
    """Word where in its file a result is: "page 3", a span of time, or nothing."""
    page, start, end = (getattr(record, name, None) for name in ("page", "start", "end"))
    if start is None or end is None:
        return f"page {page}" if page else ""
    return " to ".join(clock(each).removeprefix("00:")[:-2] for each in (start, end))

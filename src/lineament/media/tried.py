"""Try files of unusual names on the decoders, and remember the answers, so that a folder's next listing is quick."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Self

from lineament.errors import LineamentError, PhotoError
from lineament.media.files import MEDIA_LIBRARIES, stamp_of
from lineament.media.kinds import Kind, recognise
from lineament.media.output_files import cache_folder, replacing

_WORTH_KEEPING = 50  # answers


class Tried:
    """The kinds of the files under one folder. What it stores has no names, since those may be people's."""

    def __init__(self, folder: str) -> None:
        self._path = cache_folder() / "listings" / _digest(os.path.abspath(folder))
        self._before: dict[str, Kind | None] = {}
        self._now: dict[str, Kind | None] = {}

    def __enter__(self) -> Self:
        with suppress(OSError, ValueError, KeyError, TypeError):
            self._before = dict(json.loads(self._path.read_bytes())[_decoders()])
        return self

    def __exit__(self, *_: object) -> None:
        if len(self._now) >= _WORTH_KEEPING and self._now != self._before:
            with suppress(OSError, LineamentError):  # it only saves time
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._path) as file:
                    file.write(json.dumps({_decoders(): self._now}).encode())

    def kind(self, path: str) -> Kind | None:
        """A file's kind, or None if no decoder knows it. One that cannot be opened raises."""
        key = _digest(f"{stamp_of(path)} {os.path.abspath(path)}")
        try:
            self._now[key] = self._before[key] if key in self._before else recognise(path, glance=True)
        except PhotoError as error:
            if error.code == "photo_unreadable":
                raise
            self._now[key] = None
        return self._now[key]


@cache
def _decoders() -> str:
    """A stamp that changes when Lineament or a decoder is installed anew."""
    specs = map(find_spec, ("lineament.media.kinds", "PIL", *MEDIA_LIBRARIES))
    return _digest(" ".join(stamp_of(spec.origin) for spec in specs if spec and spec.origin))


def _digest(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=10).hexdigest()

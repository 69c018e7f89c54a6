"""Who is making a change, and from what, for a gallery's history."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

USER_VARIABLE = "LINEAMENT_USER"
_LONGEST = 200


class Actor(NamedTuple):
    who: str
    source: str
    seen: int | None = None


_acting: ContextVar[Actor] = ContextVar("acting")


@contextmanager
def acting(who: str | None = None, source: str | None = None, *, seen: int | None = None) -> Iterator[None]:
    """Record this thread's changes to any gallery, within the block, as made by `who`, from `source`.

    By default, that is the user in LINEAMENT_USER or else the account's name, from "Python".
    `seen` is a `Gallery.revision`: a change to a face or a person that has changed since then raises `StaleError`.
    """
    outer = current_actor()
    token = _acting.set(Actor(storable(who or outer.who), storable(source or outer.source), seen))
    try:
        yield
    finally:
        _acting.reset(token)


def current_actor() -> Actor:
    return _acting.get(None) or Actor(storable(os.environ.get(USER_VARIABLE) or _account()), "Python")


def storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="backslashreplace").decode()[:_LONGEST]


def _account() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container's user may have no name
        return "unknown"

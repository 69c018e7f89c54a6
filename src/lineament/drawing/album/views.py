"""What the pages show. A link or a picture is an address from the album's root, or a data: address in a sheet."""

from collections.abc import Sequence
from typing import NamedTuple

Place = tuple[int, int, int, int]  # a box, in thousandths of its picture's width and height


class Link(NamedTuple):
    href: str | None
    text: str


class Tag(NamedTuple):
    """A face in a photo."""

    place: Place
    name: str | None
    href: str | None
    age: str


class Photo(NamedTuple):
    image: str
    size: tuple[int, int]
    date: str
    place: str | None
    caption: str | None
    part: str  # of its file, such as "Page 3"
    tags: Sequence[Tag]
    also: Sequence[Link]  # who is in a film at that time, though not known where in the frame


class Tile(NamedTuple):
    """A small picture that leads somewhere."""

    href: str | None
    image: str
    shape: int  # its width, in hundredths of its height
    title: str
    detail: str = ""
    more: str = ""  # for which a sheet has no room
    heading: str = ""  # of the run of tiles that it is in
    focus: tuple[int, int] | None = None  # where its faces are, in percent, should its edges be cut off


class Person(NamedTuple):
    href: str | None
    portrait: str
    name: str
    other_names: Sequence[str]
    years: str
    photos: int


class Life(NamedTuple):
    person: Person
    dates: str  # of birth and death, in full
    relatives: Sequence[tuple[str, Sequence[Link]]]  # such as "Children", and who they are
    faces: Sequence[Tile]


class Stranger(NamedTuple):
    """Someone whom a sheet asks about."""

    number: int
    faces: Sequence[Tile]
    scene: Photo  # with them as its one tag, if it shows others too
    photos: int
    years: str
    places: Sequence[str]
    companions: Sequence[str]

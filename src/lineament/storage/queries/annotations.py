"""The dates, places and notes of photos, and of the prints on an album's page."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from sqlalchemy import Connection, func, or_, select, update

from lineament.media.annotations import NOTHING_SAID, Annotation
from lineament.media.dates import plain_date
from lineament.storage.history.steps import STANDS, TURN
from lineament.storage.statements import among_or_all, integers, joined
from lineament.storage.tables import entries, photos, steps

Picture = tuple[int, int | None]  # a photo's id, and a print's number or None for the whole
ANNOTATED = ("date", "location", "notes", "caption")  # the columns of an `Annotation`
_FIRST_DIGITAL = "1995"  # from then on, a file's own date may be the day on which a print was copied
_Dates = defaultdict[int | None, dict[int, str]]  # by print, and then by photo
_BETWEEN = "\x1f"  # dates are fetched as one text
_IS_TYPED = steps.c.action == "annotate"
_HAS_TEXT = or_(*(entries.c[name] != "" for name in ANNOTATED[1:]))


class Annotations:
    """What is said of these photos, or of all. What a user typed comes before a catalogue, and that before the file.

    The dates are read at once. The texts are read only for `given` and `of`, which so need the transaction.
    """

    def __init__(self, connection: Connection, photo_ids: Iterable[int] | None = None) -> None:
        self._connection, self._ids = connection, None if photo_ids is None else {*photo_ids}
        own = select(joined(photos.c.id), joined(photos.c.taken, _BETWEEN)).where(photos.c.taken.is_not(None))
        ids, dates = connection.execute(own.where(among_or_all(photos.c.id, self._ids))).one()
        self._own: dict[int, str] = dict(zip(integers(ids).tolist(), (dates or "").split(_BETWEEN), strict=False))
        self._listed, self._typed = _given_dates(connection, self._ids)

    def add(self, picture: Picture, said: Annotation) -> None:
        """Take in the date that a new catalogue gives."""
        if said.date is not None:
            self._listed[picture[1]][picture[0]] = said.date

    def given(self, picture: Picture) -> Annotation:
        """What users and catalogues say. A part that a user has cleared is empty."""
        return self._said.get(picture, NOTHING_SAID)

    def of(self, photo: int, number: int | None = None) -> Annotation:
        """All that is known of a photo, or of one of its prints."""
        return Annotation(self.date(photo, number)[0], *(text or None for text in self.given((photo, number))[1:]))

    def date(self, photo: int, number: int | None = None) -> tuple[str | None, bool]:
        """A date, and whether it may be only the day of copying. A print with none has its page's."""
        for part in (number, None) if number else (None,):
            if (given := self._typed[part].get(photo, self._listed[part].get(photo))) is not None:
                return given or None, False
        own = self._own.get(photo)
        is_digital = own is not None and plain_date(own) >= _FIRST_DIGITAL
        return (None, False) if is_digital and number else (own, is_digital)

    def dates(self, photo_ids: Iterable[int]) -> list[str | None]:
        """The dates of many whole photos at once. One that a user has cleared is empty."""
        return [*map((self._own | self._listed[None] | self._typed[None]).get, photo_ids)]

    @cached_property
    def _said(self) -> dict[Picture, Annotation]:
        query = select(entries.c.photo_id, entries.c.print, *entries.c[ANNOTATED]).join(steps)
        query = query.where(STANDS, among_or_all(entries.c.photo_id, self._ids)).order_by(_IS_TYPED, TURN)
        said = dict[Picture, Annotation]()
        for photo, number, *values in self._connection.execute(query):
            said[photo, number] = Annotation(*values).over(said.get((photo, number)))
        return said


def texts_of_photos(connection: Connection) -> list[tuple[int, str]]:
    """Every place, note and caption with its photo's id, those of undone steps too."""
    rows = connection.execute(select(entries.c.photo_id, *entries.c[ANNOTATED[1:]]).where(_HAS_TEXT))
    return [(photo, text) for photo, *texts in rows for text in texts if text]


def rewrite_texts(connection: Connection, photo_id: int, rewrite: Callable[[str], str]) -> None:
    query = select(entries.c.id, *entries.c[ANNOTATED]).where(entries.c.photo_id == photo_id, _HAS_TEXT)
    for entry_id, *values in connection.execute(query).all():
        rewritten = dict(zip(ANNOTATED, Annotation(*values).rewritten(rewrite), strict=True))
        connection.execute(update(entries).where(entries.c.id == entry_id), rewritten)


def _given_dates(connection: Connection, photo_ids: Collection[int] | None) -> tuple[_Dates, _Dates]:
    """The latest dates that catalogues gave, and those that users typed."""
    listed, typed = _Dates(dict), _Dates(dict)
    query = select(_IS_TYPED, func.min(entries.c.print), joined(entries.c.photo_id), joined(entries.c.date, _BETWEEN))
    query = query.select_from(entries.join(steps)).where(STANDS, entries.c.date.is_not(None))
    query = query.where(among_or_all(entries.c.photo_id, photo_ids)).group_by(steps.c.id).order_by(TURN)
    # Whole photos are read apart, since a step's rows need no sorting.
    of_prints = query.where(entries.c.print.is_not(None)).group_by(entries.c.print)
    for some in (query.where(entries.c.print.is_(None)), of_prints):
        for is_typed, number, ids, dates in connection.execute(some).all():
            given = typed if is_typed else listed
            given[number].update(zip(integers(ids).tolist(), dates.split(_BETWEEN), strict=True))
    return listed, typed

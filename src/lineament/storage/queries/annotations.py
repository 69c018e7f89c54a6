"""The dates, places and notes of photos, and of the prints on an album's page."""

from collections.abc import Callable, Iterable

from sqlalchemy import Connection, or_, select, true, update

from lineament.media.annotations import NOTHING_SAID, Annotation
from lineament.media.dates import plain_date
from lineament.storage.history.steps import STANDS, TURN
from lineament.storage.statements import among
from lineament.storage.tables import entries, photos, steps

Picture = tuple[int, int | None]  # a photo's id, and a print's number or None for the whole
ANNOTATED = ("date", "location", "notes", "caption")  # the columns of an `Annotation`
_FIRST_DIGITAL = "1995"  # from then on, a file's own date may be the day on which a print was copied
_HAS_TEXT = or_(*(entries.c[name] != "" for name in ANNOTATED[1:]))


class Annotations:
    """What is said of these photos, or of all. What a user typed comes before a catalogue, and that before the file."""

    def __init__(self, connection: Connection, photo_ids: Iterable[int] | None = None) -> None:
        ids = None if photo_ids is None else {*photo_ids}
        of_photos, of_entries = (
            true() if ids is None else among(one, ids) for one in (photos.c.id, entries.c.photo_id)
        )
        own = select(photos.c.id, photos.c.taken).where(photos.c.taken.is_not(None), of_photos)
        self._own: dict[int, str] = dict(connection.execute(own).all())
        self._listed, self._typed = dict[Picture, Annotation](), dict[Picture, Annotation]()
        self._annotated = set[int]()
        query = select(entries.c.photo_id, entries.c.print, steps.c.action, *entries.c[ANNOTATED]).join(steps)
        query = query.where(STANDS, of_entries, or_(*(entries.c[name].is_not(None) for name in ANNOTATED)))
        for photo, number, action, *values in connection.execute(query.order_by(TURN)):
            self.add((photo, number), Annotation(*values), typed=action == "annotate")

    def add(self, picture: Picture, said: Annotation, *, typed: bool = False) -> None:
        held = self._typed if typed else self._listed
        held[picture] = said.over(held.get(picture))
        self._annotated.add(picture[0])

    def given(self, picture: Picture) -> Annotation:
        """What users and catalogues say. A part that a user has cleared is empty."""
        return (
            typed.over(self._listed.get(picture))
            if (typed := self._typed.get(picture))
            else self._listed.get(picture, NOTHING_SAID)
        )

    def of(self, photo: int, number: int | None = None) -> Annotation:
        """All that is known of a photo, or of one of its prints."""
        return Annotation(self.date(photo, number)[0], *(text or None for text in self.given((photo, number))[1:]))

    def date(self, photo: int, number: int | None = None) -> tuple[str | None, bool]:
        """A date, and whether it may be only the day of copying. A print with none has its page's."""
        for key in ((photo, number), (photo, None)) if photo in self._annotated else ():
            if (given := self.given(key).date) is not None:
                return given or None, False
        own = self._own.get(photo)
        is_digital = own is not None and plain_date(own) >= _FIRST_DIGITAL
        return (None, False) if is_digital and number else (own, is_digital)


def texts_of_photos(connection: Connection) -> list[tuple[int, str]]:
    """Every place, note and caption with its photo's id, those of undone steps too."""
    rows = connection.execute(select(entries.c.photo_id, *entries.c[ANNOTATED[1:]]).where(_HAS_TEXT))
    return [(photo, text) for photo, *texts in rows for text in texts if text]


def rewrite_texts(connection: Connection, photo_id: int, rewrite: Callable[[str], str]) -> None:
    query = select(entries.c.id, *entries.c[ANNOTATED]).where(entries.c.photo_id == photo_id, _HAS_TEXT)
    for entry_id, *values in connection.execute(query).all():
        rewritten = dict(zip(ANNOTATED, Annotation(*values).rewritten(rewrite), strict=True))
        connection.execute(update(entries).where(entries.c.id == entry_id), rewritten)

"""Hold people's lives against their photos' dates."""

import datetime
from collections.abc import Iterable
from functools import cached_property

from lineament.media.lives import span_of
from lineament.storage.database import Connection
from lineament.storage.history.tracking import Step
from lineament.storage.queries.annotations import Annotations, Picture
from lineament.storage.queries.groups import drop_placements
from lineament.storage.queries.lives import all_lives, confirmed_faces, dated_suggestions
from lineament.storage.statements import in_parts

_PEOPLE_AT_ONCE = 100


class Dating:
    """The lives of these people and the dates of these photos; by default, of all.

    If it is known who is `copied`, their faces are not read, and there are no `conflicts`.
    """

    def __init__(
        self,
        connection: Connection,
        photo_ids: Iterable[int] | None = None,
        person_ids: Iterable[int] | None = None,
        *,
        copied: set[int] | None = None,
    ) -> None:
        self.lives = all_lives(connection, person_ids)
        if copied is not None:
            self.copied = copied
        self._confirmed = confirmed_faces(connection, self.lives) if self.lives and copied is None else []
        theirs = (photo for _, _, (photo, _) in self._confirmed)
        self.annotations = Annotations(connection, None if photo_ids is None else {*photo_ids, *theirs})

    @cached_property
    def copied(self) -> set[int]:
        """The people who are confirmed in a file that is dated after their death, so that such a date is a copy's."""
        dates = ((person, *self.annotations.date(*picture)) for _, person, picture in self._confirmed)
        return {one for one, date, is_of_file in dates if is_of_file and span_of(date)[0] > self.lives[one].alive[1]}

    def date_for(self, person_id: int, picture: Picture) -> str | None:
        """A picture's date, unless for this person it may be that of a copy."""
        date, is_of_file = self.annotations.date(*picture)
        return None if is_of_file and person_id in self.copied else date

    def age(self, person_id: int, picture: Picture) -> tuple[int, int] | None:
        life = self.lives.get(person_id)
        return life.age(self.date_for(person_id, picture)) if life else None

    def forbids(self, person_id: int, picture: Picture) -> str | None:
        """Why a person cannot be in a picture, as in "was born in 1939, and the photo is dated 1932"."""
        if not (life := self.lives.get(person_id)):
            return None
        date, is_of_file = self.annotations.date(*picture)
        why = life.forbids(date)
        return None if why and is_of_file and person_id in self.copied and span_of(date)[1] >= life.alive[0] else why

    def conflicts(self) -> dict[int, str]:
        """The confirmed faces that the dates forbid, each with why."""
        return {face: why for face, person, picture in self._confirmed if (why := self.forbids(person, picture))}


def copied_people(connection: Connection) -> set[int]:
    """`Dating.copied` of everyone, worked out for a few people at a time so that it takes little memory."""
    today = datetime.date.today().toordinal()
    dead = [person_id for person_id, life in all_lives(connection).items() if life.alive[1] < today]
    return {one for some in in_parts(dead, _PEOPLE_AT_ONCE) for one in Dating(connection, (), some).copied}


def forbidden_suggestions(
    connection: Connection, person_id: int | None = None, photo_id: int | None = None
) -> list[int]:
    """The suggested faces that the dates forbid: of one person, in one photo, or all."""
    if not (suggested := dated_suggestions(connection, person_id, photo_id)):
        return []
    dating = Dating(connection, (photo for _, _, (photo, _) in suggested), {one for _, one, _ in suggested})
    return [face for face, person, picture in suggested if dating.forbids(person, picture)]


def withdraw_forbidden(
    connection: Connection, step: Step | None = None, *, person_id: int | None = None, photo_id: int | None = None
) -> None:
    """Take those suggestions back, as part of a `step` if there is one."""
    forbidden = forbidden_suggestions(connection, person_id, photo_id)
    if step:
        step.set_each("placements", {(face,): None for face in forbidden})
    elif forbidden:
        drop_placements(connection, forbidden)

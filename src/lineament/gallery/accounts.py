"""An application's users, by its own ids for them. Each call acts on whoever has the id at that very moment."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from lineament.errors import GalleryError, NoSuchRecordError, StaleError
from lineament.faces.choose import OneFace
from lineament.gallery.lookup import Lookup
from lineament.jobs.job import Job
from lineament.media.names import check_description, check_external_id, data_as_json, parse_name
from lineament.pipeline.engine import Side
from lineament.results import Person, Verification
from lineament.storage.database import Connection
from lineament.storage.history.actor import acting, current_actor
from lineament.storage.history.forgetting import undone_people
from lineament.storage.history.tracking import Step
from lineament.storage.queries import people

if TYPE_CHECKING:
    from lineament.gallery.gallery import Gallery


class Accounts:
    """A gallery's people by your own ids, reached as `Gallery.accounts`. The calls are otherwise the gallery's own.

    `account` is an `external_id`. That of someone who was merged into another means the person who stayed.
    """

    def __init__(self, gallery: "Gallery") -> None:
        self._gallery, self._database, self._lookup = gallery, gallery.parts.database, Lookup(gallery.parts.database)

    def person(self, account: str) -> Person:
        """Whoever has this id."""
        return self._gallery.person(external_id=account)

    def verify(
        self, account: str, photo: Side, *, fmr: float = 1e-4, face: OneFace = "dominant", aligned: bool = False
    ) -> Verification:
        """Whether a photo shows whoever has this id."""
        return self._gallery.verify(self.person(account).person_id, photo, fmr=fmr, face=face, aligned=aligned)

    def update(
        self,
        account: str,
        *,
        name: str | None = None,
        description: str | None = None,
        data: Mapping[str, object] | None = None,
        external_id: str | None = None,
    ) -> Person:
        """Change whoever has this id. An id that came to them by a merge cannot be used to replace their own."""
        with self._database.writing() as connection:
            person = self._lookup.account(connection, account)
            if person.external_id not in (None, account) and external_id not in (None, account, person.external_id):
                raise GalleryError(f"{account} was merged into {person.external_id}, and cannot be changed")
            return update_person(connection, person, name, description, data, external_id)

    def forget(
        self,
        account: str,
        *,
        keep_suggested: bool = False,
        spare: Iterable[int] = (),
        within: Sequence[str] | None = None,
        job: Job | None = None,
    ) -> Person:
        """Erase whoever has this id, with everyone who was merged with them, since a merge says that they are one."""
        seen, spare = current_actor().seen, [*spare]
        while True:
            revision, person_id = self._gallery.revision, self._to_erase(account)
            try:
                # If anything about them changes before the erasure has the lock, the id may be another's by then.
                with acting(seen=revision if seen is None else min(seen, revision)):
                    return self._gallery.forget(
                        person_id, keep_suggested=keep_suggested, spare=spare, within=within, job=job
                    )
            except (StaleError, NoSuchRecordError):
                if seen is not None or self._gallery.revision == revision:
                    raise

    def _to_erase(self, account: str) -> int:
        """Find who has the id, even in an enrolment that is undone, whose faces the history still holds."""
        with self._database.reading() as connection:
            try:
                return self._lookup.account(connection, account).person_id
            except NoSuchRecordError:
                if undone := [one for one in undone_people(connection) if one.external_id == account]:
                    return undone[-1].person_id
                raise


def update_person(
    connection: Connection,
    person: Person,
    name: str | None,
    description: str | None,
    data: Mapping[str, object] | None,
    external_id: str | None,
) -> Person:
    """Change what is not None, as one step. An empty description, data or external id is removed."""
    columns = dict[str, str | None]()
    if name is not None:
        columns["name"] = parse_name(name)
    if description is not None:
        columns["description"] = check_description(description)
    if data is not None:
        columns["data"] = data_as_json(data) if data else None
    if external_id is not None:
        holder = external_id and people.with_external_id(connection, check_external_id(external_id))
        if not holder:
            columns["external_id"] = external_id or None
        elif holder[0] != person.person_id:
            cause = f"someone else has the external id {external_id}"
            raise GalleryError(cause, code="external_id_taken", person_id=holder[0])
    action = "rename" if [*columns] == ["name"] else "describe" if [*columns] == ["description"] else "update"
    Step(action).within(connection).change_people({person.person_id: columns})
    return people.list_people(connection, [person.person_id])[0]

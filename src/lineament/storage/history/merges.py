"""People who were merged into others. Each record counts while its step stands, so undoing the step needs no more."""

import json
from collections import defaultdict

from sqlalchemy import Connection, select

from lineament.results import MergedPerson
from lineament.storage.history.steps import STANDS
from lineament.storage.statements import among, insert
from lineament.storage.tables import merged, people, steps

_MERGES = select(merged).join(steps).where(STANDS)


def record_merge(connection: Connection, step_id: int, person_id: int, kept_id: int) -> None:
    """Keep a person's record as it is, before they are merged into another."""
    details = select(*people.c["name", "description", "external_id", "data"]).where(people.c.id == person_id)
    row = connection.execute(details).one()._asdict()
    insert(connection, merged, step_id=step_id, person_id=person_id, kept_id=kept_id, **row)


def merged_into(connection: Connection, ids: list[int] | None) -> defaultdict[int, list[MergedPerson]]:
    """Who was merged into each of these people, or into anyone: at first hand, or through another."""
    found = defaultdict[int, list[MergedPerson]](list)
    kept = _MERGES.with_only_columns(merged.c.kept_id).join(people, people.c.id == merged.c.kept_id)
    heirs = {one: one for one in (connection.scalars(kept) if ids is None else ids)}
    while heirs:
        rows = connection.execute(_MERGES.where(among(merged.c.kept_id, heirs)).order_by(merged.c.step_id)).all()
        for row in rows:
            details = {"description": row.description, "external_id": row.external_id}
            data = row.data and json.loads(row.data)
            found[heirs[row.kept_id]].append(
                MergedPerson(person=row.name, person_id=row.person_id, data=data, **details)
            )
        heirs = {row.person_id: heirs[row.kept_id] for row in rows}
    return found


def holder_of(connection: Connection, external_id: str, *, but_step: int = 0) -> int | None:
    """Who has an external id: as their own, or from someone who was merged into them."""
    if own := connection.scalar(select(people.c.id).where(people.c.external_id == external_id)):
        return int(own)
    merges = _MERGES.where(merged.c.step_id != but_step)
    merge = connection.execute(merges.where(merged.c.external_id == external_id)).first()
    while merge and not connection.scalar(select(people.c.id).where(people.c.id == merge.kept_id)):
        merge = connection.execute(merges.where(merged.c.person_id == merge.kept_id)).first()
    return merge.kept_id if merge else None

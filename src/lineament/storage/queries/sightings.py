"""Who is in which photo: every face of a gallery, named or not, with its group and any suggested name."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, exists, func, select, union_all

from lineament.results import Sighting
from lineament.storage.history.steps import NAMED_IN
from lineament.storage.queries.photos import PATH, full_path
from lineament.storage.statements import among, count
from lineament.storage.tables import (
    SET_ASIDE,
    box,
    details,
    faces,
    groups,
    people,
    photos,
    placements,
    roots,
    scans,
    steps,
)

_own, _placed, _suggested = groups.alias("own"), groups.alias("placed"), people.alias("suggested")
# A confirmed face is in its person's group. Any other is where it was placed, and that group's person is suggested.
_FACES = (
    faces.join(photos)
    .outerjoin(roots, roots.c.id == photos.c.root_id)
    .outerjoin(scans, scans.c.photo_id == photos.c.id)
    .outerjoin(people, people.c.id == faces.c.person_id)
    .outerjoin(_own, _own.c.person_id == faces.c.person_id)
    .outerjoin(placements, (placements.c.face_id == faces.c.id) & faces.c.person_id.is_(None))
    .outerjoin(_placed, _placed.c.id == placements.c.group_id)
    .outerjoin(_suggested, _suggested.c.id == _placed.c.person_id)
)
# Before it was recorded there was one detector, and only its finds had a confidence between 0 and 1.
_DETECTOR = func.coalesce(details.c.detector, case((faces.c.confidence.not_in((0, 1)), "yunet")))
_naming, _place = steps.alias("naming"), placements.alias("place")
_FIELDS = {
    "face_id": faces.c.id,
    "person": people.c.name,
    "person_id": people.c.id,
    "suggested": _suggested.c.name,
    "suggested_id": _suggested.c.id,
    "group": func.coalesce(_own.c.id, _placed.c.id),
    "detector": _DETECTOR,
    "reason": case((_suggested.c.id.is_not(None), placements.c.reason)),
    "step": _naming.c.id,
    "who": _naming.c.who,
    "when": _naming.c.at,
    "source": _naming.c.source,
} | {name: details.c[name] for name in ("page", "start", "end", "moment", "print")}
_SIGHTINGS = select(*box, *PATH, scans.c.missing, *_FIELDS.values()).select_from(
    _FACES.outerjoin(details, details.c.face_id == faces.c.id).outerjoin(
        _naming, _naming.c.id == case((faces.c.person_id.is_not(None), NAMED_IN))
    )
)


@dataclass(frozen=True)
class Selection:
    """Faces that meet all of what is given. Only `face_ids` and `set_aside` reach those marked as not a face."""

    face_ids: tuple[int, ...] | None = None
    group: int | None = None
    person_id: int | None = None  # as confirmed
    photo_id: int | None = None
    sequences: tuple[int, ...] | None = None  # on a page or in a track of these files
    suggested: bool = False
    alone: bool = False  # in no group, and with no name
    set_aside: bool = False

    def conditions(self) -> list[ColumnElement[bool]]:
        """Conditions on `faces` alone, so that counting and paging read little but indexes."""
        unnamed, placed = faces.c.person_id.is_(None), exists().where(_place.c.face_id == faces.c.id).correlate(faces)
        if self.face_ids is not None:
            found = [among(faces.c.id, self.face_ids)]
        elif self.set_aside:
            found = [unnamed, faces.c.id.in_(select(_place.c.face_id).where(_place.c.not_a_face == SET_ASIDE))]
        else:
            found = [~(unnamed & placed.where(_place.c.not_a_face != 0))]
        if self.group is not None:  # the list of members lets the indexes do the work
            named, owner = faces.alias(), select(groups.c.person_id).where(groups.c.id == self.group).scalar_subquery()
            members = union_all(
                select(named.c.id).where(named.c.person_id == owner),
                select(_place.c.face_id).where(_place.c.group_id == self.group, groups.c.id == _place.c.group_id),
            )
            found += [faces.c.id.in_(members), func.coalesce(faces.c.person_id, owner).is_not_distinct_from(owner)]
        grouped = placed.where(groups.c.id == _place.c.group_id)
        found += [faces.c.person_id == self.person_id] * (self.person_id is not None)
        found += [faces.c.photo_id == self.photo_id] * (self.photo_id is not None)
        if self.sequences is not None:
            its = details.alias()
            is_within = exists().where(its.c.face_id == faces.c.id, its.c.page.is_not(None) | its.c.start.is_not(None))
            found += [among(faces.c.photo_id, self.sequences), is_within.correlate(faces)]
        found += [unnamed, grouped.where(groups.c.person_id.is_not(None))] * self.suggested
        return [unnamed, ~grouped] * self.alone + found  # first, since it leaves the fewest


def sightings(connection: Connection, which: Selection, offset: int = 0, limit: int | None = None) -> list[Sighting]:
    """List the selected faces: those with no confirmed name first, then by id."""
    # Where no face has a name, the order of the table serves, and a page needs no sort.
    order = [faces.c.person_id.is_not(None)] * (not (which.suggested or which.alone)) + [faces.c.id]
    conditions = which.conditions()
    if offset or limit is not None:  # only a page's own faces are joined to all that is known of them
        page = select(faces.c.id).where(*conditions).order_by(*order).offset(offset).limit(limit)
        conditions = [among(faces.c.id, connection.scalars(page))]
    return [
        Sighting(
            box=row[:4], photo=full_path(*row[4:6]), missing=bool(row[6]), **dict(zip(_FIELDS, row[7:], strict=True))
        )
        for row in connection.execute(_SIGHTINGS.where(*conditions).order_by(*order))
    ]


def count_sightings(connection: Connection, which: Selection) -> int:
    return count(connection, faces, *which.conditions())

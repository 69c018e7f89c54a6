"""Commands on people's lives: life, for one person, and tree."""

from collections import defaultdict
from collections.abc import Collection
from typing import Annotated, Any

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.output import complain, count, say, say_json, say_result

_Date = Annotated[
    str | None, typer.Option(metavar="DATE", help="Such as 1923 or 17 May 1923. An empty one removes it.")
]
_Relatives = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Another of the gallery's people. Repeatable.")
]
_CONFLICTS_SHOWN = 10


def life(
    gallery: options.GalleryPath,
    person: Annotated[str, typer.Argument(metavar="NAME", help=options.NAME_HELP)],
    born: _Date = None,
    died: _Date = None,
    other_name: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Adds one. Repeatable. An empty one removes the earlier.")
    ] = None,
    parent: _Relatives = None,
    child: _Relatives = None,
    spouse: _Relatives = None,
    sibling: _Relatives = None,
    unrelated: _Relatives = None,
    as_json: options.Json = False,
) -> None:
    """Show or set a person's birth, death, other names and relatives."""
    kinds: dict[Any, list[str] | None] = {
        "parent": parent,
        "child": child,
        "spouse": spouse,
        "sibling": sibling,
        None: unrelated,
    }
    with options.open_gallery(gallery) as opened:
        record = opened.person(person)
        if (born, died, other_name) != (None, None, None) or any(kinds.values()):
            names = other_name and [*(() if "" in other_name else record.other_names or ()), *other_name]
            relatives: dict[str | int, Any] = {key: kind for kind, keys in kinds.items() for key in keys or ()}
            opened.correct.life(record.person_id, born=born, died=died, other_names=names, relatives=relatives)
            record = opened.person(record.person_id)
        parts = [f"{record.person} (id:{record.person_id})", _dates(record)]
        parts += [f"also {name}" for name in record.other_names or ()]
        say_result(
            record, "  ".join(parts + [f"{one.relation}: {one.person}" for one in record.relatives or ()]), as_json
        )
        report_conflicts(opened)


@options.configured("model", "calibration")
def tree(
    config: Config,
    gallery: options.GalleryPath,
    file: Annotated[str, typer.Argument(metavar="FILE.ged", help="GEDCOM 5.5.1 or 7.")],
    link: Annotated[
        list[str] | None, typer.Option(metavar="RECORD=NAME", help="Say who a record is. Repeatable.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Take the lives of a gallery's people from a family tree."""
    if not all("=" in one for one in link or ()):
        raise LineamentError('--link takes a record and a name, as in --link I12="Ada King"')
    with options.open_gallery(gallery, config) as opened:
        done = opened.tree(file, links={record: name for record, _, name in (one.partition("=") for one in link or ())})
        names, rivals = {one.person_id: one.person for one in opened.people()}, defaultdict(list)
        for problem in done.problems:
            complain(problem)
        for one in done.people:
            for person_id in one.could_be:
                rivals[person_id].append(one)
            if as_json:
                say_json(one)
            elif one.person_id:
                say(f"{_record(one)} is {names[one.person_id]} (id:{one.person_id})")
        for person_id, theirs in rivals.items():
            choices = " or ".join(map(_record, theirs[:8]))
            more = f" or {len(theirs) - 8:,} more" * (len(theirs) > 8)
            complain(
                f"is {names[person_id]} (id:{person_id}) {choices}{more}? "
                f"Answer as in --link {theirs[0].record}=id:{person_id}"
            )
        if not as_json:
            linked = sum(bool(one.person_id) for one in done.people)
            say(f"Linked {linked:,} of the tree's {count(len(done.people), 'person', 'people')}, and kept no others")
        report_conflicts(opened)


def report_conflicts(opened: "lineament.Gallery", among: Collection[int] | None = None) -> None:
    """Point out the confirmed names that the dates forbid, of all faces or `among` some."""
    found = [face for face in opened.conflicts() if among is None or face.face_id in among]
    for face in found[:_CONFLICTS_SHOWN]:
        complain(f"{face.photo}: {face.conflict}; face {face.face_id} keeps its name")
    if found[_CONFLICTS_SHOWN:]:
        complain(f"`lineament faces --conflicts` lists all {len(found):,} confirmed names that the dates forbid")


def _record(one: "lineament.TreePerson") -> str:
    return f"{one.record} ({one.person}, {_dates(one)})"


def _dates(one: "lineament.Person | lineament.TreePerson") -> str:
    events = (("born", one.born), ("died", one.died))
    return ", ".join(f"{event} {lineament.outputs.date_in_words(date)}" for event, date in events if date) or "no dates"

"""Commands on whole photos: catalogue and annotate, which say what is known of them, and photos, which asks."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

import lineament
from lineament import Config, LineamentError
from lineament.cli import options
from lineament.cli.lives import report_conflicts
from lineament.cli.output import TERMINAL, complain, count, say, say_json, say_result


def _column(what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="HEADING", help=f"The column of {what}.")
    return option


@options.configured("model", "calibration")
def catalogue(
    config: Config,
    gallery: options.GalleryPath,
    table: Annotated[str | None, typer.Argument(metavar="[FILE]", help="CSV or .xlsx. Omit it to try again.")] = None,
    photo_column: Annotated[str | None, _column("photos")] = None,
    people_column: Annotated[str | None, _column("names")] = None,
    date_column: Annotated[str | None, _column("dates")] = None,
    place_column: Annotated[str | None, _column("places")] = None,
    caption_column: Annotated[str | None, _column("captions")] = None,
    notes_column: Annotated[str | None, _column("notes")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Only this sheet of a workbook.")] = None,
    photos: Annotated[str | None, typer.Option(metavar="DIR", help="The folder that its paths start from.")] = None,
    separator: Annotated[str | None, typer.Option(metavar="TEXT", help="Between names. Default: a semicolon.")] = None,
    surname_first: Annotated[bool, typer.Option("--surname-first", help='"Smith, John" is John Smith.')] = False,
    dates: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How 01/02/1950 is meant.")] = None,
    left_to_right: Annotated[bool, typer.Option("--left-to-right", help="Every row lists its people so.")] = False,
    as_json: options.Json = False,
) -> None:
    """Take names, captions, dates and places from a table, or the answers to `ask`, as suggestions."""
    layout = lineament.CatalogueLayout(
        photo=photo_column,
        people=people_column,
        date=date_column,
        place=place_column,
        caption=caption_column,
        notes=notes_column,
        sheet=sheet,
        photos=photos,
        separator=separator,
        surname_first=surname_first,
        dates=dates,
        left_to_right=left_to_right,
    )
    with options.open_gallery(gallery, config) as opened:
        done = opened.catalogue(table, layout, job=TERMINAL)
        report_conflicts(opened)
    for row in done.unplaced:
        place = ": ".join(filter(None, [row.row, row.photo]))
        complain(row.error.within(place) if row.error else f"{place}: {row.cause}")
    if as_json:
        say_json(done)
        return
    outcome = f"Suggested names for {count(done.suggested, 'face')}, from" if done.suggested else "Took what is said of"
    if done.by_answer is None:
        say(f"{outcome} {count(done.photos, 'photo')} in the catalogue")
    else:
        say(f"Suggested names for {count(done.by_answer, 'face')}, from the answers to a sheet")
    for number, how in (
        (done.by_recurrence, "where the name recurs with the face"),
        (done.by_position, "by their place in the photo"),
        (done.by_elimination, "by elimination; look at these with more care"),
        (done.by_likeness, "by likeness alone, in photos that do not list the name"),
    ):
        if number:
            say(f"  {number:,} {how}")
    if done.unplaced:
        say(f"{count(len({row.row for row in done.unplaced}), 'row')} could not be placed in full")
    if done.step:
        say(f"Nothing is confirmed yet: review with `lineament serve`, or take step {done.step} back with `undo`")


def photos(
    gallery: options.GalleryPath,
    person: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Repeat it for people together.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="DATE", help="Such as 1923 or 1923-05-17.")] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="DATE", help="It is included.")] = None,
    unconfirmed: Annotated[bool, typer.Option("--unconfirmed", help="Count suggested and listed names.")] = False,
    copy_to: Annotated[Path | None, typer.Option(metavar="DIR", help="Copy them to this folder.")] = None,
    link_to: Annotated[Path | None, typer.Option(metavar="DIR", help="Put symbolic links to them there.")] = None,
    as_json: options.Json = False,
) -> None:
    """Find the photos that show people together, between dates."""
    with options.open_gallery(gallery) as opened:
        found = opened.photos(person or (), start=start, end=end, unconfirmed=unconfirmed)
        if person and not unconfirmed:
            more = opened.browse.photos(person, start=start, end=end, unconfirmed=True, limit=0).total - len(found)
            if more:
                complain(f"--unconfirmed adds {count(more, 'photo')} where a name is only suggested or listed")
        _say_photos(found, as_json)
        for folder, link in ((copy_to, False), (link_to, True)):
            made = opened.copy_photos(found, folder, link=link, job=TERMINAL) if folder else []
            if folder and found and not made:
                raise LineamentError(f"{folder}: none of the photos could be put there")
            if folder and not as_json:
                say(f"{'Linked' if link else 'Copied'} {count(len(made), 'photo')} to {folder}")


def annotate(
    gallery: options.GalleryPath,
    photo: Annotated[str, typer.Argument(metavar="PHOTO", help="A scanned photo.")],
    date: Annotated[str | None, typer.Option("--date", metavar="DATE", help="Such as 1923, 1920s or c. 1946.")] = None,
    place: Annotated[str | None, typer.Option(metavar="TEXT", help="Where it was taken.")] = None,
    notes: Annotated[str | None, typer.Option(metavar="TEXT", help="Anything else.")] = None,
    number: Annotated[
        int | None, typer.Option("--print", min=1, metavar="N", help="One print of an album's page.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Set a photo's date, place or notes. An empty one is removed."""
    if (date, place, notes) == (None, None, None):
        raise LineamentError("annotate takes at least one of: --date, --place, --notes")
    with options.open_gallery(gallery) as opened:
        done = opened.correct.annotate(photo, date=date, place=place, notes=notes, print=number)
        say_result(done, f"Saved what was said of {photo}" + f", print {number}" * bool(number), as_json)
        report_conflicts(opened)


def _about(one: "lineament.FoundPhoto | lineament.Print", names: Sequence[str]) -> list[str | None]:
    words = lineament.outputs.date_in_words
    undated = "no date" + (f", but {words(one.possible_dates)} by its people's lives" if one.possible_dates else "")
    return [
        words(one.date) if one.date else undated,
        "; ".join(names),
        one.place,
        one.notes and f"({' '.join(one.notes.split())})",
    ]


def _say_photos(found: list["lineament.FoundPhoto"], as_json: bool) -> None:
    stacked = Counter(one.duplicate_of for one in found)
    for one in found:
        if as_json:
            say_json(one)
        elif not one.duplicate_of:
            names = [
                *one.people,
                *(f"perhaps {name}" for name in one.suggested),
                *(f"listed: {name}" for name in one.listed),
            ]
            cells = [
                f"{one.photo or 'not a file'}{' (missing)' * one.missing}",
                *_about(one, names),
            ]
            doubles = one.photo and stacked[one.photo] and f"and {count(stacked[one.photo], 'near duplicate')}"
            say("  ".join(map(str, filter(None, [*cells, doubles]))))
            for its in one.prints or ():
                say("  ".join(["", f"print {its.print}", *filter(None, _about(its, its.people))]))
    if not found and not as_json:
        say("No photos")

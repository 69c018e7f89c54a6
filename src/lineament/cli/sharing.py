"""Commands that write what is handed on: an album, a sheet to print, and a sheet that asks who people are."""

import os
from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament import Config
from lineament.cli import options
from lineament.cli.output import TERMINAL, count, say, say_json
from lineament.errors import misused

_Without = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave out their photos and their name. Repeatable.")
]
_People = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only their photos. Repeat it for more people.")
]
_File = Annotated[Path, typer.Option("-o", "--output", metavar="FILE.html", help="The one file to write.")]


def album(
    gallery: options.GalleryPath,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FOLDER", help="New, empty, or an earlier album.")],
    person: _People = None,
    without: _Without = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="At the top of each page.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a site that opens from a memory stick, with confirmed names only."""
    with options.open_gallery(gallery) as opened:
        done = opened.share.album(output, people=person or (), without=without or (), title=title, job=TERMINAL)
    shown = f"{count(done.photos, 'photo')} and {count(done.people, 'named person', 'named people')}"
    changes = f"{count(done.written, 'file')} written, {done.deleted:,} deleted"
    _report(done, f"Wrote an album of {shown} ({changes}). Open {os.path.join(output, 'index.html')}", without, as_json)


def sheet(
    gallery: options.GalleryPath,
    output: _File,
    photo: Annotated[
        str | None, typer.Option("--photo", metavar="PHOTO", help="A group photo, with a numbered key.")
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="A person's life.")] = None,
    page: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only this page of a document.")] = None,
    number: Annotated[
        int | None, typer.Option("--print", min=1, metavar="N", help="One print of an album's page.")
    ] = None,
    without: _Without = None,
    as_json: options.Json = False,
) -> None:
    """Write a group photo with a key, or a person's life, to print."""
    if (photo is None) == (person is None):
        raise misused("sheet", "give either {} or {}", "photo", "person")
    if photo is None and (page or number):
        raise misused("sheet", "{} and {} go with {}", "page", "print", "photo")
    with options.open_gallery(gallery) as opened:
        if photo is None:
            done = opened.share.life(output, person or "", without=without or (), job=TERMINAL)
            what = f"a life in {count(done.photos, 'face')}"
        else:
            done = opened.share.key(output, photo, page=page, print=number, without=without or (), job=TERMINAL)
            what = f"a key with {count(done.people, 'name')} and {count(done.unnamed, 'blank')}"
    _report(done, f"Wrote {what}. Open {output} in a browser to print it", without, as_json)


@options.configured("model", "calibration")
def ask(
    config: Config,
    gallery: options.GalleryPath,
    output: _File,
    most: Annotated[int, typer.Option(min=1, metavar="N", help="How many people to ask about.")] = 20,
    person: _People = None,
    without: _Without = None,
    as_json: options.Json = False,
) -> None:
    """Write "Do you know these people?", whose answers `catalogue` takes."""
    with options.open_gallery(gallery, config) as opened:
        done = opened.share.ask(output, most=most, people=person or (), without=without or (), job=TERMINAL)
    wrote = f"Wrote {output}, which asks about {count(len(done.numbers), 'person', 'people')}. Print it or send it"
    _report(done, wrote, without, as_json)
    if not as_json:
        say("Give the answers to `lineament catalogue`, as a table with the columns number, name and from")


def _report(done: "lineament.Shared", wrote: str, without: list[str] | None, as_json: bool) -> None:
    if as_json:
        say_json(done)
        return
    say(wrote)
    if without:
        doubt = f". It shows {count(done.unnamed, 'face')} with no name; look for them there" * bool(done.unnamed)
        say(f"Left out {count(done.left_out, 'photo')} for the sake of {', '.join(without)}{doubt}")
    if done.missing:
        say(f"Left out {count(len(done.missing), 'original')} that could not be read")

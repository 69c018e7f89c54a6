"""Commands on a gallery's record: history, undo and redo."""

from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament.cli import options
from lineament.cli.output import count, say, say_result

_Number = Annotated[int | None, typer.Option("--step", metavar="N", help="A step's number, as `history` lists it.")]


def history(
    gallery: options.GalleryPath,
    person: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only steps about them. Repeatable.")] = None,
    face_id: Annotated[int | None, typer.Option(metavar="ID", help="Only steps about this face.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Save a table.")] = None,
    as_json: options.Json = False,
) -> None:
    """List who changed which names, when and from what source, the latest first."""
    with options.open_gallery(gallery) as opened:
        found = {step for key in options.each_or_all(person) for step in opened.history(person=key, face_id=face_id)}
        steps = sorted(found, key=lambda step: -step.step)
        if output:
            opened.write_history(output, steps)
            saved = {"output": str(output), "steps": len(steps)}
            return say_result(saved, f"Saved {count(len(steps), 'step')} in {output}", as_json)
    for step in steps:
        what = step.action + f" of step {step.about}" * bool(step.about) + " (undone)" * step.undone
        people = "; ".join(step.people) + f" and {step.more_people:,} more" * bool(step.more_people)
        cells = [f"step {step.step}", step.when, step.who, what, step.faces and count(step.faces, "face"), people]
        say_result(step, "  ".join(map(str, filter(None, [*cells, step.source and f"from {step.source}"]))), as_json)
    if not steps and not as_json:
        say("No steps")
    return None


def undo(gallery: options.GalleryPath, number: _Number = None, as_json: options.Json = False) -> None:
    """Take back the latest step, or one that no later step rests on."""
    with options.open_gallery(gallery) as opened:
        _say("Undid", opened.correct.undo(number), as_json)


def redo(gallery: options.GalleryPath, number: _Number = None, as_json: options.Json = False) -> None:
    """Make a step that was undone again."""
    with options.open_gallery(gallery) as opened:
        _say("Redid", opened.correct.redo(number), as_json)


def _say(verb: str, done: "lineament.Correction", as_json: bool) -> None:
    faces = f", which touched {count(len(done.face_ids), 'face')}" * bool(done.face_ids)
    about = ", ".join(filter(None, [f"step {done.step}", done.person]))
    say_result(done, f'{verb} "{done.action}"{faces} ({about})', as_json)

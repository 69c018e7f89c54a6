"""The `lineament` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import gc
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lineament import GalleryWarning, LineamentError, PartlyReadWarning, ResearchOnlyWarning, __version__, acting
from lineament.cli import (
    archive,
    calibrate,
    catalogue,
    corrections,
    demo,
    evaluate,
    gallery,
    history,
    lives,
    models,
    photos,
    searching,
    serve,
    sharing,
    train,
    verify,
)
from lineament.cli.output import complain, say


class _ByTask(TyperGroup):
    """Lists the commands under their tasks. Typer's own panels load Rich, which would double the time of `--help`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, commands in groupby(self.commands.items(), lambda item: vars(item[1])["rich_help_panel"]):
            with formatter.section(task):
                formatter.write_dl([(f"{name:<10}", command.get_short_help_str(200)) for name, command in commands])


app = typer.Typer(cls=_ByTask, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Face recognition that stays honest on poor photos. Start with `lineament demo`."""
    if version or context.invoked_subcommand is None:
        say(f"lineament {__version__}" if version else context.get_help(), lines=True)
        raise typer.Exit


_TASKS: dict[str, list[Callable[..., object]]] = {
    "Compare photos": [demo.demo, verify.verify, photos.detect, photos.embed],
    "Recognise known people": [
        gallery.enroll,
        searching.identify,
        searching.search,
        gallery.people,
        searching.duplicates,
        gallery.rename,
        gallery.forget,
    ],
    "Sort a collection": [
        serve.serve,
        archive.scan,
        catalogue.catalogue,
        lives.tree,
        archive.group,
        archive.faces,
        catalogue.photos,
        archive.find,
    ],
    "Correct names and groups": [
        corrections.name,
        corrections.accept,
        corrections.reject,
        corrections.merge,
        corrections.split,
        corrections.take_out,
        corrections.not_a_face,
        corrections.add_face,
        lives.life,
        catalogue.annotate,
        history.history,
        history.undo,
        history.redo,
    ],
    "Hand a collection on": [sharing.album, sharing.sheet, sharing.ask],
    "Move a gallery": [gallery.copy, gallery.reembed],
    "Measure and train models": [evaluate.evaluate, calibrate.calibrate, train.train, train.export],
}
for task, commands in _TASKS.items():
    for command in commands:
        app.command("eval" if command is evaluate.evaluate else None, rich_help_panel=task)(command)
app.add_typer(models.app, name="models", rich_help_panel=task)


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit code."""
    try:
        with warnings.catch_warnings(), acting(source="command line"):
            warnings.filterwarnings("ignore", module=r"PIL\.")  # what matters of these becomes an error of ours
            for ours in (ResearchOnlyWarning, GalleryWarning, PartlyReadWarning):
                warnings.simplefilter("default", ours)
            warnings.showwarning = lambda message, *_: complain(str(message))
            code = app(list(arguments), prog_name="lineament", standalone_mode=False)
        sys.stdout.flush()
    except LineamentError as error:
        complain(error)
    except typer.TyperException as error:
        complain(f"{error.format_message()} See --help.")
    except BrokenPipeError:
        _drop_output()
    except OSError as error:
        complain(f"{error.filename or 'standard output'}: {(error.strerror or str(error)).lower()}")
        _drop_output()
    else:
        return code if isinstance(code, int) else 0
    return 2


def main() -> None:
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    code = run(sys.argv[1:])
    gc.freeze()  # nor is there any point in searching them on the way out
    sys.exit(code)


def _drop_output() -> None:
    # Otherwise the interpreter tries the failed write again as it exits.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

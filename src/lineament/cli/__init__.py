"""The `lineament` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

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
    models,
    photos,
    searching,
    serve,
    train,
    verify,
)
from lineament.cli.output import complain, say

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Face recognition that stays honest on poor photos. Start with `lineament demo`."""
    if version or context.invoked_subcommand is None:
        say(f"lineament {__version__}" if version else context.get_help(), lines=True)
        raise typer.Exit


app.command()(demo.demo)
app.command()(verify.verify)
app.command()(photos.detect)
app.command()(photos.embed)
app.command()(gallery.enroll)
app.command()(searching.identify)
app.command()(searching.search)
app.command()(gallery.people)
app.command()(searching.duplicates)
app.command()(gallery.rename)
app.command()(gallery.forget)
app.command()(gallery.reembed)
app.command()(gallery.copy)
app.command()(archive.scan)
app.command()(catalogue.catalogue)
app.command()(archive.group)
app.command()(archive.faces)
app.command()(catalogue.photos)
app.command()(archive.find)
app.command()(corrections.name)
app.command()(corrections.merge)
app.command()(corrections.split)
app.command()(corrections.take_out)
app.command()(corrections.not_a_face)
app.command()(corrections.add_face)
app.command()(corrections.accept)
app.command()(corrections.reject)
app.command()(history.history)
app.command()(history.undo)
app.command()(history.redo)
app.command()(serve.serve)
app.command("eval")(evaluate.evaluate)
app.command()(calibrate.calibrate)
app.command()(train.train)
app.command()(train.export)
app.add_typer(models.app, name="models")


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
        complain(str(error))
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

"""The commands that need PyTorch: train and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineament.cli import options
from lineament.cli.output import complain, progress, say
from lineament.errors import LineamentError

if TYPE_CHECKING:
    from lineament.models.cards import EncoderCard

_TRAIN_EXTRA = ("torch", "pytorch_lightning", "onnx", "onnxscript", "safetensors", "filelock", "matplotlib")


def train(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help="A TOML file, or a built-in recipe's name.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Such as data.root=photos batch.people=8.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="RUN", help="The run's folder. Default: runs/RECIPE.")
    ] = None,
) -> None:
    """Train a model. Repeat the command to resume a run that was stopped.

    The built-in recipes are own-photos, builtin, builtin-covers, builtin-detector, sface-lowres, describer, afrn,
    afrn-tune, afrn-small, afrn-paper, afrn-ablation, cgfr, cgfr-same-photo, cgfr-paper and cgfr-ablation.
    """
    options.require_extra("train", "train", _TRAIN_EXTRA)
    from lineament.training.recipe_files import load_recipe

    checked = load_recipe(recipe, overrides or [])
    from lineament.training import run
    from lineament.training.machine import is_first_process
    from lineament.training.reporting import SILENT, Reporter

    folder = output or Path("runs", Path(recipe).stem)
    run.train(checked, folder, Reporter(complain, progress) if is_first_process() else SILENT)
    if is_first_process():
        say(f"The run and its curves are in {folder}. Next: lineament export {folder} -o my-model")


def export(
    source: Annotated[
        str, typer.Argument(metavar="RUN_OR_NAME", help="A run's folder, a model's name, or a checkpoint's file.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="The model folder to make. Optional for a name."),
    ] = None,
    backbone: Annotated[
        str | None, typer.Option(metavar="NAME", help="A checkpoint's layout, such as arcface-ir18 or adaface-ir50.")
    ] = None,
    half: Annotated[bool, typer.Option("--half", help="Store the weights as float16, in half the size.")] = False,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where a run's photos have moved to; or mm-celeba-hq, to calibrate a shipped model."
        ),
    ] = None,
) -> None:
    """Write a model folder, which --model loads with no PyTorch. A run is calibrated on its validation people."""
    options.require_extra("export", "train", _TRAIN_EXTRA)
    from lineament.models.cards import LARGER
    from lineament.models.registry import encoders, export_folder

    if data and output and not Path(source).exists() and (shipped := encoders().get(source)) and shipped.tested:
        _refit(shipped, data, output)
        return
    named = {card.name: card for card in LARGER}.get(source)
    if named and not named.needs_export:
        raise LineamentError(f"{source}: needs no export; use --model {source}")
    if not named and not Path(source).exists():
        names = " and ".join(card.name for card in LARGER if card.needs_export)
        raise LineamentError(f"{source}: no such run or checkpoint; the models that need an export are {names}")
    if output is None and not named:
        raise LineamentError(f"{source}: say where to write the model, with -o FOLDER")
    if bool(backbone) != (not named and Path(source).is_file()):
        raise LineamentError(f"{source}: a checkpoint's file, and nothing else, needs --backbone NAME")
    from lineament.models.describer_card import CARD_PATH
    from lineament.training.describer.recipe import DescriberRecipe
    from lineament.training.export import export_checkpoint, export_named, export_run
    from lineament.training.reporting import Reporter

    folder, reporter = output or export_folder(source), Reporter(complain, progress)
    if named:
        export_named(named, folder, half, reporter)
    elif backbone:
        export_checkpoint(Path(source), backbone, folder, half, reporter)
    elif isinstance(export_run(Path(source), folder, half, data, reporter), DescriberRecipe):
        say(f"Saved {folder}. To use it, put it in the place of {CARD_PATH.parent}")
        return
    say(f"Saved {folder}. Use it with --model {output or source}")


def _refit(card: "EncoderCard", data: Path, folder: Path) -> None:
    from lineament.training.public_calibration import PublicSets
    from lineament.training.refit import refit
    from lineament.training.reporting import Reporter

    refit(card, PublicSets(data.absolute()), folder, Reporter(complain, progress))
    use = f"--model {folder}" if card.folder else f"--calibration {folder / str(card.calibration)}"
    say(f"Saved {folder}. Use it with {use}")

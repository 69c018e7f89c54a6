"""The commands train and export."""

from pathlib import Path
from typing import Annotated

import typer

import lineament
from lineament.cli.output import TERMINAL, say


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
    afrn-tune, afrn-small, afrn-paper, afrn-ablation, cgfr, cgfr-buffalo, cgfr-same-photo, cgfr-paper and cgfr-ablation.
    """
    if folder := lineament.train(recipe, overrides or [], output, job=TERMINAL):
        say(f"The run and its curves are in {folder}. Next: lineament export {folder} -o my-model")


def export(
    source: Annotated[
        str,
        typer.Argument(metavar="RUN_OR_NAME", help="A run's folder, a model's name, a checkpoint, or an ONNX file."),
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
            metavar="DIR", help="Where a run's photos have moved to; or the public sets, to calibrate a model."
        ),
    ] = None,
    channels: Annotated[
        str | None, typer.Option(metavar="rgb|bgr", help="The order that an ONNX encoder takes.")
    ] = None,
    mean: Annotated[
        float | None, typer.Option(metavar="M", help="It is fed (pixel - M) / S, for pixels of 0 to 255.")
    ] = None,
    std: Annotated[float | None, typer.Option(metavar="S", help="See --mean.")] = None,
    no_check: Annotated[bool, typer.Option("--no-check", help="Do not test those three on sample faces.")] = False,
) -> None:
    """Write a model folder, which --model loads with no PyTorch. A run is calibrated on its validation people."""
    folder = lineament.export(
        source,
        output,
        backbone=backbone,
        half=half,
        data=data,
        channels=channels,
        mean=mean,
        std=std,
        check=not no_check,
        job=TERMINAL,
    )
    is_model = (folder / "card.json").exists()  # and not a describer, or SFace's own files
    say(f"Saved {folder}" + f". Use it with --model {output or source}" * is_model)

"""Train and export. PyTorch is imported only once the request has been checked."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from lineament.errors import LineamentError
from lineament.jobs import Job
from lineament.models import cards
from lineament.models.describer_card import CARD_PATH
from lineament.models.folders import drafting
from lineament.models.registry import encoders, export_folder, write_card
from lineament.training.describer.recipe import DescriberRecipe
from lineament.training.recipe_files import load_recipe
from lineament.training.reporting import SILENT, Reporter

_Path = str | os.PathLike[str]
_EXTRA = ("torch", "pytorch_lightning", "onnx", "onnxscript", "safetensors", "filelock", "matplotlib")


def train(
    recipe: _Path, overrides: Sequence[str] = (), output: _Path | None = None, *, job: Job | None = None
) -> Path | None:
    """Carry out a TOML file or a built-in recipe, with overrides such as "data.root=photos". Repeat it to resume.

    Gives the run's folder, or None in all but the first process of a distributed run. Needs the train extra.
    """
    _require_extra("train")
    checked, folder = load_recipe(os.fspath(recipe), overrides), Path(output or Path("runs", Path(recipe).stem))
    from lineament.training import run
    from lineament.training.machine import is_first_process

    run.train(checked, folder, Reporter.of(job) if is_first_process() else SILENT)
    return folder if is_first_process() else None


def export(
    source: _Path,
    output: _Path | None = None,
    *,
    backbone: str | None = None,
    half: bool = False,
    data: _Path | None = None,
    channels: str | None = None,
    mean: float | None = None,
    std: float | None = None,
    check: bool = True,
    job: Job | None = None,
) -> Path:
    """Write a model folder from a run, a checkpoint, a model's name or an ONNX encoder, and give its path.

    An ONNX file needs its `channels`, "rgb" or "bgr", and the `mean` and `std` that its pixels of 0 to 255 are scaled
    by. `check` tries those on sample faces. Anything else needs the train extra. `data` is where a run's photos have
    moved to; with a shipped model's name or an ONNX file, it is the public sets to calibrate on.
    """
    source, reporter = os.fspath(source), Reporter.of(job)
    if source.lower().endswith(".onnx"):
        if channels is None or mean is None or std is None or output is None or backbone or half:
            raise LineamentError(
                f"{source}: takes --channels rgb|bgr, --mean M, --std S and -o FOLDER, and no --backbone or --half"
            )
        _export_onnx(Path(source), Path(output), (channels, mean, std), data, check, reporter)
        return Path(output)
    if (channels, mean, std) != (None, None, None):
        raise LineamentError(f"{source}: only a file named .onnx takes --channels, --mean and --std")
    _require_extra("export")
    if data and output and not Path(source).exists() and (shipped := encoders().get(source)) and shipped.tested:
        from lineament.evaluation.public_sets import PublicSets
        from lineament.training.refit import refit

        refit(shipped, PublicSets.around(Path(data).absolute()), Path(output), reporter)
        return Path(output)
    named = {card.name: card for card in cards.LARGER}.get(source)
    if named and not named.needs_export:
        raise LineamentError(f"{source}: needs no export; use --model {source}")
    if not named and not Path(source).exists():
        names = " and ".join(card.name for card in cards.LARGER if card.needs_export)
        raise LineamentError(f"{source}: no such run or checkpoint; the models that need an export are {names}")
    if output is None and not named:
        raise LineamentError(f"{source}: say where to write the model, with -o FOLDER")
    if bool(backbone) != (not named and Path(source).is_file()):
        raise LineamentError(f"{source}: a checkpoint's file, and nothing else, needs --backbone NAME")
    from lineament.training.export import export_checkpoint, export_named, export_run

    folder = Path(output or export_folder(source))
    if named:
        export_named(named, folder, half, reporter)
    elif backbone:
        export_checkpoint(Path(source), backbone, folder, half, reporter)
    elif isinstance(export_run(Path(source), folder, half, Path(data) if data else None, reporter), DescriberRecipe):
        reporter.note(f"to use this describer, put it in the place of {CARD_PATH.parent}")
    return folder


def _export_onnx(
    path: Path, folder: Path, feeding: tuple[str, float, float], data: _Path | None, check: bool, reporter: Reporter
) -> None:
    from lineament.calibration.record import save_calibration
    from lineament.evaluation.public_sets import PublicSets
    from lineament.training.own_encoder import own_encoder

    with drafting(folder) as draft:
        card = own_encoder(path, *feeding, folder.absolute().name, draft, check)
        if data:
            card = save_calibration(card, PublicSets.around(Path(data)).calibration(card, reporter.job), draft)
        write_card(card, draft)
    if not data:
        reporter.note(
            f"the model embeds faces, but gives no verdict until `lineament calibrate --model {folder}` has fitted it"
        )


def _require_extra(command: str) -> None:
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise LineamentError(
            f'{command} needs {missing[0]}, of the train extra: run `pip install ".[train]"` in the clone'
        )

"""Train and export. PyTorch is imported only once the request has been checked."""

import os
from collections.abc import Sequence
from pathlib import Path

from lineament.errors import LineamentError, misused, require_extra
from lineament.jobs.job import Job
from lineament.models import other_encoders
from lineament.models.folders import drafting
from lineament.models.registry import encoders, export_folder, write_card
from lineament.training.methods import load_recipe

_Path = str | os.PathLike[str]
_EXTRA = "torch pytorch_lightning pytorch_optimizer onnx onnxscript safetensors filelock matplotlib"
_FEEDING = ("channels", "mean", "std")


def train(
    recipe: _Path, overrides: Sequence[str] = (), output: _Path | None = None, *, job: Job | None = None
) -> Path | None:
    """Carry out a TOML file or a built-in recipe, with overrides such as "data.root=photos". Repeat it to resume.

    Gives the run's folder, or None in all but the first process of a distributed run. Needs the train extra.
    """
    require_extra("train", _EXTRA, "train")
    checked, folder = load_recipe(os.fspath(recipe), overrides), Path(output or Path("runs", Path(recipe).stem))
    from lineament.training import run
    from lineament.training.machine import is_first_process

    run.train(checked, folder, job if job and is_first_process() else Job())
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
    source, job = os.fspath(source), job or Job()
    if source.lower().endswith(".onnx"):
        if channels is None or mean is None or std is None or output is None or backbone or half:
            raise misused(source, "takes {}, {}, {} and {}, and no {} or {}", *_FEEDING, "output", "backbone", "half")
        _export_onnx(Path(source), Path(output), (channels, mean, std), data, check, job)
        return Path(output)
    if (channels, mean, std) != (None, None, None):
        raise misused(source, "only a file named .onnx takes {}, {} and {}", *_FEEDING)
    require_extra("train", _EXTRA, "export")
    if data and output and not Path(source).exists() and (shipped := encoders().get(source)) and shipped.tested:
        from lineament.evaluation.public_sets import PublicSets
        from lineament.training.refit import refit

        refit(shipped, PublicSets.around(Path(data).absolute()), Path(output), job)
        return Path(output)
    named = {card.name: card for card in other_encoders.LARGER}.get(source)
    if named and not named.needs_export:
        raise LineamentError(f"{source}: needs no export; give its name as the model")
    if not named and not Path(source).exists():
        names = " and ".join(card.name for card in other_encoders.LARGER if card.needs_export)
        raise LineamentError(f"{source}: no such run or checkpoint; the models that need an export are {names}")
    if output is None and not named:
        raise misused(source, "say where to write the model, with {}", "output")
    if bool(backbone) != (not named and Path(source).is_file()):
        raise misused(source, "a checkpoint's file, and nothing else, needs {}", "backbone")
    from lineament.training.export import export_checkpoint, export_named, export_run

    folder = Path(output or export_folder(source))
    if named:
        export_named(named, folder, half, job)
    elif backbone:
        export_checkpoint(Path(source), backbone, folder, half, job)
    else:
        export_run(Path(source), folder, half, Path(data) if data else None, job)
    return folder


def _export_onnx(
    path: Path, folder: Path, feeding: tuple[str, float, float], data: _Path | None, check: bool, job: Job
) -> None:
    from lineament.calibration.record import save_calibration
    from lineament.evaluation.public_sets import PublicSets
    from lineament.training.own_encoder import own_encoder

    with drafting(folder) as draft:
        card = own_encoder(path, *feeding, folder.absolute().name, draft, check)
        if data:
            card = save_calibration(card, PublicSets.around(Path(data)).calibration(card, job), draft)
        write_card(card, draft)
    if not data:
        job.note("the model embeds faces, but gives no verdict until it is calibrated")

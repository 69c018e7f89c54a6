"""Write a model folder from a run or a published checkpoint."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast, get_args

from lineament.errors import LineamentError
from lineament.jobs.job import Job
from lineament.models.cards import EncoderCard
from lineament.models.files import obtain
from lineament.models.folders import drafting
from lineament.models.registry import write_card
from lineament.training.afrn.export import write_network
from lineament.training.afrn.networks import build_network
from lineament.training.afrn.recipe import BackboneName, Model
from lineament.training.methods import method_of
from lineament.training.run_folder import RunFolder


def export_run(path: Path, folder: Path, half: bool, data: Path | None, job: Job) -> None:
    """Write a run's model folder. `data` takes the place of the recipe's `data.root`."""
    recipe = (run := RunFolder(path)).read_recipe()
    if data:
        recipe = recipe.model_copy(update={"data": recipe.data.model_copy(update={"root": data.absolute()})})
    with drafting(folder) as draft:
        if card := resolve_name(method_of(recipe).export)(run, recipe, folder.absolute().name, draft, half, job):
            write_card(card, draft)


def export_named(card: EncoderCard, folder: Path, half: bool, job: Job) -> None:
    with drafting(folder) as draft:
        (path,) = obtain([card.file])
        kept = {"name", "summary", "licence", "commercial_use", "training_data", "tested", "embedding_space"}
        _convert_checkpoint(path, card.name, card.model_dump(include=kept), draft, half, job)


def export_checkpoint(path: Path, backbone: str, folder: Path, half: bool, job: Job) -> None:
    layouts = [name for name in get_args(BackboneName) if "-ir" in name]
    if backbone not in layouts:
        raise LineamentError(f"{backbone}: unknown backbone; choose from {', '.join(layouts)}")
    facts = {
        "name": folder.absolute().name,
        "summary": f"A checkpoint of {backbone}",
        "licence": "That of the checkpoint",
        "commercial_use": False,
        "training_data": "Unknown",
        "tested": False,
    }
    with drafting(folder) as draft:
        _convert_checkpoint(path, backbone, facts, draft, half, job)


def _convert_checkpoint(path: Path, backbone: str, facts: dict[str, Any], draft: Path, half: bool, job: Job) -> None:
    model = Model(backbone=cast(BackboneName, backbone), weights=path, alignment="five-point-112", head="linear")
    write_card(write_network(build_network(model), model, facts, draft, half, [], job), draft)
    job.note("the model is uncalibrated, so it gives no verdict; `calibrate` fits one")

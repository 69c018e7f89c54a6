"""Write a model folder from a run or a published checkpoint."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
import torch

from lineament.arrays import Pixels
from lineament.errors import LineamentError
from lineament.faces.align import ALIGNMENTS
from lineament.models.cards import SFACE, TRUNK_OUTPUT, Blocks, EncoderCard
from lineament.models.encoder import CardEncoder
from lineament.models.files import obtain
from lineament.models.folders import drafting, save_file
from lineament.models.registry import write_card
from lineament.nn.face_network import FaceNetwork
from lineament.training.captions.export import export_captioned
from lineament.training.captions.recipe import CaptionRecipe
from lineament.training.describer.export import export_describer
from lineament.training.describer.recipe import DescriberRecipe
from lineament.training.description import describe
from lineament.training.lowres.export import export_lowres
from lineament.training.lowres.recipe import LowresRecipe
from lineament.training.model_folder import CHECKED_CROPS, calibrated, check_agreement
from lineament.training.networks import build_network, sface_tensor
from lineament.training.onnx_files import fold_weights, head_file, trunk_file
from lineament.training.recipe import BackboneName, Model, Recipe
from lineament.training.recipe_files import AnyRecipe
from lineament.training.reporting import SILENT, Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import prepare_validation
from lineament.training.standalone.export import export_standalone
from lineament.training.standalone.recipe import DetectorRecipe, StandaloneRecipe


def export_run(
    run: Path, folder: Path, half: bool = False, data: Path | None = None, reporter: Reporter = SILENT
) -> AnyRecipe:
    """`data` takes the place of the recipe's `data.root`."""
    recipe = RunFolder(run).read_recipe()
    if data:
        recipe = recipe.model_copy(update={"data": recipe.data.model_copy(update={"root": data.absolute()})})
    if isinstance(recipe, DetectorRecipe):
        raise LineamentError(f"{run}: a detector is exported with its encoder; give it to that run as model.detector")
    with drafting(folder) as draft:
        if isinstance(recipe, DescriberRecipe):
            export_describer(RunFolder(run), draft, half)
            return recipe
        rest = (folder.absolute().name, draft, half, reporter)
        card: EncoderCard
        match recipe:
            case CaptionRecipe():
                card = export_captioned(RunFolder(run), recipe, *rest)
            case LowresRecipe():
                card = export_lowres(RunFolder(run), recipe, *rest)
            case StandaloneRecipe():
                card = export_standalone(RunFolder(run), recipe, *rest)
            case _:
                card = _export_faces(RunFolder(run), recipe, *rest)
        write_card(card, draft)
    return recipe


def _export_faces(
    run: RunFolder, recipe: Recipe, name: str, draft: Path, half: bool, reporter: Reporter
) -> EncoderCard:
    network = build_network(recipe.model, load_weights=False)
    run.load_into(network)
    faces = prepare_validation(recipe, reporter)
    crops = [crop.pixels for crop in faces.store.read(faces.ids[:CHECKED_CROPS])]
    card = _write_network(network, recipe.model, describe(recipe, half) | {"name": name}, draft, half, crops, reporter)
    return calibrated(card, recipe, faces, draft, reporter)


def export_named(card: EncoderCard, folder: Path, half: bool = False, reporter: Reporter = SILENT) -> None:
    with drafting(folder) as draft:
        (path,) = obtain([card.file])
        kept = {"name", "summary", "licence", "commercial_use", "training_data", "tested", "embedding_space"}
        _convert_checkpoint(path, card.name, card.model_dump(include=kept), draft, half, reporter)


def export_checkpoint(path: Path, backbone: str, folder: Path, half: bool = False, reporter: Reporter = SILENT) -> None:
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
        _convert_checkpoint(path, backbone, facts, draft, half, reporter)


def _convert_checkpoint(
    path: Path, backbone: str, facts: dict[str, Any], draft: Path, half: bool, reporter: Reporter
) -> None:
    model = Model(backbone=cast(BackboneName, backbone), weights=path, alignment="five-point-112", head="linear")
    write_card(_write_network(build_network(model), model, facts, draft, half, [], reporter), draft)
    reporter.note("the model is uncalibrated, so it gives no verdict; `lineament calibrate` fits one")


def _write_network(
    network: FaceNetwork,
    model: Model,
    facts: dict[str, Any],
    draft: Path,
    half: bool,
    crops: Sequence[Pixels],
    reporter: Reporter,
) -> EncoderCard:
    fold_weights(network)
    side = ALIGNMENTS[model.alignment].side
    crops = crops or list(np.random.default_rng(0).integers(0, 256, (CHECKED_CROPS, side, side, 3), np.uint8))
    pixels = torch.from_numpy(np.stack(crops[:1])).permute(0, 3, 1, 2).float()
    if model.backbone == "sface" and network.frozen_stages:  # store only what was changed
        trunk, rest, tensor = network.frozen, network.tuned, sface_tensor(network.frozen_stages)
        start: dict[str, Any] = {"file": SFACE.file, "input_name": SFACE.input_name, "int8_ranges": SFACE.int8_ranges}
    else:
        trunk, rest, tensor = network.backbone, torch.nn.Sequential(), TRUNK_OUTPUT
        start = {"file": save_file(draft, "trunk.onnx", trunk_file(trunk, pixels, half))}
    head = save_file(draft, "head.onnx", head_file(rest, network.head, trunk(pixels), half))
    digest = hashlib.sha256((start["file"].sha256 + head.sha256).encode()).hexdigest()
    facts = {"embedding_space": f"{facts['name']}-{digest[:12]}", **facts, **start}
    card = EncoderCard(
        **facts,
        channel_order="RGB",
        alignment=model.alignment,
        dimensions=network.head.dimensions,
        blocks=Blocks(tensor=tensor, grid=round(model.blocks**0.5)),
        head=head,
    )

    encoder = CardEncoder(card, obtain(card.files), side=side, threads=1, precision="float32")
    check_agreement(card.name, encoder(crops), network(torch.from_numpy(np.stack(crops))), half, reporter)
    return card

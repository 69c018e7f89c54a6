"""Write a run of CGFR as a model folder, calibrated on strangers who share a description."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lineament.calibration.fitting.described_strangers import alike_in_attributes, embed_described
from lineament.calibration.fitting.samples import COPIES_A_PHOTO, Photos, Samples, plan_groups
from lineament.calibration.fitting.whole import LEAST_PEOPLE, fit_calibration
from lineament.calibration.record import save_calibration
from lineament.datasets.captions import read_attributes
from lineament.datasets.layout import LayoutError
from lineament.errors import LineamentError
from lineament.faces.pipeline import Pipeline
from lineament.models.cards import MINILM, SFACE, CaptionCard
from lineament.models.folders import save_file
from lineament.models.fuser import Fuser
from lineament.nn.cgfr.network import CaptionNetwork
from lineament.parallel import usable_cores
from lineament.training.captions.inputs import captions_of
from lineament.training.captions.networks import SFACE_LOCAL, FrozenIr, build_caption_network, face_shape
from lineament.training.captions.recipe import CaptionRecipe
from lineament.training.captions.task import spellings_of
from lineament.training.description import describe_captioned
from lineament.training.model_folder import CHECKED_CROPS, UNCALIBRATED, check_agreement
from lineament.training.onnx_files import convert
from lineament.training.reporting import Reporter
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, prepare_validation


def export_captioned(
    run: RunFolder, recipe: CaptionRecipe, name: str, draft: Path, half: bool, reporter: Reporter
) -> CaptionCard:
    model, network = recipe.model, build_caption_network(recipe.model)[0]
    run.load_into(network)
    network.requires_grad_(False).eval()
    channels, dimensions = face_shape(model)
    tokens = torch.zeros(1, model.tokens, MINILM.width) if model.frozen_text else torch.zeros(1, model.tokens).long()
    example = {
        "local": torch.zeros(1, channels, 14, 14),
        "face": torch.zeros(1, dimensions),  # not "embedding", which the exporter also names a node of BERT
        "tokens": tokens,
        "mask": torch.ones(1, model.tokens),
    }
    fusion = save_file(draft, "fusion.onnx", convert(network, example, ["fused", "caption"], half))
    face: dict[str, Any] = SFACE.model_dump(include={"file", "input_name", "int8_ranges"}) | {
        "local_tensor": SFACE_LOCAL
    }
    if model.weights:
        trunk = convert(FrozenIr(model), {"pixels": torch.zeros(1, 3, 112, 112)}, ["embedding", "local"], half, 0)
        face = {"file": save_file(draft, "trunk.onnx", trunk), "local_tensor": "local"}
    tokenizer = (
        None if model.frozen_text else save_file(draft, "tokenizer.json", run.read_state()["tokenizer"].encode())
    )
    card = CaptionCard(
        **describe_captioned(recipe, half),
        **face,
        name=name,
        channel_order="RGB",
        alignment=recipe.alignment,
        embedding_space=f"{name}-{hashlib.sha256(fusion.sha256.encode()).hexdigest()[:12]}",
        dimensions=dimensions,
        fusion=fusion,
        tokenizer=tokenizer,
        most_tokens=model.tokens,
        spellings=tuple(spellings_of(recipe)),
    )
    faces, fuser = prepare_validation(recipe, reporter), Fuser(card, threads=usable_cores(), precision="auto")
    captions = [own for (own,) in captions_of(faces, recipe.data, 1)]
    _check(card, network, fuser, faces, captions, half, reporter)
    return _calibrated(card, recipe, fuser, faces, captions, draft, reporter)


def _check(
    card: CaptionCard,
    network: CaptionNetwork,
    fuser: Fuser,
    faces: Faces,
    captions: list[str],
    half: bool,
    reporter: Reporter,
) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)
    crops = [crop.pixels for crop in faces.store.read(faces.ids[:CHECKED_CROPS])] or [noise]
    exported, expected = [], []
    for crop, caption in zip(crops, captions or ["a face"], strict=False):
        seen, heard = fuser.see(crop), fuser.hear(caption)
        length = int(heard.mask.sum())  # with no padding, so that this checks the mask too
        inputs = (seen.local, seen.embedding, heard.tokens[:length], heard.mask[:length])
        expected.append(network(*(torch.tensor(part[np.newaxis]) for part in inputs))[0])
        exported.append(fuser.fuse(seen, heard).embedding)
    check_agreement(card.name, exported, torch.cat(expected), half, reporter)


def _calibrated(
    card: CaptionCard,
    recipe: CaptionRecipe,
    fuser: Fuser,
    faces: Faces,
    captions: list[str],
    draft: Path,
    reporter: Reporter,
) -> CaptionCard:
    if (people := len(np.unique(faces.people))) < LEAST_PEOPLE:
        reporter.note(f"the run has {people} validation people and a calibration needs {LEAST_PEOPLE}, {UNCALIBRATED}")
        return card
    try:
        photos = alike_in_attributes(Photos.of(faces.people), read_attributes(recipe.data.root, faces.photos))
    except LayoutError as error:
        reporter.note(f"{error}, {UNCALIBRATED}")
        return card
    groups, pipeline = (
        plan_groups(photos, COPIES_A_PHOTO * len(faces)),
        Pipeline.load(card, threads=None, precision="auto"),
    )
    embedded = embed_described(pipeline, fuser, photos, groups, faces.crops, captions)
    samples = Samples.joined(list(reporter.progress(embedded, len(groups), "Calibrating")))
    source = f"Summary statistics of {len(faces):,} photos of {people:,} validation people who share descriptions"
    try:
        return save_calibration(card, fit_calibration(card, samples, source), draft)
    except LineamentError:
        reporter.note(f"the run has too few usable validation faces, {UNCALIBRATED}")
        return card

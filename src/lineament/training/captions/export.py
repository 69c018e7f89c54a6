"""Write a run of CGFR as a model folder, calibrated on strangers who share a description."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lineament.calibration.fitting.samples import COPIES_A_PHOTO, Photos, Samples, plan_groups
from lineament.calibration.fitting.whole import LEAST_PEOPLE, fit_calibration
from lineament.calibration.record import save_calibration
from lineament.datasets.captions import read_attributes
from lineament.datasets.layout import LayoutError
from lineament.errors import LineamentError
from lineament.evaluation.damaged_copies import alike_in_attributes, embed_described
from lineament.jobs.job import Job
from lineament.jobs.parallel import usable_cores
from lineament.models.cards import MINILM, CaptionCard
from lineament.models.folders import save_file
from lineament.models.fuser import Fuser
from lineament.nn.cgfr.network import CaptionNetwork
from lineament.pipeline.embedding import Pipeline
from lineament.training.captions.inputs import captions_of
from lineament.training.captions.networks import READY, FrozenIr, build_caption_network, face_shape
from lineament.training.captions.recipe import CaptionModel, CaptionRecipe, Phase1, Phase2
from lineament.training.captions.task import spellings_of
from lineament.training.model_folder import CHECKED_CROPS, UNCALIBRATED, check_agreement, licence_terms
from lineament.training.onnx_files import convert
from lineament.training.run_folder import RunFolder
from lineament.training.splits import Faces, prepare_validation


def export_captioned(
    run: RunFolder, recipe: CaptionRecipe, name: str, draft: Path, half: bool, job: Job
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
    face: dict[str, Any]
    if ready := READY.get(model.face):
        fed = {"file", "input_name", "int8_ranges", "pixel_mean", "pixel_scale"}
        face = ready.card.model_dump(include=fed) | {"local_tensor": ready.local_tensor}
    else:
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
    faces, fuser = prepare_validation(recipe, job), Fuser(card, threads=usable_cores(), precision="auto")
    captions = [own for (own,) in captions_of(faces, recipe.data, 1)]
    _check(card, network, fuser, faces, captions, half, job)
    return _calibrated(card, recipe, fuser, faces, captions, draft, job)


def _check(
    card: CaptionCard,
    network: CaptionNetwork,
    fuser: Fuser,
    faces: Faces,
    captions: list[str],
    half: bool,
    job: Job,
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
    check_agreement(card.name, exported, torch.cat(expected), half, job)


def _calibrated(
    card: CaptionCard,
    recipe: CaptionRecipe,
    fuser: Fuser,
    faces: Faces,
    captions: list[str],
    draft: Path,
    job: Job,
) -> CaptionCard:
    if (people := len(np.unique(faces.people))) < LEAST_PEOPLE:
        job.note(f"the run has {people} validation people and a calibration needs {LEAST_PEOPLE}, {UNCALIBRATED}")
        return card
    try:
        photos = alike_in_attributes(Photos.of(faces.people), read_attributes(recipe.data.root, faces.photos))
    except LayoutError as error:
        job.note(f"{error}, {UNCALIBRATED}")
        return card
    groups, pipeline = (
        plan_groups(photos, COPIES_A_PHOTO * len(faces)),
        Pipeline.load(card, threads=None, precision="auto"),
    )
    embedded = embed_described(pipeline, fuser, photos, groups, faces.crops, captions)
    samples = Samples.joined(list(job.progress(embedded, len(groups), "Calibrating")))
    source = f"Summary statistics of {len(faces):,} photos of {people:,} validation people who share descriptions"
    try:
        return save_calibration(card, fit_calibration(card, samples, source), draft)
    except LineamentError:
        job.note(f"the run has too few usable validation faces, {UNCALIBRATED}")
        return card


def describe_captioned(recipe: CaptionRecipe, half: bool) -> dict[str, Any]:
    model, data, second, paper = recipe.model, recipe.data, recipe.phase2, CaptionModel()
    phases = (recipe.phase1, second)
    lengths = (f"{phase.epochs} epochs" if phase.steps is None else f"{phase.steps:,} steps" for phase in phases)
    departures = [
        (model.face in READY, f"Face encoder: {model.face}, not an IR-18"),
        (not second.text_rate and not model.frozen_text, "The text encoder is frozen in the second phase"),
        (model.text != paper.text, f"Text encoder: {Path(model.text).name}{', frozen' * model.frozen_text}, not BERT"),
        (model.tokens != paper.tokens, f"Reads {model.tokens} tokens, not {paper.tokens}"),
        (model.fusion == "residual", "The face's and the caption's own vectors are added to the aggregation layer's"),
        (model.fusion == "face-residual", "The face's own vector is added to the aggregation layer's"),
        (
            model.conditioned and model.fusion != "linear",
            "Unlike its authors' code: a residual around self-attention, a layer norm on G, and decoupled weight decay",
        ),
        (
            model.local_channels is not None and model.fusion != "linear",
            f"The local map is narrowed to {model.local_channels} channels",
        ),
        (model.fusion not in ("full", "face-residual", "residual"), f"Fusion: the ablation's variant {model.fusion}"),
        (model.dimensions != paper.dimensions, f"Embeddings of {model.dimensions} values, not {paper.dimensions}"),
        (
            second.contrastive > 0,
            f"Second phase: contrastive loss {second.contrastive:g}, identity {second.identity:g}",
        ),
        (data.wording != "captions", f"Wording: {data.wording}, not MM-CelebA-HQ's captions"),
        (data.degrade != ("cgfr",), f"Degradations: {', '.join(dict.fromkeys(data.degrade))}"),
        (phases != (Phase1(), Phase2()), f"Schedule: {' and '.join(lengths)}, batches of {recipe.batch.size}"),
        (True, "Faces are aligned"),
        (data.classes == "people", "A class is a person, not a photo"),
        (half, "Stored as float16"),
    ]
    return licence_terms(recipe) | {
        "summary": f"CGFR (Hasan and Nasrabadi 2023) on {model.face}: verifies two faces, each with a description",
        "departures": tuple(text for applies, text in departures if applies),
    }

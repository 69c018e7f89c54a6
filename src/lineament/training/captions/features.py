"""Run CGFR's frozen encoders once, and keep what they give in the training cache."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from lineament.arrays import Floats, Pixels
from lineament.degradations.degrade import generator_for, preset
from lineament.jobs.job import Job
from lineament.jobs.parallel import usable_cores
from lineament.media.files import file_sha256
from lineament.models.cards import MINILM
from lineament.models.files import obtain
from lineament.models.runtime import image_network
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokens
from lineament.pipeline.crops import Crop
from lineament.training.array_cache import cached_array
from lineament.training.captions.networks import READY, FrozenIr
from lineament.training.captions.recipe import CLEAN, CaptionRecipe
from lineament.training.machine import on_gpu
from lineament.training.splits import Faces

_TEXTS_AT_ONCE, _BERT_BATCH = 2000, 64


def face_features(
    recipe: CaptionRecipe, faces: Faces, presets: Sequence[str], copies: int, mirror: bool, job: Job
) -> Path:
    """A file of photo x copy x values: v, then I with its channels last."""

    def version(crop: Crop, random: np.random.Generator) -> Pixels:
        name = presets[int(random.integers(len(presets)))]
        pixels = crop.pixels if name == CLEAN else crop.degraded(preset(name), random).pixels
        return pixels[:, ::-1] if mirror and random.random() < 0.5 else pixels

    def rows() -> Iterable[Floats]:
        encode = _face_encoder(recipe, copies)

        def work(crops: list[Crop]) -> Floats:
            (crop,) = crops
            random = generator_for(crop.pixels.tobytes(), seed=0)  # every model sees the same copies
            embeddings, local = encode(np.stack([version(crop, random) for _ in range(copies)]))
            return np.hstack([embeddings, local.transpose(0, 2, 3, 1).reshape(copies, -1)])[np.newaxis]

        return faces.map(work, 1, job, "Encoding faces")

    weights = file_sha256(str(recipe.model.weights)) if recipe.model.weights else b""
    key = faces.store.fingerprint(faces.ids) + weights + f"{recipe.model.face} {presets} {copies} {mirror}".encode()
    return cached_array(faces, "captioned", key, len(faces), rows)


def text_features(faces: Faces, texts: list[Tokens], encoder: TextEncoder, job: Job) -> Path:
    """A file with a row a token, one text after another."""

    def rows() -> Iterable[Floats]:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        for start in job.progress(starts, len(starts), "Encoding captions"):
            yield from (features[:, 1] for features in encoder.each(texts[start : start + _TEXTS_AT_ONCE]))

    key = repr((MINILM.file.sha256, [tokens.ids for tokens in texts])).encode()
    return cached_array(faces, "captioned", key, sum(len(tokens.ids) for tokens in texts), rows)


def bert_features(recipe: CaptionRecipe, faces: Faces, texts: list[Tokens], bert: nn.Module, job: Job) -> Path:
    """Make the file of `text_features` with a BERT that stays as it is."""
    device, halved = _device(recipe), recipe.machine.precision == "bf16-mixed"

    def rows() -> Iterable[Floats]:
        bert.to(device).eval()
        starts = range(0, len(texts), _BERT_BATCH)
        for start in job.progress(starts, len(starts), "Encoding captions"):
            part = [torch.tensor(tokens.ids) for tokens in texts[start : start + _BERT_BATCH]]
            ids = pad_sequence(part, batch_first=True, padding_value=-1).to(device)
            with torch.no_grad(), torch.autocast(device, torch.bfloat16, enabled=halved):
                features = bert(input_ids=ids.clamp(min=0), attention_mask=(ids >= 0).long()).last_hidden_state
            yield features[ids >= 0].float().cpu().numpy()

    key = hashlib.sha256(repr((halved, [tokens.ids for tokens in texts])).encode())
    for weights in bert.parameters():
        key.update(weights.detach().cpu().numpy().data)
    return cached_array(faces, "captioned", key.digest(), sum(len(tokens.ids) for tokens in texts), rows)


def _device(recipe: CaptionRecipe) -> str:
    return "cuda" if on_gpu(recipe.machine) else "cpu"


def _face_encoder(recipe: CaptionRecipe, batch: int) -> Callable[[Pixels], Sequence[Floats]]:
    if ready := READY.get(recipe.model.face):  # in the product's runtime, which is several times quicker than PyTorch
        (path,), outputs = obtain([ready.card.file]), [None, ready.local_tensor]
        cores = usable_cores()
        return image_network(
            ready.card, path, side=112, threads=cores, precision="auto", batch=batch, outputs=outputs
        ).outputs
    device = _device(recipe)
    network = FrozenIr(recipe.model).to(device)
    return lambda crops: [
        output.cpu().numpy() for output in network(torch.from_numpy(crops).to(device).permute(0, 3, 1, 2).float())
    ]

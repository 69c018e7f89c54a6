"""Run CGFR's frozen encoders once, and keep what they give in the training cache."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from lineament.arrays import Floats, Pixels
from lineament.faces.degrade import generator_for, preset
from lineament.faces.pipeline import Crop
from lineament.media.photos import file_sha256
from lineament.models.cards import MINILM, SFACE
from lineament.models.files import obtain
from lineament.models.runtime import image_network
from lineament.models.text_encoder import TextEncoder
from lineament.models.tokens import Tokens
from lineament.output_files import replacing
from lineament.parallel import Workers, usable_cores
from lineament.training.captions.networks import SFACE_LOCAL, FrozenIr, face_shape
from lineament.training.captions.recipe import CLEAN, CaptionRecipe
from lineament.training.machine import on_gpu
from lineament.training.reporting import Reporter
from lineament.training.splits import Faces

_TEXTS_AT_ONCE = 2000


def face_features(
    recipe: CaptionRecipe, faces: Faces, presets: Sequence[str], copies: int, mirror: bool, reporter: Reporter
) -> Path:
    """A file of photo x copy x values: v, then I with its channels last."""

    def version(crop: Crop, random: np.random.Generator) -> Pixels:
        name = presets[int(random.integers(len(presets)))]
        pixels = crop.pixels if name == CLEAN else crop.degraded(preset(name), random).pixels
        return pixels[:, ::-1] if mirror and random.random() < 0.5 else pixels

    def rows() -> Iterable[Floats]:
        encode = _face_encoder(recipe, copies)

        def work(row: int) -> Floats:
            (crop,) = faces.store.read(faces.ids[row : row + 1])
            random = generator_for(crop.pixels.tobytes(), seed=0)  # every model sees the same copies
            embeddings, local = encode(np.stack([version(crop, random) for _ in range(copies)]))
            return np.hstack([embeddings, local.transpose(0, 2, 3, 1).reshape(copies, -1)])

        with Workers(usable_cores() + 1) as workers:
            for _, values in reporter.progress(workers.map(work, range(len(faces))), len(faces), "Encoding faces"):
                yield values

    channels, dimensions = face_shape(recipe.model)
    weights = file_sha256(str(recipe.model.weights)) if recipe.model.weights else b""
    key = faces.store.fingerprint(faces.ids) + weights + f"{recipe.model.face} {presets} {copies} {mirror}".encode()
    return _cached(faces, key, (len(faces), copies, dimensions + channels * 14 * 14), rows)


def text_features(faces: Faces, texts: list[Tokens], encoder: TextEncoder, reporter: Reporter) -> Path:
    """A file with a row a token, one text after another."""

    def rows() -> Iterable[Floats]:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        for start in reporter.progress(starts, len(starts), "Encoding captions"):
            yield from (features[:, 1] for features in encoder.each(texts[start : start + _TEXTS_AT_ONCE]))

    key = repr((MINILM.file.sha256, [tokens.ids for tokens in texts])).encode()
    return _cached(faces, key, (sum(len(tokens.ids) for tokens in texts), MINILM.width), rows)


def _face_encoder(recipe: CaptionRecipe, batch: int) -> Callable[[Pixels], Sequence[Floats]]:
    if recipe.model.face == "sface":  # in the product's runtime, which is several times quicker than PyTorch
        (path,), outputs = obtain([SFACE.file]), [None, SFACE_LOCAL]
        cores = usable_cores()
        return image_network(
            SFACE, path, side=112, threads=cores, precision="auto", batch=batch, outputs=outputs
        ).outputs
    device = "cuda" if on_gpu(recipe.machine) else "cpu"
    network = FrozenIr(recipe.model).to(device)
    return lambda crops: [
        output.cpu().numpy() for output in network(torch.from_numpy(crops).to(device).permute(0, 3, 1, 2).float())
    ]


def _cached(faces: Faces, key: bytes, shape: tuple[int, ...], rows: Callable[[], Iterable[Floats]]) -> Path:
    path = faces.store.path.with_name(f"captioned-1-{hashlib.sha256(key).hexdigest()[:16]}.npy")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with replacing(path) as file:
                np.lib.format.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": shape})
                for values in rows():
                    file.write(torch.from_numpy(values).half().numpy().tobytes())  # NumPy's own cast is far slower
    return path

"""Poor copies of the training faces, each with SFace's embedding of its clean original."""

import hashlib

import numpy as np
import torch
from filelock import FileLock
from torch.utils.data import Dataset

from lineament.arrays import Floats, Integers
from lineament.faces.damage import poor_photo
from lineament.faces.pipeline import Pipeline
from lineament.models.cards import SFACE
from lineament.output_files import replacing
from lineament.parallel import Workers
from lineament.training.batches import Batch, Draw
from lineament.training.reporting import Reporter
from lineament.training.splits import Faces

_AT_ONCE = 32


class Examples(Dataset[Batch]):
    """A draw's poor crops, their targets and their people."""

    def __init__(self, faces: Faces, targets: Floats, mirror: bool) -> None:
        self._faces, self._targets, self._mirror = faces, targets, mirror

    def __getitem__(self, draw: Draw) -> Batch:
        rows, lucks = draw
        poor = []
        for crop, luck in zip(self._faces.store.read(self._faces.ids[rows]), lucks, strict=True):
            pixels = np.ascontiguousarray(crop.pixels[:, ::-1]) if self._mirror and luck < 0.5 else crop.pixels
            poor.append(poor_photo(pixels, np.random.default_rng(int(luck * 2**53))))
        return tuple(map(torch.from_numpy, (np.stack(poor), self._targets[rows], self._faces.people[rows])))


def clean_embeddings(faces: Faces, reporter: Reporter) -> Floats:
    """SFace's, at their natural length. They are kept beside the crops."""
    key = hashlib.sha256(faces.store.fingerprint(faces.ids) + SFACE.embedding_space.encode()).hexdigest()
    path = faces.store.path.with_name(f"embeddings-1-{key[:16]}.npy")
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            pipeline = Pipeline.load(SFACE, threads=None, precision="auto")

            def embed(ids: Integers) -> Floats:
                return np.array(pipeline.encoder([crop.pixels for crop in faces.store.read(ids)]))

            parts = np.split(faces.ids, range(_AT_ONCE, len(faces), _AT_ONCE))
            with replacing(path) as file, Workers(pipeline.workers) as workers:
                results = reporter.progress(workers.map(embed, parts), len(parts), "Embedding the clean faces")
                np.save(file, np.concatenate([embeddings for _, embeddings in results]))
    embeddings: Floats = np.load(path)
    return embeddings

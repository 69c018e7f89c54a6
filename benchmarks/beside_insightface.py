"""Lineament beside InsightFace's own code with its small models, on the same photos and cores.

usage: python benchmarks/beside_insightface.py DATA MODELS

It needs `pip install insightface`. MODELS holds scrfd_500m_bnkps.onnx and buffalo_s_recognition.onnx. Each side takes
the most central face, and a pair with a missed face counts as different. Each set is cut to its folds 1 to 3.
"""

import sys
import time
import warnings
from pathlib import Path

import cv2
import numpy as np
from insightface_loop import norm_crop, small_models
from markdown_tables import print_table

from lineament import Recognizer
from lineament.datasets.protocols import read_benchmark
from lineament.evaluation.metrics import fold_accuracy
from lineament.jobs.parallel import Workers, usable_cores

FOLDS = 3


def insightface(models: Path):
    detector, encoder = small_models(models)

    def embed(path: str) -> np.ndarray:
        boxes, landmarks = detector.detect(image := cv2.imread(path))
        if not len(boxes):
            return np.zeros(512)
        central = np.hypot(*(boxes[:, :2] + boxes[:, 2:4] - image.shape[1::-1]).T).argmin()
        return (embedding := encoder.get_feat(norm_crop(image, landmarks[central]))[0]) / np.linalg.norm(embedding)

    def embed_all(paths: list[str]) -> dict[str, np.ndarray]:
        with Workers(usable_cores()) as workers:
            return {"": np.array([embedding for _, embedding in workers.map(embed, paths)])}

    return embed_all


def ours(model: str):
    recognizer = Recognizer(model)
    scorer = recognizer.engine.judge.calibration.scorer

    def embed_all(paths: list[str]) -> dict[str, np.ndarray]:
        found = recognizer.faces_of_each(paths, face="central")
        rows = np.array([faces[0].embedding if isinstance(faces, list) else 0 * scorer.mean for _, faces in found])
        return {", cosine": rows, ", scorer": scorer(rows)}

    return embed_all


def main(data: Path, models: Path) -> None:
    sides = {"InsightFace": insightface(models)} | {f"`{model}`": ours(model) for model in ("buffalo-s", "sface")}
    cells: dict[str, list[str]] = {}
    for protocol, folder in (("lfw", "lfw"), ("cfp-fp", "cfp")):
        benchmark, peer_seconds = read_benchmark(protocol, data / folder, max_frames=None), None
        (pairs,), photo_of = benchmark.pairs, {template: sample for template, _, sample in benchmark.members}
        kept = np.isin(pairs.folds, np.unique(pairs.folds)[:FOLDS])
        used, places = np.unique(
            [[photo_of[one] for one in side[kept]] for side in (pairs.left, pairs.right)], return_inverse=True
        )
        for side, embed_all in sides.items():
            start, found = time.perf_counter(), embed_all([benchmark.samples[row].photo for row in used])
            seconds = time.perf_counter() - start
            peer_seconds = peer_seconds or seconds
            for name, rows in found.items():
                accuracy = fold_accuracy(np.vecdot(*rows[places]), pairs.same[kept], pairs.folds[kept]).value
                cells.setdefault(side + name, []).extend([f"{100 * accuracy:.2f}", f"{peer_seconds / seconds:.1f}x"])
    print_table(["Folds 1 to 3", "LFW", "Speed", "CFP-FP", "Speed"], ([name, *row] for name, row in cells.items()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", FutureWarning)
    main(Path(sys.argv[1]), Path(sys.argv[2]))

"""Read and score a list of IJB-C's size on generated embeddings, beside a plain gather-and-scikit-learn loop.

usage: python benchmarks/ijbc_scale.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import run_python
from sizes import sized

GALLERIES, PROBES, FACES, DIMENSIONS = sized(((1772, 1759), 19_593, 469_375, 512), ((20, 20), 100, 400, 512))
PAIRS = sized(15_658_489, 100_000)


def write_lists(meta: Path) -> None:
    """InsightFace's layout. Each gallery template is its own subject, and each probe belongs to one of them."""
    random, subjects = np.random.default_rng(0), sum(GALLERIES)
    subject_of = np.concatenate([np.arange(subjects), random.integers(subjects, size=PROBES)])
    templates = np.sort(
        np.concatenate([np.arange(len(subject_of)), random.integers(len(subject_of), size=FACES)])[:FACES]
    )
    faces = (f"{n}.jpg {template} {n // 4}\n" for n, template in enumerate(templates))
    (meta / "ijbc_face_tid_mid.txt").write_text("".join(faces))
    points = (f"{n}.jpg 45 61 88 60 67 79 51 99 85 98 0.98\n" for n in range(FACES))
    (meta / "ijbc_name_5pts_score.txt").write_text("".join(points))
    parts = np.split(np.arange(len(subject_of)), np.cumsum(GALLERIES))
    for name, part in zip(("gallery_G1", "gallery_G2", "probe_mixed"), parts, strict=True):
        rows = "".join(f"{template},{subject_of[template]}\n" for template in part)
        (meta / f"ijbc_1N_{name}.csv").write_text("TEMPLATE_ID,SUBJECT_ID\n" + rows)

    right = np.concatenate([parts[2], random.choice(parts[2], PAIRS - PROBES)])
    left = np.concatenate([subject_of[parts[2]], random.integers(subjects, size=PAIRS - PROBES)])
    with (meta / "ijbc_template_pair_label.txt").open("w") as file:
        for block in np.array_split(np.column_stack([left, right, left == subject_of[right]]), 100):
            file.write("%d %d %d\n" * len(block) % tuple(block.ravel().tolist()))

    centres = random.standard_normal((subjects, DIMENSIONS), np.float32)
    embeddings = centres[subject_of[templates]] + 9 * random.standard_normal((FACES, DIMENSIONS), np.float32)
    np.save(meta / "embeddings.npy", embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True))


def ours(meta: Path) -> None:
    from lineament.datasets.protocols import read_benchmark
    from lineament.evaluation.outcome import figures_to_json, judge_benchmark

    benchmark = read_benchmark("ijb-c", meta.parent)
    embeddings = np.load(meta / "embeddings.npy")
    outcome = figures_to_json(judge_benchmark(benchmark, embeddings, embeddings).figures)
    (meta / "ours").write_text(f"{outcome['tar_at_far']['0.0001']:.4f}")


def peer(meta: Path) -> None:
    """1:1 only: pool a template at a time, gather 100,000 pairs at a time, and call `roc_curve`."""
    from sklearn.metrics import roc_curve

    templates, media = np.loadtxt(meta / "ijbc_face_tid_mid.txt", int, usecols=(1, 2), unpack=True)
    pairs, embeddings = np.loadtxt(meta / "ijbc_template_pair_label.txt", int), np.load(meta / "embeddings.npy")
    pooled = []
    for template in np.unique(templates):
        rows = np.flatnonzero(templates == template)
        total = sum(embeddings[rows[media[rows] == medium]].mean(axis=0) for medium in np.unique(media[rows]))
        pooled.append(total / np.linalg.norm(total))
    pooled = np.array(pooled)
    blocks = np.array_split(pairs, len(pairs) // 100_000)
    scores = np.concatenate([(pooled[block[:, 0]] * pooled[block[:, 1]]).sum(axis=1) for block in blocks])
    fars, tars, _ = roc_curve(pairs[:, 2], scores)
    (meta / "peer").write_text(f"{tars[fars <= 1e-4][-1]:.4f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        meta = Path(name, "meta")
        meta.mkdir()
        write_lists(meta)
        costs = {side: run_python(__file__, side, meta) for side in ("ours", "peer")}
        for side, cost in costs.items():
            print(f"{side}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, TAR at 1e-4 {(meta / side).read_text()}")
        print(f"{costs['peer'].seconds / costs['ours'].seconds:.1f}x")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        {"ours": ours, "peer": peer}[sys.argv[1]](Path(sys.argv[2]))
    else:
        main()

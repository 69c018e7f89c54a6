"""Search and group large galleries of generated embeddings. Searching is set against FAISS's flat index.

usage: python benchmarks/gallery_scale.py WORK [search] [group]

Needs `pip install faiss-cpu`, and 2 GB in WORK. Each step is a process of its own, so that its memory is its own.
"""

import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import run_python
from sizes import sized

from lineament import Face, Gallery, Measures, Recognizer
from lineament.clustering import linkage
from lineament.drawing.demo_scene import portraits

SIZES, FACES_EACH, TOP = sized((100_000, 1_000_000), (1300,)), 5, 5
GOOD = Measures(size=112, blur=0.1, noise=3, contrast=45, turn=5, norm=12)
BATCHES = (1, 256)


def embeddings_of(people: np.ndarray, seed: int) -> np.ndarray:
    """Two faces of one person have a cosine of about 0.65."""
    centres = np.random.default_rng(0).standard_normal((people.max() + 1, 128), np.float32)[people]
    faces = centres + 0.73 * np.random.default_rng(seed).standard_normal(centres.shape, np.float32)
    return faces / np.linalg.norm(faces, axis=1, keepdims=True)


def generate(path: Path, people: np.ndarray, *, named: bool) -> None:
    Gallery(path).close()
    with closing(sqlite3.connect(path)) as connection, connection:
        names = ((person + 1, f"Person {person}") for person in range(people.max() + 1) if named)
        connection.executemany("INSERT INTO people (id, name) VALUES (?, ?)", names)
        photos = ((row + 1, f"/photos/{row}.jpg".encode(), row.to_bytes(32)) for row in range(len(people)))
        connection.executemany("INSERT INTO photos VALUES (?, ?, ?, 640, 480, NULL, NULL)", photos)
        faces = (
            (row + 1, row + 1, person + 1 if named else None, bytes(40), *GOOD, embedding.tobytes())
            for row, (person, embedding) in enumerate(zip(people.tolist(), embeddings_of(people, 1), strict=True))
        )
        connection.executemany(
            "INSERT INTO faces VALUES (?, ?, ?, 'sface', 0, 0, 99, 99, ?, 1, ?, ?, ?, ?, ?, ?, ?)", faces
        )


def best_seconds(work, rounds: int = 5) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def as_faces(embeddings: np.ndarray) -> list[Face]:
    unplaced = {"box": (0, 0, 0, 0), "landmarks": (), "confidence": 1, "crop": None, "reasons": (), "measures": GOOD}
    return [Face(quality=0.8, embedding=row, **unplaced) for row in embeddings]


def search(path: str) -> None:
    """All of `identify` but finding and embedding the probes' faces."""
    probes = [("", [face], None) for face in as_faces(embeddings_of(np.arange(256), 2))]
    recognizer, start = Recognizer(), time.perf_counter()
    with Gallery(path, recognizer) as gallery:
        gallery.parts.identify(probes[:1], TOP, 0.01)
        ready = time.perf_counter() - start
        seconds = [best_seconds(lambda size=size: gallery.parts.identify(probes[:size], TOP, 0.01)) for size in BATCHES]
        firsts = [found.candidates[0].face_id for (found,) in gallery.parts.identify(probes, TOP, 0.01)]
        after = []
        for number in range(5):
            gallery.enroll(f"New {number}", next(iter(portraits().values())))
            after.append(best_seconds(lambda: gallery.parts.identify(probes[:1], TOP, 0.01), 1))
            gallery.correct.undo()
            gallery.parts.identify(probes[:1], TOP, 0.01)
    np.savez(f"{path}.npz", ready=ready, seconds=seconds, firsts=firsts, after=np.median(after))


def group(path: str, how: str) -> None:
    if how == "exact":
        linkage.EXACT_UNDER = sys.maxsize
    with Gallery(path) as gallery:
        gallery.group()


def grouping(work: Path) -> None:
    """A few people are in thousands of photos, and many in one."""
    from sklearn.metrics import pair_confusion_matrix

    for size, how in ((SIZES[0], "exact"), *((size, "usual") for size in SIZES)):
        path, chances = work / "unnamed.db", 1 / np.arange(max(size // 10_000, 1), size * 3 // 10)
        people = np.random.default_rng(0).choice(len(chances), size, p=chances / chances.sum())
        path.unlink(missing_ok=True)
        generate(path, people, named=False)
        cost, labels = run_python(__file__, "--group", path, how), -1 - np.arange(size)
        with closing(sqlite3.connect(path)) as connection:
            ids, groups = np.array(
                connection.execute("SELECT face_id, group_id FROM placements WHERE group_id").fetchall()
            ).T
        labels[ids - 1] = groups
        (_, wrong), (missed, right) = pair_confusion_matrix(people, labels)
        quality = f"precision {right / (right + wrong):.4f}, recall {right / (right + missed):.4f}"
        found = f"{len(np.unique(groups)):,} groups for {(np.bincount(people) > 1).sum():,} people seen twice"
        print(
            f"grouping {size:,}, {how}: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB, {quality}, {found}", flush=True
        )


def searching(work: Path) -> None:
    import faiss

    for size in SIZES:
        path, people = work / f"named-{size}.db", np.random.default_rng(0).permutation(size) // FACES_EACH
        if not path.exists():
            generate(path, people, named=True)
        cost, ours = run_python(__file__, "--search", path), np.load(f"{path}.npz")
        flat, probes = faiss.IndexFlatIP(128), embeddings_of(np.arange(256), 2)
        flat.add(embeddings_of(people, 1))
        agree = (flat.search(probes, TOP)[1][:, 0] + 1 == ours["firsts"]).sum()
        print(f"{size:,} faces: ready in {ours['ready']:.2f} s, {cost.megabytes:.0f} MB, {agree} of 256 as FAISS")
        for batch, seconds in zip(BATCHES, ours["seconds"], strict=True):
            theirs = best_seconds(lambda flat=flat, some=probes[:batch]: flat.search(some, TOP))
            print(f"  {batch} at once: {1000 * seconds:.1f} ms against {1000 * theirs:.1f}, or {seconds / theirs:.2f}x")
        print(f"  straight after an enrolment: {ours['after'] / ours['seconds'][0]:.2f}x a plain search", flush=True)


if __name__ == "__main__":
    if sys.argv[1].startswith("--"):
        {"--search": search, "--group": group}[sys.argv[1]](*sys.argv[2:])
    else:
        Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
        for part in sys.argv[2:] or ("search", "group"):
            {"search": searching, "group": grouping}[part](Path(sys.argv[1]))

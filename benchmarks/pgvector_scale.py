"""Search in PostgreSQL against exact search of the same generated gallery in a file.

usage: python benchmarks/pgvector_scale.py WORK ADDRESS [FACES]

ADDRESS is an empty database. Give the server enough `maintenance_work_mem` to build the index in memory.
"""

import sys
import time
from pathlib import Path

import numpy as np
import psycopg
from gallery_scale import FACES_EACH, TOP, as_faces, embeddings_of, generate
from sizes import sized

from lineament import Gallery

PROBES = sized(500, 4)


def main(work: Path, address: str, size: int) -> None:
    path, people = work / f"named-{size}.db", np.random.default_rng(0).permutation(size) // FACES_EACH
    if not path.exists():
        generate(path, people, named=True)
    strangers = np.random.default_rng(3).standard_normal((PROBES, 128), np.float32)
    kinds = {
        "enrolled people": embeddings_of(np.arange(PROBES), 2),
        "strangers": strangers / np.linalg.norm(strangers, axis=1, keepdims=True),
    }
    with Gallery(path) as file, psycopg.connect(address, autocommit=True) as connection:
        if not connection.execute("SELECT to_regclass('faces')").fetchone()[0]:
            start = time.perf_counter()
            file.copy(address)
            print(f"{size:,} faces copied and indexed in {time.perf_counter() - start:.0f} s")
        whole, index = connection.execute(
            "SELECT pg_database_size(current_database()), coalesce(pg_relation_size(to_regclass('faces_near')), 0)"
        ).fetchone()
        print(f"{whole / size:.0f} bytes a face with no crops, of which {index / size:.0f} are the index")
        with Gallery(address) as remote:
            for kind, embeddings in kinds.items():
                found, seconds = [], []
                for gallery in (file, remote):
                    start = time.perf_counter()
                    found.append(
                        [gallery.parts.identify([("", [face], None)], TOP, 0.01)[0][0] for face in as_faces(embeddings)]
                    )
                    seconds.append((time.perf_counter() - start) / PROBES)
                named, first = (
                    np.mean([key(one) == key(other) for one, other in zip(*found, strict=True)])
                    for key in (lambda one: one.person, lambda one: one.candidates[0].person)
                )
                print(
                    f"{kind}: exact search names {np.mean([bool(one.person) for one in found[0]]):.1%}; the same name "
                    f"or none for {named:.1%}, the same first candidate for {first:.1%}; "
                    f"{1000 * seconds[1]:.0f} ms a probe against {1000 * seconds[0]:.0f}"
                )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 1_000_000)

"""What a description adds to `identify`, once loaded, as a multiple of the time that a small photo takes.

usage: python benchmarks/describe_speed.py LFW_PHOTOS
"""

import sys
import tempfile
import time
from pathlib import Path

from sizes import sized

from lineament import Gallery

DESCRIPTIONS = Path(__file__).with_name("free_descriptions.txt")
ENROLLED, PROBES = sized((1000, 100), (4, 2))


def seconds(work, *arguments, **options) -> float:
    start = time.perf_counter()
    list(work(*arguments, **options))
    return time.perf_counter() - start


def main(root: Path) -> None:
    texts, photos = (
        DESCRIPTIONS.read_text().splitlines()[1:][:PROBES],
        [min(one.iterdir()) for one in sorted(root.iterdir())],
    )
    probes = photos[-len(texts) :]
    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder, "people.db")) as gallery:
        list(gallery.enroll_each(((photo.parent.name, photo) for photo in photos[:ENROLLED]), face="central"))
        loading = seconds(map, gallery.search, texts[:1])
        plain, described = (
            min(seconds(gallery.identify_each, probes, face="central", describe=given) for _ in range(3))
            for given in (None, texts)
        )
        searching = seconds(map, gallery.search, texts)
    print(f"a small photo takes {1000 * plain / len(probes):.1f} ms, in a gallery of {ENROLLED:,}")
    print(f"a description adds {described / plain - 1:.2f} photos' time, and a search takes {searching / plain:.2f}")
    print(f"the first search, which loads the text model and reads the crops, takes {loading:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Find the prints on made album pages, and none in ordinary photos.

usage: python benchmarks/album_pages.py DATA
"""

import random
import sys
from pathlib import Path

import numpy as np
from markdown_tables import print_table
from PIL import Image
from sizes import sized

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from made_albums import PAPERS, album_page

from lineament.media.album_pages import AlbumPrint, find_prints, print_at
from lineament.media.photos import Photo


def main(data: Path) -> None:
    chance, family, rows = random.Random(0), sorted((data / "family").glob("*/*")), []
    for paper in PAPERS:
        found, right = [], 0
        for _ in range(pages := sized(50, 1)):
            page, centres = album_page([Image.open(one) for one in chance.sample(family, 6)], chance, paper)
            prints = [AlbumPrint(None, box) for box in find_prints(Photo(np.asarray(page)))]
            numbers = [print_at(prints, None, centre * 2) for centre in centres]
            found += [bool(number) and numbers.count(number) == 1 for number in numbers]
            right += numbers == [*range(1, len(prints) + 1)]
        rows.append([paper.title(), f"{np.mean(found):.1%}", f"{right} of {pages}"])
    print_table(["Paper", "Prints found", "Pages that are wholly right"], rows)
    for name, pattern in {"crowds": "*.jpg", "family": "*/*", "lfw": "lfw/*/*2.jpg"}.items():
        split = [bool(find_prints(Photo(photo))) for photo in sorted((data / name).glob(pattern))]
        print(f"{name}: {sum(split)} of {len(split):,} photos are taken for a page")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

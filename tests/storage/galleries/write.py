"""Wrote the galleries beside it, each with an earlier release on the path. They hold no picture.

usage: PYTHONPATH=CHECKOUT/src:tests python tests/storage/galleries/write.py /photos tests/storage/galleries/N.db

Formats 1 to 7 are by the commits a3292eb, c1f2834, b377125, 9a4baac, 1bb6902, 0c48f42 and 2733c35.
"""

import sys
from pathlib import Path

from scenes import STRANGER, album, face_in, head, saved

from lineament import Gallery

if __name__ == "__main__":
    root = album(Path(sys.argv[1]))
    with Gallery(sys.argv[2]) as gallery:
        gallery.enroll("Grace", root / "both.jpg", face=1, description="glasses", crops=False)
        gallery.enroll("Zoë", root / "space/b1.jpg", crops=False)
        gallery.enroll("Gone", saved(head(STRANGER), root / "gone.png"), crops=False)
        gallery.forget("Gone")
        if hasattr(gallery, "scan"):
            gallery.scan(root, crops=False)
            gallery.group()
            gallery.correct.reject([face_in(gallery, "a2.jpg").face_id])
            gallery.rename("Zoë", "Eileen")

"""Wrote the galleries beside it, each with an earlier release on the path. They hold no picture.

usage: PYTHONPATH=CHECKOUT/src:tests python tests/storage/galleries/write.py /photos tests/storage/galleries/N.db

Format 1 is by the commit a3292eb, format 2 by c1f2834, format 3 by b377125, and format 4 by 9a4baac.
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

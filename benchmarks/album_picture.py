"""Take the guide's picture of an album: a photo's page, the same on paper, and a life on a phone.

usage: python benchmarks/album_picture.py OUT.jpg
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import pypdfium2
from page_picture import two_portraits
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from lineament import Gallery
from lineament.drawing.demo_scene import portraits

HEIGHT, GAP = 640, 16


def main(output: str, work: Path) -> None:
    with Gallery(work / "archive.db") as gallery:
        gallery.scan(both := two_portraits(work))
        for (name, portrait), face_id in zip(portraits().items(), gallery.browse.rows(1)[0], strict=True):
            gallery.enroll(name, portrait)
            gallery.correct.name_faces([face_id], name)
        gallery.correct.life("Grace Hopper", born="1906-12-09", died="1992-01-01", other_names=["Grace Murray"])
        gallery.correct.annotate(portraits()["Grace Hopper"], date="1984")
        gallery.correct.annotate(both, caption="Two portraits, joined and toned")
        gallery.share.album(album := work / "album", title="Two pioneers")
    with sync_playwright() as playwright:
        browser, parts = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        for name, width in (("people/1", 390), ("photos/0/1", 820)):
            page = browser.new_page(viewport={"width": width, "height": HEIGHT})
            page.goto((album / f"{name}.html").as_uri(), wait_until="networkidle")
            parts.insert(0, Image.open(io.BytesIO(page.screenshot())))
        printed = pypdfium2.PdfDocument(page.pdf(format="A4"))[0].render().to_pil()
    parts.insert(1, ImageOps.contain(printed, (HEIGHT, HEIGHT), Image.Resampling.LANCZOS))
    picture, left = Image.new("RGB", (sum(one.width + GAP for one in parts) + GAP, HEIGHT + 2 * GAP), "#8c867e"), GAP
    for part in parts:
        picture.paste(part, (left, GAP))
        left += part.width + GAP
    picture.save(output, quality=85)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))

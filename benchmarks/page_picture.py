"""Take the README's picture of the page, from the demo's two public-domain portraits.

usage: python benchmarks/page_picture.py OUT.jpg
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

from lineament import Gallery
from lineament.drawing.demo_scene import portraits


def two_portraits(work: Path) -> Path:
    hopper, collins = portraits().values()
    both = Image.new("RGB", (1024, 512))
    both.paste(ImageOps.mirror(Image.open(hopper)), (0, -30))
    both.paste(Image.open(collins).crop((75, 0, 375, 300)).resize((512, 512)), (512, 0))
    ImageOps.colorize(both.convert("L"), "#2b1a0c", "#fff3dc").save(photo := work / "two portraits.png")
    return photo


def main(output: str, work: Path) -> None:
    photo = two_portraits(work)
    with Gallery(work / "archive.db") as gallery:
        gallery.scan(photo)
        for name, portrait in portraits().items():
            gallery.enroll(name, portrait)
        right = max(gallery.browse.photo(1).faces, key=lambda face: face.box[0])
        gallery.correct.name_faces([right.face_id], [*portraits()][1])
        gallery.correct.annotate(photo, caption="Two portraits, joined and toned")
    line = [sys.executable, "-m", "lineament", "serve", work / "archive.db", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 760})
            page.goto(re.search(r"http\S+", server.stdout.readline())[0] + "#/photos/1")
            page.wait_for_selector(".question[data-ready=true]")
            page.wait_for_selector(".frame img")
            page.wait_for_load_state("networkidle")
            page.screenshot(path=output, quality=85)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))

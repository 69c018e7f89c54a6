"""Album pages, group photos and family trees, made from portraits and names. The benchmarks use them too."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

PAPERS = {"black": (28, 26, 25), "grey": (128, 126, 120), "cream": (226, 214, 186), "white": (250, 250, 248)}
_CELL = 420


def album_page(pictures, chance, paper="black", across=3):
    """Tilted prints, some with a white border, on grainy paper with writing. Gives the page and their centres."""
    size = (across * _CELL + 60, -(-len(pictures) // across) * _CELL + 60)
    random = np.random.default_rng(chance.randrange(2**32))
    shade = np.linspace(-1, 1, size[0])[:, None] * chance.uniform(-6, 6) + random.normal(0, 2.5, (*size[::-1], 1))
    page, centres = Image.fromarray((PAPERS[paper] + shade).clip(0, 255).astype(np.uint8)), []
    for at, picture in enumerate(pictures):
        shown = ImageOps.contain(picture.convert("RGB"), (chance.randint(230, 310),) * 2)
        shown = ImageOps.expand(shown, chance.choice([0, 10]), (240, 236, 226)).convert("RGBA")
        shown = shown.rotate(chance.uniform(-6, 6), Image.Resampling.BICUBIC, expand=True)
        x, y = (30 + int((place + 0.5) * _CELL) + chance.randint(-12, 12) for place in divmod(at, across)[::-1])
        page.paste(shown, (x - shown.width // 2, y - shown.height // 2), shown)
        ink = "white" if paper == "black" else "navy"
        ImageDraw.Draw(page).text((x - 80, y + shown.height // 2 + 6), "At the farm, 1932", ink, font_size=20)
        centres.append((x, y))
    page.save(file := io.BytesIO(), "JPEG", quality=85)
    return Image.open(file), centres


def group_photo(rows, tilt=0.0):
    """Rows of portraits that overlap as people do, the back row first."""
    photo = Image.new("RGB", (150 * max(map(len, rows)) + 60, 190 * len(rows) + 80), (120, 130, 110))
    for level, row in enumerate(rows):
        for at, portrait in enumerate(row):
            x = (photo.width - 150 * len(row)) // 2 + 150 * at
            corner = (x, 30 + 190 * level + 14 * (at % 2) + round(tilt * (x - photo.width / 2)))
            photo.paste(ImageOps.fit(portrait, (156, 210)), corner)
    return photo


def person(record, name, born=None, died=None):
    events = [f"1 {tag}\n2 DATE {date}\n" for tag, date in (("BIRT", born), ("DEAT", died)) if date]
    return f"0 @{record}@ INDI\n1 NAME {name}\n{''.join(events)}"


def family(record, parents, children=()):
    members = [*zip(("HUSB", "WIFE"), parents, strict=False), *(("CHIL", child) for child in children)]
    return f"0 @{record}@ FAM\n" + "".join(f"1 {role} @{one}@\n" for role, one in members)


def gedcom(*records, version="5.5.1"):
    return f"0 HEAD\n1 GEDC\n2 VERS {version}\n{'1 CHAR UTF-8' * (version < '7')}\n{''.join(records)}0 TRLR\n"


def saved_tree(path, *records):
    Path(path).write_text(gedcom(*records), "utf-8")
    return path

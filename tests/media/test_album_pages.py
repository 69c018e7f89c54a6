import random

import numpy as np
import pytest
from made_albums import PAPERS, album_page
from PIL import Image, ImageOps
from scenes import COLLINS, HOPPER, STRANGER, head

from lineament.media.album_pages import AlbumPrint, find_prints, print_at
from lineament.media.photos import Photo

PICTURES = [head(one) for one in (HOPPER, COLLINS, STRANGER, COLLINS, HOPPER)]


def numbers_at(page, centres):
    prints = [AlbumPrint(None, box) for box in find_prints(Photo(np.asarray(page)))]
    return len(prints), [print_at(prints, None, centre * 2) for centre in centres]


@pytest.mark.parametrize("paper", PAPERS)
def test_each_print_is_found_in_reading_order(paper):
    assert numbers_at(*album_page(PICTURES, random.Random(0), paper)) == (5, [1, 2, 3, 4, 5])


def test_a_page_on_a_scanners_bed():
    page, centres = album_page(PICTURES, random.Random(0))
    assert numbers_at(ImageOps.expand(page, 70, "white"), [(x + 70, y + 70) for x, y in centres]) == (
        5,
        [1, 2, 3, 4, 5],
    )


def test_one_mounted_print_is_an_ordinary_photo():
    assert numbers_at(album_page(PICTURES[:1], random.Random(0))[0], []) == (0, [])


def test_ordinary_photos_have_no_prints(shared):
    photos = [*(shared / "photos").rglob("*.jpg")]
    assert len(photos) > 200
    assert [photo for photo in photos if numbers_at(Image.open(photo).convert("RGB"), [])[0]] == []

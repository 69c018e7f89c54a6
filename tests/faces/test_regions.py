"""Only the parts of a photo that may hold a face are searched, and no face is lost by that."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import COLLINS, HOPPER, SAMPLES, head, page

from lineament.faces.detection import Detection
from lineament.faces.mosaic import mosaic_of
from lineament.faces.tiles import tiles_of
from lineament.media.photos import Photo
from lineament.models.runtime import Network


@pytest.fixture
def shown(monkeypatch):
    """How many pixels each picture has that a network is shown."""
    sizes, run = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda self, images: sizes.append(images.size // 3) or run(self, images))
    return sizes


@pytest.fixture
def search_all_over(recognizer, monkeypatch):
    """Call it to make the detector look for turned faces everywhere."""
    detector = recognizer.engine.pipeline.finder.detector
    levels = detector.card.confidences.model_copy(update={"trace": None})
    return lambda: monkeypatch.setattr(detector, "card", detector.card.model_copy(update={"confidences": levels}))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_traces_lead_to_the_turned_prints_that_a_whole_search_finds(recognizer, shared, search_all_over, degrees):
    ground, pages = Image.open(SAMPLES / "coffee.png").resize((1000, 750)), []
    for number, photo in enumerate(sorted(shared.glob("photos/strangers/*.jpg"))[:16]):
        side, corner = 80 + 8 * number, (20 + 25 * number, 500 - 28 * number)
        lying = Image.open(photo).resize((side, side)).rotate(degrees)
        album = page((1000, 750), (ground, (0, 0)), (head(HOPPER, 200), (780, 20)), (lying, corner))
        pages.append((album, recognizer.faces(photo, face="central")[0].embedding))

    def found():
        return np.array([any(face.embedding @ own > 0.5 for face in recognizer.faces(album)) for album, own in pages])

    guided = found()
    search_all_over()
    assert (guided >= found()).all()
    assert guided.sum() >= 15  # the smallest are at the limit of either search


def test_turned_faces_are_not_looked_for_where_there_is_no_trace_of_one(recognizer, shown, search_all_over):
    portrait = page((1000, 750), (head(HOPPER, 400), (300, 100)))
    (face,), guided = recognizer.faces(portrait), sum(shown)
    search_all_over()
    assert [each.box for each in recognizer.faces(portrait)] == [face.box]
    assert guided < 0.7 * (sum(shown) - guided)


def test_a_place_in_a_mosaic_is_the_same_place_in_the_photo():
    pixels, spots = np.zeros((1500, 2000, 3), np.uint8), np.array([(205.5, 1200.5), (1700.5, 330.5), (40.5, 30.5)])
    for x, y in spots.astype(int):
        pixels[y - 19 : y + 21, x - 19 : x + 21] = 255
    mosaic = mosaic_of(Photo(pixels), np.hstack([spots - 50, spots + 50]), 0.224, [96, 128, 224])
    assert (len(mosaic.pixels), len(mosaic.slots)) == (128, 3)
    placed = []
    for left, top, width, height in mosaic.slots:
        light = mosaic.pixels[top : top + height, left : left + width, 0]
        centre = [np.average(axis, weights=light) for axis in np.indices(light.shape)[::-1]] + np.array([left, top])
        placed.append(mosaic.in_photo(Detection(np.append(centre - 4, centre + 4), np.zeros((5, 2)), 1)))
    np.testing.assert_allclose(sorted(face.centre.tolist() for face in placed), sorted(spots.tolist()), atol=0.7)


def test_traces_all_over_a_photo_make_no_mosaic():
    corners = np.indices((10, 7)).reshape(2, -1).T * 100.0
    assert mosaic_of(Photo(page((1000, 750))), np.hstack([corners, corners + 60]), 0.448, [128, 224, 320]) is None


@given(st.integers(257, 2600), st.integers(257, 1400), st.floats(0, 1), st.floats(0, 1))
def test_a_mark_on_a_plain_picture_is_kept_with_its_surroundings(width, height, across, down):
    picture, x, y = np.full((height, width, 3), 90, np.uint8), int(across * (width - 4)), int(down * (height - 4))
    picture[y : y + 4, x : x + 4] = 97
    tiles = [(*corner.astype(int), *tile.shape[1::-1]) for corner, tile in tiles_of(picture)]
    assert all(left % 32 == top % 32 == 0 and max(size) <= 256 for left, top, *size in tiles)
    assert any(
        left <= max(x - 32, 0)
        and top <= max(y - 32, 0)
        and left + across >= min(x + 36, width)
        and top + down >= min(y + 36, height)
        for left, top, across, down in tiles
    )


def test_a_face_in_the_dark_is_found_and_the_dark_around_it_is_not_searched(recognizer, shown):
    dark = np.zeros((3000, 4000, 3), np.uint8)
    dark[2000:2600, 3000:3600] = np.asarray(head(COLLINS, 600)) * 0.15
    assert len(recognizer.faces(dark)) == 1
    assert max(shown) <= 256**2

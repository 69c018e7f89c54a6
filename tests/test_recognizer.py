import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from scenes import COLLINS, HOPPER, STRANGER, couple, head, page, retaken

import lineament
from lineament import LineamentError, PhotoError, Recognizer


def test_one_person_matches_and_two_do_not(recognizer):
    same, different = recognizer.verify(HOPPER, retaken(HOPPER)), recognizer.verify(HOPPER, COLLINS)
    assert (same.match, same.verdict, different.match, different.verdict) == (True, "same", False, "different")
    assert different.score < different.threshold
    assert same.fmr_at_score < same.fmr == 1e-4 < different.fmr_at_score


def test_every_kind_of_source_gives_the_same_face(recognizer):
    image = Image.open(COLLINS)
    sources = [str(COLLINS), COLLINS.read_bytes(), image, np.asarray(image)]
    assert [recognizer.verify(COLLINS, source).score for source in sources] == pytest.approx([1] * 4, abs=1e-5)


def test_results_are_frozen(recognizer):
    (face,) = recognizer.faces(HOPPER)
    with pytest.raises(dataclasses.FrozenInstanceError):
        face.quality = 1
    with pytest.raises(ValueError, match="read-only"):
        face.embedding[0] = 1


def test_threads_and_batches_give_the_results_of_one_at_a_time(recognizer):
    photos = [head(HOPPER), couple(), page((50, 50)), head(COLLINS), head(STRANGER)] * 16
    expected = np.array([face.embedding for photo in photos[:5] for face in recognizer.faces(photo)] * 16)
    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(recognizer.faces, photos))
    streamed = [faces for _, faces in recognizer.faces_of_each(photos)]
    for results in (threaded, streamed):
        assert np.array([face.embedding for faces in results for face in faces]) == pytest.approx(expected, abs=1e-4)


def test_a_stream_survives_bad_files_and_reads_little_ahead(recognizer):
    taken = []

    def endless():
        while True:
            taken.append(b"junk" if len(taken) == 1 else head(HOPPER))
            yield taken[-1]

    results = Recognizer(threads=2).faces_of_each(endless())
    kinds = [type(next(results)[1]) for _ in range(3)]
    results.close()
    assert kinds == [list, PhotoError, list]
    assert len(taken) < 200


@pytest.mark.parametrize("precision", ["auto", "int8", "bfloat16"])
def test_precisions_agree_so_a_gallery_can_be_carried(precision):
    photos = [HOPPER, COLLINS, STRANGER, head(HOPPER, 90), retaken(COLLINS)]
    exact, quick = (
        np.array([faces[0].embedding for _, faces in Recognizer(precision=name).faces_of_each(photos)])
        for name in ("float32", precision)
    )
    assert (exact * quick).sum(axis=1).mean() > 0.99


def test_an_aligned_crop_of_any_size_is_resized_and_not_searched(recognizer):
    (face,) = recognizer.faces(HOPPER)
    (again,) = recognizer.faces(Image.fromarray(face.crop).resize((300, 300)), aligned=True)
    assert again.box == (0, 0, 300, 300)
    assert again.embedding @ face.embedding > 0.98
    with pytest.raises(PhotoError, match="must be square"):
        recognizer.faces(HOPPER, aligned=True)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("grain", [0, 3, 10, 40])
def test_two_blank_squares_never_match(recognizer, level, grain):
    square = np.random.default_rng(0).normal(level, grain, (112, 112, 3)).clip(0, 255).astype(np.uint8)
    result = recognizer.verify(square, square, aligned=True, fmr=0.1)
    assert (result.match, result.verdict) == (False, "inconclusive")
    assert np.isfinite([result.score, result.threshold, result.fmr_at_score]).all()


@pytest.mark.parametrize(
    "settings", [{"model": "nope"}, {"threads": 0}, {"precision": "int3"}, {"calibration": "gone"}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(LineamentError, match=str(*settings.values())):
        Recognizer(**settings)


def test_every_public_name_resolves():
    assert [
        getattr(lineament, name).__name__.removeprefix("lineament.") for name in lineament.__all__
    ] == lineament.__all__

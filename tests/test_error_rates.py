"""Quality, thresholds and calibrations."""

import itertools
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import COLLINS, HOPPER, head, retaken, saved

from lineament import LineamentError, Recognizer
from lineament.evaluation.calibrating import LabelledFaces, refit
from lineament.evaluation.realised import realised_rates
from lineament.faces.damage import shaken
from lineament.faces.degrade import generator_for, preset
from lineament.matching.decisions import Judge
from lineament.matching.thresholds import Thresholds, rate_for_any, rate_for_each
from lineament.models.calibration import BUILT_IN_FOLDER, load_calibration
from lineament.models.cards import SFACE

CALIBRATION = load_calibration(SFACE)
THRESHOLDS = Thresholds(CALIBRATION.table)
qualities = st.floats(0, 1)
rates = st.floats(-9, -0.4).map(lambda exponent: 10**exponent)


def degraded(crop, name):
    return preset(name)(crop, generator_for(crop.tobytes(), 0))


def arrays(faces):
    return np.array([face.embedding for face in faces]), np.array([face.measures for face in faces])


@pytest.fixture(scope="module")
def crop(recognizer):
    return recognizer.faces(HOPPER)[0].crop


@pytest.fixture(scope="module")
def lfw(recognizer, shared):
    photos = sorted((shared / "photos/people").glob("*/*.jpg"))
    return np.arange(len(photos)) // 4, [face for _, (face,) in recognizer.faces_of_each(photos, face="central")]


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (["small-56", "small-28", "small-16"], "too_small"),
        (["blur-1", "blur-3", "blur-6"], "blurred"),
        (["noise-10", "noise-30", "noise-80"], "noisy"),
    ],
)
def test_quality_falls_with_damage_and_names_it(recognizer, crop, steps, reason):
    faces = [recognizer.faces(image, aligned=True)[0] for image in [crop, *(degraded(crop, step) for step in steps)]]
    assert all(better.quality > worse.quality for better, worse in itertools.pairwise(faces))
    assert (faces[0].reasons, faces[-1].reasons) == ((), (reason,))


@pytest.mark.parametrize("photo", [HOPPER, COLLINS])
def test_an_enlarged_small_face_is_still_poor(recognizer, photo):
    face = recognizer.faces(head(photo, 32).resize((800, 800), Image.Resampling.LANCZOS))[0]
    assert face.quality < 0.4
    assert face.reasons == ("blurred",)


def test_profiles_are_turned_away(recognizer, shared):
    faces = [recognizer.faces(photo, face="central")[0] for photo in shared.glob("photos/poses/*/profile_*.jpg")]
    poor = [face for face in faces if face.reasons]
    assert np.mean(["turned_away" in face.reasons for face in poor]) > 0.8


def test_a_face_too_poor_to_tell_is_never_called_different(recognizer, crop):
    other = recognizer.faces(COLLINS)[0].crop
    result = recognizer.verify(degraded(crop, "small-14"), other, aligned=True)
    assert (result.verdict, result.reasons_a, result.reasons_b) == ("inconclusive", ("too_small",), ())
    assert "the first face is too small" in result.meaning


def test_two_poor_faces_need_a_higher_score(recognizer, crop):
    poor = degraded(crop, "small-20")
    assert recognizer.verify(poor, poor, aligned=True).threshold > recognizer.verify(HOPPER, HOPPER).threshold + 0.1


def test_a_rate_beyond_the_data_is_marked_or_refused(recognizer):
    usual, far = (recognizer.verify(HOPPER, retaken(HOPPER), fmr=fmr) for fmr in (1e-4, 1e-8))
    assert (usual.extrapolated, far.extrapolated, "extrapolated" in far.meaning) == (False, True, True)
    assert far.threshold > usual.threshold
    with pytest.raises(LineamentError, match="beyond"):
        recognizer.verify(HOPPER, HOPPER, fmr=1e-12)


@given(qualities, qualities, rates)
def test_a_threshold_is_symmetric_rises_with_strictness_and_gives_its_rate_back(a, b, rate):
    curve = THRESHOLDS.curve(a, b)
    threshold = curve.threshold(rate)
    assert THRESHOLDS.matrix(np.array([b]), np.array([a]), rate)[0, 0] == pytest.approx(threshold)
    assert threshold < curve.threshold(rate / 2) < 1
    assert curve.rate(threshold) == pytest.approx(rate, rel=1e-3)


@given(rates, st.integers(1, 10**6))
def test_a_rate_is_shared_among_comparisons(rate, count):
    each = rate_for_each(rate, count)
    assert rate / count * 0.999 <= each <= 1.3 * rate / count
    assert rate_for_any(each, count) == pytest.approx(rate)


@pytest.mark.parametrize("damage", [None, "small-28", "small-20", "small-14", "blur-3", "noise-25"])
def test_the_stated_rate_holds_on_real_faces(recognizer, lfw, damage):
    people, faces = lfw
    if damage:
        faces = [recognizer.faces(degraded(face.crop, damage), aligned=True)[0] for face in faces]
    (row,) = realised_rates(CALIBRATION, people, *arrays(faces), (1e-2,))
    assert row.fmr.value < 2e-2
    assert damage or row.true_match_rate.value > 0.97


@pytest.mark.parametrize(
    "damage", [preset("small-20"), preset("noise-25"), partial(shaken, length=20)], ids=["small", "noisy", "shaken"]
)
def test_a_rate_of_one_in_a_hundred_holds_for_sface_lowres(lfw, damage):
    """These are too few pairs for 1e-4, where shaken faces exceed the rate: see docs/poor-faces.md."""
    (people, faces), lowres, random = lfw, Recognizer("sface-lowres"), np.random.default_rng(0)
    poor = [lowres.faces(damage(face.crop, random), aligned=True)[0] for face in faces]
    (row,) = realised_rates(lowres._judge.calibration, people, *arrays(poor), (1e-2,))
    assert row.fmr.value < 2e-2


def test_realised_rates_count_what_verify_decides(lfw):
    people, faces = lfw[0][:40], lfw[1][:40]
    judge, matches = Judge(CALIBRATION), {True: 0, False: 0}
    for a, b in itertools.combinations(range(40), 2):
        matches[people[a] == people[b]] += judge.verify(faces[a], *arrays([faces[b]]), 0.1).match
    (row,) = realised_rates(CALIBRATION, people, *arrays(faces), (0.1,))
    assert (row.false_matches, row.impostor_pairs, row.genuine_pairs) == (matches[False], 720, 60)
    assert row.true_match_rate.value == pytest.approx(matches[True] / 60)


def test_refitting_restores_the_rate_for_people_who_look_alike(recognizer):
    random, (face,) = np.random.default_rng(0), recognizer.faces(HOPPER)

    def lookalikes():
        rows = random.standard_normal((700, 128)) + 6 * face.embedding
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    people, measures = np.arange(700), np.tile(face.measures, (700, 1))
    fitted = refit(CALIBRATION, LabelledFaces(people, lookalikes()[np.newaxis], measures[np.newaxis]))
    before, after = (realised_rates(each, people, lookalikes(), measures, (1e-3,))[0] for each in (CALIBRATION, fitted))
    assert before.fmr.low > 1e-2
    assert 3e-4 < after.fmr.value < 2e-3


def test_calibrate_reports_and_saves_a_file_that_other_commands_take(cli, shared):
    ran = cli("calibrate", shared / "photos/people", "-o", "ours.json", "--face", "central", "--json")
    first = ran.json["rates"][0]
    assert (ran.json["people"], first["impostor_pairs"]) == (40, 160 * 156 // 2)
    assert first["fmr"]["low"] < first["fmr"]["value"] < first["fmr"]["high"]
    built_in, own = (
        cli("verify", HOPPER, COLLINS, "--json", *more).json for more in ([], ["--calibration", "ours.json"])
    )
    assert own["threshold"] != built_in["threshold"]
    assert (built_in["extrapolated"], own["extrapolated"]) == (False, True)


def test_calibrate_needs_enough_people(cli):
    saved(head(HOPPER), "people/Grace/1.jpg")
    assert cli("calibrate", "people", "-o", "ours.json").refused("people", "at least 10 people")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lineament_calibration": 99}, "newer"),
        ({"lineament_calibration": None}, "not a calibration"),
        ({"model": "other"}, "fitted for the model other"),
        ({"table": {}}, "damaged"),
    ],
)
def test_an_unfit_calibration_is_refused(cli, change, cause):
    Path("c.json").write_text(json.dumps(json.loads((BUILT_IN_FOLDER / SFACE.calibration).read_text()) | change))
    assert cli("verify", HOPPER, HOPPER, "--calibration", "c.json").refused("c.json", cause)


@pytest.mark.parametrize("name", ["small-20", "noise-25", "cgfr"])
def test_a_degradation_depends_on_its_seed_alone(crop, name):
    first, again, other = (preset(name)(crop, generator_for(b"photo", seed)) for seed in (1, 1, 2))
    assert first.shape == ((20, 20, 3) if name == "small-20" else crop.shape)
    assert (np.array_equal(first, again), np.array_equal(first, other)) == (True, False)

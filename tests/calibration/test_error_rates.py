"""Quality, thresholds and calibrations."""

import itertools
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from old_calibrations import GOOD, RATES, saved_version_1, version_1
from PIL import Image, ImageOps
from scenes import COLLINS, HOPPER, head, retaken, saved

from lineament import LineamentError, Recognizer
from lineament.calibration.decisions import Judge
from lineament.calibration.fitting.adapting import adapt
from lineament.calibration.fitting.samples import Photos, Samples
from lineament.calibration.mixture import GaussianMixture
from lineament.calibration.profiles import Observed
from lineament.calibration.record import BUILT_IN_FOLDER, Calibration, Mixture, load_calibration
from lineament.calibration.risks import Appearance
from lineament.calibration.thresholds import rate_for_any, rate_for_each
from lineament.degradations import covers, non_faces, reproduction
from lineament.degradations.damage import shaken
from lineament.degradations.degrade import generator_for, preset
from lineament.evaluation.realised import realised_rates
from lineament.models.cards import SFACE
from lineament.models.registry import encoders

CALIBRATION = load_calibration(SFACE)
JUDGES = [Judge(CALIBRATION), Judge(Calibration(**version_1()))]
rates = st.floats(-9, -0.4).map(lambda exponent: 10**exponent)


def degraded(crop, name):
    return preset(name)(crop, generator_for(crop.tobytes(), 0))


def in_sunglasses(crop, random):
    return covers.sunglasses(crop, random).over(crop)


def masked(crop, random):
    return covers.mask(crop, random).over(crop)


def damaged(recognizer, faces, damage):
    random = np.random.default_rng(0)
    return [face for _, (face,) in recognizer.faces_of_each([damage(f.crop, random) for f in faces], aligned=True)]


SIDEWAYS, NOISY = partial(shaken, length=16, angle=0), preset("noise-25")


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
    assert face.quality < recognizer.faces(photo)[0].quality - 0.35
    assert face.reasons == ("blurred",)


def test_profiles_are_turned_away(shared):
    """Made small, since few of them are poor as they are. At that size, a CPU's int8 rounding moves the landmarks."""
    recognizer = Recognizer(precision="float32")
    photos = [ImageOps.contain(Image.open(photo), (48, 48)) for photo in shared.glob("photos/poses/*/profile_*.jpg")]
    poor = [face for photo in photos for face in recognizer.faces(photo, face="central") if face.reasons]
    assert len(poor) >= 10
    assert np.mean(["turned_away" in face.reasons for face in poor]) > 0.8


def test_a_face_too_poor_to_tell_is_never_called_different(recognizer, crop):
    other = recognizer.faces(COLLINS)[0].crop
    result = recognizer.verify(degraded(crop, "small-14"), other, aligned=True)
    assert (result.verdict, result.reasons_a, result.reasons_b) == ("inconclusive", ("too_small",), ())
    assert "the first face is too small" in result.meaning


def test_two_poor_faces_need_a_higher_score(recognizer, lfw):
    """Of strangers, since the scorer discounts what their faces share and the threshold is that pair's own."""
    clean = lfw[1][::4]
    poor = damaged(recognizer, clean, preset("small-20"))
    of_clean, of_poor = (np.median(recognizer.compare(each[:20], each[20:]).threshold) for each in (clean, poor))
    assert of_poor > of_clean + 0.05


def test_clear_faces_are_not_taken_for_drawings(lfw):
    assert [face.reasons for face in lfw[1] if "not_a_face" in face.reasons] == []


def test_a_rate_beyond_the_data_is_marked_or_refused(recognizer):
    usual, far = (recognizer.verify(HOPPER, retaken(HOPPER), fmr=fmr) for fmr in (1e-4, 1e-8))
    assert (usual.extrapolated, far.extrapolated, "extrapolated" in far.meaning) == (False, True, True)
    assert far.threshold > usual.threshold
    with pytest.raises(LineamentError, match="beyond"):
        recognizer.verify(HOPPER, HOPPER, fmr=1e-12)


@given(st.sampled_from(JUDGES), st.integers(0, 10**6), rates)
def test_a_threshold_is_symmetric_rises_with_strictness_and_gives_its_rate_back(judge, seed, rate):
    random = np.random.default_rng(seed)
    embeddings = random.standard_normal((2, 128))
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    terms, _ = judge.thresholds.terms(embeddings, Appearance(*map(random.random, (2, (2, 6), (2, 3), 2, 2))))
    pairs = judge.thresholds.pairs(terms, terms)
    threshold = pairs.threshold(rate)
    assert threshold[0, 1] == pytest.approx(threshold[1, 0], abs=1e-6)
    assert (threshold < pairs.threshold(rate / 2)).all()
    assert pairs.rate(threshold) == pytest.approx(rate, rel=1e-3)
    shares, table = judge.thresholds.bilinear(terms, 1e-4, np.array([0.1, 0.3]))
    assert (shares @ table @ shares.T)[0, 1] == pytest.approx(pairs.threshold(1e-4)[0, 1] + 0.2, abs=0.01)


def test_a_mixture_against_its_full_covariances():
    random = np.random.default_rng(0)
    axes = np.array([np.linalg.qr(random.normal(size=(6, 2)))[0].T * [[2], [0.7]] for _ in range(3)])
    mixture = Mixture(
        weights=np.array([0.5, 0.3, 0.2]), means=random.normal(size=(3, 6)), axes=axes, floors=np.array([1, 0.5, 2])
    )
    rows = random.normal(size=(4, 6))
    placed = GaussianMixture(mixture).place(rows)
    for number, row in enumerate(rows):
        likelihoods = []
        for kind, (weight, mean, axis, floor) in enumerate(zip(*dict(mixture).values(), strict=True)):
            covariance = axis.T @ axis + floor**2 * np.eye(6)
            distance = (row - mean) @ np.linalg.solve(covariance, row - mean)
            expected = (row @ mean, (row @ covariance @ row) ** 0.5, distance / 6)
            assert [part[number, kind] for part in placed[1:]] == pytest.approx(expected, rel=5e-3)
            likelihoods.append((weight * np.exp(-distance / 2) / np.linalg.det(covariance) ** 0.5) ** (1 / 4))
        assert placed.shares[number] == pytest.approx(np.array(likelihoods) / sum(likelihoods), abs=5e-3)


@given(rates, st.integers(1, 10**6))
def test_a_rate_is_shared_among_comparisons(rate, count):
    each = rate_for_each(rate, count)
    assert rate / count * 0.999 <= each <= 1.3 * rate / count
    assert rate_for_any(each, count) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("damage", "least_loosely", "least_usually"),
    [
        (None, 0.97, 0.9),
        (preset("small-28"), 0.56, 0.21),
        (preset("small-20"), 0.28, 0.07),
        (preset("small-14"), 0.12, 0.03),
        (preset("blur-3"), 0.6, 0.29),
        (NOISY, 0.67, 0.42),
        (SIDEWAYS, 0.56, 0.26),
        (in_sunglasses, 0.85, 0.57),
        (partial(reproduction.interlaced, side=32, lag=7), 0.12, 0.004),
    ],
    ids=["clean", "28", "20", "14", "blurred", "noisy", "shaken", "sunglasses", "interlaced"],
)
def test_the_stated_rate_holds_on_real_faces(recognizer, lfw, damage, least_loosely, least_usually):
    """Of these 12,480 pairs, one or two should match at the default rate."""
    people, faces = lfw
    profiles = recognizer.engine.judge.profiles_of(damaged(recognizer, faces, damage) if damage else faces)
    loose, usual = realised_rates(recognizer.engine.judge, people, profiles, (1e-2, 1e-4))
    assert loose.fmr.value < 2e-2
    assert usual.false_matches <= 4
    assert loose.true_match_rate.value >= least_loosely
    assert usual.true_match_rate.value >= least_usually


@pytest.mark.parametrize(
    ("model", "damage", "most_false", "least_true"),
    [
        ("sface-lowres", preset("small-20"), 4, 0.2),
        ("sface-lowres", NOISY, 8, 0.7),  # the stated rate does not hold here, as the docs say
        ("sface-lowres", partial(shaken, length=20), 4, 0.01),
        ("afrn", SIDEWAYS, 4, 0.23),
        ("builtin", SIDEWAYS, 4, 0.29),
        ("builtin", in_sunglasses, 4, 0.45),
    ],
    ids=["lowres-small", "lowres-noisy", "lowres-shaken", "afrn-shaken", "builtin-shaken", "builtin-sunglasses"],
)
def test_the_stated_rate_holds_for_the_other_models(lfw, model, damage, most_false, least_true):
    (people, faces), other = lfw, Recognizer(model)
    loose, usual = realised_rates(
        other.engine.judge, people, other.engine.judge.profiles_of(damaged(other, faces, damage)), (1e-2, 1e-4)
    )
    assert loose.fmr.value < 2e-2
    assert usual.false_matches <= most_false
    assert usual.true_match_rate.value >= least_true


def test_the_scorer_of_sface_lowres_finds_small_faces_as_the_cosine_does(lfw):
    (people, faces), lowres = lfw, Recognizer("sface-lowres")
    probes = lowres.engine.judge.profiles_of(damaged(lowres, faces * 3, preset("small-16")))
    enrolled, wanted = lowres.engine.judge.profiles_of(faces), np.tile(people, 3)
    others = np.tile(~np.eye(len(faces), dtype=bool), (3, 1))
    by_cosine, by_scorer = (
        np.mean(people[np.where(others, scores, -1).argmax(axis=1)] == wanted)
        for scores in (probes.raw @ enrolled.raw.T, probes.scored @ enrolled.scored.T)
    )
    assert by_cosine > 0.5
    assert by_scorer > by_cosine - 0.015


def test_the_stated_rate_holds_between_tracks_of_small_faces(recognizer, lfw):
    """A track's mean is short. Taken for a face's embedding, it would look like a clean face with a low threshold."""
    people, faces = lfw
    frames = damaged(recognizer, faces * 5, preset("small-20"))
    means = np.mean(np.reshape([frame.embedding for frame in frames], (5, len(faces), -1)), axis=0)
    tracks = [
        replace(frame, embedding=mean / length, agreement=float(length))
        for frame, mean, length in zip(frames, means, np.linalg.norm(means, axis=1), strict=False)
    ]
    judge = recognizer.engine.judge
    (single,), (pooled,) = (
        realised_rates(judge, people, judge.profiles_of(each), (1e-2,)) for each in (frames[: len(faces)], tracks)
    )
    assert pooled.fmr.value < 1e-2
    assert pooled.true_match_rate.value > single.true_match_rate.value + 0.03


def test_every_shipped_calibration_follows_kinds_of_stranger_and_holds_no_one_persons_embedding():
    for card in (card for card in encoders().values() if card.calibration):
        calibration = load_calibration(card)
        assert len(calibration.strangers.kinds.weights) >= 8
        assert calibration.strangers.kinds.floors.min() > 0.01


@pytest.mark.parametrize("photo", [HOPPER, COLLINS], ids=["hopper", "collins"])
@pytest.mark.parametrize(
    ("damage", "reason"),
    [*((partial(shaken, length=16, angle=angle), "shaken") for angle in (0, 0.8, 1.57)), (masked, "covered")],
)
def test_shake_and_covers_make_a_face_poor_and_are_named(recognizer, photo, damage, reason):
    (face,) = recognizer.faces(photo)
    (poor,) = damaged(recognizer, [face], damage)
    assert (face.reasons, poor.quality < 0.5, reason in poor.reasons) == ((), True, True)
    assert recognizer.verify(retaken(photo), poor).verdict != "different"


@pytest.mark.parametrize("picture", [non_faces.noise, non_faces.texture, non_faces.drawing])
def test_noise_textures_and_cartoons_never_match(recognizer, crop, picture):
    random = np.random.default_rng(0)
    pictures = [picture(crop, random, style=number // 5) for number in range(80)]
    faces = [face for _, (face,) in recognizer.faces_of_each(pictures, aligned=True)]
    verdicts = recognizer.compare(faces, faces).verdict
    assert set(verdicts[~np.eye(80, dtype=bool)]) == {"inconclusive"}
    # About one texture in 200 passes for a very poor face, and so matches its own copy.
    assert (verdicts.diagonal() != "inconclusive").sum() <= (picture is non_faces.texture)
    result = recognizer.verify(*faces[:2])
    assert (result.likelihood_ratio, result.fmr_at_score, all(face.reasons for face in faces)) == (1, 1, True)


def test_a_face_unlike_any_in_the_calibration_is_inconclusive(recognizer, crop):
    """Upside down in every other strip, which no kind of damage in the calibration is."""
    results = []
    for count in (4, 8, 14, 28):
        strips = np.hstack([strip[:: (-1) ** n] for n, strip in enumerate(np.split(255 - crop, count, axis=1))])
        results.append(recognizer.verify(strips, strips, aligned=True))
    assert {result.verdict for result in results} == {"inconclusive"}
    assert sum(bool({"unfamiliar", "not_a_face"} & set(result.reasons_a)) for result in results) >= 3


def test_realised_rates_count_what_verify_decides(recognizer, lfw):
    people, faces, matches = lfw[0][:40], lfw[1][:40], {True: 0, False: 0}
    for a, b in itertools.combinations(range(40), 2):
        matches[people[a] == people[b]] += recognizer.verify(faces[a], faces[b], fmr=0.1).match
    (row,) = realised_rates(recognizer.engine.judge, people, recognizer.engine.judge.profiles_of(faces), (0.1,))
    assert (row.false_matches, row.impostor_pairs, row.genuine_pairs) == (matches[False], 720, 60)
    assert row.true_match_rate.value == pytest.approx(matches[True] / 60)


def test_refitting_restores_the_rate_for_people_who_look_alike(recognizer):
    random, (face,) = np.random.default_rng(0), recognizer.faces(HOPPER)

    def lookalikes():
        rows = random.standard_normal((700, 128)) + 6 * face.embedding
        rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
        return Observed(rows, np.tile(face.measures, (700, 1)), np.tile(face.cues, (700, 1)))

    photos = Photos.of(range(700))
    fitted, new = (
        adapt(CALIBRATION, Samples.as_they_are(photos, lookalikes())),
        Samples.as_they_are(photos, lookalikes()),
    )
    before, after = (
        realised_rates(judge, photos.people, judge.profile(new), (1e-3,))[0]
        for judge in map(Judge, (CALIBRATION, fitted))
    )
    assert before.fmr.low > 1e-2
    assert 3e-4 < after.fmr.value < 2e-3


def test_a_calibration_of_version_1_keeps_its_thresholds(cli, recognizer):
    result = cli("verify", HOPPER, COLLINS, "--calibration", saved_version_1(), "--json").json
    assert result["threshold"] == pytest.approx(GOOD[RATES.index(1e-4)], abs=1e-5)
    assert (result["verdict"], result["calibrated"]) == ("different", True)


def test_a_calibration_of_version_2_gives_what_it_gave():
    stored, photos = Path(__file__).with_name("stored"), [HOPPER, retaken(HOPPER), COLLINS, head(COLLINS, 40)]
    table = Recognizer(precision="float32", calibration=stored / "2.json").compare(photos, photos)
    gave = json.loads((stored / "2-gave.json").read_text())
    assert table.threshold == pytest.approx(np.array(gave["threshold"]), abs=1e-3)
    assert table.likelihood_ratio == pytest.approx(np.array(gave["likelihood_ratio"]), rel=0.02, abs=1e-3)


def test_calibrate_reports_and_saves_a_file_that_other_commands_take(cli, shared):
    ran = cli("calibrate", shared / "photos/people", "-o", "ours.json", "--face", "central", "--json")
    first = ran.json["rates"][0]
    assert (ran.json["people"], first["impostor_pairs"]) == (40, 160 * 156 // 2)
    assert first["fmr"]["low"] < first["fmr"]["value"] < first["fmr"]["high"]
    built_in, own = (
        cli("verify", HOPPER, HOPPER, "--json", *more).json for more in ([], ["--calibration", "ours.json"])
    )
    # The built-in thresholds hold on these people, so they hardly move. What 12,480 pairs can vouch for is far less.
    assert built_in["likelihood_ratio"] > 10 * own["likelihood_ratio"]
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
        ({"embedding_space": "other"}, "in other"),
        (
            {
                "scorer": {
                    name: {"shape": [1] * (1 + (name != "mean")), "float16": "ADw="} for name in ("mean", "transform")
                }
            },
            "damaged",
        ),
        ({"table": {}}, "damaged"),
        ({"strangers": None}, "damaged"),
        ({"average_regions": {"shape": [2, 2], "float16": "AAAA"}}, "damaged"),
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

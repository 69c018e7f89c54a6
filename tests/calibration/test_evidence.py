"""Evidence both ways, several photos a side, many against many, crowded galleries and the report."""

import hashlib
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scenes import COLLINS, HOPPER, STRANGER, encoded, head, page, retaken, saved

from lineament import Face, Gallery, LineamentError, Recognizer, __version__
from lineament.clustering.grouping import group_faces
from lineament.degradations import covers, degrade


@pytest.fixture(scope="module")
def lfw(recognizer, shared):
    photos = sorted((shared / "photos/people").glob("*/*.jpg"))
    return [face for _, (face,) in recognizer.faces_of_each(photos, face="central")]


def test_the_ratio_points_both_ways_and_stops_where_the_data_does(recognizer):
    same, other = recognizer.verify(HOPPER, retaken(HOPPER)), recognizer.verify(HOPPER, COLLINS)
    assert (other.verdict, 0.01 <= other.likelihood_ratio <= 0.1) == ("different", True)
    assert 1e4 < same.likelihood_ratio < 1e7
    assert same.fmr_at_score > 1e-7
    assert {"fmr_at_score", "likelihood_ratio"} == set(same.beyond_data)
    assert all(words in same.meaning for words in ("fewer than", "CelebA", "relatives"))


def test_a_score_that_misses_a_strict_threshold_is_not_called_different(recognizer):
    crop = recognizer.faces(retaken(COLLINS))[0].crop
    poor = recognizer.faces(degrade.small(crop, np.random.default_rng(0), side=30), aligned=True)[0]
    usual = recognizer.verify(COLLINS, poor)
    rate = usual.fmr_at_score / 3 if "fmr_at_score" not in usual.beyond_data else 1e-9
    strict = recognizer.verify(COLLINS, poor, fmr=rate)
    assert (strict.verdict, strict.likelihood_ratio > 10) == ("inconclusive", True)


def test_a_score_near_the_threshold_is_flagged(recognizer):
    usual = recognizer.verify(HOPPER, COLLINS, fmr=1e-4)
    near = recognizer.verify(HOPPER, COLLINS, fmr=usual.fmr_at_score)
    assert (usual.borderline, "again" in usual.meaning) == (False, False)
    assert (near.borderline, "again" in near.meaning) == (True, True)
    assert near.score == pytest.approx(near.threshold, abs=0.025)


@pytest.mark.parametrize(
    "copy",
    [
        lambda image: encoded(image.resize((140, 140)), "JPEG", quality=40),
        lambda image: ImageOps.colorize(ImageOps.mirror(image).convert("L"), "#2b1a0c", "#fff3dc"),
    ],
    ids=["compressed", "mirrored in sepia"],
)
def test_two_copies_of_one_picture_are_flagged(recognizer, copy):
    result = recognizer.verify(COLLINS, copy(head(COLLINS)))
    assert (result.match, result.same_picture, "copies" in result.meaning) == (True, True, True)


def test_real_pairs_of_one_person_are_seldom_taken_for_copies(recognizer, lfw):
    flagged = [recognizer.verify(a, b).same_picture for a, b in zip(lfw[::2], lfw[1::2], strict=True)]
    assert sum(flagged) <= 1


def test_masked_faces_give_evidence_both_ways(recognizer, lfw):
    random = np.random.default_rng(0)
    masked = [covers.mask(face.crop, random).over(face.crop) for face in lfw[1::2]]
    table = recognizer.compare(lfw[::2], masked, aligned=True)
    mates = np.arange(80)[:, np.newaxis] // 2 == np.arange(80) // 2
    ratios = table.likelihood_ratio
    assert table.different[mates].mean() < 0.02
    assert table.different[~mates].mean() > 0.7
    assert (np.log2(1 + 1 / ratios[mates]).mean() + np.log2(1 + ratios[~mates]).mean()) / 2 < 0.3


def test_compare_agrees_with_verify(recognizer):
    photos = [HOPPER, retaken(HOPPER), head(COLLINS), head(COLLINS, 30), head(STRANGER)]
    faces = [recognizer.faces(photo)[0] for photo in photos]
    table = recognizer.compare(photos[:3], faces, fmr=1e-3)
    assert set(table.verdict.flat) == {"same", "different", "inconclusive"}
    for row, column in np.ndindex(3, 5):
        one = recognizer.verify(faces[row], faces[column], fmr=1e-3)
        assert (table.match[row, column], table.verdict[row, column]) == (one.match, one.verdict)
        for name in ("score", "threshold", "fmr_at_score", "likelihood_ratio"):
            assert getattr(table, name)[row, column] == pytest.approx(getattr(one, name), rel=1e-3, abs=1e-6)
    assert recognizer.compare([], faces).match.shape == (0, 5)
    with pytest.raises(LineamentError, match="limit"):
        recognizer.compare(faces * 3000, faces * 3000)


def test_pooling_matches_more_poor_faces_and_keeps_the_rate(recognizer, lfw):
    random = np.random.default_rng(0)
    poor = [recognizer.faces(degrade.small(face.crop, random, side=36), aligned=True)[0] for face in lfw]

    def matches(size):
        firsts, seconds = ([poor[row : row + size] for row in range(start, 160, 4)] for start in (0, 2))
        return np.array([[recognizer.verify(a, b, fmr=1e-3).match for b in seconds] for a in firsts])

    alone, together = matches(1), matches(2)
    assert together.trace() >= min(alone.trace() + 4, 40)
    assert together.sum() - together.trace() <= 5


def test_a_template_is_the_mean_of_its_pictures_and_its_explanation_sums(recognizer):
    one, two, other = (recognizer.faces(photo)[0] for photo in (HOPPER, head(HOPPER, 70).rotate(9), retaken(HOPPER, 3)))
    result = recognizer.verify([one, two], other, explain=True)
    mean = one.quality * one.embedding + two.quality * two.embedding
    assert result.score == pytest.approx(mean @ other.embedding / np.linalg.norm(mean), abs=2e-3)
    assert np.sum(result.explanation.regions_a) + result.explanation.offset == pytest.approx(result.score, abs=0.01)
    assert recognizer.verify([one, one, one, two], other).score == pytest.approx(result.score, abs=1e-5)


def test_verify_takes_folders_and_says_what_it_left_out_or_doubts(cli):
    for take in (1, 2, 3):
        saved(retaken(HOPPER, take), f"grace/{take}.png")
    saved(head(COLLINS), "grace/4.png")
    saved(page((90, 90)), "grace/wall.png")
    ran = cli("verify", "grace", HOPPER, "--json")
    assert (ran.code, ran.json["photos_a"], ran.json["photos_b"]) == (0, 4, 1)
    assert "wall.png: no face" in ran.err
    assert "photo 4 is unlike" in ran.err
    Path("empty").mkdir()
    assert cli("verify", "empty", HOPPER).refused("empty")


def test_the_report_stands_alone_and_keeps_names_as_text(cli):
    name = saved(retaken(HOPPER), "<b>&.png")
    assert cli("verify", HOPPER, name, "--report", "report.html").code == 0
    text = Path("report.html").read_text()
    hashes = [hashlib.sha256(photo.read_bytes()).hexdigest() for photo in (HOPPER, name)]
    facts = ["&lt;b&gt;&amp;.png", __version__, "sface", "CelebA", "Precision", "Likelihood ratio", "twins", "copies"]
    assert [each for each in hashes + facts if each not in text] == []
    assert (text.count("<img"), "http" in text.replace("http-equiv", ""), "<b>&." in text) == (5, False, False)
    assert cli("verify", HOPPER, name, "--report", name).refused(name, "left alone")
    assert Image.open(io.BytesIO(name.read_bytes())).size == (250, 250)


def test_identify_says_when_the_enrolled_face_is_the_poor_one(recognizer, tmp_path):
    with Gallery(tmp_path / "g.db", recognizer) as gallery:
        gallery.enroll("Eileen", head(COLLINS, 32))
        (found,) = gallery.identify(COLLINS)
    assert (found.reasons, "too_small" in found.enrolled_reasons) == ((), True)
    assert "enrolled face is too small" in found.meaning


class Family:
    """Made-up people whose embeddings share a direction that no calibration knows, as relatives' do."""

    def __init__(self, recognizer, likeness):
        self.random, (self.model,) = np.random.default_rng(0), recognizer.faces(COLLINS)
        self.shared = likeness * self.random.standard_normal(128)

    def photos(self, count):
        person = self.shared + self.random.standard_normal(128)
        rows = person + 0.5 * self.random.standard_normal((count, 128))
        rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
        return [Face(**vars(self.model) | {"embedding": row}) for row in rows]


@pytest.mark.parametrize(("likeness", "crowded"), [(0, False), (1.1, True)])
def test_a_gallery_grows_stricter_where_it_is_crowded_and_only_there(recognizer, tmp_path, likeness, crowded):
    family = Family(recognizer, likeness)
    people, strangers = [family.photos(2) for _ in range(40)], [family.photos(1)[0] for _ in range(40)]
    assert (recognizer.compare(strangers, [first for first, _ in people]).match.mean() > 0.05) == crowded
    with Gallery(tmp_path / "g.db", recognizer) as gallery:
        for number, (first, _) in enumerate(people):
            gallery.enroll(f"Child {number}", first, crops=False)
        unknown, known = gallery.parts.identify(
            [("", strangers, None), ("", [later for _, later in people], None)], 1, 0.01
        )
        assert sum(found.person is not None for found in unknown) <= 1
        assert sum(found.person == f"Child {number}" for number, found in enumerate(known)) >= (20 if crowded else 38)
        assert {found.crowded for found in unknown} == {crowded}
        assert sum(face.match for stranger in strangers for face in gallery.find(stranger)) <= 1


def test_grouping_grows_stricter_where_the_collection_is_crowded(recognizer):

    family = Family(recognizer, likeness=0.9)
    faces = [face for _ in range(40) for face in family.photos(4)]
    groups = np.array(
        [face.group or 0 for face in group_faces((("", [face]) for face in faces), recognizer.engine.judge)]
    )
    together, mates = (groups[:, np.newaxis] == groups) & (groups > 0), np.kron(np.eye(40), np.ones((4, 4))) > 0
    assert together[mates].mean() > 0.9
    assert mates[together].mean() > 0.95


def test_a_model_of_cgfr_takes_one_photo_a_side(text_model):
    with pytest.raises(LineamentError, match="one photo a side"):
        Recognizer("cgfr").verify([HOPPER, HOPPER], HOPPER, describe_a="a woman", describe_b="a woman")

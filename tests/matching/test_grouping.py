import cProfile
import pstats
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COLLINS, HOPPER, album
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix

from lineament.clustering import linkage
from lineament.clustering.linkage import ALONE, link
from lineament.degradations.degrade import small
from lineament.storage.index.exact import Index
from lineament.storage.index.ranking import Ranking, rank_people


def units(values):
    return (values / np.linalg.norm(values, axis=1, keepdims=True)).astype(np.float32)


THRESHOLD = 0.45


def grouped(embeddings, photos=None, anchors=None, cannot_link=None):
    count = len(embeddings)
    means = np.column_stack([units(np.array(embeddings)), np.ones(count, np.float32)])
    scenes = [range(photo, photo + 1) for photo in photos or range(count)]
    anchors = np.zeros(count, int) if anchors is None else anchors
    return link(means, np.ones(count, np.float32), np.float32([[THRESHOLD]]), scenes, anchors, cannot_link)


@given(seed=st.integers(0, 10**6), count=st.integers(2, 80))
def test_faces_of_one_quality_group_as_by_plain_average_linkage(seed, count):
    embeddings = units(np.random.default_rng(seed).standard_normal((count, 8)))
    cut = 1 - THRESHOLD
    expected = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=cut).fit(embeddings)
    labels = grouped(embeddings)
    assert adjusted_rand_score(expected.labels_, np.where(labels == ALONE, -1 - np.arange(count), labels)) == 1


def test_lookalikes_in_one_photo_stay_apart_but_a_collage_splits_no_group():
    alike = np.eye(12)[:10] + 1.3 * np.eye(12)[10]  # every cosine is 0.63
    assert grouped(alike[:2]).tolist() == [0, 0]
    assert grouped(alike[:2], photos=[7, 7]).tolist() == [ALONE, ALONE]
    assert (grouped(alike, photos=[0, 0, *range(1, 9)]) == 0).sum() >= 9


@pytest.mark.parametrize("pictures", [1, 3])
def test_thousands_of_copies_group_with_work_that_grows_linearly(pictures):
    with cProfile.Profile() as profile:
        labels = grouped(np.eye(8)[np.arange(3000) % pictures])
    assert np.array_equal(labels, np.arange(3000) % pictures)
    assert pstats.Stats(profile).total_calls < 3000 * 200


@pytest.mark.parametrize(
    ("score", "photo", "hinted"), [(0.5, 9, True), (0.42, 9, True), (0.3, 9, False), (0.5, 0, False)]
)
def test_a_face_that_nearly_joined_is_hinted_unless_it_shares_a_photo(score, photo, hinted):
    means = np.float32([[1, 0, 1]] * 4 + [[score, (1 - score**2) ** 0.5, 1]])
    scenes, near = [range(each, each + 1) for each in (0, 1, 2, 3, photo)], {}
    labels = link(means, np.ones(5, np.float32), np.float32([[THRESHOLD]]), scenes, np.zeros(5, int), None, near, 0.2)
    assert labels.tolist() == [0, 0, 0, 0, ALONE]
    assert {row: labels[other] for row, other in near.items()} == ({4: 0} if hinted else {})


def test_anchors_hold_together_and_apart_and_bars_keep_out():
    embeddings, anchors = [[1, 0], [0, 1], [1, 0.1], [1, 0.2], [1, 0.2]], np.array([5, 5, 6, 0, 0])
    first, second, other, free, barred = grouped(embeddings, anchors=anchors, cannot_link={4: {5, 6}})
    assert first == second != other
    assert barred not in (first, other)
    assert free != first


def test_poor_faces_do_not_chain_two_people(recognizer):
    crops, random = [recognizer.faces(photo)[0].crop for photo in (HOPPER, COLLINS)], np.random.default_rng(0)
    photos = [small(crop, random, side=side) for crop in crops for side in (112, 80, 40, 28, 20, 16, 14, 12, 10, 9, 8)]
    first, second = np.array([face.group or 0 for face in recognizer.group(photos, aligned=True)]).reshape(2, -1)
    assert len(set(first[:3])) == len(set(second[:3])) == 1
    assert first[0] not in second
    assert second[0] not in first


def test_group_prints_a_line_a_face(cli, tmp_path):
    album(tmp_path / "photos")
    groups = {}
    for line in cli("group", "photos", "--json").lines:
        groups.setdefault(line["group"], set()).add(Path(line["photo"]).stem)
    assert groups == {1: {"both", "a1", "a2"}, 2: {"both", "b1", "b2"}}
    assert cli("group", "photos/both.jpg").out == "0 groups, and 2 faces alone\n"
    assert cli("group").refused("PATH", "--gallery")


@given(seed=st.integers(0, 10**6), people=st.integers(1, 1500), top=st.integers(1, 6))
def test_the_search_in_one_pass_is_exact(seed, people, top):
    random = np.random.default_rng(seed)
    sizes = np.where(random.random(people) < 0.002, 1500, random.integers(1, 9, people))
    starts, (faces, probes) = (
        np.append(0, sizes.cumsum()),
        (units(random.normal(size=(n, 6))) for n in (sizes.sum(), 3)),
    )
    index = Index(
        np.arange(len(faces)), np.repeat(np.arange(people), sizes), faces, None, dict.fromkeys(range(people), "")
    )
    ranking = Ranking(rank_people([index], probes, top), [index], people, len(faces))
    for probe, found in zip(probes, ranking.candidates(probes, top), strict=True):
        bests = sorted((scores.max() for scores in np.split(faces @ probe, starts[1:-1])), reverse=True)
        assert [one.score for one in found] == pytest.approx(bests[:top], abs=1e-6)
        assert all(faces[one.face_id] @ probe == pytest.approx(one.score, abs=1e-6) for one in found)


def test_the_approximate_linkage_of_large_galleries_keeps_the_exact_ones_pairs_and_rules(monkeypatch):
    random, chances = np.random.default_rng(0), 1 / np.arange(10, 6010)
    people = random.choice(len(chances), 20_000, p=chances / chances.sum())
    faces = random.standard_normal((len(chances), 128))[people] + 0.9 * random.standard_normal((len(people), 128))
    anchors, (one, two, barred) = np.zeros(len(people), int), np.flatnonzero(people == 0)[:3]
    anchors[[one, two]] = 1, 2
    exact = grouped(faces, anchors=anchors, cannot_link={barred: {1, 2}})
    monkeypatch.setattr(linkage, "EXACT_UNDER", 0)
    quick = grouped(faces, anchors=anchors, cannot_link={barred: {1, 2}})
    assert len({quick[one], quick[two], quick[barred]}) == 3
    apart = [np.where(labels == ALONE, -1 - np.arange(len(people)), labels)[people > 0] for labels in (exact, quick)]
    (_, added), (lost, kept) = pair_confusion_matrix(*apart)
    assert kept > 100_000
    assert max(added, lost) < 0.01 * kept

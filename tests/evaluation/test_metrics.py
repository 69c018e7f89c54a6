"""Each metric against scikit-learn or a plain loop. Scores are coarse, so that there are ties."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import KFold

from lineament.datasets.records import Member, Pairs, Search, contiguous_folds
from lineament.evaluation import scoring
from lineament.evaluation.metrics import Roc, fold_accuracy, proportion
from lineament.evaluation.resampling import resampled_eer

sides = st.lists(st.integers(-8, 16).map(lambda step: step / 16), min_size=1, max_size=60).map(np.array)
seeds = st.integers(0, 10**6).map(np.random.default_rng)


def labelled(genuine, impostor):
    return np.arange(len(genuine) + len(impostor)) < len(genuine), np.concatenate([genuine, impostor])


def units(random, count):
    rows = random.standard_normal((count, 8), np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@given(sides, sides)
def test_auc_and_eer_are_scikit_learns(genuine, impostor):
    fars, tars, _ = roc_curve(*labelled(genuine, impostor), drop_intermediate=False)
    roc = Roc(genuine, impostor)
    assert roc.auc().value == pytest.approx(roc_auc_score(*labelled(genuine, impostor)))
    assert roc.eer().value == pytest.approx(np.interp(1, fars + tars, fars))


@given(sides, sides, st.sampled_from([0.01, 0.1, 0.25, 0.5]))
def test_tar_is_the_best_that_stays_within_the_far(genuine, impostor, far):
    fars, tars, _ = roc_curve(*labelled(genuine, impostor), drop_intermediate=False)
    estimate = Roc(genuine, impostor).tar(far)
    if far * len(impostor) < 1:
        assert estimate is None
    else:
        assert estimate.low <= estimate.value == pytest.approx(tars[fars <= far].max())


@given(seeds, st.integers(20, 90))
def test_ten_fold_accuracy_is_the_plain_loop(random, count):
    same = random.random(count) < 0.5
    scores = np.tanh(random.normal(0.4 * same, 0.3))
    distances, accuracies = 2 - 2 * scores, []
    for train, test in KFold(10).split(scores):
        best = max(np.arange(400) / 100, key=lambda limit: ((distances[train] < limit) == same[train]).sum())
        accuracies.append(((distances[test] < best) == same[test]).mean())
    estimate = fold_accuracy(scores, same, contiguous_folds(count))
    assert (estimate.value, estimate.std) == pytest.approx((np.mean(accuracies), np.std(accuracies)))


@given(st.integers(0, 50), st.integers(1, 5000))
def test_a_proportions_interval_is_wilsons(hits, misses):
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    estimate = proportion(hits, hits + misses)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=1e-6)


def test_intervals_hold_the_true_value_about_95_times_in_100():
    random = np.random.default_rng(0)
    truths = [0.5 * math.erfc(-1), 0.5 * math.erfc(1 / math.sqrt(2)), 0.5 * math.erfc((2.3263 - 2) / math.sqrt(2))]
    covered = []
    for _ in range(300):
        roc = Roc(random.normal(2, 1, 300), random.normal(0, 1, 2000))
        estimates = roc.auc(), roc.eer(), roc.tar(0.01)
        covered.append([each.low <= truth <= each.high for each, truth in zip(estimates, truths, strict=True)])
    assert np.mean(covered, axis=0).min() > 0.91


@given(seeds)
def test_templates_are_pooled_by_medium(random):
    embeddings = units(random, 30)
    embeddings[::7] = 0  # no face
    members = [Member(medium % 3, medium, sample) for sample, medium in enumerate(random.permutation(30) % 8)]
    for template, pooled in enumerate(scoring.pool(embeddings, members)):
        media = {}
        for member in members:
            if member.template == template and embeddings[member.sample].any():
                media.setdefault(member.medium, []).append(embeddings[member.sample])
        total = sum(np.mean(rows, axis=0) for rows in media.values())
        assert pooled == pytest.approx(total / np.linalg.norm(total), abs=1e-5)


@pytest.mark.parametrize("count", [5, 4000], ids=["gathered", "by-matrix-product"])
def test_pairs_are_scored_and_none_is_dropped(count, monkeypatch):
    monkeypatch.setattr(scoring, "_BLOCK_SCORES", 1000)
    random = np.random.default_rng(0)
    templates, (left, right) = units(random, 90), random.integers(90, size=(2, count), dtype=np.int32)
    templates[left[0]] = 0
    expected = [-1 if left[0] in (a, b) else templates[a] @ templates[b] for a, b in zip(left, right, strict=True)]
    assert scoring.score_pairs(templates, templates, Pairs(left, right, left == right)) == pytest.approx(
        expected, abs=1e-6
    )


@given(seeds)
def test_rank_and_tpir_are_the_plain_loops(random):
    templates = units(random, 70)
    mates = np.concatenate([random.integers(10, size=30), np.full(30, -1)])
    searched = scoring.run_search(templates, templates, Search(np.arange(10), np.arange(10, 70), mates))
    scores = templates[10:] @ templates[:10].T
    ranks = np.array([sum(score >= row[mate] for score in row) for row, mate in zip(scores[:30], mates, strict=False)])
    threshold = sorted(scores[30:].max(axis=1), reverse=True)[3]
    assert [searched.rank(top).value for top in (1, 5)] == [(ranks <= 1).mean(), (ranks <= 5).mean()]
    assert searched.tpir(0.1).value == ((ranks == 1) & (scores[:30].max(axis=1) > threshold)).mean()


def test_constant_embeddings_rank_last():
    templates = np.ones((12, 4), np.float32) / 2
    searched = scoring.run_search(templates, templates, Search(np.arange(10), np.array([10, 11]), np.array([0, 9])))
    assert (searched.rank(5).value, searched.tpir(0.1)) == (0, None)


def test_the_resampled_eer_has_the_interval_of_a_plain_bootstrap_and_pairing_narrows_a_difference():
    random, people = np.random.default_rng(0), np.arange(120).repeat(3)
    points = random.normal(size=(120, 8))[people] + random.normal(size=(360, 8))
    same, counted = people[:, np.newaxis] == people, np.tri(360, k=-1, dtype=bool)
    worse = points + 0.3 * random.normal(size=points.shape)
    first, second = (resampled_eer(each @ each.T, same & counted, ~same & counted, people) for each in (points, worse))

    plain = []
    for _ in range(300):
        rows = (3 * random.integers(120, size=(120, 1)) + np.arange(3)).ravel()
        scores, twins = points[rows] @ points[rows].T, people[rows, np.newaxis] == people[rows]
        plain.append(Roc(scores[same & counted], scores[~twins & counted]).eer().value)
    low, high = np.quantile(plain, (0.025, 0.975))
    assert (first.estimate.low, first.estimate.high) == pytest.approx((low, high), abs=0.15 * (high - low))
    difference = (second - first).estimate
    assert difference.high - difference.low < 0.8 * (high - low)

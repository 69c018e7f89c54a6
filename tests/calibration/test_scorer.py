"""The learned scorer, and the decisions and searches that rest on it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COLLINS, HOPPER, head, retaken

from lineament import Face, Gallery
from lineament.calibration.fitting.samples import Photos, Samples
from lineament.calibration.fitting.scorers import fit_scorer
from lineament.calibration.fitting.tails import Trial, fit_shifts
from lineament.calibration.profiles import Observed
from lineament.calibration.record import load_calibration
from lineament.calibration.risks import RISKS
from lineament.degradations.damage import shaken
from lineament.models.cards import SFACE
from lineament.storage.index import pgvector
from lineament.storage.index.exact import Index
from lineament.storage.index.ranking import rank_people

SCORER = load_calibration(SFACE).scorer


def units(values):
    return (values / np.linalg.norm(values, axis=-1, keepdims=True)).astype(np.float32)


def test_the_scorer_against_a_plain_loop():
    rows = units(np.random.default_rng(0).normal(size=(3, 128)))
    for row, found, shortened in zip(rows, SCORER(rows), SCORER(0.8 * rows), strict=True):
        mapped = [sum((row - SCORER.mean) * column) for column in SCORER.transform.T]
        assert found == pytest.approx(units(np.array(mapped)), abs=1e-5)
        assert shortened == pytest.approx(0.8 * found, abs=1e-5)


def test_a_fitted_scorer_discounts_what_varies_within_a_person():
    random = np.random.default_rng(0)

    def people(count):
        ways = np.append(np.full(4, 4), np.full(28, 0.5))
        return units(random.normal(size=(count, 1, 32)) + ways * random.normal(size=(count, 3, 32)))

    rows = people(500).reshape(-1, 32)
    scorer = fit_scorer(Samples.as_they_are(Photos.of(np.arange(1500) // 3), Observed(rows, rows[:, :0], rows[:, :0])))
    enrolled, probes, _ = people(300).transpose(1, 0, 2)
    plain, scored = (
        ((how(probes) @ how(enrolled).T).argmax(axis=1) == np.arange(300)).mean() for how in (units, scorer)
    )
    assert scored > plain + 0.2


def test_fitted_shifts_follow_the_faces_that_reach_further_and_spare_the_rest():
    random, risky = np.random.default_rng(0), np.arange(2000) >= 1000
    first = random.integers(2000, size=600_000)
    second = random.integers(1000, size=len(first)) + 1000 * risky[first]
    trial = Trial(first, second, random.normal(size=len(first)) + 1.5 * risky[first], np.ones(len(first)))
    risks = np.pad(np.column_stack([~risky, risky]).astype(float), ((0, 0), (0, len(RISKS))))
    safe, unsafe = fit_shifts(trial, risks, np.where(risky, 0, -1))[:2]
    assert (safe < 0.05, unsafe) == (True, pytest.approx(1.5, abs=0.1))


def test_one_group_that_no_risk_tells_apart_hardly_raises_the_others_thresholds():
    random, groups = np.random.default_rng(0), np.append(np.full(1000, -1), np.arange(1000) // 20)
    first = random.integers(2000, size=600_000)
    second = np.where(first < 1000, random.integers(1000, size=len(first)), first // 20 * 20)
    trial = Trial(first, second, random.normal(size=len(first)) + 4 * (groups[first] == 0), np.ones(len(first)))
    risks = np.pad(np.column_stack([groups < 0, groups >= 0]).astype(float), ((0, 0), (0, len(RISKS))))
    as_one_group = fit_shifts(trial, risks, np.minimum(groups, 0))[1]
    assert fit_shifts(trial, risks, groups)[1] < as_one_group - 1


@given(seed=st.integers(0, 10**6), people=st.integers(1, 3000))
def test_the_index_finds_exactly_those_whom_the_scorer_puts_first(seed, people):
    random = np.random.default_rng(seed)
    faces, probes = (units(random.normal(size=(count, 128)) + 20 * SCORER.mean) for count in (2 * people, 3))
    hits = rank_people([Index(np.arange(2 * people), np.arange(2 * people) // 2, faces, None, {})], probes, 5, SCORER)
    bests = (SCORER(probes) @ SCORER(faces).T).reshape(3, people, 2).max(axis=2)
    assert hits.scores.reshape(3, -1) == pytest.approx(-np.sort(-bests)[:, :5], abs=1e-5)


@pytest.mark.parametrize("where", ["file", "postgres", "pgvector's index"])
def test_candidates_are_in_the_scorers_order_and_have_the_cosine_of_their_best_face(
    recognizer, where, request, monkeypatch
):
    monkeypatch.setattr(pgvector, "INDEXED_FROM", 300 if where == "pgvector's index" else 10**6)
    random, (model,) = np.random.default_rng(0), recognizer.faces(COLLINS)
    rows = units(random.normal(size=(820, 128)))
    faces = [Face(**vars(model) | {"embedding": row}) for row in rows]
    with Gallery(":memory:" if where == "file" else request.getfixturevalue("postgres"), recognizer) as gallery:
        list(gallery.enroll_each([(f"P{row // 2}", face) for row, face in enumerate(faces[:800])], crops=False))
        reordered = 0
        for probe in faces[800:]:
            candidates, likeness = (
                gallery.identify(probe)[0].candidates,
                SCORER(rows[:800]) @ SCORER(probe.embedding[None])[0],
            )
            likest, cosines = (each.reshape(-1, 2).max(axis=1) for each in (likeness, rows[:800] @ probe.embedding))
            order = np.argsort(-likest)[:5]
            assert [one.person for one in candidates] == [f"P{person}" for person in order]
            assert [(one.combined, one.score) for one in candidates] == pytest.approx(
                np.c_[likest, cosines][order], abs=1e-5
            )
            assert gallery.find(probe, top=1)[0].person == candidates[0].person
            reordered += order[0] != cosines.argmax()
    assert reordered >= 3


def test_the_score_is_the_cosine_and_the_threshold_what_that_pair_needs(recognizer):
    faces = [recognizer.faces(photo)[0] for photo in (HOPPER, retaken(HOPPER), COLLINS, head(COLLINS, 70))]
    rows, table = np.array([face.embedding for face in faces]), recognizer.compare(faces, faces)
    assert table.score == pytest.approx(rows @ rows.T, abs=1e-5)
    assert (table.match == (table.score >= table.threshold)).all()
    assert table.match.tolist() == np.kron(np.eye(2), np.ones((2, 2))).astype(bool).tolist()


def test_the_scorer_takes_away_part_of_what_damaged_strangers_share(recognizer, shared):
    photos, random = sorted(shared.glob("photos/strangers/*.jpg")), np.random.default_rng(0)
    crops = [
        shaken(face.crop, random, length=16, angle=0) for _, (face,) in recognizer.faces_of_each(photos, face="central")
    ]
    rows = np.array([face.embedding for _, (face,) in recognizer.faces_of_each(crops, aligned=True)])
    plain, scored = ((each @ each.T)[np.triu_indices(len(rows), 1)].mean() for each in (rows, SCORER(rows)))
    assert scored < 0.85 * plain


def test_a_low_score_says_less_when_the_faces_look_years_apart(recognizer):
    judge, (one,), (other,) = recognizer.engine.judge, recognizer.faces(HOPPER), recognizer.faces(COLLINS)
    adult, child = judge.profiles_of([one]), judge.profile(Observed.of([other]))
    peers = judge.decide(adult, child, 1e-4)
    child.ageing[:] = adult.ageing - np.log((35 + 3) / (1 + 3))
    apart = judge.decide(adult, child, 1e-4)
    assert (peers.different.item(), apart.different.item()) == (True, False)
    assert apart.likelihood_ratio > 3 * peers.likelihood_ratio

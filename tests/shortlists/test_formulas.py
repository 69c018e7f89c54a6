"""The parts of a shortlist, against plain loops."""

import math

import numpy as np
import pytest
from scipy import stats

from lineament.clustering import neighbours
from lineament.media.lives import YEAR, Life
from lineament.shortlists import ages, spreading
from lineament.shortlists.ages import Dates
from lineament.shortlists.candidates import Candidates
from lineament.shortlists.company import Company
from lineament.shortlists.facts import Facts
from lineament.shortlists.ranking import share_unknown

RANDOM = np.random.default_rng


@pytest.mark.parametrize("rows", [3, 40, 1001])
def test_the_highest_scores(rows):
    scores = RANDOM(0).standard_normal((rows, 30))
    assert neighbours.highest(scores, 8).tolist() == [
        sorted(range(rows), key=lambda row: -one[row])[:8] for one in scores.T
    ]


def test_neighbours_among_many_are_nearly_the_exact_ones(monkeypatch):
    random = RANDOM(0)
    people = np.repeat(random.standard_normal((1000, 128), np.float32), 12, axis=0)
    faces, seekers = (
        spreading.unit(people + 0.7 * random.standard_normal(people.shape, np.float32)),
        np.arange(0, 12_000, 9),
    )
    exact = neighbours.k_nearest(faces, seekers, 10)
    assert (exact // 12 == seekers[:, np.newaxis] // 12).all()
    monkeypatch.setattr(neighbours, "_EXACT_PAIRS", 0)
    assert np.mean([*map(np.isin, exact, neighbours.k_nearest(faces, seekers, 10))]) > 0.95


def test_spreading():
    faces = spreading.unit(RANDOM(0).standard_normal((12, 4), np.float32))
    links = RANDOM(1).integers(-1, 12, (12, spreading.NEIGHBOURS))
    weights = np.zeros((12, 12))
    for one, theirs in enumerate(links):
        for other in theirs[theirs >= 0]:
            weights[one, other] += math.exp(11 * (faces[one] @ faces[other] - 0.3))
    degrees = (weights.sum(axis=0) + weights.sum(axis=1)) / 2 + spreading.NEIGHBOURS
    step = 1.2 * weights / np.sqrt(np.outer(degrees, degrees))
    spread = sum(np.linalg.matrix_power(step, hops) for hops in range(6)) @ faces
    np.testing.assert_allclose(spreading.diffused(faces, links), spreading.unit(spread), atol=1e-4)


def test_candidates_after_any_changes_are_those_of_a_plain_loop():
    random, held = RANDOM(0), None
    faces, pooled = (spreading.unit(random.standard_normal((count, 16), np.float32)) for count in (200, 60))
    taken, born, owners = random.integers(1900, 1990, 200), random.integers(1900, 1990, 60), np.full(200, -1)
    listed = {(row, int(random.integers(40))): 0.3 for row in range(0, 200, 4)}
    for _ in range(25):
        count, (row, other), (one, another) = (
            random.integers(50, 61),
            random.integers(200, size=2),
            random.integers(40, size=2),
        )
        pooled[one], born[another], taken[row] = faces[other], random.integers(1900, 1990), random.integers(1900, 1990)
        owners[other], listed[int(row + 1) % 200, int(one)] = -1 - owners[other], 0.5
        dates = Dates.of(
            [(str(year), False) for year in taken], [Life(str(year)) for year in born[:count]], [False] * count
        )
        pairs, shares = map(np.array, zip(*sorted(listed.items()), strict=True))
        held = Candidates(
            faces, pooled[:count].copy(), Facts(count, owners.copy(), dates=dates, listed=pairs, shares=shares), held
        )
        for row in np.flatnonzero(owners < 0):
            nudges = [
                0.15 + listed[row, one] if (row, one) in listed else -0.15 * (born[one] > taken[row])
                for one in range(count)
            ]
            merits = pooled[:count] @ faces[row] + nudges
            np.testing.assert_allclose(merits[held.people[row]], np.sort(merits)[::-1][:8], atol=1e-5)


def test_the_share_of_unknown_faces_is_read_off_the_ratios():
    scores = RANDOM(0).normal(np.repeat([0, 3], [3000, 1000]))
    assert share_unknown(stats.norm.pdf(scores, 3) / stats.norm.pdf(scores)) == pytest.approx(0.75, abs=0.02)


def test_a_face_that_looks_a_child_counts_for_whoever_was_one():
    dates = Dates.of([("1950-01-01", False)] * 3, [Life("1945-01-01"), Life("1900"), Life("1951"), Life()], [False] * 4)
    ageing = ages.INTERCEPT + ages.SLOPE * np.log([8.0, 50, 70])
    child, adult, unborn, undated = dates.fits(np.array([0]), np.array([[0, 1, 2, 3]]), ageing)[0]
    density = stats.t.pdf(ageing[0], 4, ages.INTERCEPT + ages.SLOPE * math.log(1826 / YEAR + 3), ages.SCALE)
    assert child == pytest.approx(0.05 + 0.95 * density / 0.3, rel=1e-3)
    assert (child > 30 * adult > 30 * unborn, undated) == (True, 1)


def test_the_living_gain_what_the_unborn_lose():
    def ratio(others):
        dates = Dates.of([("1950", False)] * 3, [Life("1900"), *[Life(others)] * 19], [False] * 20)
        return dates.ratios(np.array([0]), np.array([[0]]), np.array([4.0, 3, 2])).item()

    assert ratio("1960") > 2 * ratio("1900")


def test_company():
    # Faces 0 and 1 are in a picture with person 0, face 3 is alone, and person 1 is person 0's relative.
    scenes, owners = np.array([[0, 0], [1, 0], [2, 0], [3, 1]]), np.array([-1, -1, 0, -1])
    company, rows = Company(scenes, owners, 3, np.array([[0, 1], [1, 0]])), np.array([0, 1, 3])
    people, chances = np.tile([0, 1, 2], (3, 1)), np.array([[0, 0.9, 0], [0, 0.5, 0.2], [0, 0.9, 0]])
    assert company.is_present(rows, people)[:, 0].tolist() == [True, True, False]
    np.testing.assert_allclose(company.rivalry(rows, people, chances), [[1, 2, 1.25], [1, 10, 1], [1, 1, 1]])
    beside, _, alone = company.ratios(rows, people, chances)
    assert (beside[1] > 2 * beside[2], alone.tolist()) == (True, [1, 1, 1])

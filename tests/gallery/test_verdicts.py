"""Faces that are passed over unread could not have changed a verdict."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lineament.calibration.profiles import Observed
from lineament.calibration.thresholds import rate_for_each, row_by_row
from lineament.gallery import verdicts
from lineament.storage.index.exact import Index
from lineament.storage.index.ranking import Ranking, rank_people


@pytest.fixture(scope="module")
def faces(recognizer, shared):
    """Four of each person, of which some are small and some stand for a track."""
    random, photos = np.random.default_rng(0), sorted(shared.glob("photos/people/*/*.jpg"))
    pictures = [Image.open(photo).resize((side := random.choice([250, 90, 50]), side)) for photo in photos]
    found = [each[0] for _, each in recognizer.faces_of_each(pictures, face="central")]
    return [replace(face, agreement=random.uniform(0.6, 0.95)) if random.random() < 0.2 else face for face in found]


@pytest.mark.parametrize("rate", [1e-2, 1e-4, 1e-7])
def test_no_threshold_is_under_its_floor_and_few_strangers_reach_that(recognizer, faces, rate):
    judge, (first, second) = recognizer.engine.judge, np.triu_indices(len(faces), 1)
    a, b = (judge.profiles_of(faces)[rows] for rows in (first, second))
    found, floors = judge.score_pairs(a, b, rate, 0, row_by_row), judge.thresholds.least(a.terms, b.scored, rate)
    assert (found.likeness + found.threshold - found.score >= floors).all()
    assert (found.likeness >= floors)[first // 4 != second // 4].mean() < 0.005 + 5 * rate


@pytest.mark.parametrize("fpir", [0.001, 0.05, 0.5])
def test_the_verdicts_are_those_of_a_loop_over_every_face(recognizer, faces, monkeypatch, fpir):
    monkeypatch.setattr(verdicts, "crowding", lambda nearest, *_: np.zeros(len(nearest)))
    monkeypatch.setattr(verdicts, "_PAIRS_AT_ONCE", 7)
    judge, enrolled = recognizer.engine.judge, [face for number, face in enumerate(faces[:120]) if number % 4]
    owners, seen = np.repeat(np.arange(60), [2, 1] * 30), Observed.of(enrolled)  # each person has two accounts
    units, layers = np.array([face.embedding for face in enrolled]), []
    for part in (slice(0, 60), slice(60, 90)):
        layers.append(Index(np.arange(90)[part], owners[part], units[part], lambda ids, _: seen[ids], {}))
    probes, theirs = judge.profiles_of(faces[:120:4] + faces[120:]), judge.profiles_of(enrolled)
    hits = rank_people(layers, probes.raw, 5, judge.calibration.scorer)
    passing, leaders = verdicts.judge_hits(probes, Ranking(hits, layers, 60, 90), judge, 5, fpir)

    expected = []
    for probe, person, row, rank in zip(hits.probes, hits.people, hits.rows, hits.ranks(), strict=True):
        rows = [row] if rank else np.flatnonzero(owners == person)
        found = judge.score_pairs(probes[[probe]], theirs[rows], rate_for_each(fpir, 90))
        *_, margin = max(
            zip(*found.match, *found.usable, *found.likeness, *(found.score - found.threshold), strict=True)
        )
        expected.append(found.match.any() and (not rank or expected[-rank]))
        assert rank or leaders[probe].margin == pytest.approx(margin, abs=1e-4)
    assert passing.tolist() == expected
    assert min(sum(passing & (hits.ranks() == 0)), sum(passing & (hits.ranks() > 0))) >= 5

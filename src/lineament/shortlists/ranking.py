"""Weigh all the evidence, and give each unnamed face its likeliest people with their probabilities."""

from dataclasses import dataclass, field

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.thresholds import Thresholds
from lineament.clustering.neighbours import highest
from lineament.shortlists.ages import Dates
from lineament.shortlists.company import Company, among_keys
from lineament.shortlists.likeness import WEIGHTS, People
from lineament.shortlists.spreading import Spread

SURE = 0.85  # the probability of a suggestion
CANDIDATES, _SCORES_AT_ONCE = 8, 2**22
_NUDGE = 0.15  # a cosine, by which a listing or the dates move someone before the candidates are chosen
_TRUST_IN_LISTS, _TRUST_IN_UNUSABLE = 0.93, 0.3
_MOST_ODDS, _DOUBT, _ROUNDS = 20, 2, 20  # in logs; made-up faces of known and of unknown people; of estimating


def _no_pairs() -> Integers:
    return np.zeros((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Facts:
    """What users, catalogues and trees have said. People are numbered from 0, and faces by their rows."""

    people: int
    owners: Integers  # by face: who it is confirmed as, or -1
    scenes: Integers  # pairs of a face and a scene that it is in
    dates: Dates | None = None
    related: Integers = field(default_factory=_no_pairs)  # pairs of people, both ways round
    refused: Integers = field(default_factory=_no_pairs)  # pairs of a face and a person, by rising face, like the next
    listed: Integers = field(default_factory=_no_pairs)  # for its picture, and confirmed nowhere in it
    shares: Floats = field(default_factory=lambda: np.zeros(0))  # of each of those: its chance by the list alone


@dataclass(frozen=True, eq=False)
class Ranking:
    """The unnamed faces' candidates, best first."""

    rows: Integers
    people: Integers
    probabilities: Floats  # 0 for someone who is ruled out
    listed: Flags
    misdated: Integers  # by face: whom it surely is but for the dates, or -1
    taught: People
    company: Company

    @property
    def sure(self) -> Flags:
        return self.probabilities[:, 0] >= SURE


def rank(collection: Spread, facts: Facts, thresholds: Thresholds) -> Ranking:
    """Rank people for every unnamed face. There must be one of each."""
    taught, company = (
        People(collection, facts.owners, facts.people),
        Company(facts.scenes, facts.owners, facts.people, facts.related),
    )
    rows, dates = np.flatnonzero(facts.owners < 0), facts.dates and facts.dates.beside(company.companions)
    people, logs = list[Integers](), list[Floats]()
    for some in np.array_split(rows, len(rows) * max(facts.people, 2048) // _SCORES_AT_ONCE + 1):
        chosen, cosines = candidates(taught, some, facts, dates)
        people.append(chosen)
        logs.append(taught.terms(some, chosen, cosines, thresholds) @ np.array([*WEIGHTS.values()]))
    chosen, usable = np.concatenate(people), collection.faces.usable[rows, np.newaxis]
    ratios = np.minimum(np.concatenate(logs), _MOST_ODDS)
    ratios = np.exp(np.where(usable, ratios, np.minimum(_TRUST_IN_UNUSABLE * ratios, 0)) * (taught.counts[chosen] > 0))
    keys = rows[:, np.newaxis] * facts.people + chosen
    ratios *= ~(among_keys(keys, np.sort(facts.refused @ (facts.people, 1))) | company.is_present(rows, chosen))
    by_dates = dates.ratios(rows, chosen, collection.faces.ageing) if dates else np.ones(chosen.shape)

    # Who is named more often is likelier, and how many faces are of nobody known is read off the faces themselves.
    often = (taught.counts + taught.counts.sum() / max((taught.counts > 0).sum(), 1)) * (taught.counts > 0)
    priors = (often / max(often.sum(), 1))[chosen]
    unknown = _share_unknown((priors * ratios * by_dates).sum(axis=1)[usable[:, 0]]) if often.any() else 1
    by_list, on_list = _by_lists(keys, facts)
    unlisted = (
        1
        - _TRUST_IN_LISTS
        * np.minimum(np.bincount(facts.listed[:, 0], facts.shares, len(facts.owners)), 1)[rows, np.newaxis]
    )
    odds = ratios * ((1 - unknown) * priors + _TRUST_IN_LISTS * by_list / unlisted) / unknown
    # Listed people of whom no face is known, and who are not among the candidates, are as likely as a stranger.
    faceless = np.bincount(
        facts.listed[:, 0], facts.shares * (taught.counts[facts.listed[:, 1]] == 0), len(facts.owners)
    )
    beyond = faceless[rows, np.newaxis] - (by_list * (taught.counts[chosen] == 0)).sum(axis=1, keepdims=True)
    odds /= 1 + _TRUST_IN_LISTS * beyond / unlisted / unknown

    undated, odds = _chances(odds), odds * by_dates
    odds *= company.ratios(rows, chosen, _chances(odds))
    chances = _chances(odds / company.rivalry(rows, chosen, _chances(odds)))
    forbidden = dates.forbidden(rows[:, np.newaxis], chosen) if dates else np.zeros(chosen.shape, bool)
    chances[forbidden] = 0  # their share goes to nobody, since the date may be wrong
    order = np.argsort(-chances, axis=1, kind="stable")
    misdated = np.where(forbidden & (undated >= SURE), chosen, -1).max(axis=1)
    best = np.arange(len(rows))[:, np.newaxis], order
    return Ranking(rows, chosen[best], chances[best], on_list[best], misdated, taught, company)


def candidates(taught: People, rows: Integers, facts: Facts, dates: Dates | None = None) -> tuple[Integers, Floats]:
    """The people who are worth weighing for each of these rising rows, and their cosines."""
    cosines = taught.cosines(rows)
    merits = cosines - (taught.counts == 0)[:, np.newaxis].astype(np.float32)
    if dates:
        np.subtract(merits, _NUDGE, out=merits, where=dates.forbidden(rows, np.arange(facts.people)[:, np.newaxis]))
    part = slice(*np.searchsorted(facts.listed[:, 0], [rows[0], rows[-1] + 1]))
    faces, listed = np.searchsorted(rows, facts.listed[part, 0]), facts.listed[part, 1]
    merits[listed, faces] = cosines[listed, faces] + _NUDGE + facts.shares[part]
    chosen = highest(merits, CANDIDATES)
    return chosen, np.take_along_axis(cosines.T, chosen, 1)


def _by_lists(keys: Integers, facts: Facts) -> tuple[Floats, Flags]:
    order = np.argsort(listed := facts.listed @ (facts.people, 1))
    on_list, shares = among_keys(keys, listed[order]), np.zeros(keys.shape)
    shares[on_list] = facts.shares[order[np.searchsorted(listed[order], keys[on_list])]]
    return shares, on_list


def _share_unknown(ratios: Floats) -> float:
    """Estimate the share of faces that are of nobody known, by expectation and maximisation (Saerens et al. 2002)."""
    share = 0.5
    for _ in range(_ROUNDS):
        share = float(((share / (share + (1 - share) * ratios)).sum() + _DOUBT) / (len(ratios) + 2 * _DOUBT))
    return share


def _chances(odds: Floats) -> Floats:
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))

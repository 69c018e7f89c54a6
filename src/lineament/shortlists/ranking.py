"""Weigh all the evidence, and give each unnamed face its likeliest people with their probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.calibration.thresholds import Thresholds
from lineament.shortlists.ages import Dates
from lineament.shortlists.candidates import Candidates
from lineament.shortlists.company import Company
from lineament.shortlists.facts import Facts
from lineament.shortlists.likeness import People
from lineament.shortlists.searching import among_keys
from lineament.shortlists.spreading import Spread

SURE, LIKELY = 0.85, 0.5  # the probability of a suggestion, and of one that grouping agrees with
_LONGEST, _LEAST = 5, 0.005  # entries of a shortlist; the probability of any but the first
_TRUST_IN_LISTS = 0.93
_DOUBT, _ROUNDS = 2, 20  # made-up faces of known and of unknown people; of estimating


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
    candidates: Candidates
    dates: Dates | None
    unknown: float  # the share of the unnamed faces that are of nobody known


def rank(
    collection: Spread,
    facts: Facts,
    thresholds: Thresholds,
    earlier: Candidates | None = None,
    whole: Ranking | None = None,
) -> Ranking:
    """Rank people for the faces that are asked about. There must be one of each. `earlier` candidates only save time.

    If the facts are of only a few faces and people, what it takes all to learn comes from a ranking of the `whole`.
    """
    taught = People(collection, facts.owners, facts.people, whole.taught if whole else None)
    company = Company(facts.scenes, facts.owners, facts.people, facts.related)
    rows, dates = np.flatnonzero(facts.asked), facts.dates and facts.dates.beside(company.companions)
    found = Candidates(collection.embeddings, taught.pooled, replace(facts, dates=dates), earlier)
    chosen, usable, ageing = found.people[rows], collection.faces.usable[rows], collection.faces.ageing
    keys = rows[:, np.newaxis] * facts.people + chosen
    ratios = taught.ratios(rows, chosen, thresholds)
    ratios *= ~(among_keys(keys, np.sort(facts.refused @ (facts.people, 1))) | company.is_present(rows, chosen))
    by_dates = dates.ratios(rows, chosen, ageing, whole.dates if whole else None) if dates else np.ones(chosen.shape)

    # Who is named more often is likelier, and how many faces are of nobody known is read off the faces themselves.
    shown, counts = taught.counts > 0, whole.taught.counts if whole else taught.counts
    often = (taught.counts + counts.sum() / max(np.count_nonzero(counts), 1)) * shown
    priors, unknown = (often / max(2 * counts.sum(), often.sum(), 1))[chosen], whole.unknown if whole else 1
    if shown.any() and not whole:
        unknown = share_unknown((priors * ratios * by_dates).sum(axis=1)[usable])
    by_list, on_list, unseen = _by_lists(rows, chosen, facts, ~shown)
    odds = ratios * ((1 - unknown) * priors + by_list) / (unknown + unseen)

    undated, odds = _chances(odds), odds * by_dates
    odds *= company.ratios(rows, chosen, _chances(odds))
    chances = _chances(odds / company.rivalry(rows, chosen, _chances(odds)))
    forbidden = dates.forbidden(rows[:, np.newaxis], chosen) if dates else np.zeros(chosen.shape, bool)
    chances[forbidden] = 0  # their share goes to nobody, since the date may be wrong
    misdated = np.where(forbidden & (undated >= SURE), chosen, -1).max(axis=1)
    best = np.arange(len(rows))[:, np.newaxis], np.argsort(-chances, axis=1, kind="stable")
    return Ranking(rows, chosen[best], chances[best], on_list[best], misdated, taught, company, found, dates, unknown)


def is_shortlisted(probabilities: Floats) -> Flags:
    """Which of each face's candidates are worth showing."""
    places = np.arange(probabilities.shape[1])
    return np.asarray((places < _LONGEST) & np.where(places == 0, probabilities > 0, probabilities >= _LEAST))


def _by_lists(rows: Integers, chosen: Integers, facts: Facts, faceless: Flags) -> tuple[Floats, Flags, Floats]:
    """What lists add to each candidate's prior, and whether they are listed.

    Last is what they add to a stranger's, for the listed people who have no face and are not among the candidates.
    """
    keys, listed = rows[:, np.newaxis] * facts.people + chosen, facts.listed @ (facts.people, 1)
    order, shares = np.argsort(listed), np.zeros(keys.shape)
    on_list = among_keys(keys, listed[order])
    shares[on_list] = facts.shares[order[np.searchsorted(listed[order], keys[on_list])]]
    total, unseen = (
        np.bincount(facts.listed[:, 0], each, len(facts.owners))[rows, np.newaxis]
        for each in (facts.shares, facts.shares * faceless[facts.listed[:, 1]])
    )
    weight = _TRUST_IN_LISTS / (1 - _TRUST_IN_LISTS * np.minimum(total, 1))
    return weight * shares, on_list, weight * (unseen - (shares * faceless[chosen]).sum(axis=1, keepdims=True))


def share_unknown(ratios: Floats) -> float:
    """Estimate the share of faces that are of nobody known, by expectation and maximisation."""
    share = 0.5
    for _ in range(_ROUNDS):
        share = float(((share / (share + (1 - share) * ratios)).sum() + _DOUBT) / (len(ratios) + 2 * _DOUBT))
    return share


def _chances(odds: Floats) -> Floats:
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))

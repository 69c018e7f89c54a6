"""What a photo's date and a person's life say of a face. Its apparent age goes no further than this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lineament.arrays import Flags, Floats, Integers
from lineament.media.lives import FIRST_DAY, LAST_DAY, YEAR, Life, span_of

# Apparent log(age + 3) against the real one, and the scale of Student's t around it, by `benchmarks/life_weights.py`.
INTERCEPT, SLOPE, SCALE = 1.031, 0.755, 0.295
_FREEDOM, _PEAK = 4, 0.375
_WRONG_DATES, _WRONG_FILE_DATES = 0.05, 0.4  # a file's own date may be that of its copying
_SAMPLE, _FEW_PEOPLE, _MOST_TRUST = 16, 5, 0.85
_VAGUE = 40 * YEAR
_USUAL = 0.3  # the least density of an apparent age, so that a collection's rarest says no more than it should


@dataclass(frozen=True, eq=False)
class Dates:
    """First and last days, as ordinals: of each face's photo, and of each person's birth and life."""

    taken: Integers
    of_file: Flags  # by face: its date is its file's own, from the age of scanners
    born: Integers
    alive: Integers
    copied: Flags  # by person: files' own dates after their death are those of copying

    @classmethod
    def of(cls, taken: Sequence[tuple[str | None, bool]], lives: Sequence[Life], copied: Sequence[bool]) -> "Dates":
        def spans(each: list[tuple[int, int]]) -> Integers:
            return np.array(each, np.int64).reshape(-1, 2)

        days, of_file = spans([span_of(date) for date, _ in taken]), np.array([flag for _, flag in taken], bool)
        born, alive = spans([span_of(life.born) for life in lives]), spans([life.alive for life in lives])
        return cls(days, of_file, born, alive, np.array(copied, bool))

    def placed(self, rows: Integers, count: int) -> "Dates":
        """These faces at their `rows` among `count`, of which the others have no date."""
        taken, of_file = np.tile((FIRST_DAY, LAST_DAY), (count, 1)), np.zeros(count, bool)
        taken[rows], of_file[rows] = self.taken, self.of_file
        return replace(self, taken=taken, of_file=of_file)

    def beside(self, companions: Integers) -> "Dates":
        """Give an undated face the time in which the people with it were alive. `companions` are people, or -1."""
        rows, taken = np.flatnonzero(companions[:, :1] >= 0), self.taken.copy()
        lives = np.vstack([self.alive, [FIRST_DAY, LAST_DAY]])[companions[rows]]
        shared = np.column_stack(
            [lives[..., 0].max(axis=1, initial=FIRST_DAY), lives[..., 1].min(axis=1, initial=LAST_DAY)]
        )
        undated = (taken[rows] == (FIRST_DAY, LAST_DAY)).all(axis=1) & (shared[:, 0] <= shared[:, 1])
        taken[rows[undated]] = shared[undated]
        return Dates(taken, self.of_file, self.born, self.alive, self.copied)

    def forbidden(self, rows: Integers, people: Integers) -> Flags:
        """Whether each person cannot be in each face's photo. The two arrays broadcast."""
        late = (self.taken[rows, 0] > self.alive[people, 1]) & ~(self.of_file[rows] & self.copied[people])
        return np.asarray(late | (self.taken[rows, 1] < self.alive[people, 0]))

    def ratios(self, rows: Integers, people: Integers, ageing: Floats, everyone: "Dates | None" = None) -> Floats:
        """How much likelier each face's date and apparent age are if it is each of its row of people, than a stranger.

        Strangers are taken to be born much as the gallery's people are, so whom the dates rule out, the rest gain. If
        these are only some of them, `everyone` has all.
        """
        crowd = replace(everyone or self, taken=self.taken, of_file=self.of_file)
        by_birth = np.argsort(crowd.alive[:, 0], kind="stable")
        sample = by_birth[((np.arange(_SAMPLE) + 0.5) * len(by_birth) / _SAMPLE).astype(int)]
        trust = _MOST_TRUST * len(by_birth) / (len(by_birth) + _FEW_PEOPLE)
        strangers = 1 - trust + trust * crowd.fits(rows, sample[np.newaxis], ageing).mean(axis=1, keepdims=True)
        return np.asarray(self.fits(rows, people, ageing) / strangers)

    def fits(self, rows: Integers, people: Integers, ageing: Floats) -> Floats:
        """How much likelier each face's apparent age is if it is each of its row of people, than in the collection."""
        rows = rows[:, np.newaxis]
        youngest, oldest = self.taken[rows, 0] - self.born[people, 1], self.taken[rows, 1] - self.born[people, 0]
        low, high = (INTERCEPT + SLOPE * np.log(np.clip(days / YEAR, 0, 100) + 3) for days in (youngest, oldest))
        scale = np.sqrt(SCALE**2 + (high - low) ** 2 / 12)
        errors, width = (ageing[rows] - (low + high) / 2) / scale, ageing.std() + SCALE / 2
        density = _PEAK / scale * (1 + errors**2 / _FREEDOM) ** (-(_FREEDOM + 1) / 2)
        usual = np.exp(-0.5 * ((ageing[rows] - ageing.mean()) / width) ** 2) / width / np.sqrt(2 * np.pi)
        says_nothing = (oldest - youngest > _VAGUE) | (self.of_file[rows] & self.copied[people]) | (not ageing.any())
        wrong = np.where(self.of_file[rows], _WRONG_FILE_DATES, _WRONG_DATES)
        ratios = np.where(says_nothing, 1, wrong + (1 - wrong) * density / np.maximum(usual, _USUAL))
        return np.where(self.forbidden(rows, people), wrong / 2, ratios)

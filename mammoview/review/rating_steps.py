"""The steps of reading one lesion: rate it alone, then with its references. Teaching and reader studies share them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from numbers import Real

import numpy as np

from mammoview.model.errors import MammoviewError
from mammoview.retrieval.answer import CAUTION, Answer
from mammoview.stats.roc import auc

HIGHEST_RATING = 100
UNDECIDED_RATING = 50
_FEWEST_FOR_AN_AUC = 5
"""Of each truth."""


class RatingStep(StrEnum):
    """The first two are also the conditions of a reader study."""

    UNAIDED = "unaided"
    AIDED = "aided"
    DONE = "done"


CONDITIONS = (RatingStep.UNAIDED, RatingStep.AIDED)


@dataclass(frozen=True)
class Ratings:
    """One reader's, of one lesion: how likely it is to be cancer, from 0 to 100."""

    unaided: int | None = None
    aided: int | None = None
    has_aid: bool = True
    """Without references there is no second step."""

    @property
    def step(self) -> RatingStep:
        if self.unaided is None:
            return RatingStep.UNAIDED
        return RatingStep.AIDED if self.has_aid and self.aided is None else RatingStep.DONE

    @property
    def final(self) -> int | None:
        return self.aided if self.has_aid else self.unaided

    def with_rating(self, rating: float) -> "Ratings":
        """For the present step. One that is given is never changed."""
        if self.step is RatingStep.DONE:
            raise MammoviewError("these ratings are locked")
        if not (isinstance(rating, Real) and math.isfinite(rating) and rating in range(HIGHEST_RATING + 1)):
            raise MammoviewError(f"a rating is a whole number from 0 to {HIGHEST_RATING}, not {rating!r}")
        if self.step is RatingStep.UNAIDED:
            return replace(self, unaided=int(rating))
        return replace(self, aided=int(rating))

    @property
    def sentence(self) -> str:
        if self.aided is None:
            return f"You said {self.unaided}."
        return f"You said {self.unaided}, then {self.aided} with the references."


@dataclass(frozen=True)
class Wording:
    """What stands where the verdict does."""

    headline: str = ""
    lines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, answer: Answer | None) -> "Wording":
        return cls(answer.headline, (answer.sentence,), (*answer.notes, CAUTION)) if answer else cls()


def wording_at(ratings: Ratings, verdict: Wording, truth: str = "", score: str = "") -> Wording:
    """The verdict as far as the step allows, with the question or, after both ratings, the `truth` and `score`."""
    if ratings.step is RatingStep.UNAIDED:
        return Wording("Your call?", ("How likely is it to be cancer? A rating cannot be changed once it is locked.",))
    if ratings.step is RatingStep.AIDED:
        question = f"{ratings.sentence} Now rate it again, with the references."
        return Wording(verdict.headline or "Your call again?", (*verdict.lines, question), verdict.notes)
    lines = [f"{ratings.sentence} {score}".strip()]
    if verdict.headline:
        lines.append(f"The verdict was: {verdict.headline}.")
    return Wording(truth, tuple(lines), verdict.notes)


def is_right(rating: float, is_cancer: bool) -> bool:
    """A rating of exactly 50 takes no side, and is never right."""
    return rating > UNDECIDED_RATING if is_cancer else rating < UNDECIDED_RATING


@dataclass(frozen=True)
class Score:
    """Of the lesions that a learner has finished, and whose truth is known."""

    is_cancer: tuple[bool, ...] = ()
    unaided: tuple[int, ...] = ()
    final: tuple[int, ...] = ()

    @classmethod
    def of(cls, readings: Iterable[tuple[Ratings, str]]) -> "Score":
        """Each with its diagnosis, which may be empty."""
        scored = [
            (diagnosis == "malignant", ratings.unaided, ratings.final)
            for ratings, diagnosis in readings
            if diagnosis and ratings.step is RatingStep.DONE
        ]
        return cls(*zip(*scored))

    def __len__(self) -> int:
        return len(self.is_cancer)

    @property
    def sentence(self) -> str:
        if not self:
            return ""
        at_first, in_the_end = (sum(map(is_right, one, self.is_cancer)) for one in (self.unaided, self.final))
        text = f"Right so far: {at_first} of {len(self)} unaided, {in_the_end} of {len(self)} with the references."
        truth = np.array(self.is_cancer)
        if min(truth.sum(), (~truth).sum()) >= _FEWEST_FOR_AN_AUC:
            text += f" AUC {auc(truth, np.array(self.unaided)):.2f}, then {auc(truth, np.array(self.final)):.2f}."
        return text

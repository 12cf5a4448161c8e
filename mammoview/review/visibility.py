"""What may be shown under blind reading, teaching and hidden identity. Every view asks here."""

from collections.abc import Callable
from enum import StrEnum

from psygnal import Signal

from mammoview.model.findings import Outline
from mammoview.review.rating_steps import Ratings, RatingStep


class Mode(StrEnum):
    BLIND = "blind"
    TEACHING = "teach"
    HIDDEN_IDENTITY = "hide_identity"


def _unrated(outline: Outline) -> Ratings:
    return Ratings()


class Visibility:
    changed = Signal()

    def __init__(self, reader: Callable[[], str], ratings_of: Callable[[Outline], Ratings] = _unrated) -> None:
        """`ratings_of` gives what the reader has said of a finding in teaching mode."""
        self._reader = reader
        self._ratings_of = ratings_of
        self._modes: set[Mode] = set()

    def is_on(self, mode: Mode) -> bool:
        return mode in self._modes

    def switch(self, mode: Mode, on: bool) -> None:
        if on != self.is_on(mode):
            self._modes ^= {mode}
            self.changed.emit()

    @property
    def shows_identity(self) -> bool:
        """Names, ids, dates, file names and notes."""
        return not self.is_on(Mode.HIDDEN_IDENTITY)

    @property
    def shows_library(self) -> bool:
        """Anything that comes from it: references, verdicts and ranges."""
        return not self.is_on(Mode.BLIND)

    @property
    def shows_library_contents(self) -> bool:
        """Its gallery and its evaluation, which may hold the diagnosis of the case being read."""
        return self.shows_library and not self.is_on(Mode.TEACHING)

    @property
    def shows_results(self) -> bool:
        """What a public set's table says of a breast."""
        return not self.is_on(Mode.BLIND) and not self.is_on(Mode.TEACHING)

    @property
    def shows_assessments(self) -> bool:
        """The findings and categories of whole studies, as the worklist has them."""
        return not self.is_on(Mode.TEACHING)

    @property
    def shows_others_work(self) -> bool:
        """Other readers' and tables' contours, labels, rulers and marks."""
        return not self.is_on(Mode.BLIND)

    @property
    def only_author(self) -> str:
        """Whose work alone is shown. Empty if everybody's is."""
        return "" if self.shows_others_work else self._reader()

    def shows(self, outline: Outline) -> bool:
        return not outline.deleted and self.only_author in ("", outline.author)

    def shows_aid(self, outline: Outline) -> bool:
        """Its references, the verdict and the library's ranges. In teaching mode they follow the first rating."""
        return self.shows_library and self._step_of(outline) is not RatingStep.UNAIDED

    def shows_diagnoses(self, outline: Outline) -> bool:
        """Its own labels. In teaching mode they follow the last rating."""
        return self._step_of(outline) is RatingStep.DONE

    def shows_suggestions(self, outline: Outline) -> bool:
        return self.shows_library and self.shows_diagnoses(outline)

    def _step_of(self, outline: Outline) -> RatingStep:
        return self._ratings_of(outline).step if self.is_on(Mode.TEACHING) else RatingStep.DONE

"""A reader's way through her cases. Every call may use the disk."""

from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from mammoview.model.errors import FileError, MammoviewError
from mammoview.review.rating_steps import CONDITIONS, Ratings, RatingStep, Score
from mammoview.studies.readers.case_file import CASE_FILE, Aid, CaseFile, MarkedView
from mammoview.studies.readers.session_file import Rating, SessionFile


class ReaderSession:
    """It stands at the first case of the reader's order that is not finished."""

    def __init__(self, path: Path | str) -> None:
        self.file = SessionFile(path)
        self.reader = self.file.reader
        beside = self.file.path.with_name(CASE_FILE)
        if not beside.is_file():
            raise FileError(path, f"needs the study's {CASE_FILE} in the same folder")
        cases = CaseFile(beside)
        if cases.study_id() != self.file.study_id:
            raise FileError(path, f"is of another study than the {CASE_FILE} beside it")
        self._case = lru_cache(maxsize=2)(cases.case)
        self._truths = cases.truths()
        self._ratings: dict[int, Ratings] = {}
        self.reload()

    def __len__(self) -> int:
        return len(self.file.order)

    @property
    def unfinished(self) -> list[int]:
        """The cases' numbers, in the reader's order."""
        return [case for case in self.file.order if self.ratings_of(case).step is not RatingStep.DONE]

    @property
    def case(self) -> int:
        if not self.unfinished:
            raise MammoviewError("every case is rated, and the ratings are locked")
        return self.unfinished[0]

    @property
    def step(self) -> RatingStep:
        return self.ratings_of(self.case).step if self.unfinished else RatingStep.DONE

    @property
    def views(self) -> list[MarkedView]:
        return self._case(self.case).views

    @property
    def aid(self) -> Aid | None:
        """None until the unaided rating is stored."""
        return self._case(self.case).aid if self.step is RatingStep.AIDED else None

    @property
    def is_teaching(self) -> bool:
        return bool(self._truths)

    @property
    def score(self) -> Score:
        """Empty unless the plan is for teaching."""
        return Score.of((ratings, self.truth_of(case)) for case, ratings in self._ratings.items())

    def ratings_of(self, case: int) -> Ratings:
        return self._ratings.get(case, Ratings())

    def truth_of(self, case: int) -> str:
        """Empty unless the plan is for teaching, and the case is finished."""
        return self._truths.get(case, "") if self.ratings_of(case).step is RatingStep.DONE else ""

    def rate(self, rating: int, seconds: float | None = None) -> None:
        """Lock a rating for the present step, and go on to the next."""
        case = self.case
        self.ratings_of(case).with_rating(rating)  # It refuses what is no rating.
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        try:
            self.file.add(Rating(case, str(self.step), int(rating), seconds, now))
        finally:
            self.reload()  # A second window may have gone on meanwhile.

    def reload(self) -> None:
        first: dict[tuple[int, str], int] = {}
        for one in self.file.ratings():
            first.setdefault((one.case, one.condition), one.rating)
        unaided, aided = CONDITIONS
        self._ratings = {case: Ratings(first.get((case, unaided)), first.get((case, aided))) for case, _ in first}

    def load_ahead(self) -> None:
        """Decode the next case, so that it comes at once."""
        for case in self.unfinished[1:2]:
            self._case(case)


def open_reader_session(path: Path | str) -> ReaderSession:
    """A reader's .mvread file, with the study's cases beside it."""
    return ReaderSession(path)

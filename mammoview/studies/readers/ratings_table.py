"""The table of ratings: a row for each reader, case and condition."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.tables import Row, read_table
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import FileError, MammoviewError
from mammoview.review.rating_steps import CONDITIONS, HIGHEST_RATING
from mammoview.studies.readers.plan import same_name

REQUIRED = ("reader", "case", "condition", "truth", "rating")
_IS_MALIGNANT = {"benign": False, "b": False, "0": False, "malignant": True, "m": True, "1": True}


@dataclass(frozen=True)
class _Line:
    line: int
    reader: str
    case: str
    condition: int
    is_malignant: bool
    rating: float
    """NaN if it is not given yet."""
    seconds: float
    patient: str
    verdict: str
    study: str
    was_rated_again: bool


@dataclass(frozen=True, eq=False)
class RatingsTable:
    readers: list[str]
    cases: list[str]
    truth: Mask
    patients: Array
    """A number for each case. One whose patient is not named has its own."""
    verdicts: list[str]
    ratings: Array
    """(conditions, readers, cases), with NaN where there is none."""
    seconds: Array
    studies: set[str]
    """The ids of the plans that the rows were collected from, if they say."""
    repeats: int = 0
    """Rows that say the same as an earlier one."""
    rated_again: int = 0
    """Steps whose later rating was dropped."""
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def is_finished(self) -> Mask:
        """(readers, cases): it is rated in both conditions."""
        return np.isfinite(self.ratings[0]) & np.isfinite(self.ratings[1])

    def of_readers(self, kept: Mask) -> "RatingsTable":
        readers = [reader for reader, is_kept in zip(self.readers, kept) if is_kept]
        return replace(self, readers=readers, ratings=self.ratings[:, kept], seconds=self.seconds[:, kept])


def read_ratings(path: Path) -> RatingsTable:
    """A bad row is skipped. Rows that contradict each other are refused, since either choice could be wrong."""
    skipped: list[Skipped] = []
    lines = []
    for row in read_table(path, REQUIRED):
        try:
            lines.append(_line_of(row, skipped))
        except MammoviewError as error:
            skipped.append(Skipped(row.where, str(error)))
    if not lines:
        raise FileError(path, f"has no ratings that can be read: {skipped[0].cause}" if skipped else "has no ratings")

    readers = _names(line.reader for line in lines)
    cases = _names(line.case for line in lines)
    reader_places = {key: place for place, key in enumerate(readers)}
    case_places = {key: place for place, key in enumerate(cases)}
    of_case = _one_line_a_case(lines, path)
    ratings = np.full((len(CONDITIONS), len(readers), len(cases)), np.nan)
    seconds = ratings.copy()
    first: dict[tuple[int, int, int], _Line] = {}
    rated = [line for line in lines if not np.isnan(line.rating)]
    for line in rated:
        place = (line.condition, reader_places[same_name(line.reader)], case_places[same_name(line.case)])
        earlier = first.setdefault(place, line)
        if earlier.rating != line.rating:
            what = f"{line.reader} two {CONDITIONS[line.condition]} ratings of case {line.case}"
            cause = f"give {what}, {earlier.rating:g} and {line.rating:g}; delete one"
            raise FileError(path, f"rows {earlier.line} and {line.line} {cause}")
        ratings[place] = line.rating
        seconds[place] = earlier.seconds

    patients = [f"patient {same_name(one.patient)}" if one.patient else f"case {key}" for key, one in of_case.items()]
    return RatingsTable(
        readers=list(readers.values()),
        cases=list(cases.values()),
        truth=np.array([one.is_malignant for one in of_case.values()]),
        patients=np.unique(patients, return_inverse=True)[1],
        verdicts=[one.verdict for one in of_case.values()],
        ratings=ratings,
        seconds=seconds,
        studies={line.study for line in lines},
        repeats=len(rated) - len(first),
        rated_again=sum(line.was_rated_again for line in first.values()),
        skipped=skipped,
    )


def _names(given: Iterable[str]) -> dict[str, str]:
    """By `same_name`, each as it was first spelled."""
    names: dict[str, str] = {}
    for name in given:
        names.setdefault(same_name(name), name)
    return names


def _one_line_a_case(lines: Iterable[_Line], path: Path) -> dict[str, _Line]:
    """The first, or the first that names its patient."""
    found: dict[str, _Line] = {}
    for line in lines:
        earlier = found.setdefault(same_name(line.case), line)
        rows = f"rows {earlier.line} and {line.line}"
        if earlier.is_malignant != line.is_malignant:
            raise FileError(path, f"{rows} differ on the truth of case {line.case}")
        if line.patient and not earlier.patient:
            found[same_name(line.case)] = line
        elif line.patient and same_name(line.patient) != same_name(earlier.patient):
            raise FileError(path, f"{rows} give case {line.case} two patients; give each case a name of its own")
    return found


def _line_of(row: Row, skipped: list[Skipped]) -> _Line:
    for column in ("reader", "case"):
        if not row.text(column):
            raise MammoviewError(f"{column} is empty")
    condition = row.keyword("condition").lower().replace("-", "").replace(" ", "")
    if condition not in CONDITIONS:
        raise MammoviewError(f"condition is {row.text('condition')!r}; use unaided or aided")
    truth = row.keyword("truth").lower().removesuffix(".0")
    if truth not in _IS_MALIGNANT:
        raise MammoviewError(f"truth is {row.text('truth')!r}; use benign or malignant")
    rating = replace(row, cells={"rating": row.text("rating").removesuffix("%").strip()}).number("rating")
    if rating is not None and not 0 <= rating <= HIGHEST_RATING:
        raise MammoviewError(f"rating is {rating:g}; it runs from 0 to {HIGHEST_RATING}")
    return _Line(
        line=row.line,
        reader=row.text("reader"),
        case=row.text("case"),
        condition=[*map(str, CONDITIONS)].index(condition),
        is_malignant=_IS_MALIGNANT[truth],
        rating=np.nan if rating is None else rating,
        seconds=_seconds_of(row, skipped),
        patient=row.value("patient"),
        verdict=row.value("verdict"),
        study=row.value("study"),
        was_rated_again=bool(row.value("dropped")),
    )


def _seconds_of(row: Row, skipped: list[Skipped]) -> float:
    """A bad time does not cost the rating."""
    try:
        seconds = row.number("seconds")
    except MammoviewError as error:
        skipped.append(Skipped(row.where, f"only its time: {error}", fault=False))
        return np.nan
    return np.nan if seconds is None or seconds < 0 else seconds

"""The cases in which the aid moved the readers towards the truth, and those in which it led them away."""

from dataclasses import dataclass

import numpy as np

from mammoview.exchange.report import Chart, Report, Section, Series, Sheet, Style, diagonal
from mammoview.model.wording import counted
from mammoview.review.rating_steps import HIGHEST_RATING, UNDECIDED_RATING, is_right
from mammoview.studies.readers.plan import TRUTHS
from mammoview.studies.readers.ratings_table import RatingsTable

_COLUMNS = ("Case", "Truth", "Unaided", "Aided", "Towards truth", "Readers helped", "Readers harmed", "Verdict")


@dataclass(frozen=True)
class _Change:
    """Of one case, over the readers who finished it."""

    case: str
    truth: str
    unaided: float
    aided: float
    gain: float
    """The mean change of rating, counted towards the truth."""
    helped: int
    harmed: int
    verdict: str

    @property
    def cells(self) -> list[object]:
        means = [round(mean, 1) for mean in (self.unaided, self.aided, self.gain)]
        return [self.case, self.truth, *means, self.helped, self.harmed, self.verdict]


def changes_section(report: Report, table: RatingsTable) -> Section:
    changes = [_change_of(table, case) for case in np.flatnonzero(table.is_finished.any(axis=0)).tolist()]
    helped = sorted((one for one in changes if one.gain > 0), key=lambda one: -one.gain)
    harmed = sorted((one for one in changes if one.gain < 0), key=lambda one: one.gain)
    report.summary |= {"helped": [one.case for one in helped], "harmed": [one.case for one in harmed]}

    text = (
        f"The readers' mean rating moved towards the truth in {counted(len(helped), 'case')}, away from it in "
        f"{len(harmed)}, and not at all in {len(changes) - len(helped) - len(harmed)}. The largest changes come first."
    )
    if np.nanmax(table.ratings) > UNDECIDED_RATING:  # Else the scale is another, and 50 means nothing on it.
        text += f" {_crossings(table)}"
    width = len(_COLUMNS) if any(table.verdicts) else len(_COLUMNS) - 1
    sheets = [
        Sheet(name, f"Where the aid {name}", _COLUMNS[:width], [one.cells[:width] for one in listed])
        for name, listed in (("helped", helped), ("harmed", harmed))
    ]
    return Section("Where it helped and harmed", text, sheets, [_chart(changes)])


def _change_of(table: RatingsTable, case: int) -> _Change:
    unaided, aided = table.ratings[:, table.is_finished[:, case], case]
    gains = aided - unaided if table.truth[case] else unaided - aided
    return _Change(
        case=table.cases[case],
        truth=TRUTHS[int(table.truth[case])],
        unaided=float(unaided.mean()),
        aided=float(aided.mean()),
        gain=round(float(gains.mean()), 9),
        helped=int((gains > 0).sum()),
        harmed=int((gains < 0).sum()),
        verdict=table.verdicts[case],
    )


def _crossings(table: RatingsTable) -> str:
    before, after = np.vectorize(is_right)(np.nan_to_num(table.ratings), table.truth)[:, table.is_finished]
    return (
        f"Of {len(before)} readings, {(after & ~before).sum()} came to the right side of {UNDECIDED_RATING}, "
        f"and {(before & ~after).sum()} left it."
    )


def _chart(changes: list[_Change]) -> Chart:
    series = []
    for colour, truth in enumerate(TRUTHS):
        own = [one for one in changes if one.truth == truth]
        series.append(Series(truth, [one.unaided for one in own], [one.aided for one in own], Style.POINTS, (), colour))
    highest = min(max(max(one.unaided, one.aided) for one in changes), HIGHEST_RATING)
    return Chart("cases", "Each case's mean rating", "Unaided", "Aided", [*series, diagonal(0, highest)])

"""From a table of ratings to its report: the test, each reader's ROC, reading times, and what the aid changed."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Chart, Input, Report, Section, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array
from mammoview.model.datasets import credits_for
from mammoview.model.errors import FileError
from mammoview.model.wording import counted
from mammoview.review.rating_steps import CONDITIONS
from mammoview.stats.intervals import Estimate
from mammoview.stats.mrmc import FEWEST_PATIENTS, Comparison, compare_conditions, has_enough
from mammoview.stats.roc import roc_curve
from mammoview.studies.readers.changes import changes_section
from mammoview.studies.readers.plan import Plan
from mammoview.studies.readers.ratings_table import RatingsTable, read_ratings

_NAMES = [str(condition) for condition in CONDITIONS]
_COLOURS = (5, 2)
"""Grey and green. Blue and orange would be read as benign and malignant."""
_FEWEST_READERS = 4
"""With fewer, the test rejects too often in simulations."""
_METHOD = {
    "auc": "empirical",
    "test": "Obuchowski-Rockette, with Hillis's degrees of freedom",
    "covariances": "jackknife over patients",
    "level": 0.05,
}


def analyse_ratings(ratings: Path | str, *, names_cases: bool = True) -> tuple[Report, list[Skipped]]:
    """The report, and the rows that could not be used. Without `names_cases`, cases are only numbered."""
    path = Path(ratings)
    table = read_ratings(path)
    if not names_cases:
        table = replace(table, cases=[f"Case {number}" for number in range(1, len(table.cases) + 1)])
    report = Report("Reader study", inputs=[Input.of_file(path, "the ratings")], settings=dict(_METHOD))
    _note_the_plan(report, table, path.parent)
    table = _usable_readers(report, table, path)
    _note_what_is_missing(report, table)

    found = compare_conditions(table.truth, table.ratings, table.patients)
    report.sections += [_test_section(report, table, found), _readers_section(report, table, found)]
    if np.isfinite(table.seconds[:, table.is_finished]).any():
        report.sections.append(_times_section(report, table))
    report.sections.append(changes_section(report, table))
    return report, table.skipped


def _note_the_plan(report: Report, table: RatingsTable, folder: Path) -> None:
    """If the table was collected from the plan that lies beside it."""
    with suppress(FileError):
        plan = Plan.read(folder)
        if table.studies == {plan.id}:
            report.inputs += plan.inputs
            report.settings |= plan.settings
            report.notes.append(
                "Each reader rated each case unaided and then, at once, with its references. So a gain includes that "
                "of a second look."
            )
            report.summary["credits"] = credits_for(plan.datasets)
            report.notes += [f"Data from {credit}." for credit in credits_for(plan.datasets)]
            if plan.settings.get("teaching"):
                report.warn("This plan was for teaching: its readers were told the truth after each case.")
            if absent := [reader for reader in plan.orders if reader not in table.readers]:
                report.warn(f"No ratings yet from {', '.join(absent)}.")
            if len(table.cases) < len(plan.cases):
                report.warn(f"Only {len(table.cases)} of the plan's {len(plan.cases)} cases have a rating.")


def _usable_readers(report: Report, table: RatingsTable, path: Path) -> RatingsTable:
    is_usable = np.array([has_enough(table.truth[own], table.patients[own]) for own in table.is_finished])
    needed = f"both ratings for {FEWEST_PATIENTS} benign and {FEWEST_PATIENTS} malignant patients"
    if not is_usable.any():
        faults = [row for row in table.skipped if row.fault]
        because = f"; {counted(len(faults), 'row')} could not be read, such as {faults[0]}" if faults else ""
        raise FileError(path, f"no reader has {needed}{because}")
    for reader in np.array(table.readers)[~is_usable].tolist():
        report.warn(f"Left out: {reader}, who does not have {needed}.")
        report.summary.setdefault("left_out", []).append(reader)
    return table.of_readers(is_usable)


def _note_what_is_missing(report: Report, table: RatingsTable) -> None:
    if faults := sum(row.fault for row in table.skipped):
        report.warn(f"{counted(faults, 'row')} could not be read, and the analysis is without them.")
    if table.repeats:
        report.notes.append(f"Counted once: {counted(table.repeats, 'repeated row')}.")
    if table.rated_again:
        report.notes.append(
            f"Rated twice, in two copies of a session: {counted(table.rated_again, 'step')}. The first counts."
        )
    missing = (~table.is_finished).sum(axis=1)
    if missing.any():
        each = ", ".join(f"{reader} {count}" for reader, count in zip(table.readers, missing) if count)
        report.warn(f"Unfinished cases: {each}. A reader's AUCs use only the cases that she rated both ways.")
    if len(table.readers) == 1:
        report.warn("With one reader the test holds for that reader alone, and says nothing of others.")
    elif len(table.readers) < _FEWEST_READERS:
        report.warn(f"With fewer than {_FEWEST_READERS} readers, the test can find a difference too readily.")


def _test_section(report: Report, table: RatingsTable, found: Comparison) -> Section:
    test = found.difference
    is_used = table.is_finished.any(axis=0)
    counts = {
        "readers": found.readers,
        "cases": int(is_used.sum()),
        "malignant": int(table.truth[is_used].sum()),
        "patients": len(set(table.patients[is_used].tolist())),
    }
    means = [_as_auc(found.mean(condition).estimate) for condition in range(len(CONDITIONS))]
    report.summary |= {"auc": {name: mean.value for name, mean in zip(_NAMES, means)}, "p": test.p}
    report.summary |= {"auc_interval": dict(zip(_NAMES, means)), "difference": test.estimate, "f": test.f}
    report.summary |= {"degrees_of_freedom": test.degrees_of_freedom, "standard_error": test.standard_error, **counts}

    text = (
        f"{counted(found.readers, 'reader')} rated {counts['cases']} cases ({counts['malignant']} malignant) of "
        f"{counts['patients']} patients. The mean AUC was {means[0].value:.3f} unaided and {means[1].value:.3f} aided. "
        f"{_conclusion(found)}"
    )
    if math.isnan(test.p):
        report.warn("There is no p: the difference varies neither between readers nor between cases.")
    rows = [["Unaided", means[0]], ["Aided", means[1]], ["Aided less unaided", test.estimate]]
    figures = {"F": test.f, "Numerator df": 1, "Denominator df": test.degrees_of_freedom, "p": test.p}
    if found.readers > 1:
        figures |= found.components
        report.summary["components"] = found.components
    if found.readers > 1 and figures["Cov2"] < figures["Cov3"]:
        text += " Cov2 came out under Cov3, so their difference is taken as 0."
    sheets = [
        Sheet("auc", "Mean empirical AUC", ("Condition", "AUC (95 % interval)"), rows),
        Sheet("test", "Obuchowski-Rockette test", ("Figure", "Value"), [*map(list, figures.items())]),
    ]
    return Section("Did the aid help?", text, sheets, [_mean_roc_chart(table), _auc_chart(found)])


def _conclusion(found: Comparison) -> str:
    test = found.difference
    if not test.has_variance:
        return "The aid changed no AUC (p = 1)." if test.p == 1 else "The difference cannot be tested."
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    finding = "which does not show that the aid changes it"
    if test.p < 0.05:
        finding = "so it was higher with the aid" if test.value > 0 else "so it was lower with the aid"
    return f"The difference is {test.estimate}, {p}, {finding}."


def _as_auc(estimate: Estimate) -> Estimate:
    """The interval is symmetric, and may reach past what an AUC can be."""
    return Estimate(*np.clip(estimate, 0, 1).tolist())


def _readers_section(report: Report, table: RatingsTable, found: Comparison) -> Section:
    rows = []
    charts = []
    report.summary["by_reader"] = {}
    for place, reader in enumerate(table.readers):
        own = found.of_reader(place)
        cases = int(table.is_finished[place].sum())
        aucs = [_as_auc(own.mean(condition).estimate) for condition in range(len(CONDITIONS))]
        rows.append([reader, cases, *aucs, own.difference.estimate])
        report.summary["by_reader"][reader] = {"cases": cases, **dict(zip(_NAMES, own.aucs[:, 0]))}
        curves = [_curve(table, condition, place) for condition in range(len(CONDITIONS))]
        charts.append(_roc_chart(f"roc_reader_{place + 1}", reader, curves))
    columns = ("Reader", "Cases", "Unaided", "Aided", "Difference")
    text = "Each interval is over cases, for that reader alone. The curves are empirical."
    return Section("Each reader", text, [Sheet("readers", "AUC (95 % interval)", columns, rows)], charts)


def _curve(table: RatingsTable, condition: int, reader: int) -> tuple[Array, Array]:
    own = table.is_finished[reader]
    return roc_curve(table.truth[own], table.ratings[condition, reader, own])


def _mean_roc_chart(table: RatingsTable) -> Chart:
    """Averaged at each false-positive fraction, so that its area is the mean AUC."""
    grid = np.linspace(0, 1, 201)
    curves = []
    for condition in range(len(CONDITIONS)):
        heights = [np.interp(grid, *_curve(table, condition, reader)) for reader in range(len(table.readers))]
        curves.append((np.append(0, grid), np.append(0, np.mean(heights, axis=0))))
    return _roc_chart("roc_mean", "Mean ROC curve", curves)


def _roc_chart(name: str, title: str, curves: list[tuple[Array, Array]]) -> Chart:
    series = [Series(label, x, y, colour=colour) for label, (x, y), colour in zip(_NAMES, curves, _COLOURS)]
    return Chart(name, title, "False-positive fraction", "True-positive fraction", [*series, diagonal()])


def _auc_chart(found: Comparison) -> Chart:
    readers = Series("readers", found.aucs[0], found.aucs[1], Style.POINTS, colour=_COLOURS[1])
    lowest = min(float(found.aucs.min()), 0.5)
    return Chart("auc_by_reader", "Each reader's AUC", "Unaided", "Aided", [readers, diagonal(lowest)])


def _times_section(report: Report, table: RatingsTable) -> Section:
    seconds = np.where(table.is_finished, table.seconds, np.nan)
    rows = [[reader, *_times(seconds[:, place])] for place, reader in enumerate(table.readers)]
    together = _times(seconds.reshape(len(CONDITIONS), -1))
    report.summary["median_seconds"] = dict(zip(_NAMES, together))
    columns = ("Reader", "Median unaided, s", "Median aided, s", "In all, min")
    sheet = Sheet("times", "Time for a case", columns, [*rows, ["All readers", *together]])
    return Section("Reading times", "In mammoview's sessions, the aided time is what the second look added.", [sheet])


def _times(seconds: Array) -> list[float]:
    """Of (conditions, cases): each condition's median, and the sum in minutes."""
    known = [one[np.isfinite(one)] for one in seconds]
    medians = [round(float(np.median(one)), 2) if len(one) else math.nan for one in known]
    minutes = round(float(np.nansum(seconds)) / 60, 2) if np.isfinite(seconds).any() else math.nan
    return [*medians, minutes]

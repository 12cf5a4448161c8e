"""The report's sections on contours: their overlap and distance, and the measures taken from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from mammoview.batch.progress import Progress
from mammoview.exchange.report import Chart, Report, Section, Series, Sheet, Style
from mammoview.features.catalogue import BY_KEY
from mammoview.features.measure import measure
from mammoview.features.of_kind import measures_for
from mammoview.imaging.fusion import hausdorff_95
from mammoview.imaging.polygons import hausdorff
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing
from mammoview.model.wording import counted
from mammoview.stats.agreement import icc
from mammoview.studies.agreement.estimates import by_patient, mean_by_patient, note_estimate
from mammoview.studies.agreement.findings import SharedFinding

_SIZES = ("area_mm2", "diameter_mm", "perpendicular_mm")
_SIZES_IN_PIXELS = ("area_px", "diameter_px", "perpendicular_px")
_SHAPES = (
    *("compactness", "fractional_concavity", "spiculation_index", "fourier_factor"),
    *("fd_ruler_1d", "fd_ruler_2d", "fd_box_1d", "fd_box_2d"),
)
_REMEMBERED = 8192
"""Contours and pairs, so that the window's report is quick to make again."""


@dataclass(frozen=True)
class Pair:
    """Two readers' contours of one finding. Its distances are NaN if the pixel size is not known."""

    finding: SharedFinding
    readers: tuple[str, str]
    dice: float
    hausdorff_mm: float
    hausdorff95_mm: float


def contour_pairs(findings: Sequence[SharedFinding], progress: Progress) -> list[Pair]:
    pairs = []
    for done, finding in enumerate(findings):
        progress(done, 2 * len(findings))
        for (first, second), dice in finding.dice.items():
            assert first.contour and second.contour
            distances = distances_mm(first.contour, second.contour, finding.image.spacing)
            pairs.append(Pair(finding, (first.reader, second.reader), dice, *distances))
    return pairs


@lru_cache(_REMEMBERED)
def distances_mm(first: Contour, second: Contour, spacing: Spacing) -> tuple[float, float]:
    """The Hausdorff distance, and its 95th percentile."""
    if not spacing.known:
        return np.nan, np.nan
    one = first.scaled(spacing.xy)
    other = second.scaled(spacing.xy)
    return hausdorff(one, other), hausdorff_95(one, other)


def add_contours(report: Report, findings: Sequence[SharedFinding], pairs: Sequence[Pair]) -> None:
    patients = [pair.finding.image.patient for pair in pairs]
    dice = [pair.dice for pair in pairs]
    missed = [one.image.patient for one in findings for _ in range(len(one.contours) * len(one.missed_by))]
    measures = {
        "dice": ("Dice", dice, patients),
        "dice_with_missed": ("Dice, with a miss as 0", dice + [0.0] * len(missed), patients + missed),
        "hausdorff_mm": ("Hausdorff distance, mm", [pair.hausdorff_mm for pair in pairs], patients),
        "hausdorff95_mm": ("Its 95th percentile, mm", [pair.hausdorff95_mm for pair in pairs], patients),
    }
    rows = []
    for key, (title, values, whose) in measures.items():
        estimate = mean_by_patient(values, whose)
        note_estimate(report, estimate, key)
        known = [value for value in values if np.isfinite(value)]
        rows.append((title, estimate, float(np.median(known)) if known else None, len(known)))
    if not pairs:
        report.leave_out("contours and measures", "no finding has two readers' contours")
        return
    if unsized := sum(1 for pair in pairs if not pair.finding.image.spacing.known):
        report.warn(f"The distances leave out {counted(unsized, 'pair')} of contours whose pixel size is not known.")

    sheets = [Sheet("contours", "Over all pairs of contours", ("Measure", "Mean", "Median", "Pairs"), rows)]
    by_readers = sorted({pair.readers for pair in pairs})
    if len(by_readers) > 1:
        rows_by_readers = [_readers_row([pair for pair in pairs if pair.readers == two]) for two in by_readers]
        columns = ("Readers", "Dice", "Hausdorff, mm", "Findings")
        sheets.append(Sheet("contours_by_readers", "For each two readers", columns, rows_by_readers))
    text = (
        "Dice is the overlap of two contours, 1 if they are the same. The Hausdorff distance is the widest gap between "
        "them. A finding that a reader missed has no pair, so it is only in the second row."
    )
    report.sections.append(Section("Contours", text, sheets, [_dice_chart(pairs)]))


def add_measures(report: Report, findings: Sequence[SharedFinding], readers: Sequence[str], progress: Progress) -> None:
    outlined = [finding for finding in findings if finding.dice]
    report.summary["icc"] = {}
    if not outlined:
        return
    is_sized = any(finding.image.spacing.known for finding in outlined)
    keys = (*(_SIZES if is_sized else _SIZES_IN_PIXELS), *_SHAPES)
    values = np.full((len(keys), len(outlined), len(readers)), np.nan)
    for row, finding in enumerate(outlined):
        progress(len(outlined) + row, 2 * len(outlined))
        for opinion in finding.opinions:
            measured = _measures(opinion.contour, finding.image.spacing, opinion.kind) if opinion.contour else {}
            values[:, row, readers.index(opinion.reader)] = [measured.get(key, np.nan) for key in keys]

    patients = np.array([finding.image.patient for finding in outlined])
    rows = []
    for key, table in zip(keys, values):
        is_compared = np.isfinite(table).sum(axis=1) > 1
        estimate = by_patient(icc, table[is_compared], patients[is_compared])
        note_estimate(report, estimate, "icc", key)
        rows.append((_title(key), estimate if np.isfinite(estimate.value) else "undefined", is_compared.sum()))
    text = (
        "ICC(2,1) is the share of a measure's variance that lies between findings, and not between readers or in "
        "error. A reader who always draws larger lowers it. It is undefined for one finding, or if nothing varies."
    )
    sheet = Sheet("measures", "Absolute agreement of single readers", ("Measure", "ICC(2,1)", "Findings"), rows)
    chart = _differences_chart(keys[1], values[1], outlined, readers)
    report.sections.append(Section("Measures", text, [sheet], [chart]))


@lru_cache(_REMEMBERED)
def _measures(contour: Contour, spacing: Spacing, kind: str) -> dict[str, float]:
    try:
        return measures_for(kind, contour, measure(contour, spacing)).values
    except MammoviewError:  # It is too small to have a shape.
        return {}


def _title(key: str) -> str:
    title = BY_KEY[key].title
    return f"Fractal dimension ({title.lower()})" if key.startswith("fd_") else title


def _readers_row(pairs: Sequence[Pair]) -> tuple[object, ...]:
    patients = [pair.finding.image.patient for pair in pairs]
    dice = mean_by_patient([pair.dice for pair in pairs], patients)
    distance = mean_by_patient([pair.hausdorff_mm for pair in pairs], patients)
    return " and ".join(pairs[0].readers), dice, distance, len(pairs)


def _dice_chart(pairs: Sequence[Pair]) -> Chart:
    in_order = sorted(pairs, key=lambda pair: pair.dice)
    ranks = np.arange(1, len(pairs) + 1)
    keys = [pair.finding.key for pair in in_order]
    series = Series("", ranks, [pair.dice for pair in in_order], Style.POINTS, keys)
    return Chart("dice", "Each pair's Dice", "Pairs of contours, worst first", "Dice", [series])


def _differences_chart(key: str, values: Array, findings: Sequence[SharedFinding], readers: Sequence[str]) -> Chart:
    """Bland and Altman's plot."""
    series = []
    for first, second in combinations(range(len(readers)), 2):
        differences = values[:, first] - values[:, second]
        means = (values[:, first] + values[:, second]) / 2
        rows = np.flatnonzero(np.isfinite(differences)).tolist()
        if rows:
            name = f"{readers[first]} less {readers[second]}"
            series.append(
                Series(name, means[rows], differences[rows], Style.POINTS, [findings[row].key for row in rows])
            )
    if series:
        series.append(Series("", [np.nanmin(values), np.nanmax(values)], [0, 0], Style.GUIDE))
    title = BY_KEY[key].title
    return Chart("diameters", "Differences in the longest diameter", f"{title}: their mean", "Difference", series)

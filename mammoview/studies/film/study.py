"""The film against FFDM study of Jing and others, over many pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.running import Batch
from mammoview.detection.calcifications import DETECTORS
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.pair_table import Pair, read_pairs
from mammoview.exchange.report import Chart, Report, Section, Series, Sheet, diagonal
from mammoview.features.specks import SPECK_FEATURES
from mammoview.features.texture import TEXTURES, Cooccurrence
from mammoview.model.arrays import Array
from mammoview.stats import froc
from mammoview.stats.intervals import bootstrap
from mammoview.stats.paired import Agreement, bootstrap_p, correlation
from mammoview.studies.film.measuring import PairResult, measure_pair
from mammoview.studies.film.saliency import FEWEST_MARKS, NAMES, saliency, samples_of

_PLOTTED = ("DFAV", "DFVR", "SMAV", "SMVR", "AREA", "INTAV", "INTSD", "SHAPE")


def compare_pairs(
    pairs: Path | str | Sequence[Pair | Skipped], setting: Cooccurrence | None = None, batch: Batch | None = None
) -> tuple[Report, list[Skipped]]:
    """From a table of pairs. A point's or a row's key is its pair's `where`."""
    rows, setting = read_pairs(Path(pairs)) if isinstance(pairs, Path | str) else pairs, setting or Cooccurrence()
    outcomes = list((batch or Batch()).run(partial(measure_pair, setting=setting), rows, len(rows), cost=30))
    results = [one for one in outcomes if isinstance(one, PairResult)]
    simulated = any(one.simulated for one in results)
    report = Report(
        "Film against FFDM",
        summary={"simulated": simulated, "pairs": list(map(_pair_summary, outcomes)), "cooccurrence": asdict(setting)},
    )
    report.notes += ["SIMULATED: these pairs were made by a simulator, and say nothing about real film."] * simulated
    if guessed := sum(not one.sized for one in results):
        report.notes.append(
            f"Pairs with no known pixel size: {guessed}. Their millimetres are estimates; give film_mm or ffdm_mm."
        )
    fits = [(one.pair.name, one.pair.subject, one.fit.quality) for one in results]
    matched = [one for one in results if one.fit.matched]
    text = f"{len(matched)} of {len(outcomes)} pairs are aligned. Only those are compared."
    report.sections.append(
        Section(
            "Registration",
            text,
            [Sheet("pairs", "Pairs", ("Pair", "Subject", "Fit"), fits, [one.pair.where for one in results])],
        )
    )

    if matched:
        values = [np.array([[one.textures[side][key] for key in TEXTURES] for one in matched]) for side in (0, 1)]
        text = (
            f"One region a pair, at 0.1 mm, with {setting.levels} levels, {setting.distance} pixels apart at "
            f"{setting.angle}°."
        )
        _agreement(
            report, ("texture", "Texture", "Table 1"), text, TEXTURES, values, [one.pair.where for one in matched]
        )
    else:
        report.leave_out("texture", "no pair is aligned")
    marked = [one for one in matched if one.detections]
    count = sum(len(one.specks[0]) for one in marked)
    if count:
        _calcifications(report, marked, count)
    else:
        report.leave_out("the calcification features, FROC, the SVM and PCA", "no aligned pair has true marks")
    return report, [one for one in outcomes if isinstance(one, Skipped)]


def _pair_summary(one: PairResult | Skipped) -> dict[str, Any]:
    if isinstance(one, Skipped):
        return {"matched": False, "film_to_ffdm": None, "error": one.cause}
    fit = one.fit
    facts = {"name": one.pair.name, "subject": one.pair.subject, "matched": fit.matched, "quality": fit.quality}
    aligned = {
        "mirrored": fit.mirrored,
        "negative": fit.negative,
        "residual_mm": fit.residual_mm,
        "texture": dict(zip(("film", "ffdm"), one.textures)),
    }
    return facts | {"film_to_ffdm": fit.matrix if fit.matched else None} | (aligned if fit.matched else {})


def _calcifications(report: Report, marked: Sequence[PairResult], count: int) -> None:
    keys, subjects = (
        [one.pair.where for one in marked],
        np.array([one.pair.subject or one.pair.where for one in marked]),
    )
    values = [np.vstack([one.specks[side] for one in marked]) for side in (0, 1)]
    text = (
        f"{count} true marks that both images show. Marks of one subject are not independent, which the sign test "
        "ignores."
    )
    _agreement(
        report,
        ("calcifications", "Calcifications", "Table 2"),
        text,
        SPECK_FEATURES,
        values,
        [one.pair.where for one in marked for _ in one.specks[0]],
    )
    rows, charts = [], []
    for detector, title in DETECTORS.items():
        row, chart, report.summary.setdefault("froc", {})[detector] = _froc(
            detector, [one.detections[detector] for one in marked], subjects
        )
        rows.append((title, *row))
        charts.append(chart)
    columns = ("Detector", "Film area", "FFDM area", "Film at 20", "FFDM at 20", "p")
    text = (
        "A mark is found if a detection lies within 0.5 mm. The area is the mean sensitivity from 0 to 20 false "
        "marks an image; p is from a paired bootstrap over subjects, and needs three."
    )
    report.sections.append(Section("Detection", text, [Sheet("froc", "FROC", columns, rows)], charts))
    sides = samples_of(marked, subjects, keys)
    if min(min(side.truth.sum(), (~side.truth).sum()) for side in sides) >= FEWEST_MARKS:
        section, report.summary["svm"] = saliency(sides)
        report.sections.append(section)
    else:
        report.leave_out("the SVM and PCA", f"they need {FEWEST_MARKS} true and {FEWEST_MARKS} false marks")


def _froc(
    detector: str, scored: Sequence[tuple[froc.Scored, ...]], subjects: Array
) -> tuple[list[Any], Chart, dict[str, Any]]:
    def area(side: int, rows: Array) -> float:
        return froc.area([scored[row][side] for row in rows])

    areas = [bootstrap(partial(area, side), subjects) for side in (0, 1)]
    p = bootstrap_p(lambda rows: area(0, rows) - area(1, rows), subjects)
    false_marks = np.linspace(0, 2 * froc.FALSE_MARKS, 81)
    curves = [froc.sensitivity([pair[side] for pair in scored], false_marks) for side in (0, 1)]
    at_limit = [float(curve[len(curve) // 2]) for curve in curves]
    chart = Chart(
        f"froc_{detector}",
        DETECTORS[detector],
        "False marks an image",
        "Sensitivity",
        [Series(n, false_marks, c) for n, c in zip(NAMES, curves)],
    )
    summary = {name.lower(): {"area": one, "sensitivity_at_20": at} for name, one, at in zip(NAMES, areas, at_limit)}
    return [*areas, *at_limit, p], chart, {**summary, "p": p}


def _agreement(
    report: Report,
    names: tuple[str, str, str],
    text: str,
    features: Mapping[str, str],
    values: Sequence[Array],
    keys: Sequence[str],
) -> None:
    """`values` are the film's and the FFDM's, as (sample, feature)."""
    name, title, table = names
    film, ffdm = values
    agreements = {key: Agreement.of(film[:, index], ffdm[:, index]) for index, key in enumerate(features)}
    columns = (
        "Feature",
        "Film",
        "Film SD",
        "FFDM",
        "FFDM SD",
        "Correlation",
        "Sign test p",
        "Film − FFDM",
        "Lower limit",
        "Upper limit",
    )
    rows = [
        (key, one.means[0], one.sds[0], one.means[1], one.sds[1], one.correlation, one.p, one.bias, *one.limits)
        for key, one in agreements.items()
    ]
    together = correlation(*(((side - side.mean(axis=0)) / (side.std(axis=0) + 1e-12)).ravel() for side in values))
    charts = []
    for index, (key, one) in enumerate(agreements.items()):
        if key in _PLOTTED:
            x, y, middle = film[:, index], ffdm[:, index], (film[:, index] + ffdm[:, index]) / 2
            points = [Series("", x, y, "points", keys), diagonal(min(x.min(), y.min()), max(x.max(), y.max()))]
            charts.append(Chart(f"scatter_{key}", f"{key}: {features[key].lower()}"[:52], "Film", "FFDM", points))
            lines = [
                Series("", [middle.min(), middle.max()], [level] * 2, "guide") for level in (one.bias, *one.limits)
            ]
            charts.append(
                Chart(
                    f"bland_altman_{key}",
                    f"{key}: Bland-Altman",
                    "Mean of the two",
                    "Film − FFDM",
                    [Series("", middle, x - y, "points", keys), *lines],
                )
            )
    text += (
        f" Taken together, the features correlate at {together:.3f}. No significant difference is not equivalence: "
        "read the limits of agreement too."
    )
    report.sections.append(Section(title, text, [Sheet(name, f"{table}. {title}", columns, rows)], charts))
    report.summary[name] = {"correlation": together, "features": {key: asdict(one) for key, one in agreements.items()}}

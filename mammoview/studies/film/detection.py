"""How well each detector finds the true calcifications, on film and on FFDM."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mammoview.detection.calcifications import DETECTORS
from mammoview.exchange.report import Chart, Section, Series, Sheet
from mammoview.model.arrays import Array
from mammoview.stats import froc
from mammoview.stats.by_subject import paired_p, share_interval
from mammoview.studies.film.agreement import as_cell
from mammoview.studies.film.measuring import FFDM, FILM, PairResult

_COLUMNS = ("Detector", "Film area", "FFDM area", "Film at 20", "FFDM at 20", "p")
_FALSE_MARKS_PLOTTED = np.linspace(0, 2 * froc.FALSE_MARKS, 81)
_TEXT = (
    "A mark is found if a detection lies within 0.5 mm. The area is the mean sensitivity from 0 to 20 false "
    "marks an image. Intervals and p are over subjects. There is none with fewer than three, nor an interval where "
    "all subjects give the same."
)


def detection_study(results: Sequence[PairResult], subjects: Array) -> tuple[Section, dict[str, Any]]:
    """Of pairs with true marks. `subjects` has one value a result."""
    rows = []
    charts = []
    summary = {}
    for detector, title in DETECTORS.items():
        film = [result.detections[detector][FILM] for result in results]
        ffdm = [result.detections[detector][FFDM] for result in results]
        film_area = share_interval(partial(_area, film), subjects)
        ffdm_area = share_interval(partial(_area, ffdm), subjects)
        film_at_20 = float(froc.sensitivity(film, np.array(froc.FALSE_MARKS)))
        ffdm_at_20 = float(froc.sensitivity(ffdm, np.array(froc.FALSE_MARKS)))
        p = _paired_p(film, ffdm, subjects)

        rows.append((title, as_cell(film_area), as_cell(ffdm_area), film_at_20, ffdm_at_20, p))
        curves = [_curve("film", film), _curve("FFDM", ffdm)]
        charts.append(Chart(f"froc_{detector}", title, "False marks an image", "Sensitivity", curves))
        summary[detector] = {
            "film": {"area": film_area, "sensitivity_at_20": film_at_20},
            "ffdm": {"area": ffdm_area, "sensitivity_at_20": ffdm_at_20},
            "p": p,
        }
    return Section("Detection", _TEXT, [Sheet("froc", "FROC", _COLUMNS, rows)], charts), summary


def _area(images: Sequence[froc.Scored], rows: Array) -> float:
    return froc.area([images[row] for row in rows])


def _paired_p(film: Sequence[froc.Scored], ffdm: Sequence[froc.Scored], subjects: Array) -> float:
    return paired_p(lambda rows: _area(film, rows) - _area(ffdm, rows), subjects)


def _curve(name: str, images: Sequence[froc.Scored]) -> Series:
    return Series(name, _FALSE_MARKS_PLOTTED, froc.sensitivity(images, _FALSE_MARKS_PLOTTED))

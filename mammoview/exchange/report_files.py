"""A report as files."""

import json
import math
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.exchange.outputs import make_folder, replacing
from mammoview.exchange.report import Report
from mammoview.exchange.report_figures import pictures_of
from mammoview.exchange.report_page import page_of
from mammoview.exchange.tables import write_table
from mammoview.stats.intervals import Estimate


def write_report(report: Report, folder: Path) -> None:
    make_folder(folder)
    provenance = {
        "version": version("mammoview"),
        "date": report.made.isoformat(timespec="seconds"),
        "inputs": [asdict(one) for one in report.inputs],
        "settings": report.settings,
    }
    summary = _plain({**report.summary, "notes": report.notes, "provenance": provenance})
    _write(folder / "summary.json", json.dumps(summary, indent=1, default=str).encode())

    for name, columns in report.tables.items():
        write_table(folder / "tables" / f"{name}.csv", list(columns), zip(*columns.values()))
    pngs = {}
    for chart in (chart for section in report.sections for chart in section.charts):
        pictures = pictures_of(chart)
        _write(folder / "figures" / f"{chart.name}.png", pictures.png)
        _write(folder / "figures" / f"{chart.name}.svg", pictures.svg)
        pngs[chart] = pictures.png
    _write(folder / "report.html", page_of(report, pngs).encode(errors="replace"))


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def _plain(value: Any) -> Any:
    """As strict JSON has it: no NaN, no NumPy."""
    if isinstance(value, Estimate):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value

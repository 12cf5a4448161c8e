"""A report as files."""

import base64
import io
import json
import math
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from mammoview.exchange.outputs import make_folder, replacing
from mammoview.exchange.report import Chart, Report, Sheet, Style
from mammoview.exchange.tables import write_table
from mammoview.stats.intervals import Estimate

_STYLES: dict[Style, dict[str, Any]] = {
    Style.LINE: {"linewidth": 1.3},
    Style.POINTS: {"linestyle": "", "marker": ".", "markersize": 4},
    Style.LINE_AND_POINTS: {"marker": "o", "markersize": 3.5, "linewidth": 1.3},
    Style.GUIDE: {"linestyle": "--", "linewidth": 0.8},
}
_FIGURE_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_CSS = (
    "body{font:15px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#222}"
    "table{border-collapse:collapse;margin:1rem 0;font-size:13px}"
    "caption{text-align:left;font-weight:600;white-space:nowrap}"
    "td,th{border-bottom:1px solid #ddd;padding:.2rem .7rem;text-align:left}img{max-width:100%}h2{margin-top:2.5rem}"
)
_MOST_ROWS_ON_PAGE = 40


def write_report(report: Report, folder: Path) -> None:
    make_folder(folder)
    summary = _plain({**report.summary, "notes": report.notes})
    with replacing(folder / "summary.json") as draft:
        draft.write_text(json.dumps(summary, indent=1), "utf-8")

    page = [f"<!doctype html><meta charset=utf-8><title>{escape(report.title)}</title><style>{_CSS}</style>"]
    page.append(f"<h1>{escape(report.title)}</h1>")
    page += [f"<p>{escape(note)}</p>" for note in report.notes]
    for section in report.sections:
        page.append(f"<h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>")
        for sheet in section.sheets:
            _write_sheet(folder / "tables" / f"{sheet.name}.csv", sheet)
            page += _html_table(sheet)
        for chart in section.charts:
            picture = _png(chart)
            with replacing(folder / "figures" / f"{chart.name}.png") as draft:
                draft.write_bytes(picture)
            page.append(_html_image(chart, picture))
    page.append("<p><small>mammoview is for research and teaching. It is not a medical device.</small></p>")
    with replacing(folder / "report.html") as draft:
        draft.write_text("\n".join(page), "utf-8")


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


def _write_sheet(path: Path, sheet: Sheet) -> None:
    """An interval takes three columns, so that every cell is a number."""
    has_intervals = [any(isinstance(row[index], Estimate) for row in sheet.rows) for index in range(len(sheet.columns))]
    columns = []
    for name, is_wide in zip(sheet.columns, has_intervals):
        columns.append(name)
        if is_wide:
            columns += [f"{name} low", f"{name} high"]

    rows = []
    for row in sheet.rows:
        cells: list[Any] = []
        for cell, is_wide in zip(row, has_intervals):
            if isinstance(cell, Estimate):
                cells += [cell.value, cell.low, cell.high]
            elif is_wide:
                cells += [cell, None, None]
            else:
                cells.append(cell)
        rows.append(cells)
    write_table(path, columns, rows)


def _html_table(sheet: Sheet) -> Iterator[str]:
    headings = "".join(f"<th>{escape(name)}" for name in sheet.columns)
    yield f"<table><caption>{escape(sheet.title)}</caption><tr>{headings}"
    for row in sheet.texts[:_MOST_ROWS_ON_PAGE]:
        yield "<tr>" + "".join(f"<td>{escape(cell)}" for cell in row)
    yield "</table>"
    if len(sheet.rows) > _MOST_ROWS_ON_PAGE:
        yield f"<p>All {len(sheet.rows)} rows are in tables/{sheet.name}.csv.</p>"


def _html_image(chart: Chart, png: bytes) -> str:
    width = 960 if chart.captions else 480
    encoded = base64.b64encode(png).decode()
    return f'<img width={width} alt="{escape(chart.title)}" src="data:image/png;base64,{encoded}">'


def _png(chart: Chart) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_FIGURE_SETTINGS):
        _figure(chart).savefig(buffer, dpi=150, pil_kwargs={"compress_level": 2})
    return buffer.getvalue()


def _figure(chart: Chart) -> Figure:
    if chart.captions:
        height = 0.6 + 0.8 * chart.caption_rows
        figure = Figure(figsize=(9.6, height))
        axes = figure.add_axes((0.01, 0.01, 0.98, 1 - 0.5 / height))  # Half an inch is left for the title.
        axes.set_aspect("equal")
        axes.set_axis_off()
    else:
        figure = Figure(figsize=(4.8, 3.6))
        axes = figure.add_axes((0.15, 0.14, 0.82, 0.77))

    for series in chart.series:
        axes.plot(series.x, series.y, color=chart.colour_of(series), label=series.name or None, **_STYLES[series.style])
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.set_title(chart.title, size=10, loc="left", y=1.0)
    for caption in chart.captions:
        axes.text(caption.x, caption.y, caption.text, size=7, ha="center", va="center")
    if not chart.captions and any(series.name for series in chart.series):
        axes.legend(frameon=False, fontsize=8)
    return figure

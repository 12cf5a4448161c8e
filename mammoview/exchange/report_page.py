"""A report as one web page, which needs no other file."""

import base64
from collections.abc import Iterator, Mapping
from html import escape

from mammoview.exchange.report import Chart, Report, Sheet, cell_text
from mammoview.exchange.report_figures import pictures_of

_CSS = """
body{font:15px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem;color:#222;background:#fff}
h1{margin-bottom:0}h2{margin-top:2.5rem;break-after:avoid}img{max-width:100%}
.made,.more{color:#666;font-size:13px;margin-top:0}.table{overflow-x:auto}
.warning{background:#fff4e0;border-left:4px solid #e07b26;padding:.5rem .8rem;font-weight:600}
table{border-collapse:collapse;margin:1rem 0;font-size:13px;font-variant-numeric:tabular-nums}
caption{text-align:left;font-weight:600;white-space:nowrap}
td,th{border-bottom:1px solid #ddd;padding:.2rem .7rem;text-align:left}td.number{white-space:nowrap}
"""
_MOST_ROWS = 40
_FIRST_ROWS = 10
"""Of a table that has more than that."""


def page_of(report: Report, pictures: Mapping[Chart, bytes]) -> str:
    """`pictures` has a PNG of each chart."""
    provenance = report.provenance
    sections = [*report.sections, provenance]
    page = [
        f"<!doctype html><html lang=en><meta charset=utf-8><title>{escape(report.title)}</title><style>{_CSS}</style>"
    ]
    page.append(f"<h1>{escape(report.title)}</h1><p class=made>{escape(provenance.text)}</p>")
    page += [f"<p class=warning>{escape(note)}</p>" for note in report.warnings]
    page += [f"<p>{escape(note)}</p>" for note in report.notes if note not in report.warnings]
    for section in sections:
        page.append(f"<h2>{escape(section.title)}</h2><p>{escape(section.text)}</p>")
        # The charts stand between the first table and the rest, as in the window.
        for sheet in section.sheets[:1]:
            page += _table(sheet)
        page += [_image(chart, pictures[chart]) for chart in section.charts]
        for sheet in section.sheets[1:]:
            page += _table(sheet)
    page.append("<p><small>mammoview is for research and teaching. It is not a medical device.</small></p>")
    return "\n".join(page)


def embedded_page(report: Report) -> str:
    """In a frame, so that its style does not reach the notebook round it."""
    pictures = {chart: pictures_of(chart).png for section in report.sections for chart in section.charts}
    return f'<iframe srcdoc="{escape(page_of(report, pictures))}" style="width:100%;height:40rem;border:0"></iframe>'


def _table(sheet: Sheet) -> Iterator[str]:
    is_long = len(sheet.rows) > _MOST_ROWS
    headings = "".join(f"<th>{escape(name)}" for name in sheet.columns)
    yield f"<div class=table><table><caption>{escape(sheet.title)}</caption><tr>{headings}"
    for row in sheet.rows[:_FIRST_ROWS] if is_long else sheet.rows:
        yield "<tr>" + "".join(map(_cell, row))
    if not sheet.rows:
        yield f"<tr><td colspan={len(sheet.columns)}>None"
    yield "</table></div>"
    if is_long:
        yield f"<p class=more>All {len(sheet.rows):,} rows are in tables/{escape(sheet.name)}.csv.</p>"


def _cell(value: object) -> str:
    tag = "<td>" if isinstance(value, str) else "<td class=number>"
    return tag + escape(cell_text(value))


def _image(chart: Chart, png: bytes) -> str:
    width = 960 if chart.captions else 480
    encoded = base64.b64encode(png).decode()
    return f'<img width={width} alt="{escape(chart.title)}" src="data:image/png;base64,{encoded}">'

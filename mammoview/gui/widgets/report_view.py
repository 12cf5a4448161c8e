"""A study's report in the window. A point or a row that stands for a case opens it."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QListWidget, QWidget

from mammoview.exchange.report import Chart, Report, Sheet
from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, label, panel, row, scrolling
from mammoview.gui.widgets.plots import plot
from mammoview.gui.widgets.table import Table

_CHART_WIDTH, _CHART_HEIGHT, _MOST_ROWS = 380, 280, 300


class ReportView(QWidget):
    picked = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.report: Report | None = None
        self.contents, self.notes = QListWidget(), label(role="small", wrap=True)
        self.contents.setProperty("role", "flat")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentRowChanged.connect(self._show_section)
        self._page = scrolling(QWidget())
        self._charts: list[Chart] = []
        self._grid = QGridLayout()
        self._next_chart = QTimer(self, singleShot=True, interval=0)
        self._next_chart.timeout.connect(self._add_chart)
        export = button(
            "Export report…",
            partial(dialogs.choose_folder, self, "Export into a new folder inside", self.export),
            role="main",
        )
        side = panel(column(self.contents, self.notes, export, margin=8))
        side.setFixedWidth(240)
        self.setLayout(row(side, (self._page, 1), spacing=0))

    def show_report(self, report: Report) -> None:
        self.report = report
        self.contents.clear()
        self.contents.addItems([section.title for section in report.sections])
        self.notes.setText("\n\n".join(report.notes))
        self.contents.setCurrentRow(0)

    def export(self, parent: Path) -> None:
        if report := self.report:
            folder = parent / f"mammoview-report-{time.strftime('%Y%m%d-%H%M%S')}"
            self._session.jobs.start(
                "Writing the report",
                lambda _: report.write(folder),
                lambda _: self._session.tell(f"The report is {folder / 'report.html'}"),
            )

    def _show_section(self, index: int) -> None:
        if not self.report or index < 0:
            return
        section = self.report.sections[index]
        warning = [
            label(note, "warning", wrap=True)
            for note in self.report.notes
            if note.startswith(("SYNTHETIC", "SIMULATED"))
        ]
        self._grid, self._charts = QGridLayout(), list(section.charts)
        page = column(
            label(section.title, "title"), *warning, label(section.text, "dim", wrap=True), margin=12, spacing=8
        )
        for sheet in section.sheets[:1]:
            self._add_sheet(page, sheet)
        page.addLayout(self._grid)
        for sheet in section.sheets[1:]:
            self._add_sheet(page, sheet)
        page.addStretch()
        self._page.setWidget(panel(page))
        self._next_chart.start()

    def _add_sheet(self, page: QBoxLayout, sheet: Sheet) -> None:
        table = Table()
        table.fill(sheet.columns, sheet.texts[:_MOST_ROWS])
        table.fit_height(14)
        table.cellClicked.connect(lambda line, _: self.picked.emit(sheet.keys[line]) if sheet.keys else None)
        more = f" The first {_MOST_ROWS} are listed; the export has all." * (len(sheet.rows) > _MOST_ROWS)
        page.addLayout(
            row(
                label(sheet.title, "heading"), label("Click a row to open it." * bool(sheet.keys) + more, "small"), None
            )
        )
        page.addWidget(table)

    def _add_chart(self) -> None:
        """One at a time, so that a page of sixteen does not hold up the window."""
        if self._charts:
            chart, across = self._charts.pop(0), 2 if self._page.width() > 2 * _CHART_WIDTH else 1
            hint = "Click a point to open it." * any(series.keys for series in chart.series)
            framed = panel(
                column(row(label(chart.title, "heading"), None, label(hint, "small")), self._drawn(chart), spacing=2)
            )
            self._grid.addWidget(framed, *divmod(self._grid.count(), across), 1, across if chart.captions else 1)
            for place in range(across):
                self._grid.setColumnStretch(place, 1)
            self._next_chart.start()

    def _drawn(self, chart: Chart) -> pg.PlotWidget:
        view = plot(chart.x_label, chart.y_label)
        view.setFixedHeight(90 * len({y for _, y, _ in chart.captions}) or _CHART_HEIGHT)
        view.addLegend(offset=(-4, -4), labelTextColor=theme.DIM, labelTextSize="8pt", verSpacing=-6)
        for series in chart.series:
            colour, x, y = chart.colour_of(series), np.asarray(series.x, float), np.asarray(series.y, float)
            name = series.name.replace("<", "‹") or None  # The legend would read markup.
            if series.style == "points":
                hidden = bool(chart.captions)
                points = pg.ScatterPlotItem(
                    x,
                    y,
                    size=44 if hidden else 6,
                    pen=None,
                    brush=None if hidden else colour,
                    data=list(series.keys) or None,
                    name=name,
                )
                points.sigClicked.connect(lambda _, hit: self.picked.emit(hit[0].data()) if hit[0].data() else None)
                view.addItem(points)
            elif np.isfinite(y).any():
                pen = pg.mkPen(colour, style=Qt.PenStyle.DashLine if series.style == "guide" else Qt.PenStyle.SolidLine)
                dots = (
                    {"symbol": "o", "symbolSize": 5, "symbolBrush": colour, "symbolPen": None}
                    if series.style == "both"
                    else {}
                )
                view.plot(x, y, pen=pen, name=name, connect="finite", antialias=True, **dots)
        for *place, text in chart.captions:
            caption = pg.TextItem(text, theme.DIM, anchor=(0.5, 0.5))
            caption.setPos(*place)
            view.addItem(caption)
        if chart.captions:
            view.setAspectLocked()
            view.hideAxis("left")
            view.hideAxis("bottom")
        return view

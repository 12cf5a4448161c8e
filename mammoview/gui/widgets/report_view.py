"""A study's report in the window. A point or a row that stands for a lesion or a pair opens it."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QListWidget, QWidget

from mammoview.exchange.report import Chart, Report, Section, Sheet
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, label, panel, row, scrolling
from mammoview.gui.widgets.chart_view import chart_view
from mammoview.gui.widgets.table import Table

_CHART_WIDTH = 380
_MOST_ROWS = 300


class ReportView(QWidget):
    picked = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.report: Report | None = None
        self._sections: list[Section] = []
        self.notes = label(role="small", wrap=True)
        self.contents = QListWidget()
        self.contents.setProperty("role", "flat")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentRowChanged.connect(self._show_section)
        self._page = scrolling(QWidget())
        self._waiting_charts: list[Chart] = []
        self._grid = QGridLayout()
        self._next_chart = QTimer(self, singleShot=True, interval=0)
        self._next_chart.timeout.connect(self._add_chart)
        choose_folder = partial(dialogs.choose_folder, self, "Export into a new folder inside", self.export)
        export = button("Export report…", choose_folder, role="main")
        side = panel(column(self.contents, self.notes, export, margin=8))
        side.setFixedWidth(240)
        self.setLayout(row(side, (self._page, 1), spacing=0))

    def show_report(self, report: Report) -> None:
        self.report = report
        self._sections = [*report.sections, report.provenance]
        self.contents.clear()
        self.contents.addItems([section.title for section in self._sections])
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
        section = self._sections[index]
        self._grid = QGridLayout()
        self._waiting_charts = list(section.charts)
        title = label(section.title, "title")
        warnings = [label(note, "warning", wrap=True) for note in self.report.warnings]
        page = column(title, *warnings, label(section.text, "dim", wrap=True), margin=12, spacing=8)
        # The charts stand between the first table and the rest.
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
        table.fill(sheet.columns, replace(sheet, rows=sheet.rows[:_MOST_ROWS]).texts)
        table.fit_height(14)
        hint = ""
        if sheet.keys:
            table.cellClicked.connect(lambda line, _: self.picked.emit(sheet.keys[line]))
            hint = "Click a row to open it."
        if len(sheet.rows) > _MOST_ROWS:
            hint += f" The first {_MOST_ROWS} are listed; the export has all."
        page.addLayout(row(label(sheet.title, "heading"), label(hint, "small"), None))
        page.addWidget(table)

    def _add_chart(self) -> None:
        """One at a time, so that a page of sixteen does not hold up the window."""
        if not self._waiting_charts:
            return
        chart = self._waiting_charts.pop(0)
        hint = "Click a point to open it." if any(series.keys for series in chart.series) else ""
        heading = row(label(chart.title, "heading"), None, label(hint, "small"))
        framed = panel(column(heading, chart_view(chart, self.picked.emit), spacing=2))

        columns = 2 if self._page.width() > 2 * _CHART_WIDTH else 1
        grid_row, grid_column = divmod(self._grid.count(), columns)
        column_span = columns if chart.captions else 1
        self._grid.addWidget(framed, grid_row, grid_column, 1, column_span)
        for index in range(columns):
            self._grid.setColumnStretch(index, 1)
        self._next_chart.start()

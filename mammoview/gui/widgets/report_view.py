"""A study's report in the window. A point or a row that stands for a lesion or a pair opens it."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QListWidget, QWidget

from mammoview.exchange.report import Chart, Report, Section, Sheet
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, label, panel, row, scrolling
from mammoview.gui.widgets.chart_view import chart_view
from mammoview.gui.widgets.table import Table
from mammoview.gui.widgets.turns import Turns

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
        self._parts: list[QWidget] = []
        """The page's tables and charts."""
        self._building = Turns(self)
        self._clearing = Turns(self)
        choose_folder = partial(dialogs.choose_folder, self, "Export into a new folder inside", self.export)
        export = button("Export report…", choose_folder, role="main")
        side = panel(column(self.contents, self.notes, export, margin=8))
        side.setFixedWidth(240)
        self.setLayout(row(side, (self._page, 1), spacing=0))

    @property
    def is_drawing(self) -> bool:
        return self._building.busy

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
        self._clear_page()
        title = label(section.title, "title")
        warnings = [label(note, "warning", wrap=True) for note in self.report.warnings]
        # The charts stand between the first table and the rest.
        above = column(spacing=8)
        charts = QGridLayout()
        below = column(spacing=8)
        text = label(section.text, "dim", wrap=True)
        self._page.setWidget(panel(column(title, *warnings, text, above, charts, below, None, margin=12, spacing=8)))

        for sheet in section.sheets[:1]:
            self._add_sheet(above, sheet)
        for chart in section.charts:
            self._building.add(partial(self._add_chart, charts, chart))
        for sheet in section.sheets[1:]:
            self._building.add(partial(self._add_sheet, below, sheet))

    def _clear_page(self) -> None:
        """Destroying sixteen charts at once would hold up the window, as building them would."""
        self._building.drop()
        old_page = self._page.takeWidget()
        old_page.setParent(self)  # Hidden, and alive until its turn comes.
        for part in (*self._parts, old_page):
            self._clearing.add(part.deleteLater)
        self._parts = []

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
        self._parts.append(table)

    def _add_chart(self, grid: QGridLayout, chart: Chart) -> None:
        hint = "Click a point to open it." if any(series.keys for series in chart.series) else ""
        heading = row(label(chart.title, "heading"), None, label(hint, "small"))
        framed = panel(column(heading, chart_view(chart, self.picked.emit), spacing=2))

        columns = 2 if self._page.width() > 2 * _CHART_WIDTH else 1
        grid_row, grid_column = divmod(grid.count(), columns)
        column_span = columns if chart.captions else 1
        grid.addWidget(framed, grid_row, grid_column, 1, column_span)
        for index in range(columns):
            grid.setColumnStretch(index, 1)
        self._parts.append(framed)

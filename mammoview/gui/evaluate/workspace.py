"""Evaluate: how well the open library answers its own patients."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSpinBox, QStackedWidget

from mammoview.exchange.report import Report
from mammoview.gui.session import Session
from mammoview.gui.tasks import Job
from mammoview.gui.widgets.basic import button, column, empty_state, having, label, row
from mammoview.gui.widgets.report_view import ReportView
from mammoview.gui.workspace import Workspace
from mammoview.retrieval.answer import MOST_NEIGHBOURS
from mammoview.retrieval.votes import K
from mammoview.review.matches import Shelf
from mammoview.studies.evaluation.library import evaluate_library


class Evaluate(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._evaluated: Shelf | None = None
        self._job: Job | None = None
        self.view, self._title = ReportView(session), label(role="heading", wrap=True)
        self.k = having(
            QSpinBox(), minimum=1, maximum=MOST_NEIGHBOURS, value=K, prefix="K = ", toolTip="How many references vote"
        )
        self._again = button("Evaluate again", self.run)
        ways = (
            button(session.commands[key].text(), session.commands[key].trigger)
            for key in ("library.open", "library.import")
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(
            empty_state(
                "Nothing to evaluate",
                "Open a library with proven benign and malignant cases from several patients.",
                *ways,
            )
        )
        self._pages.addWidget(
            empty_state("Evaluating…", "Each patient is held out in turn and answered by the others.")
        )
        self._pages.addWidget(self.view)
        self.setLayout(column(row((self._title, 1), self.k, self._again, margin=6), (self._pages, 1), spacing=0))
        self.view.picked.connect(session.reference_wanted)
        session.library_changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self.view.contents.setFocus()
        self._follow()

    def run(self) -> None:
        shelf = self._evaluated = self.session.shelf
        if self._job:
            self._job.cancel()
        usable = bool(shelf and len(shelf.search.library))
        self._title.setText(shelf.library.path.name if shelf else "No library is open")
        self._again.setEnabled(usable)
        self._pages.setCurrentIndex(int(usable))
        if shelf and usable:
            work = partial(evaluate_library, shelf.library, self.k.value())
            job = self._job = self.session.jobs.start(
                "Evaluating", work, lambda report: self._show(job, report), lambda: self._show(job, None)
            )

    def _follow(self) -> None:
        """The figures are never those of a library that has since changed."""
        if self.isVisible() and (self.session.shelf is not self._evaluated or not self._evaluated):
            self.run()

    def _show(self, job: Job, report: Report | None) -> None:
        if job is self._job:
            self._pages.setCurrentIndex(2 if report else 0)
            if report:
                self.view.show_report(report)

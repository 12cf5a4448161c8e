"""Evaluate: how well the open library answers its own patients, or those of a table."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QSpinBox, QStackedWidget

from mammoview.batch.background import Job
from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Report
from mammoview.gui.library.fetching import WaysToALibrary
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, empty_state, having, label, row
from mammoview.gui.widgets.report_view import ReportView
from mammoview.gui.workspace import Workspace, hidden_by_mode
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.retrieval.answer import MOST_NEIGHBOURS
from mammoview.retrieval.own_metric import OnnxModel
from mammoview.retrieval.votes import K
from mammoview.store.library import Library
from mammoview.studies.evaluation.external import evaluate_on_table
from mammoview.studies.evaluation.library import evaluate_library

_MODELS = "ONNX models (*.onnx);;All files (*)"


class EvaluateWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        commands = session.commands
        self._evaluated: LibrarySnapshot | None = None
        self._job: Job | None = None
        self.view = ReportView(session)
        self._title = label(role="heading", wrap=True)
        self.k = having(QSpinBox(), minimum=1, maximum=MOST_NEIGHBOURS, value=K, prefix="K = ")
        self.k.setToolTip("How many references vote")
        self._again = button("Evaluate again", self.run)
        self.table = _FileChoice("On a table…", "Answer another source's proven masses", dialogs.LESIONS, self.run)
        self.model = _FileChoice("Own metric…", "Set an ONNX model beside the built-in metrics", _MODELS, self.run)

        text = "Open a library with proven benign and malignant cases from several patients."
        self._nothing = empty_state(
            "Nothing to evaluate", text, WaysToALibrary(session, "library.open", "library.import")
        )
        self._waiting = empty_state("Evaluating…", "Each lesion is answered from other patients' references.")
        self._hidden = hidden_by_mode(commands)
        self._pages = QStackedWidget()
        for page in (self._nothing, self._waiting, self._hidden, self.view):
            self._pages.addWidget(page)
        bar = row((self._title, 1), self.table, self.model, self.k, self._again, margin=6)
        self.setLayout(column(bar, (self._pages, 1), spacing=0))

        self.view.picked.connect(session.reference_wanted)
        session.library.changed.connect(self._follow)
        session.library.grew.connect(self._follow_growth)
        session.visibility.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self.view.contents.setFocus()
        self._follow()

    def run(self) -> None:
        snapshot = self.session.answers.snapshot
        self._evaluated = snapshot
        if self._job:
            self._job.cancel()
            self._job = None
        is_usable = bool(snapshot and len(snapshot.references))
        for control in (self._again, self.table, self.model):
            control.setEnabled(is_usable)
        if not self.session.visibility.shows_library_contents:
            self._title.setText("")
            self._pages.setCurrentWidget(self._hidden)
            return

        self._title.setText(snapshot.library.path.name if snapshot else "No library is open")
        self._pages.setCurrentWidget(self._waiting if is_usable else self._nothing)
        if snapshot and is_usable:
            work = partial(_evaluate, snapshot.library, self.table.path, self.model.path, self.k.value())
            job = self.session.jobs.start(
                "Evaluating", work, lambda result: self._show(job, *result), lambda: self._show(job, None)
            )
            self._job = job

    def _follow(self) -> None:
        """The figures are never those of a library that has since changed."""
        is_current = self._evaluated is not None and self._evaluated is self.session.answers.snapshot
        if self.isVisible() and not is_current:
            self.run()

    def _follow_growth(self) -> None:
        """A report that is being read stays while a fetch adds to the library, and says how much of it it covers."""
        snapshot = self.session.answers.snapshot
        if not (snapshot and self._evaluated and self.session.visibility.shows_library_contents):
            return
        evaluated = len(self._evaluated.references)
        now = len(snapshot.references)
        if now <= evaluated:
            return
        if not evaluated and not self.session.library.is_growing:
            self._follow()
            return
        covered = f"evaluated with {evaluated:,} lesions" if evaluated else "not evaluated yet"
        self._title.setText(f"{snapshot.library.path.name}: {covered}; it has {now:,} now")
        self._again.setEnabled(True)

    def _show(self, job: Job, report: Report | None, skipped: Sequence[Skipped] = ()) -> None:
        if job is self._job:
            self._pages.setCurrentWidget(self.view if report else self._nothing)
            if report:
                self.view.show_report(report)
            if failed := [str(one) for one in skipped if one.fault]:
                dialogs.show_lines(self, "Rows that could not be read", failed)


class _FileChoice(QPushButton):
    """It asks for a file, is lit while it has one, and drops that at the next click."""

    def __init__(self, text: str, tip: str, kinds: str, changed: Callable[[], object]) -> None:
        super().__init__(text)
        self.path: Path | None = None
        self._text = text
        self._kinds = kinds
        self._changed = changed
        self.setCheckable(True)
        self.setToolTip(f"{tip}; click again to drop it")
        self.clicked.connect(self._clicked)

    def nextCheckState(self) -> None:
        """A click does not light it."""

    def take(self, path: Path | None) -> None:
        self.path = path
        self.setChecked(path is not None)
        self.setText(f"{path.name[:30].replace('&', '&&')}  ✕" if path else self._text)
        self._changed()

    def _clicked(self) -> None:
        if self.path:
            self.take(None)
        else:
            dialogs.choose_file(self, self._text.rstrip("…"), self._kinds, self.take)


def _evaluate(
    library: Library, table: Path | None, model: Path | None, k: int, progress: Progress
) -> tuple[Report, list[Skipped]]:
    metrics = [OnnxModel(model)] if model else []
    if table:
        return evaluate_on_table(library.path, table, k, Batch(progress=progress), metrics=metrics)
    return evaluate_library(library, k, progress, metrics=metrics), []

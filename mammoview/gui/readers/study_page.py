"""A study as its organiser sees it: how far each reader is, and the ways to collect and analyse."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, label, row
from mammoview.gui.widgets.table import Table
from mammoview.model.wording import counted
from mammoview.studies.readers.collecting import Collected, collect_ratings, merge_sessions
from mammoview.studies.readers.plan import HANDOUT_FOLDER, PLAN_FILE, SESSION_SUFFIX, session_path

SESSIONS = f"Readers' sessions (*{SESSION_SUFFIX});;All files (*)"
_ADVICE = (
    f"Give each reader a copy of the study's {HANDOUT_FOLDER} folder, or let them read on this machine. Keep "
    f"{PLAN_FILE} and the table of ratings from them: both hold the truth. Readers send back only their own "
    f"{SESSION_SUFFIX} file."
)


class StudyPage(QWidget):
    opened = Signal()
    session_wanted = Signal(Path)
    analysis_wanted = Signal(Path)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._queue = session.queue(self)
        self.study: Path | None = None
        self._readers: list[str] = []
        self.title = label(role="title")
        self.readers = Table()
        self.readers.cellDoubleClicked.connect(lambda *_: self._read())
        self.conflicts = label(role="warning", wrap=True)
        choose_sessions = partial(dialogs.choose_files, self, "Returned sessions", SESSIONS, self.collect)
        actions = row(
            button("Read as this reader", self._read),
            button("Collect sessions…", choose_sessions, "Merge the files that readers have sent back"),
            button("Analyse", self._analyse, role="main"),
            None,
        )
        advice = label(_ADVICE, "dim", wrap=True)
        self.setLayout(column(self.title, advice, self.readers, self.conflicts, actions, None, margin=16, spacing=12))

    def open_study(self, study: Path, returned: Sequence[Path] = ()) -> None:
        self._queue.submit(partial(merge_sessions, study, returned), partial(self._show, study))

    def collect(self, returned: Sequence[Path]) -> None:
        if self.study:
            self.open_study(self.study, returned)

    def _show(self, study: Path, collected: Collected) -> None:
        self.study = study
        self._readers = list(collected.finished)
        self.title.setText(f"{study.name}: {counted(collected.cases, 'case')}")
        rows = [[reader, f"{count} of {collected.cases}"] for reader, count in collected.finished.items()]
        self.readers.fill(("Reader", "Cases done"), rows)
        self.readers.fit_height(16)
        self.conflicts.setText(f"Rated differently in two copies: {counted(len(collected.conflicts), 'step')}.")
        self.conflicts.setVisible(bool(collected.conflicts))
        self.opened.emit()
        if collected.skipped:
            first = collected.skipped[0]
            self._session.warn(
                f"{counted(len(collected.skipped), 'file')} not merged: {first.cause}.", collected.skipped
            )

    def _read(self) -> None:
        chosen = self.readers.selectionModel().selectedRows()
        if self.study and chosen:
            self.session_wanted.emit(session_path(self.study, self._readers[chosen[0].row()]))
        else:
            self._session.tell("Choose a reader first.")

    def _analyse(self, *, keep_first: bool = False) -> None:
        if self.study:
            self._queue.submit(partial(collect_ratings, self.study, keep_first=keep_first), self._settle)

    def _settle(self, collected: Collected) -> None:
        if collected.is_settled:
            self.analysis_wanted.emit(collected.table)
            return
        text = (
            f"Two copies of a session give different ratings for {counted(len(collected.conflicts), 'step')}. The "
            "earlier rating was given when the case was new to its reader. To choose one by one, delete rows of "
            f"{collected.table.name}, save it under another name, and analyse that table."
        )
        keep_first = partial(self._analyse, keep_first=True)
        dialogs.ask(self, "Two ratings of one step", text, "Keep the earlier", keep_first, safe_answer="Cancel")

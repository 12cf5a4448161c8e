"""Reader studies: read a session, or plan, collect and analyse a study."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.report import Report
from mammoview.gui.readers.case_page import CasePage
from mammoview.gui.readers.plan_dialog import PlanDialog
from mammoview.gui.readers.study_page import SESSIONS, StudyPage
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, column, empty_state, label, panel, row
from mammoview.gui.widgets.report_view import ReportView
from mammoview.gui.widgets.status import Banner, JobBar
from mammoview.model.wording import counted
from mammoview.studies.readers.analysis import analyse_ratings
from mammoview.studies.readers.plan import PLAN_FILE, SESSION_SUFFIX
from mammoview.studies.readers.planning import Planned
from mammoview.studies.readers.reading import Reading

_SAVE_TIME_MS = 5000
_LAST_SESSION = "reader_session"


class ReaderStudyWindow(QWidget):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session.window, Qt.WindowType.Window)
        self.setWindowTitle("Reader studies")
        self.setAcceptDrops(True)
        self.setAutoFillBackground(True)
        self._session = session
        self.reading = Reading(session.queue(self), session.messages)
        self.case_page = CasePage(session, self.reading)
        self.study_page = StudyPage(session)
        self.report_view = ReportView(session)
        self.farewell = label(role="dim", wrap=True, centred=True)
        self._start_page = self._make_start_page()
        done = label("Every case is rated", "title", centred=True)
        self._done_page = panel(column(None, done, self.farewell, None, margin=10, spacing=10))
        self._pages = QStackedWidget()
        for page in (self._start_page, self.case_page, self._done_page, self.study_page, self.report_view):
            self._pages.addWidget(page)
        self._back = button("Back", self.go_back, "Everything is saved")
        self.setLayout(column((self._pages, 1), row(JobBar(session.jobs), None, self._back, margin=4), spacing=0))
        self.resize(self.screen().availableSize() * 0.92)

        self.banner = Banner(self)
        session.message.connect(self._show_message)
        session.visibility.changed.connect(self._follow_visibility)
        self.reading.changed.connect(self._follow_reading)
        self.study_page.opened.connect(partial(self._go, self.study_page))
        self.study_page.session_wanted.connect(self.open_session)
        self.study_page.analysis_wanted.connect(self.analyse)
        clock = QTimer(self, interval=_SAVE_TIME_MS)
        clock.timeout.connect(lambda: self.reading.save_time())
        clock.start()
        self._go(self._start_page)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def open_session(self, path: Path) -> None:
        self.reading.open(path.absolute())

    def analyse(self, table: Path) -> None:
        visibility = self._session.visibility
        if not visibility.shows_library_contents:
            self._session.warn("The report shows each case's truth. End blind reading and teaching mode first.")
            return
        names_cases = visibility.shows_identity

        def show(found: tuple[Report, list[Skipped]]) -> None:
            report, skipped = found
            if visibility.shows_library_contents and names_cases == visibility.shows_identity:
                self._go(self.report_view)
                self.report_view.show_report(report)
            if skipped:
                self._session.warn(f"{counted(len(skipped), 'row')} could not be read in full.", skipped)

        self._session.jobs.start("Analysing", lambda _: analyse_ratings(table, names_cases=names_cases), show)

    def go_back(self) -> None:
        """From a session that was opened in a study, a reader is not led to the organiser's page."""
        is_of_study = self.page is self.report_view and self.study_page.study
        self._go(self.study_page if is_of_study else self._start_page)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        first = paths[0]
        if self.page is self.study_page and first.suffix.lower() in (SESSION_SUFFIX, ""):
            self.study_page.collect(paths)
        elif first.suffix.lower() == SESSION_SUFFIX:
            self.open_session(first)
        elif first.name == PLAN_FILE or first.is_dir():
            self.study_page.open_study(first.parent if first.name == PLAN_FILE else first)
        else:
            self.analyse(first)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange:
            self._run_clock()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.reading.finish()
        self.closed.emit()

    def _make_start_page(self) -> QWidget:
        self._resume = button("", self._resume_last, role="main")
        choose_session = partial(dialogs.choose_file, self, "Your session", SESSIONS, self.open_session)
        for_readers = empty_state(
            "Read",
            f"Open the {SESSION_SUFFIX} file with your name. You rate each marked lesion from 0 to 100, first alone "
            "and then with similar cases. Every rating is saved at once, so you can stop at any time.",
            self._resume,
            button("Open a session…", choose_session),
        )
        choose_study = partial(dialogs.choose_folder, self, "The study's folder", self.study_page.open_study)
        for_organisers = empty_state(
            "Run a study",
            "Make one from a lesion table and a library, collect the readers' sessions, and test whether the "
            "references helped. Or make one for teaching.",
            button("New study…", self._ask_for_plan),
            button("Open a study…", choose_study),
            button("Analyse a table…", partial(dialogs.choose_file, self, "Ratings", dialogs.TABLES, self.analyse)),
        )
        return panel(column(None, (for_readers, 1), (for_organisers, 1), None, margin=10))

    def _go(self, page: QWidget) -> None:
        if page is self.case_page and self.page is not page:
            self.banner.hide()  # It may tell the organiser how many cases are cancers.
        self._pages.setCurrentWidget(page)
        self._back.setVisible(page is not self._start_page)
        self._back.setText("Stop for now" if page is self.case_page else "Back")
        last = self._session.settings.text(_LAST_SESSION)
        self._resume.setText(f"Go on as {Path(last).stem}".replace("&", "&&"))
        self._resume.setVisible(bool(last))
        self.case_page.setEnabled(page is self.case_page)  # And with it its keys.
        page.setFocus()
        self._run_clock()

    def _run_clock(self) -> None:
        self.reading.watch(self.isActiveWindow() and self.page is self.case_page)

    def _resume_last(self) -> None:
        self.open_session(Path(self._session.settings.text(_LAST_SESSION)))

    def _ask_for_plan(self) -> None:
        PlanDialog(self, self._session, self._planned).open()

    def _planned(self, study: Path, planned: Planned) -> None:
        self.study_page.open_study(study)
        outcome = planned.outcome
        say = self._session.warn if any(row.fault for row in outcome.skipped) else self._session.tell
        left_out = f" Left out: {counted(len(outcome.skipped), 'row')}." if outcome.skipped else ""
        say(planned.summary + left_out, [*outcome.skipped, *outcome.flagged])

    def _follow_reading(self) -> None:
        page = self.reading.page
        path = self.reading.path
        if not (page and path):
            self._go(self._start_page)
            return
        self._session.settings.setValue(_LAST_SESSION, str(path) if page.views else "")
        returning = f"Thank you. Your ratings are in {path}. Send that file to whoever runs the study."
        self.farewell.setText(page.score or returning)
        self._go(self.case_page if page.views else self._done_page)

    def _follow_visibility(self) -> None:
        if self.page is self.report_view:  # It may hold what is now to be hidden.
            self.go_back()

    def _show_message(self, text: str, trouble: bool, details: list[str]) -> None:
        is_for_a_reader = self.page is self.case_page
        if self.isVisible() and (trouble or not is_for_a_reader):
            self.banner.say(text, trouble, [] if is_for_a_reader else details)

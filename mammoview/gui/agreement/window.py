"""Agreement: the queue of the open worklist's disagreements, and the report on its readers."""

from functools import partial
from itertools import zip_longest

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QMainWindow, QStackedWidget, QTabBar

from mammoview.batch.background import Job
from mammoview.exchange.report import Report
from mammoview.gui import theme
from mammoview.gui.agreement.actions import MOST_KEYED_READERS, AgreementActions
from mammoview.gui.agreement.finding_view import FindingView, place_of
from mammoview.gui.commands import Handlers
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import button, choice, column, empty_state, having, label, panel, row, tooltip
from mammoview.gui.widgets.report_view import ReportView
from mammoview.gui.widgets.status import Banner, JobBar
from mammoview.model.wording import counted
from mammoview.retrieval.answer import as_sentence_start
from mammoview.studies.agreement.findings import SharedFinding
from mammoview.studies.agreement.project import Project
from mammoview.studies.agreement.queue import DisagreementQueue
from mammoview.studies.agreement.report import ALL_READ, why_nothing_to_compare, worklist_report
from mammoview.studies.agreement.settling import Choice, Rule

_QUEUE, _REPORT = range(2)
_ROOM_FOR_MESSAGES = 28
_HOW_TO_START = (
    "Open the readers' tables together, each row with its author. Or open the images, and take in each reader's file "
    "with File > Merge annotations."
)
_ALL_READ_TIP = "Otherwise a reader has read an image if they marked its study, assessed it, or have a row for it"
_RULES = {
    Rule.MAJORITY.value: "Majority",
    Rule.STAPLE.value: "STAPLE",
    Rule.READER.value: "The findings of the reader below",
}
_SETTLE_ALL = (
    "Labels go by majority. A tie, on a label or on whether there is a finding, stays open unless you name a reader "
    "to break it. With two readers every difference is a tie, and the majority's contour runs midway between theirs. "
    "A finding also stays open if the rule would overrule a biopsy or a follow-up. One undo takes it all back."
)


class AgreementWindow(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window, Qt.WindowType.Window)
        self.setWindowTitle("Agreement")
        self._session = session
        self.queue = DisagreementQueue(session.review)
        self.commands = AgreementActions(self)
        self.finding = FindingView(session, self.queue, self.commands)
        self.report = ReportView(session)
        self.commands.handlers = self._handlers
        self._reported: tuple[Project, bool] | None = None
        """The project that the report is of, and whether identity was shown."""
        self._report_job: Job | None = None

        self.tabs = having(QTabBar(), focusPolicy=Qt.FocusPolicy.NoFocus, drawBase=False)
        for name in ("Disagreements", "Report"):
            self.tabs.setTabToolTip(self.tabs.addTab(name), self.commands["report"].toolTip())
        self.summary = label(role="dim", wrap=True)
        self.all_read = having(QCheckBox(ALL_READ), toolTip=_ALL_READ_TIP)
        self.all_read.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list = having(QListWidget(), focusPolicy=Qt.FocusPolicy.NoFocus, uniformItemSizes=True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setProperty("role", "flat")
        self._listed: list[tuple[str, str, bool]] = []
        # In a turn of its own, since settling has much else to do in its turn.
        self._list_soon = QTimer(self, singleShot=True, interval=0)
        self._list_soon.timeout.connect(self._list_findings)
        self._lay_out()
        self.banner = Banner(self)

        self.tabs.currentChanged.connect(self._show_page)
        self.all_read.toggled.connect(self.queue.source.set_all_read)
        self.list.clicked.connect(lambda index: self.queue.select(self.queue.findings[index.row()].key))
        self.report.picked.connect(self._reveal)
        self.queue.changed.connect(self._show_project)
        self.queue.selection_changed.connect(lambda: self._list_soon.start())
        session.message.connect(self._show_message)
        session.visibility.changed.connect(self._hide_message)
        room = self.screen().availableSize()
        self.resize(min(1500, room.width() - 40), min(860, room.height() - 70))

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # It is no news that it is no longer minimised.
            self.queue.source.open()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.queue.source.close()

    def _lay_out(self) -> None:
        side = panel(column(self.list, self.commands.button("settle_all"), margin=8))
        side.setFixedWidth(270)
        self._queue_page = panel(row(side, (self.finding, 1), spacing=0))
        self.notice = label(role="title", wrap=True, centred=True)
        self._hint = label(role="dim", wrap=True, centred=True)
        self._again = button("Go on", self._go_on)
        self._notice_page = panel(column(None, self.notice, self._hint, row(None, self._again, None), None, margin=40))
        self._hidden_page = empty_state(
            "Hidden while you read blind or in teaching mode", "It shows the other readers' contours and diagnoses."
        )
        self.pages = QStackedWidget()
        for page in (self._notice_page, self._hidden_page, self._queue_page, self.report):
            self.pages.addWidget(page)
        top = row(self.tabs, (self.summary, 1), self.all_read, margin=6, spacing=12)
        self.setCentralWidget(panel(column(top, (self.pages, 1), spacing=0)))
        self.statusBar().setMinimumHeight(_ROOM_FOR_MESSAGES)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(JobBar(self._session.jobs))

    @property
    def _handlers(self) -> Handlers:
        queue = self.queue
        view = self.finding
        return {
            **{f"reader.{index + 1}": partial(self._take_reader, index) for index in range(MOST_KEYED_READERS)},
            "majority": partial(queue.choose, Rule.MAJORITY),
            "staple": partial(queue.choose, Rule.STAPLE),
            "no_finding": partial(queue.choose, Rule.NO_FINDING),
            "label_above": partial(view.step_label, -1),
            "label_below": partial(view.step_label, 1),
            "word_before": partial(view.step_word, -1),
            "word_after": partial(view.step_word, 1),
            "settle": queue.settle,
            "settle_all": self._ask_to_settle_all,
            "reopen": queue.reopen,
            "undo": queue.undo,
            "redo": queue.redo,
            "next": partial(queue.step, 1),
            "previous": partial(queue.step, -1),
            "show_case": self._show_case,
            "contours": view.redraw,
            "zoom_in": partial(view.zoom, 1),
            "zoom_out": partial(view.zoom, -1),
            "report": lambda: self.tabs.setCurrentIndex(_QUEUE if self.tabs.currentIndex() == _REPORT else _REPORT),
            "close": self.close,
        }

    def _take_reader(self, index: int) -> None:
        self.queue.choose(Rule.READER, self.queue.readers[index])

    def _ask_to_settle_all(self) -> None:
        rule = choice(_RULES, lambda: None)
        reader = choice({"": "Nobody", **{name: name for name in self.queue.readers}}, lambda: None)

        def settle() -> None:
            if rule.currentData() == Rule.READER and not reader.currentData():
                self._session.tell("Nothing was settled: name the reader whose findings are to be taken.")
            else:
                self.queue.settle_all(Choice(Rule(rule.currentData()), reader.currentData()))

        accept = f"Settle up to {counted(len(self.queue.waiting), 'finding')}"
        fields = {"Settle by": rule, "Reader who breaks ties": reader}
        dialogs.ask(self, "Settle all that remain", _SETTLE_ALL, accept, settle, fields)

    def _show_case(self) -> None:
        finding = self.queue.selected
        if finding and finding.image.view:
            review = self._session.review
            outlines = [opinion.outline.id for opinion in finding.opinions if opinion.outline]
            key = finding.consensus.id if finding.consensus and finding.consensus.is_finding else outlines[0]
            review.open_on(review.scanner.worklist.case_of(finding.image.view), key)
            self._session.commands["go.Review"].trigger()
            self._session.window.activateWindow()
            self._session.window.raise_()

    def _reveal(self, key: str) -> None:
        if any(finding.key == key for finding in self.queue.findings):
            self.queue.select(key)
            self.tabs.setCurrentIndex(_QUEUE)

    def _go_on(self) -> None:
        """After Stop."""
        self._reported = None
        self.queue.source.refresh()

    def _show_project(self) -> None:
        queue = self.queue
        self._list_soon.start()
        self.summary.setText(queue.summary)
        for index in range(MOST_KEYED_READERS):
            action = self.commands[f"reader.{index + 1}"]
            action.setVisible(index < len(queue.readers))
            action.setText(queue.readers[index].replace("&", "&&") if action.isVisible() else "")
        self._show_page()

    def _list_findings(self) -> None:
        """Only the rows that differ are written, since settling changes one among hundreds."""
        rows = [(place_of(one, self._session), _state_of(one), one.is_settled) for one in self.queue.findings]
        if len(rows) != len(self._listed):
            self.list.clear()
            self.list.addItems([""] * len(rows))
            self._listed = []
        for index, (new, old) in enumerate(zip_longest(rows, self._listed)):
            if new != old:
                place, state, is_settled = new
                item = self.list.item(index)
                item.setText(f"{index + 1}. {place}\u2028{state}")
                item.setToolTip(tooltip(state))
                item.setForeground(QColor(theme.DIM if is_settled else theme.TEXT))
        self._listed = rows
        if finding := self.queue.selected:
            self.list.setCurrentRow(self.queue.findings.index(finding))

    def _show_page(self) -> None:
        queue = self.queue
        project = queue.project
        if not project:
            self._drop_report()
        if queue.source.is_hidden:
            self.pages.setCurrentWidget(self._hidden_page)
        elif not project:
            self._show_notice(
                "Reading the images…" if queue.source.is_reading else "Stopped", can_go_on=not queue.source.is_reading
            )
        elif queue.findings and self.tabs.currentIndex() == _QUEUE:
            self.pages.setCurrentWidget(self._queue_page)
        elif why := why_nothing_to_compare(project):
            self._show_notice(as_sentence_start(why), _HOW_TO_START)
        elif self.tabs.currentIndex() == _REPORT:
            self._make_report(project)
        else:
            hint = "The report compares their labels, and the command agreement --settle writes their consensus."
            self._show_notice("These findings have no contours", hint)
        shows_queue = self.pages.currentWidget() is self._queue_page
        self.commands.enable(lambda key: shows_queue or key in ("report", "close"))

    def _show_notice(self, title: str, hint: str = "", *, can_go_on: bool = False) -> None:
        self.notice.setText(title)
        self._hint.setText(hint)
        self._again.setVisible(can_go_on)
        self.pages.setCurrentWidget(self._notice_page)

    def _drop_report(self) -> None:
        if self._report_job:
            self._report_job.cancel()
        self._report_job = None
        self._reported = None

    def _make_report(self, project: Project) -> None:
        """Its figures are never those of readings that have since changed."""
        shows_identity = self._session.visibility.shows_identity
        if self._reported == (project, shows_identity) and not self._report_job:
            self.pages.setCurrentWidget(self.report)
            return

        def done(report: Report) -> None:
            if job is self._report_job:
                self._report_job = None
                self._reported = (project, shows_identity)
                self.report.show_report(report)
                self._show_page()
                self.report.contents.setFocus()

        def ended() -> None:
            if job is self._report_job and self.tabs.currentIndex() == _REPORT:
                self._show_notice("Stopped", can_go_on=True)

        self._drop_report()
        self._show_notice("Comparing the readers…")
        work = partial(worklist_report, project, self._session.review.scanner.paths, shows_identity=shows_identity)
        job = self._session.jobs.start("Comparing the readers", work, done, ended)
        self._report_job = job

    def _hide_message(self) -> None:
        """It may hold what is now to be hidden."""
        self.banner.hide()

    def _show_message(self, text: str, trouble: bool, details: list[str]) -> None:
        if self.isVisible():
            self.banner.say(text, trouble, details)


def _state_of(finding: SharedFinding) -> str:
    state = f"✓ {finding.state}" if finding.is_settled else finding.difference
    if finding.is_outdated or finding.in_conflict:
        return f"{finding.state}; {state}"
    return state

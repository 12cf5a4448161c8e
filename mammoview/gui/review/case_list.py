"""The list of cases: which are listed and in what order, which is open, and how far the reader has come."""

from functools import partial

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QLineEdit, QListView, QMenu, QProgressBar, QSizePolicy, QWidget

from mammoview.gui.actions import ACTIONS
from mammoview.gui.commands import Handlers
from mammoview.gui.review.case_rows import CaseDelegate, CaseModel, CaseWords
from mammoview.gui.review.case_thumbnails import CaseThumbnails
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, choice, column, having, label, row
from mammoview.gui.widgets.dialogs import show_lines
from mammoview.review.reporting import listing
from mammoview.review.reporting.assessing import Status
from mammoview.review.reporting.summaries import Summaries
from mammoview.review.worklist import Case

_SELECTING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_STATE_WORDS = {Status.FINAL: "✓ final", Status.DRAFT: "draft"}


class CaseList(QWidget):
    chosen = Signal()

    def __init__(self, session: Session, summaries: Summaries) -> None:
        super().__init__()
        self._session = session
        self._review = session.review
        self._scanner = session.review.scanner
        self.listed: list[Case] = []
        self._is_listed: set[Case] = set()
        self._numbers: dict[Case, int] = {}
        self._done: set[Case] = set()
        self._summaries = summaries
        self._worked_on: set[Case] = set()
        self._relisting = QTimer(self, singleShot=True, interval=300)
        self._relisting.timeout.connect(self.relist)

        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.textChanged.connect(self.relist)
        self.filter.returnPressed.connect(lambda: self._choose(next(iter(self.listed), None)))
        self.state = choice(listing.GROUPS, self.relist, "Which cases to list")
        self.order = choice(listing.ORDERS, self.relist, "The order of the list")
        for box in (self.state, self.order):
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.view().setMinimumWidth(box.sizeHint().width())
        self._model = CaseModel(self)
        self.view = self._make_view()
        self._thumbnails = CaseThumbnails(session, self.view, lambda: self.listed)
        self.progress = label(role="small")
        self._bar = QProgressBar(textVisible=False)
        self.skipped = button("", self._show_skipped)
        head = column(self.filter, row((self.state, 4), (self.order, 5), spacing=4), spacing=4)
        self.setLayout(column(head, self.view, self._bar, self.progress, self.skipped, margin=5, spacing=4))
        self.setMinimumWidth(150)

        self._review.case_after = lambda case: self._neighbour(case, 1)
        self._review.case_opened.connect(self._show_current)
        self._review.annotations.facts_changed.connect(self._follow_done_flag)
        self._review.findings_changed.connect(self._note_work)
        self._review.reader_changed.connect(self._reader_changed)
        summaries.changed.connect(self._follow_summaries)
        self._scanner.started.connect(self._restart)
        self._scanner.regrouped.connect(self._regroup)
        # Before the review hears of the new cases, so that it finds the next one listed.
        self._scanner.grew.connect(self._grow, priority=1)
        self._scanner.ended.connect(self._show_progress)
        session.visibility.changed.connect(self._follow_visibility)
        self._follow_visibility()

    @property
    def handlers(self) -> Handlers:
        return {
            "next": partial(self.step, 1),
            "previous": partial(self.step, -1),
            "done": self._flag_done,
            "filter": self.filter.setFocus,
        }

    @property
    def current(self) -> Case | None:
        return self._review.case

    @property
    def following(self) -> Case | None:
        return self._neighbour(self.current, 1) if self.current else None

    @property
    def selected_cases(self) -> list[Case]:
        """Those picked with Ctrl or Shift and a click, in the list's order, or else the open one."""
        rows = sorted(index.row() for index in self.view.selectionModel().selectedIndexes())
        if not rows and self.current:
            return [self.current]
        return [self.listed[number] for number in rows]

    def is_done(self, case: Case) -> bool:
        return self._summaries.of(case).status is Status.FINAL or self._review.is_done(case)

    def step(self, step: int) -> None:
        if not self.current:
            return
        if case := self._neighbour(self.current, step):
            self._choose(case)
            return
        end = "last" if step > 0 else "first"
        self._session.tell(
            f"This is the {end} case so far." if self._scanner.is_scanning else f"This is the {end} case."
        )

    def words(self, case: Case) -> CaseWords:
        shows_identity = self._session.visibility.shows_identity
        summary = self._summaries.of(case)
        state = _STATE_WORDS.get(summary.status, "")
        if self._review.is_done(case) and summary.status is not Status.FINAL:
            state = f"✓ {state or 'done'}"
        return CaseWords(
            title=case.title if shows_identity else f"Case {self._numbers.get(case, '')}",
            date=case.date if shows_identity else "",
            images=f"{len(case.views)} images" if len(case.views) > 1 else case.header.position or "1 image",
            results=self._results(case),
            findings=listing.findings_in_words(summary),
            categories=listing.categories_in_words(summary),
            state=state,
            needs_action=listing.is_in_group("positive", summary, is_done=False),
        )

    def name_of(self, case: Case) -> str:
        """For a message. It may be a copy of a listed case."""
        words = self.words(self._scanner.worklist.find(case.key) or case)
        return f"{words.title} of {words.date}" if words.date else words.title

    def thumbnail(self, case: Case) -> QImage | None:
        return self._thumbnails.of(case)

    def relist(self) -> None:
        self._relisting.stop()
        passing = [case for case in self._scanner.worklist.cases if self._passes(case)]
        self.listed = listing.in_order(passing, self.order.currentData(), self._summaries.of)
        self._is_listed = set(self.listed)
        self._model.setStringList([""] * len(self.listed))
        self._show_current()
        self._review.follow_worklist()

    @property
    def _is_arranged(self) -> bool:
        """It is sorted or filtered."""
        return bool(self.order.currentIndex() or self.state.currentIndex() or self.filter.text())

    def _follow_summaries(self, cases: list[Case]) -> None:
        """A case keeps its place while it is read, or Next would skip some and come back to others."""
        for case in cases:
            self._note_if_done(case)
        if self._is_arranged and not self._worked_on.issuperset(cases):
            self._relist_soon()
        self._show_progress()
        self.view.viewport().update()

    def _relist_soon(self) -> None:
        if not self._relisting.isActive():
            self._relisting.start()

    def _note_work(self) -> None:
        if self.current and self._review.case_editor.history.has_own_work:
            self._worked_on.add(self.current)

    def _reader_changed(self) -> None:
        self._worked_on = set()
        self._relist_soon()

    def _results(self, case: Case) -> str:
        """Short, for a narrow list."""
        if not self._session.visibility.shows_results:
            return ""
        kinds = {"mass": " mass", "both": " mass", "calcification": " calc."}
        return ", ".join(f"{one.side} {one.diagnosis}{kinds[one.abnormality]}" for one in case.results)

    def _make_view(self) -> QListView:
        view = having(QListView(), uniformItemSizes=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        view.setProperty("role", "flat")
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setModel(self._model)
        view.setItemDelegate(CaseDelegate(self))
        view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        view.pressed.connect(self._pressed)
        view.clicked.connect(self._pressed)  # A click on one of several narrows the selection only when it ends.
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        return view

    def _pressed(self, index: QModelIndex) -> None:
        """With Ctrl or Shift, or on one of several that are selected with the right button, it only selects."""
        is_selecting = bool(QGuiApplication.keyboardModifiers() & _SELECTING)
        if not is_selecting and len(self.selected_cases) < 2:
            self._choose(self.listed[index.row()])

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        commands = self._session.commands
        menu.addActions([commands[key] for key in ACTIONS if key.startswith("arrange.")])
        menu.addSeparator()
        menu.addAction(commands["report.worklist"])
        menu.popup(self.view.viewport().mapToGlobal(at))

    def _choose(self, case: Case | None) -> None:
        if case:
            self._review.waiting_keys.then_leave(partial(self._review.open_case, case))
            self.chosen.emit()

    def _neighbour(self, case: Case, step: int) -> Case | None:
        """From a case that the filter hides, the way leads to the first that it shows."""
        index = self.listed.index(case) + step if case in self._is_listed else 0
        return self.listed[index] if 0 <= index < len(self.listed) else None

    def _flag_done(self) -> None:
        if not (case := self.current):
            return
        is_done = not self._review.is_done(case)
        self._review.set_done(case, is_done)
        if is_done:
            self.step(1)

    def _follow_done_flag(self) -> None:
        if self.current:
            self._note_if_done(self.current)
            self._show_progress()
            self.view.viewport().update()

    def _note_if_done(self, case: Case) -> None:
        if self.is_done(case):
            self._done.add(case)
        else:
            self._done.discard(case)

    def _show_current(self) -> None:
        if self.current and self.current in self._is_listed:
            index = self._model.index(self.listed.index(self.current))
            # `setCurrentIndex` of the view would heed a Ctrl or Shift that is still held from a shortcut.
            self.view.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        else:
            self.view.clearSelection()
        self.view.viewport().update()

    def _show_progress(self) -> None:
        worklist = self._scanner.worklist
        self._bar.setRange(0, max(len(worklist.cases), 1))
        self._bar.setValue(len(self._done))
        text = f"{len(self._done):,} of {len(worklist.cases):,} done"
        self.progress.setText(f"{text}, scanning…" if self._scanner.is_scanning else text)
        self.skipped.setText(f"{len(worklist.skipped):,} skipped")
        self.skipped.setVisible(bool(worklist.skipped) and self._session.visibility.shows_identity)

    def _show_skipped(self) -> None:
        show_lines(self, "Skipped", [str(one) for one in self._scanner.worklist.skipped])

    def _follow_visibility(self) -> None:
        shows_identity = self._session.visibility.shows_identity
        self.filter.setEchoMode(QLineEdit.EchoMode.Normal if shows_identity else QLineEdit.EchoMode.Password)
        if self._is_arranged:  # Perhaps by what is now hidden.
            self.relist()
        self._show_progress()
        self.view.viewport().update()

    def _passes(self, case: Case) -> bool:
        summary = self._summaries.of(case)
        if not listing.is_in_group(self.state.currentData(), summary, is_done=case in self._done):
            return False
        wanted = self.filter.text().lower().split()
        if not wanted:
            return True
        files = " ".join(f"{view.header.path.name} {view.header.position}" for view in case.views)
        text = f"{case.title} {case.header.patient_name} {case.date} {files} {self._results(case)}"
        text = f"{text} {listing.searchable(summary)}".lower()
        return all(word in text for word in wanted)

    def _restart(self) -> None:
        self._numbers = {}
        self._done = set()
        self._worked_on = set()
        self._thumbnails.clear()
        self.state.setCurrentIndex(0)
        self.order.setCurrentIndex(0)
        self.filter.clear()
        self._grow(self._scanner.worklist.cases, True)

    def _regroup(self) -> None:
        """The filter and the order stay."""
        self._numbers = {}
        self._done = set()
        self._thumbnails.clear()
        self._grow(self._scanner.worklist.cases, True)

    def _grow(self, cases: list[Case], reordered: bool) -> None:
        for case in cases:
            self._numbers.setdefault(case, len(self._numbers) + 1)
            self._note_if_done(case)
        if reordered:
            self.relist()
        elif new := [case for case in cases if case not in self._is_listed and self._passes(case)]:
            self.listed += new
            self._is_listed.update(new)
            self._model.insertRows(self._model.rowCount(), len(new))
            if self.order.currentIndex():
                self._relist_soon()
        self._show_progress()

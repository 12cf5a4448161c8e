"""One finding: a column for each reader with their contour and labels, and a last one for the consensus."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QPushButton, QSizePolicy, QWidget

from mammoview.gui import theme
from mammoview.gui.agreement.actions import MOST_KEYED_READERS, AgreementActions
from mammoview.gui.agreement.pane import FindingPane, Line
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, choice, column, label, panel, row
from mammoview.model.contour import Contour
from mammoview.model.labels import KINDS, WORDS
from mammoview.retrieval.answer import as_sentence_start
from mammoview.studies.agreement.findings import COMPARED_LABELS, TITLES, SharedFinding, word_of
from mammoview.studies.agreement.pictures import FindingPicture, picture_of
from mammoview.studies.agreement.queue import DisagreementQueue
from mammoview.studies.agreement.settling import Rule

_READER_COLOURS = (theme.UNSELECTED, theme.OTHER_READER, theme.CALIPER, "#b8d96a", "#f09a8a", "#b7a6ff")
_ZOOMS = (0.25, 0.5, 0.7, 1.0, 1.4, 2.0)
_NAME_LETTERS = 22
_FOR_TWO_READERS = {
    Rule.MAJORITY: "Two readers have no majority where they differ, so the contour runs midway between theirs.",
    Rule.STAPLE: "STAPLE cannot tell which of two readers is right. It mostly gives the part that they share.",
}


class FindingView(QWidget):
    def __init__(self, session: Session, queue: DisagreementQueue, actions: AgreementActions) -> None:
        super().__init__()
        self._session = session
        self._queue = queue
        self._actions = actions
        self._loading = session.queue(self)
        self._picture: FindingPicture | None = None
        self._picture_problem = ""
        self._pictured: tuple[str, list[Contour]] | None = None
        self._zoom = 1.0
        self._label = ""
        """The one that the arrow keys change."""
        self._shown_key = ""
        self._in_columns: SharedFinding | None = None
        self._readers_in_columns: list[str] = []

        self.title = label(role="title")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.advice = label(role="dim", wrap=True)
        self.advice.setMinimumHeight(34)
        self.panes: dict[str, FindingPane] = {}
        self.result = FindingPane()
        self.boxes: dict[str, QComboBox] = {}
        self._names: dict[str, QLabel] = {}
        self._reader_buttons: dict[str, QPushButton] = {}
        self._rule_buttons = {
            Rule.MAJORITY: actions.button("majority"),
            Rule.STAPLE: actions.button("staple"),
            Rule.NO_FINDING: actions.button("no_finding"),
        }
        for rule_button in self._rule_buttons.values():
            rule_button.setCheckable(True)
        self._reopen = actions.button("reopen")
        self._columns = QWidget()
        buttons = row(*self._rule_buttons.values(), None, self._reopen, actions.button("settle", "main"))
        self._layout = column(self.title, (self._columns, 1), self.advice, buttons, margin=10, spacing=8)
        self.setLayout(self._layout)

        queue.selection_changed.connect(self._show_finding)
        queue.proposal_changed.connect(self._show_proposal)

    def zoom(self, steps: int) -> None:
        index = min(max(_ZOOMS.index(self._zoom) + steps, 0), len(_ZOOMS) - 1)
        self._zoom = _ZOOMS[index]
        if finding := self._queue.selected:
            self._load_picture(finding)

    def step_label(self, by: int) -> None:
        labels = list(self.boxes)
        if self._label in labels:
            self._label = labels[(labels.index(self._label) + by) % len(labels)]
            self._show_proposal()

    def step_word(self, by: int) -> None:
        if box := self.boxes.get(self._label):
            index = box.currentIndex() + by if box.currentIndex() >= 0 else 0
            self._queue.choose_word(self._label, box.itemData(index % box.count()))

    def redraw(self) -> None:
        finding = self._queue.selected
        if not finding:
            return
        shows_contours = self._actions["contours"].isChecked()
        everybodys = []
        for reader, pane in self.panes.items():
            opinion = finding.opinion_of(reader)
            lines = [Line(opinion.contour, self._colour(reader))] if opinion and opinion.contour else []
            everybodys += [line._replace(width=1.3) for line in lines]
            words = self._picture_problem or ("" if opinion else "Did not mark it")
            pane.show_picture(self._picture, lines if shows_contours else [], words)

        outcome = self._queue.proposal if self._queue.choice else finding.consensus
        if outcome and outcome.is_finding and outcome.contour:
            everybodys.append(Line(outcome.contour, theme.SELECTED, 2.2))
        words = "No finding" if outcome and not outcome.is_finding else ""
        self.result.show_picture(self._picture, everybodys if shows_contours else [], words)

    def _colour(self, reader: str) -> str:
        return _READER_COLOURS[self._queue.readers.index(reader) % len(_READER_COLOURS)]

    def _show_finding(self) -> None:
        finding = self._queue.selected
        if not self._has_columns_for(finding):
            self._replace_columns(finding)
        if not finding:
            self._loading.drop()
            self._pictured = None
            self._picture = None
            self.title.clear()
            self.advice.clear()
            return
        if finding.key != self._shown_key or self._label not in self.boxes:
            self._label = next(iter([*finding.disputed, *self.boxes]))
        self._shown_key = finding.key
        number = self._queue.findings.index(finding) + 1
        self.title.setText(f"{number}. {place_of(finding, self._session)}: {finding.difference}")
        self._reopen.setVisible(bool(finding.consensus))
        if self._pictured != (finding.key, finding.contours):
            self._picture = None
            self._load_picture(finding)
        self._show_proposal()

    def _load_picture(self, finding: SharedFinding) -> None:
        def loaded(picture: FindingPicture) -> None:
            self._picture = picture
            self.redraw()

        def failed(error: BaseException) -> None:
            self._picture_problem = "The image cannot be read"
            self._session.messages.report(error)
            self.redraw()

        self._pictured = (finding.key, finding.contours)
        self._picture_problem = ""
        self._loading.supersede(partial(picture_of, finding, self._session.review.cache, self._zoom), loaded, failed)

    def _has_columns_for(self, finding: SharedFinding | None) -> bool:
        """Settling a finding changes nothing that its readers have said."""
        old = self._in_columns
        if not (finding and old) or self._readers_in_columns != self._queue.readers:
            return False
        return _said_of(finding) == _said_of(old)

    def _replace_columns(self, finding: SharedFinding | None) -> None:
        self._in_columns = finding
        self._readers_in_columns = self._queue.readers
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        grid.setRowStretch(1, 1)
        self.panes = {}
        self.boxes = {}
        self._names = {}
        self._reader_buttons = {}
        self.result = FindingPane()
        if finding:
            labels = [name for name in COMPARED_LABELS if _is_worth_a_row(finding, name)]
            labels.insert(labels.index("diagnosis") + 1, "proof")
            for number, reader in enumerate(finding.readers, 1):
                self._add_reader(grid, number, finding, reader, labels)
            self._add_consensus(grid, len(finding.readers) + 1, finding, labels)
        columns = panel(grid)
        self._layout.replaceWidget(self._columns, columns)
        self._columns.hide()
        self._columns.deleteLater()
        self._columns = columns

    def _add_reader(self, grid: QGridLayout, at: int, finding: SharedFinding, reader: str, labels: list[str]) -> None:
        take = partial(self._queue.choose, Rule.READER, reader)
        key = self._queue.readers.index(reader) + 1
        text = reader[:_NAME_LETTERS].replace("&", "&&") + (f"  ({key})" if key <= MOST_KEYED_READERS else "")
        heading = button(text, take, "Take this reader's contour and labels")
        heading.setCheckable(True)
        heading.setStyleSheet(f"color: {self._colour(reader)}")
        self._reader_buttons[reader] = heading
        self.panes[reader] = FindingPane()
        self.panes[reader].clicked.connect(take)

        opinion = finding.opinion_of(reader)
        cells: list[QWidget] = [heading, self.panes[reader]]
        for name in labels:
            word = word_of(opinion, name) if opinion else ""
            cells.append(label(word or "–", "warning" if name in finding.disputed else "", centred=True))
        _add_column(grid, at, cells)

    def _add_consensus(self, grid: QGridLayout, at: int, finding: SharedFinding, labels: list[str]) -> None:
        for line, name in enumerate(labels, 2):
            self._names[name] = label(role="dim")
            self._names[name].setMinimumWidth(92)
            grid.addWidget(self._names[name], line, 0)
            given = list(finding.words(name).values())
            words = list(dict.fromkeys([*given, *(KINDS if name == "kind" else WORDS[name])]))
            self.boxes[name] = choice(words, partial(self._word_chosen, name), "Up and Down, then Left and Right")
            self.boxes[name].setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.boxes[name].setStyleSheet(f"QComboBox {{ placeholder-text-color: {theme.WARNING} }}")
        _add_column(grid, at, [label("Consensus", "heading", centred=True), self.result, *self.boxes.values()])

    def _word_chosen(self, name: str) -> None:
        self._label = name
        self._queue.choose_word(name, self.boxes[name].currentData())

    def _show_proposal(self) -> None:
        queue = self._queue
        finding = queue.selected
        if not finding:
            return
        chosen = queue.choice
        for rule, rule_button in self._rule_buttons.items():
            rule_button.setChecked(bool(chosen and chosen.rule is rule))
        for reader, heading in self._reader_buttons.items():
            heading.setChecked(bool(chosen and chosen.reader == reader))

        words, tied = queue.shown_words()
        for name, box in self.boxes.items():
            word = words.get(name, "")
            if word and box.findData(word) < 0:
                box.addItem(word, word)
            box.setPlaceholderText("Tied: choose" if name in tied else "")
            box.setCurrentIndex(box.findData(word))
            self._names[name].setText(f"{'▸ ' if name == self._label else ''}{TITLES[name]}")
        self.advice.setText(_advice(queue, finding))
        self.redraw()


def place_of(finding: SharedFinding, session: Session) -> str:
    """Its case, side and view."""
    assert finding.image.view
    view = finding.image.view
    parts = [view.header.position]
    if session.visibility.shows_identity:
        parts.insert(0, view.header.patient or view.header.path.stem)
    return " ".join(filter(None, parts)) or "Image"


def _advice(queue: DisagreementQueue, finding: SharedFinding) -> str:
    proposal = queue.proposal
    if proposal and proposal.obstacle:
        return f"{as_sentence_start(proposal.obstacle)}."
    if proposal and proposal.overruled_proof:
        return f"{as_sentence_start(proposal.overruled_proof)}. Return saves your choice all the same."
    if queue.choice:
        note = _FOR_TWO_READERS.get(queue.choice.rule, "") if len(finding.contours) == 2 else ""
        return f"Return saves it. {note}".strip()
    if finding.is_settled:
        return f"Settled: {finding.state}. Exports and libraries take that."
    choose = "Choose a reader, the majority or STAPLE. The arrow keys change a label."
    if finding.in_conflict:
        return f"Two people have settled it in different ways, and this one is in use. {choose}"
    if finding.is_outdated and finding.has_only_gained_readers:
        return f"Another reader has marked it since it was settled, so that consensus is no longer used. {choose}"
    if finding.is_outdated:
        return f"A reader has changed it since it was settled, so that consensus is no longer used. {choose}"
    return choose


def _said_of(finding: SharedFinding) -> list[object]:
    """All that its columns are built from."""
    words = [finding.words(name) for name in COMPARED_LABELS]
    return [finding.key, finding.readers, finding.disputed, words, [opinion.labels for opinion in finding.opinions]]


def _is_worth_a_row(finding: SharedFinding, name: str) -> bool:
    if name == "kind":
        return set(finding.words(name).values()) != {"mass"}
    return name == "diagnosis" or bool(finding.words(name))


def _add_column(grid: QGridLayout, at: int, cells: list[QWidget]) -> None:
    """All are as wide as each other, whatever their words."""
    grid.setColumnStretch(at, 1)
    for line, cell in enumerate(cells):
        cell.setSizePolicy(QSizePolicy.Policy.Ignored, cell.sizePolicy().verticalPolicy())
        grid.addWidget(cell, line, at)

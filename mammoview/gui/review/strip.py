"""The strip under the images: this mass, and its references with their bars."""

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtWidgets import QListView, QSizePolicy, QSplitter, QStackedWidget, QWidget

from mammoview.gui.library.fetching import WaysToALibrary
from mammoview.gui.review.reference_cards import ReferenceCards
from mammoview.gui.review.search_options import SearchOptions
from mammoview.gui.review.verdict import Verdict
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, column, label, panel, row, scrolling, splitter
from mammoview.gui.widgets.card_grid import strip_grid
from mammoview.gui.widgets.cards import SCROLL_BAR_HEIGHT, CardList

_VERDICT_WIDTH = 300
_GAP = 14
_MARGIN = 5
_SHARE_OF_HEIGHT = 0.35


class Strip(QWidget):
    opened = Signal(list)
    """The ids of references to show beside the query."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._answers = session.answers
        self.cards = ReferenceCards(session, "Click to open beside the query")

        self.query = CardList()
        self.query.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.query.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.title = label(role="heading")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.options = SearchOptions(self._answers)
        tip = "The nearest benign and the nearest malignant case, either side of this one"
        self._nearest = button("Nearest of each", self._open_nearest, tip)
        self._gallery = session.commands.button("gallery", "Gallery")
        tip = "More references have arrived since this answer. Your marks are kept"
        self._again = button("Search again", self._answers.search_again, tip, "main")
        self._real_library = session.commands.button("library.get", "Get real references…", "main")
        self._real_cases = session.commands.button("samples", "Get real studies…", "main")
        offers = (self._again, self._real_library, self._real_cases)
        head = row((self.title, 1), *offers, self.options, self._nearest, self._gallery)
        cards = row(self.query, (self._make_references(), 1), spacing=0)
        body = row((cards, 1), self._make_verdict(), spacing=_GAP)
        self.setLayout(column(head, (body, 1), margin=_MARGIN, spacing=2))
        self.setMinimumHeight(170)
        self._pages.installEventFilter(self)

        self._answers.matched.connect(self._show)  # It comes with every change of selection, library or visibility.
        self._answers.sharpened.connect(self._repaint)
        session.review.findings_changed.connect(self._repaint)
        session.commands.switched.connect(self._repaint)
        session.commands["report.show"].toggled.connect(self._show)
        session.library.grew.connect(self._follow_growth)
        session.library.chosen.connect(self._show_head)
        session.fetch.changed.connect(self._show_head)
        self._show()

    @property
    def key_under_cursor(self) -> str:
        """A reference's id, or empty."""
        place = self.references.hovered
        return self.cards.card_at(place).key if place is not None and self.references.isVisible() else ""

    @property
    def _holds_verdict(self) -> bool:
        """While the report has taken the place of the panel, which otherwise shows it."""
        return self._session.commands.on("report.show")

    def under(self, images: QWidget) -> QSplitter:
        """The two above each other. The strip keeps its share of the height as the window grows."""
        height = 10_000  # More than any window's, so that both shrink in proportion.
        own = round(_SHARE_OF_HEIGHT * height)
        made = splitter("review.strip", {images: height - own, self: own}, vertical=True)
        made.setHandleWidth(3)
        return made

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit_cards()
        return False

    def _make_references(self) -> QWidget:
        self.references = CardList()
        self.references.clicked.connect(self._open)
        self.references.activated.connect(self._open)
        self.references.ticked.connect(self.cards.toggle_choice)
        self.references.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.references.customContextMenuRequested.connect(self._show_menu)

        self.notice = label(wrap=True, centred=True)
        self._ways_to_a_library = WaysToALibrary(self._session, "library.open", "library.import", "library.new")
        self._no_references = panel(column(None, self.notice, row(None, self._ways_to_a_library, None), None))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._no_references)
        self._pages.addWidget(self.references)
        return self._pages

    def _make_verdict(self) -> QWidget:
        self._verdict = Verdict(self._session, "\n")
        self.headline = self._verdict.headline
        self.explanation = self._verdict.explanation
        self.notes = self._verdict.notes
        parts = (row(self.headline, None), self.explanation, self.notes, *self._verdict.calls, None)
        self._verdict_panel = scrolling(panel(column(*parts, margin=2, spacing=5)))
        self._verdict_panel.setFixedWidth(_VERDICT_WIDTH)
        return self._verdict_panel

    def _fit_cards(self) -> None:
        """The query's card and the references' are one size, so that they share a scale on screen."""
        width = self.width() - 2 * _MARGIN - (_GAP + _VERDICT_WIDTH if self._holds_verdict else 0)
        height = self._pages.height() - SCROLL_BAR_HEIGHT
        grid = strip_grid(max(width, 1), max(height, 1), self.cards.across)
        cell = QSize(width // grid.columns, height // grid.rows)
        self.cards.side = round(grid.side * self.devicePixelRatioF())
        self.query.arrange(grid.side, cell)
        self.references.arrange(grid.side, cell)
        query_width = width - (grid.columns - 1) * cell.width()  # With what is left over, so that no card is cut.
        self.query.setFixedWidth(query_width if self.query.cards.rowCount() else 0)

    def _show(self) -> None:
        snapshot = self._answers.snapshot
        matches = self.cards.matches
        neighbours = self.cards.neighbours
        answer = matches.answer if matches and neighbours else None

        self._show_head()
        self.query.cards.reset(1 if matches else 0, lambda _: self.cards.query_card())
        self.references.cards.reset(len(neighbours), self.cards.card_at)
        self.references.horizontalScrollBar().setValue(0)

        self._pages.setCurrentWidget(self.references if neighbours else self._no_references)
        self.notice.setText(self.cards.notice)
        has_library = self._session.library.is_loading or bool(snapshot and len(snapshot.references))
        wants_library = self._session.visibility.shows_library and not self._answers.is_other_kind
        self._ways_to_a_library.setVisible(wants_library and not has_library)
        for control in (self.options, self._nearest, self._gallery):
            control.setVisible(bool(snapshot))
        has_both = bool(answer and answer.nearest_benign and answer.nearest_malignant)
        self._nearest.setEnabled(has_both and self.cards.is_revealed)
        self._verdict.show_answer(answer)
        self._verdict_panel.setVisible(bool(self.headline.text()) and self._holds_verdict)
        self._fit_cards()
        self._repaint()

    def _repaint(self) -> None:
        for cards in (self.query, self.references):
            cards.outlines = self._session.commands.on("contours")
            cards.viewport().update()

    def _follow_growth(self) -> None:
        """References that are on screen stay as they are."""
        if self._pages.currentWidget() is self.references:
            self._show_head()
        else:
            self._show()

    def _show_head(self) -> None:
        library = self._session.library
        snapshot = self._answers.snapshot
        matches = self._answers.matches
        is_synthetic = snapshot is not None and bool(snapshot.references.synthetic.any())
        title = "Similar SYNTHETIC cases" if is_synthetic else "Similar cases of other patients"
        if snapshot and matches and matches.snapshot and self._answers.is_behind:
            title += f", among {len(matches.snapshot.references):,}; the library has {len(snapshot.references):,} now"
        elif snapshot and len(snapshot.references) and library.is_growing:
            title += f", among {len(snapshot.references):,} so far; more are arriving"
        self.title.setText(title)
        self._again.setVisible(self._answers.is_behind)

        # The demo leads on to the real thing: first the library, then studies to ask it about.
        has_real_library = bool(library.usual or self._session.fetch.job)
        self._real_library.setVisible(is_synthetic and not has_real_library)
        self._real_cases.setVisible(is_synthetic and has_real_library)

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit([self.cards.card_at(index.row()).key])

    def _open_nearest(self) -> None:
        if matches := self._answers.matches:
            nearest = (matches.answer.nearest_benign, matches.answer.nearest_malignant)
            self.opened.emit([one.id for one in nearest if one])

    def _show_menu(self, at: QPoint) -> None:
        index = self.references.indexAt(at)
        key = self.cards.card_at(index.row()).key if index.isValid() else ""
        self.cards.show_menu(self, key, self.references.viewport().mapToGlobal(at))

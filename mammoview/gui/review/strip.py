"""The strip under the images: this lesion, its references with their bars, and the verdict."""

from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListView, QMenu, QSizePolicy, QStackedWidget, QWidget

from mammoview.gui import theme
from mammoview.gui.review.findings import Findings
from mammoview.gui.review.marking import Marking
from mammoview.gui.review.search_options import SearchOptions
from mammoview.gui.widgets.basic import button, column, label, panel, row, scrolling
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.model.labels import descriptor_words
from mammoview.retrieval.answer import CAUTION, NO_MASS_HEADLINE, Neighbour
from mammoview.review.matches import Matches

_VERDICT_WIDTH = 300


class Strip(QWidget):
    opened = Signal(list)
    """The ids of references to show beside the query."""

    def __init__(self, marking: Marking, findings: Findings) -> None:
        super().__init__()
        self._marking, self._findings, self._session = marking, findings, marking.session
        commands = self._session.commands
        self._shown: object = None
        self._guesses: dict[str, str] = {}
        self.query, self.references = CardList(), CardList()
        self.query.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.query.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.references.clicked.connect(self._open)
        self.references.activated.connect(self._open)
        self.references.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.references.customContextMenuRequested.connect(self._menu)

        self.notice = label(role="dim", wrap=True, centred=True)
        self._ways = panel(
            row(
                None,
                *(
                    button(commands[key].text(), commands[key].trigger)
                    for key in ("library.open", "library.import", "library.new")
                ),
                None,
            )
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(panel(column(None, self.notice, self._ways, None)))
        self._pages.addWidget(self.references)

        self.headline = label(role="title")
        self.explanation = label(wrap=True)
        self.notes = label(role="small", wrap=True)
        self._both = button(
            "Nearest of each",
            self._open_nearest,
            "The nearest benign and the nearest malignant case, either side of this one",
        )
        self.guesses = {word: button(word.title(), partial(self._commit, word)) for word in ("benign", "malignant")}
        self._verdict = scrolling(
            panel(
                column(
                    row(self.headline, None),
                    self.explanation,
                    self.notes,
                    row(*self.guesses.values(), None),
                    None,
                    margin=2,
                    spacing=3,
                )
            )
        )
        self._verdict.setFixedWidth(_VERDICT_WIDTH)
        self.title, self.options = label(role="heading"), SearchOptions(findings)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(
            column(
                row((self.title, 1), self.options, self._both),
                row(self.query, (self._pages, 1), self._verdict),
                margin=5,
                spacing=2,
            )
        )
        self.setMinimumHeight(170)
        for signal in (findings.matched, marking.changed, self._session.library_changed):
            signal.connect(self._show)
        self._show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_query()

    def _fit_query(self) -> None:
        self.query.setFixedWidth(self.query.card_size(0).width() + 8 if self.query.cards.rowCount() else 0)

    def _show(self) -> None:
        lesion, matches, shelf, on = (
            self._marking.lesion,
            self._findings.matches,
            self._session.shelf,
            self._session.commands.on,
        )
        concealed = bool(lesion and self._marking.concealed(lesion))
        state = (
            lesion and lesion.id,
            self._marking.no_mass,
            matches,
            shelf,
            concealed,
            on("blind"),
            on("contours"),
            self._session.opening_library,
        )
        if state == self._shown:
            return
        self._shown = state
        matches = matches if lesion else None
        answered = matches if matches and shelf and not on("blind") else None
        synthetic = bool(shelf and shelf.search.library.synthetic.any())
        self.title.setText("Similar SYNTHETIC cases" if synthetic else "Similar cases of other patients")
        self.query.outlines = self.references.outlines = on("contours")
        own = (
            [Card("", [Picture.of(tile) for tile in matches.query_tiles], "This lesion", theme.SELECTED)]
            if matches
            else []
        )
        self.query.show_cards(own)
        self._fit_query()
        self.references.show_cards(
            [self._card(answered, one, concealed) for one in answered.answer.neighbours] if answered else []
        )
        self._pages.setCurrentIndex(int(bool(answered and answered.answer.neighbours)))
        self.notice.setText(self._notice(answered))
        self._ways.setVisible(
            not (on("blind") or self._session.opening_library or (shelf and len(shelf.search.library)))
        )
        self.options.setVisible(bool(shelf) and not on("blind"))
        self._both.setVisible(self.options.isVisibleTo(self))
        self._both.setEnabled(
            bool(answered and answered.answer.nearest_benign and answered.answer.nearest_malignant) and not concealed
        )
        self._verdict.setVisible(bool(answered and answered.answer.neighbours))
        for offer in self.guesses.values():
            offer.setVisible(concealed)
        if answered and lesion:
            answer, guess = answered.answer, self._guesses.get(lesion.id) if on("teach") else ""
            truth = f" It is labelled {lesion.labels.diagnosis}." if lesion.labels.diagnosis else ""
            lines = [f"You said {guess}.{truth}"] * bool(guess) + [answer.sentence]
            self.headline.setText("Your call?" if concealed else answer.headline)
            self.explanation.setText("The diagnoses show once you have answered." if concealed else "\n".join(lines))
            self.notes.setText("" if concealed else "\n".join([*answer.notes, CAUTION]))

    def _notice(self, answered: Matches | None) -> str:
        shelf = self._session.shelf
        if self._session.commands.on("blind"):
            return "Blind reading: the references are hidden."
        if not shelf:
            ways = "Open one, import a public set such as CBIS-DDSM, or start your own and add lesions to it."
            return (
                "Opening the library…"
                if self._session.opening_library
                else f"Similar cases come from a reference library, and none is open. {ways}"
            )
        if not len(shelf.search.library):
            return "The library is empty. Import cases, or outline a mass and choose Add to library."
        if self._marking.no_mass:
            key = self._session.commands.key_of("keep")
            return f"{NO_MASS_HEADLINE}. Press {key} to keep the outline and see its references anyway."
        if answered:
            return answered.answer.sentence
        return "Searching…" if self._marking.lesion else f"Click a mass to search {shelf.search.library.summary}."

    def _card(self, matches: Matches, one: Neighbour, concealed: bool) -> Card:
        entry, keys = matches.entries[one.id], one.views[:2] or (one.id,)
        word = "" if concealed else one.diagnosis or "unlabelled"
        margin = ", ".join(descriptor_words(one.margin))
        badge = (
            "similar" if self._findings.options.feedback.get(one.id) else "" if one.votes or concealed else "no vote"
        )
        described = (
            ()
            if concealed
            else (f"{word} {entry.labels.proof}".strip(), entry.labels.birads and f"BI-RADS {entry.labels.birads}")
        )
        facts = (
            one.id,
            *described,
            margin,
            f"Similarity {one.similarity:.2f}",
            "Click to open beside the query; right-click to refine",
        )
        pictures = [Picture.of(matches.tiles[key], matches.entries[key].view if one.views else "") for key in keys]
        return Card(
            one.id,
            pictures,
            word or "?",
            theme.diagnosis_colour(word),
            margin,
            one.similarity,
            badge,
            "\n".join(filter(None, facts)),
        )

    def _commit(self, word: str) -> None:
        if lesion := self._marking.lesion:
            self._guesses[lesion.id] = word
            self._marking.answered.add(lesion.id)
            self._marking.changed.emit()

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit([self.references.cards.card_at(index.row()).key])

    def _open_nearest(self) -> None:
        if matches := self._findings.matches:
            self.opened.emit(
                [one.id for one in (matches.answer.nearest_benign, matches.answer.nearest_malignant) if one]
            )

    def _menu(self, at: QPoint) -> None:
        index, findings = self.references.indexAt(at), self._findings
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if index.isValid():
            key = self.references.cards.card_at(index.row()).key
            menu.addAction("Similar: find more like this", partial(findings.judge, key, True))
            menu.addAction("Not similar: leave it out", partial(findings.judge, key, False))
        menu.addAction("Forget my marks", findings.forget_feedback).setEnabled(bool(findings.options.feedback))
        menu.popup(self.references.viewport().mapToGlobal(at))

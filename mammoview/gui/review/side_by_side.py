"""References opened beside the query, at one scale and with linked zoom, and what makes them alike or different."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QTabBar, QWidget

from mammoview.features.catalogue import BY_KEY, COLUMN, keys_of
from mammoview.gui.commands import Commands
from mammoview.gui.review.measures import MARGIN_KEYS, figure
from mammoview.gui.session import Session
from mammoview.gui.viewer.crops import CloseUp, CloseUps
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import button, column, label, panel, row
from mammoview.gui.widgets.context_view import CLOSE_UP_PIXELS, ContextView
from mammoview.gui.widgets.dialogs import Dialog
from mammoview.gui.widgets.table import Table
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.retrieval.measured import Measured
from mammoview.review.matches import Matches
from mammoview.review.reference_context import ReferenceContext, contexts_of, descriptors_of
from mammoview.store.entry import Entry

_EXPLAINED = {
    "learned": ("diameter_mm", "elongation", "far_level", "edge_evenness_medium", *MARGIN_KEYS, "fd_ruler_1d"),
    "paper": keys_of("paper"),
    "shape": keys_of("shape", "fractal"),
}
_ALIKE_SDS = 0.5
_DIFFERENT_SDS = 1.2
_EDITING_ACTIONS = ("smooth", "spicules", "next_size", "previous_size")


class SideBySide(Dialog):
    """It is made for one answer. Its workspace closes it when that answer, or what may be shown, changes."""

    def __init__(self, parent: QWidget, session: Session, query: Measured, matches: Matches) -> None:
        super().__init__(parent, "Beside the query")
        self._session = session
        self._query = query
        self._matches = matches
        selected = session.review.selected
        self._is_revealed = selected is not None and session.visibility.shows_aid(selected)
        self._keys: Sequence[str] = ()
        """The references as they were found. Another view of one may be shown in its place."""
        self._contexts: list[ReferenceContext] = []
        self._reading = session.queue(self)
        self._editor = CloseUps(self, session)

        commands = Commands(self, session.settings)
        commands["tool.ruler"].setChecked(True)
        commands["corner_text"].setChecked(False)
        self.viewer = Viewer(self._editor, commands, ("ruler", "magnifier"))
        handlers = {key: run for key, run in self.viewer.handlers.items() if key not in _EDITING_ACTIONS}
        handlers["next_hanging"] = partial(self._step, 1)
        handlers["previous_hanging"] = partial(self._step, -1)
        handlers["cancel"] = self.reject
        commands.route(handlers)

        self.description = label(wrap=True)
        self.table = Table()
        self.context = ContextView()
        self.context.swapped.connect(self._swap)
        self._which = QTabBar()  # Of two references, the one whose context is shown.
        self._which.addTab("")
        self._which.addTab("")
        self._which.currentChanged.connect(self._show_context)
        details = panel(column(self.description, self._which, self.context, (self.table, 1)))
        details.setFixedWidth(400)
        self._for_one_reference = [
            button("Previous", partial(self._step, -1)),
            button("Next", partial(self._step, 1)),
            button("Similar", partial(self._judge, True), "Search again for more like this"),
            button("Not similar", partial(self._judge, False), "Search again without this"),
        ]
        tools = commands.toolbar(("tool.ruler", "tool.magnifier"), ("fit", "one_to_one", "linked", "invert", "enhance"))
        head = row(tools, None, *self._for_one_reference, button("Close", self.reject))
        self.setLayout(column(head, row((self.viewer, 1), details), margin=6))
        self.resize(min(parent.window().width() - 60, 1400), min(parent.window().height() - 60, 760))
        self.finished.connect(lambda: self._reading.drop())

    def show_references(self, keys: Sequence[str]) -> None:
        """One, or two to go either side of the query."""
        self._keys = keys
        self._read(keys)

    def _swap(self, other_view: str) -> None:
        """Previous, Next and the reader's marks still go by the reference that was found."""
        if self._reading.busy:  # What was clicked is about to be replaced.
            return
        shown = [context.view.entry.id for context in self._contexts]
        shown[self._which.currentIndex()] = other_view
        self._read(shown)

    def _read(self, shown: Sequence[str]) -> None:
        snapshot = self._matches.snapshot
        assert snapshot
        found_as = self._keys

        def read() -> list[tuple[ReferenceContext, CloseUp]]:
            contexts = contexts_of(snapshot, shown, CLOSE_UP_PIXELS)
            return [(one, CloseUp.of(one.view.entry, self._pane_title(one, found_as))) for one in contexts]

        self._reading.supersede(read, partial(self._show, snapshot))

    def _title_of(self, entry: Entry) -> str:
        return (entry.labels.diagnosis or "unlabelled").title() if self._is_revealed else "Reference"

    def _pane_title(self, context: ReferenceContext, found_as: Sequence[str]) -> str:
        entry = context.view.entry
        return self._title_of(entry) if entry.id in found_as else f"{self._title_of(entry)}, other view"

    def _show(self, snapshot: LibrarySnapshot, references: list[tuple[ReferenceContext, CloseUp]]) -> None:
        image = self._query.image
        assert image
        self._contexts = [context for context, _ in references]
        entries = [context.view.entry for context in self._contexts]
        close_ups = [close_up for _, close_up in references]
        own = CloseUp(image, self._query.contour, "This mass", image.identity, image.frame)
        close_ups.insert(len(entries) - 1, own)
        self._editor.show_close_ups(close_ups)
        self.viewer.hang([one.shown(self._matches.tone) for one in close_ups])
        for one in self._for_one_reference:
            one.setVisible(len(entries) == 1)
        self.description.setText("\n".join(self._describe(entry, key) for entry, key in zip(entries, self._keys)))
        self._which.setVisible(len(entries) > 1)
        for place, entry in enumerate(entries):
            self._which.setTabText(place, self._title_of(entry))
        if len(entries) == 1:
            self._which.setCurrentIndex(0)
        self._show_context()
        self._fill_table(snapshot, entries)
        self.show()
        self.raise_()

    def _show_context(self) -> None:
        self.context.show_context(
            self._contexts[self._which.currentIndex()],
            shows_diagnosis=self._is_revealed,
            shows_identity=self._session.visibility.shows_identity,
        )

    def _describe(self, entry: Entry, found_as: str) -> str:
        answer = self._matches.answer
        found = (*answer.neighbours, answer.nearest_benign, answer.nearest_malignant)
        similarity = next(one.similarity for one in found if one and one.id == found_as)
        heading = f"{self._title_of(entry)}, similarity {similarity:.2f}"
        if entry.id != found_as:
            heading = f"{self._title_of(entry)}, other view of the reference with similarity {similarity:.2f}"
        facts = [entry.id if self._session.visibility.shows_identity else ""]
        facts.append(descriptors_of(entry))
        known = ", ".join(fact for fact in facts if fact)
        return f"{heading}: {known}" if known else heading

    def _fill_table(self, snapshot: LibrarySnapshot, entries: list[Entry]) -> None:
        query = self._query
        gaps = snapshot.apart(query.features, entries[0].features, _EXPLAINED[self._matches.answer.metric])
        rows = []
        for key, gap in gaps:
            cells = [BY_KEY[key].label, figure(query.measures[key])]
            cells += [figure(entry.features[COLUMN[key]]) for entry in entries]
            if len(entries) == 1:
                cells.append(_likeness_word(gap))
            rows.append(cells)
        titles = ["Ref.", ""] if len(entries) == 1 else [self._title_of(entry) for entry in entries]
        self.table.fill(["Feature", "This", *titles], rows, [BY_KEY[key].meaning for key, _ in gaps])

    def _step(self, step: int) -> None:
        ids = [one.id for one in self._matches.answer.neighbours]
        if len(self._keys) == 1 and self._keys[0] in ids:
            self.show_references([ids[(ids.index(self._keys[0]) + step) % len(ids)]])

    def _judge(self, similar: bool) -> None:
        self.accept()
        self._session.answers.judge(self._keys[0], similar)


def _likeness_word(gap_in_sds: float) -> str:
    if gap_in_sds < _ALIKE_SDS:
        return "alike"
    return "different" if gap_in_sds > _DIFFERENT_SDS else ""

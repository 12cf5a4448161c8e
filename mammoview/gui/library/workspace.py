"""Library: the gallery, the map, and the selected references' labels."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mammoview.gui.commands import Handlers
from mammoview.gui.library.curating import Curating
from mammoview.gui.library.feature_map import FeatureMapView
from mammoview.gui.library.fetching import WaysToALibrary
from mammoview.gui.library.gallery import Gallery
from mammoview.gui.library.recontour import Recontour, check_words
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, column, empty_state, label, panel, row, splitter
from mammoview.gui.widgets.context_view import CLOSE_UP_PIXELS, ContextView
from mammoview.gui.widgets.labels_form import LabelsForm
from mammoview.gui.workspace import Workspace, hidden_by_mode
from mammoview.library.history import Step
from mammoview.library.writer import LibraryWriter
from mammoview.model.labels import Labels
from mammoview.review.reference_context import ReferenceContext, context_of
from mammoview.store.entry import LIBRARY_LABELS, Entry

_ABOUT = "A library holds the proven cases that a mass is compared with."
_NOTHING_SELECTED = "Select lesions to relabel, check, exclude or remove them. Double-click one to re-contour it."
_ABOUT_CHECKING = "See each unchecked lesion large, in the gallery's order"


class LibraryWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        commands = session.commands
        self._library = session.library
        self._reading = session.queue(self)
        self._counting = session.queue(self)
        self.entry: Entry | None = None
        """The first selected lesion, for showing. An edit never starts from it, since it may be behind."""
        self._to_reveal: list[str] = []
        self.gallery = Gallery(session)
        self._curating = Curating(self, session, self.gallery)
        self.map = FeatureMapView(session)
        self.labels = LabelsForm(commands, LIBRARY_LABELS)
        self.summary = label(role="heading", wrap=True)

        self._list_new = button("List the new ones", self._refresh, "More lesions have arrived", "main")
        self._list_new.hide()

        self._empty = empty_state("No lesions yet", _ABOUT, WaysToALibrary(session, "library.open", "library.import"))
        self._hidden = hidden_by_mode(commands)
        self._browser = splitter("library.across", {self.gallery: 0, self._make_side(): 460})
        self._pages = QStackedWidget()
        for page in (self._empty, self._hidden, self._browser):
            self._pages.addWidget(page)
        files = [commands.button(key) for key in ("library.open", "library.new", "library.import", "library.merge")]
        head = row((self.summary, 1), self._list_new, commands.toolbar(("undo", "redo")), *files, margin=6)
        self.setLayout(column(head, (self._pages, 1), spacing=0))

        self.gallery.selection_changed.connect(self._read_selection)
        self.gallery.selection_changed.connect(self._offer_new_lesions)  # It comes with every new listing.
        self.gallery.view.doubleClicked.connect(self._recontour)
        self.gallery.view.ticked.connect(self._toggle_checked)
        self.gallery.pictured.connect(self._refresh_map)
        self.map.picked.connect(self.reveal)
        self.labels.chosen.connect(self._set_label)
        self.labels.stepped.connect(self._step_label)
        self._library.changed.connect(self._refresh)
        self._library.grew.connect(self._follow_growth)
        session.visibility.changed.connect(self._refresh)

    @property
    def handlers(self) -> Handlers:
        return {
            **self.labels.handlers,
            "undo": partial(self._take_back, LibraryWriter.undo, "Undone", "There is nothing to undo."),
            "redo": partial(self._take_back, LibraryWriter.redo, "Redone", "There is nothing to redo."),
            "delete": partial(self._edit, LibraryWriter.remove, "Removed. Undo brings it back, until you quit."),
            "library.exclude": partial(self._edit, LibraryWriter.toggle_excluded),
            "library.recontour": self._recontour,
            "library.check": partial(self._edit, LibraryWriter.toggle_checked),
            "library.save_next": self._save_and_next,
            "filter": self.gallery.filter.setFocus,
            "cancel": self.gallery.view.clearSelection,
        }

    def reveal(self, key: str) -> None:
        self.gallery.reveal(key)

    def finish(self) -> None:
        for dialog in self.findChildren(Recontour):
            dialog.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.gallery.view.setFocus()

    def _make_side(self) -> QWidget:
        commands = self.session.commands
        self.hint = label(role="small", wrap=True)
        self.name = label(wrap=True)
        self.context = ContextView(with_close_up=True)
        self.context.swapped.connect(self.reveal)
        self._exclude = commands.button("library.exclude", "Exclude")
        edits = row(
            commands.button("library.save_next"),
            commands.button("library.recontour"),
            self._exclude,
            commands.button("delete", "Remove"),
        )
        self._details = panel(column(self.name, self.context, self.labels, edits))
        self._one_by_one = button("Check one by one…", self._check_one_by_one, _ABOUT_CHECKING)
        side = panel(column(self._details, self.hint, self._one_by_one, (self.map, 1), margin=8))
        side.setMinimumWidth(400)
        return side

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        snapshot = self._library.snapshot
        if not self.session.visibility.shows_library_contents:
            self._pages.setCurrentWidget(self._hidden)
            self._counting.drop()
            self.summary.setText("")
            self._list_new.hide()
            return
        self._pages.setCurrentWidget(self._browser if snapshot and len(snapshot.references) else self._empty)
        self._show_summary()
        self._list_new.hide()
        self.gallery.relist(self._to_reveal or None)
        self._to_reveal = []

    def _refresh_map(self) -> None:
        """It waits for the thumbnails, which the reader looks at first and which it would slow."""
        if self.gallery.listing:
            self.map.refresh(self.gallery.listing.snapshot)

    def _follow_growth(self) -> None:
        """A gallery that is being browsed stays as it is, until the reader asks for the new lesions."""
        if self._pages.currentWidget() is self._browser:
            self._show_summary()
            self._offer_new_lesions()
        else:
            self._refresh()

    def _show_summary(self) -> None:
        snapshot = self._library.snapshot
        if not snapshot:
            self._counting.drop()
            self.summary.setText("No library is open")
            return
        growing = "; more are arriving" if self._library.is_growing else ""
        self._counting.supersede(
            lambda: f"{snapshot.library.path.name}: {snapshot.references.summary}{growing}", self.summary.setText
        )

    def _offer_new_lesions(self) -> None:
        snapshot = self._library.snapshot
        listing = self.gallery.listing
        has_more = bool(snapshot and listing and len(snapshot.references) > len(listing.snapshot.references))
        self._list_new.setVisible(has_more and self._pages.currentWidget() is self._browser)

    def _selected(self) -> list[str]:
        """What an edit applies to. Nothing, with a hint, if no lesion that can be seen is selected."""
        ids = self.gallery.selected if self._pages.currentWidget() is self._browser else []
        if not ids:
            self.session.tell("Select a finding first.")
        return ids

    def _read_selection(self) -> None:
        ids = self.gallery.selected
        snapshot = self._library.snapshot
        self.map.mark(ids)
        self._details.setVisible(bool(ids))
        self.hint.setText("" if ids else _NOTHING_SELECTED)
        self.hint.setVisible(not ids)
        self._one_by_one.setVisible(not ids)
        if ids and snapshot:
            self._reading.supersede(
                partial(context_of, snapshot, ids[0], CLOSE_UP_PIXELS), partial(self._show, len(ids))
            )
        else:
            self._reading.drop()
            self.entry = None

    def _show(self, count: int, context: ReferenceContext | None) -> None:
        if not context:
            return
        entry = context.view.entry
        self.entry = entry
        shows_identity = self.session.visibility.shows_identity
        name = entry.id if shows_identity else ""
        facts = (name, entry.origin, entry.author and f"by {entry.author}")
        about = f"{', '.join(fact for fact in facts if fact)}. {check_words(entry)}".removeprefix(". ")
        self.name.setText(f"{count:,} selected" if count > 1 else about)
        self.context.show_context(context, shows_diagnosis=False, shows_identity=shows_identity)  # The form has it.
        self.labels.show_labels(entry.labels if count == 1 else Labels())
        self._exclude.setText("Include" if entry.excluded else "Exclude")

    def _set_label(self, name: str, word: str) -> None:
        self._edit(lambda writer, ids: writer.relabel(ids, **{name: word}), self._said_of_relabelling())

    def _step_label(self, name: str) -> None:
        self._edit(lambda writer, ids: writer.step_label(ids, name), self._said_of_relabelling())

    def _said_of_relabelling(self) -> str:
        """Many of the selected may be out of sight."""
        count = len(self.gallery.selected)
        return f"{count:,} lesions relabelled. Undo takes that back, until you quit." if count > 1 else ""

    def _edit(self, change: Callable[[LibraryWriter, list[str]], object], said: str = "") -> None:
        def done(_: object) -> None:
            if said:
                self.session.tell(said)

        if ids := self._selected():
            self._library.edit(lambda writer: change(writer, ids), done)

    def _take_back(self, move: Callable[[LibraryWriter], Step | None], verb: str, if_nothing: str) -> None:
        def done(step: Step | None) -> None:
            self._to_reveal = [change.id for change in step.changes] if step else []
            self.session.tell(f"{verb}: {step.name.lower()}." if step else if_nothing)

        self._library.edit(move, done)

    def _recontour(self) -> None:
        if ids := self._selected():
            self._curating.open(ids[0])

    def _check_one_by_one(self) -> None:
        if self._pages.currentWidget() is self._browser:
            self._curating.open()

    def _save_and_next(self) -> None:
        """Only a single lesion is on show beside the gallery. Otherwise nothing is flagged, and the round begins."""
        ids = self.gallery.selected
        if len(ids) == 1 and self._pages.currentWidget() is self._browser:
            self._curating.check_and_select_next(ids[0])
        else:
            self._check_one_by_one()

    def _toggle_checked(self, key: str) -> None:
        if key in self.gallery.listed:
            self._library.edit(lambda writer: writer.toggle_checked([key]))

"""Library: the gallery, the map, and the selected references' labels."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QStackedWidget

from mammoview.gui import theme
from mammoview.gui.library.feature_map import FeatureMapView
from mammoview.gui.library.gallery import Gallery
from mammoview.gui.library.recontour import Recontour
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, column, empty_state, label, panel, row, splitter
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.gui.widgets.labels_form import LabelsForm
from mammoview.gui.workspace import Workspace
from mammoview.imaging.tiles import tile_of, whole_breast
from mammoview.library.curation import Curator
from mammoview.model.contour import Contour
from mammoview.model.history import Edit
from mammoview.model.labels import Labels
from mammoview.store.library import Entry

_PICTURE = 330


class Library(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        commands = session.commands
        self._reading, self._writing = session.lane(owner=self), session.lane(owner=self)
        self.entry: Entry | None = None
        self._restored: list[str] = []
        self.gallery, self.map, self.labels = Gallery(session), FeatureMapView(session), LabelsForm(commands)
        self.summary, self.facts, self._picture = (
            label(role="heading", wrap=True),
            label(role="small", wrap=True),
            CardList(),
        )
        self._picture.setFixedHeight(196)
        self._picture.setSelectionMode(CardList.SelectionMode.NoSelection)

        def press(key: str, text: str = "") -> QPushButton:
            return button(text or commands[key].text(), commands[key].trigger, commands[key].toolTip())

        self._exclude = press("library.exclude", "Exclude")
        edits = row(press("library.recontour"), self._exclude, press("delete", "Remove"))
        self._details = panel(column(self._picture, self.labels, edits))
        side = panel(column(self._details, self.facts, (self.map, 1), margin=8))
        side.setMinimumWidth(330)
        files = [press(key) for key in ("library.open", "library.new", "library.import", "library.merge")]
        head = row((self.summary, 1), commands.toolbar("undo", "redo"), *files, margin=6)
        text = (
            "A library holds the proven cases that a mass is compared with. Open one, or import a public data set or "
            "a lesion table."
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(
            empty_state("No lesions yet", text, *(press(key) for key in ("library.open", "library.import")))
        )
        self._pages.addWidget(splitter("library.across", {self.gallery: 0, side: 340}))
        self.setLayout(column(head, (self._pages, 1), spacing=0))

        self.gallery.selection_changed.connect(self._selected)
        self.gallery.view.doubleClicked.connect(self._recontour)
        self.map.picked.connect(self.reveal)
        self.labels.changed.connect(lambda labels: self._edit(lambda curator, ids: curator.relabel(ids, **labels)))
        session.library_changed.connect(lambda: self._refresh() if self.isVisible() else None)
        commands.switched.connect(self._selected)
        commands.switched.connect(self.gallery.view.viewport().update)

    @property
    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            **self.labels.handlers,
            "undo": partial(self._step_history, undo=True),
            "redo": partial(self._step_history, undo=False),
            "delete": lambda: self._edit(Curator.remove, "Removed. Undo brings it back, until you quit."),
            "library.exclude": self._toggle_excluded,
            "library.recontour": self._recontour,
            "filter": self.gallery.filter.setFocus,
            "cancel": self.gallery.view.clearSelection,
        }

    def reveal(self, key: str) -> None:
        self.gallery.reveal(key)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.gallery.view.setFocus()

    def _refresh(self) -> None:
        shelf = self.session.shelf
        self._pages.setCurrentIndex(int(bool(shelf and len(shelf.search.library))))
        self.summary.setText(
            f"{shelf.library.path.name}: {shelf.search.library.summary}" if shelf else "No library is open"
        )
        self.gallery.relist(self._restored or None)
        self._restored = []
        self.map.refresh()

    def _selected(self) -> None:
        ids, shelf = self.gallery.selected, self.session.shelf
        self.map.mark(ids)
        self._details.setVisible(bool(ids))
        if not (ids and shelf):
            self._reading.drop()
            self.entry = None
            self.facts.setText("Select lesions to relabel, exclude or remove them. Double-click one to re-contour it.")
            return

        def read() -> tuple[Entry, list[Picture]] | None:
            if not (entry := shelf.library.entries(ids[:1]).get(ids[0])):
                return None
            tissue = entry.tissue()
            tiles = (
                tile_of(tissue, entry.contour, entry.spacing, _PICTURE),
                *([whole_breast(tissue, entry.contour)] if tissue else []),
            )
            return entry, [Picture.of(tile) for tile in tiles]

        self._reading.only(read, lambda found: self._show(*found, len(ids)) if found else None)

    def _show(self, entry: Entry, pictures: list[Picture], count: int) -> None:
        self.entry, hidden = entry, self.session.commands.on("hide_identity")
        name = f"{count:,} selected" if count > 1 else "" if hidden else entry.id
        made = ", ".join(
            filter(
                None,
                (
                    f"{entry.side} {entry.view}".strip(),
                    entry.modality,
                    entry.origin,
                    entry.author and f"by {entry.author}",
                ),
            )
        )
        self._picture.show_cards([Card(entry.id, pictures, name, theme.TEXT, made)])
        self.labels.show_labels(entry.labels if count == 1 else Labels())
        self._exclude.setText("Include" if entry.excluded else "Exclude")
        self.facts.setText("")

    def _edit(self, change: Callable[[Curator, list[str]], object], said: str = "") -> None:
        curator, ids = self.session.curator, self.gallery.selected
        if curator and ids:
            self._writing.add(partial(change, curator, ids), lambda _: self._edited(said))
        else:
            self.session.tell("Select a lesion first.")

    def _edited(self, said: str) -> None:
        if said:
            self.session.tell(said)
        self.session.reload_library()

    def _toggle_excluded(self) -> None:
        excluded = not (self.entry and self.entry.excluded)
        self._edit(lambda curator, ids: curator.exclude(ids, excluded))

    def _step_history(self, *, undo: bool) -> None:
        if curator := self.session.curator:
            verb, step = ("undo", curator.history.undo) if undo else ("redo", curator.history.redo)

            def stepped(edit: Edit[Entry] | None) -> None:
                self._restored = list(edit.values) if edit else []
                self._edited(f"{verb.title()}ne: {edit.name.lower()}." if edit else f"There is nothing to {verb}.")

            self._writing.add(step, stepped)

    def _recontour(self) -> None:
        entry, curator = self.entry, self.session.curator
        if not (entry and curator):
            self.session.tell("Select a lesion first.")
            return

        def save(contour: Contour, origin: str) -> None:
            self._writing.add(
                partial(curator.recontour, entry, contour, self.session.desk.author, origin), lambda _: self._edited("")
            )

        Recontour(self, self.session, entry, save).open()

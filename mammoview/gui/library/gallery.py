"""A library's lesions as thumbnails, with filter and sort."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import choice, column, label, row
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.imaging.tiles import Tile, tile_from
from mammoview.library import curation
from mammoview.model.arrays import Array
from mammoview.model.labels import DIAGNOSES, descriptor_words
from mammoview.review.matches import Shelf
from mammoview.store.library import Library

_SIDE, _MOST_PICTURES, _PICTURES_AT_ONCE = 108, 800, 15
_LISTS = {
    "": "All lesions",
    **{word: word.title() for word in DIAGNOSES},
    "unlabelled": "Unlabelled",
    "excluded": "Excluded",
    "duplicates": "Duplicates",
    "atypical": "Atypical",
}
_ORDERS = {
    "": "As added",
    "id": "By id",
    "margin": "By margin",
    "diameter_mm": "By size",
    "fd_ruler_1d": "By fractal dimension",
    "spiculation_index": "By spiculation",
    "sharpness_fine": "By sharpness",
}


class Gallery(QWidget):
    selection_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._listing, self._drawing = session, session.lane(owner=self), session.lane(owner=self)
        self._shelf: Shelf | None = None
        self.rows: Array = np.zeros(0, int)
        self._remarks: dict[str, str] = {}
        self._pictures: OrderedDict[str, Picture] = OrderedDict()
        self._missing: dict[str, int] = {}
        self._reselect: Sequence[str] = ()
        self._revealing = False
        self._soon = QTimer(self, singleShot=True, interval=5)
        self._soon.timeout.connect(self._draw)
        self.filter = QLineEdit(placeholderText="Filter by id, patient, shape, margin…", clearButtonEnabled=True)
        self.filter.textChanged.connect(lambda: self.relist())
        self.which, self.order = (
            choice(_LISTS, self.relist, "Which lesions to list"),
            choice(_ORDERS, self.relist, "Their order"),
        )
        self.count, self.view = label(role="dim"), CardList(_SIDE)
        self.view.setSelectionMode(CardList.SelectionMode.ExtendedSelection)
        self.view.selectionModel().selectionChanged.connect(self.selection_changed)
        self.setLayout(column(row((self.filter, 1), self.which, self.order, self.count), self.view, margin=6))

    @property
    def selected(self) -> list[str]:
        spans = self.view.selectionModel().selection()
        places = [
            place
            for index in range(spans.count())
            for place in range(spans.at(index).top(), spans.at(index).bottom() + 1)
        ]
        return self._shelf.search.library.id[self.rows[places]].tolist() if self._shelf and places else []

    def relist(self, select: Sequence[str] | None = None) -> None:
        """The selection is kept, unless another is given, which is then brought into view."""
        self._revealing |= bool(select)
        self._reselect = select if select is not None else (self._listing.busy and self._reselect) or self.selected
        if shelf := self._session.shelf:
            work = partial(_listed, shelf, self.which.currentData(), self.filter.text(), self.order.currentData())
            self._listing.only(work, partial(self._show, shelf))

    def reveal(self, key: str) -> None:
        self.filter.clear()
        self.which.setCurrentIndex(0)
        self.relist([key])

    def _show(self, shelf: Shelf, listed: tuple[Array, dict[str, str]]) -> None:
        if shelf is not self._shelf:
            self._drawing.drop()
            self._pictures.clear()
        scrolled = self.view.verticalScrollBar().value()
        self._shelf, (self.rows, self._remarks) = shelf, listed
        self.view.cards.reset(len(self.rows), self._card)
        QTimer.singleShot(0, self, partial(self._scroll_back, scrolled))
        self.count.setText(f"{len(self.rows):,} shown")
        wanted = set(self._reselect[:500])
        places = (
            [place for place, key in enumerate(shelf.search.library.id[self.rows]) if key in wanted] if wanted else []
        )
        for place in places:
            self.view.selectionModel().setCurrentIndex(
                self.view.cards.index(place), QItemSelectionModel.SelectionFlag.Select
            )
        self.selection_changed.emit()

    def _scroll_back(self, scrolled: int) -> None:
        self.view.verticalScrollBar().setValue(scrolled)
        if self._revealing:
            self.view.setLayoutMode(CardList.LayoutMode.SinglePass)  # A row that is not laid out yet has no place.
            self.view.doItemsLayout()
            self.view.scrollTo(self.view.currentIndex())
            self.view.setLayoutMode(CardList.LayoutMode.Batched)
        self._revealing = False

    def _card(self, place: int) -> Card:
        assert self._shelf
        library, row_ = self._shelf.search.library, self.rows[place]
        key, word = library.id[row_], library.diagnosis[row_]
        if key not in self._pictures:
            self._missing[key] = place
            if not self._soon.isActive():
                self._soon.start()
        remark, excluded = self._remarks.get(key, ""), bool(library.excluded[row_])
        name = "" if self._session.commands.on("hide_identity") else key
        tip = "\n".join(filter(None, (name, ", ".join(descriptor_words(library.margin[row_])), remark)))
        pictures = [self._pictures[key]] if key in self._pictures else []
        badge = "excluded" if excluded else remark or "synthetic" * bool(library.synthetic[row_])
        return Card(
            key,
            pictures,
            word or "unlabelled",
            theme.diagnosis_colour(word),
            name,
            badge=badge,
            tip=tip,
            faded=excluded,
        )

    def _draw(self) -> None:
        """A few of those in view at a time, and only they are painted again."""
        if self._shelf and not self._drawing.busy:
            view = self.view
            self._missing = {
                key: place
                for key, place in self._missing.items()
                if view.visualRect(view.cards.index(place)).intersects(view.viewport().rect())
            }
            if keys := list(self._missing)[:_PICTURES_AT_ONCE]:
                side = round(_SIDE * self.devicePixelRatioF())
                self._drawing.add(partial(_tiles, self._shelf.library, keys, side), partial(self._drawn, keys))

    def _drawn(self, keys: list[str], tiles: dict[str, Tile]) -> None:
        self._pictures.update({key: Picture.of(tile) for key, tile in tiles.items()})
        while len(self._pictures) > _MOST_PICTURES:
            self._pictures.popitem(last=False)
        for key in keys:
            if (place := self._missing.pop(key, None)) is not None and key in tiles:
                self.view.update(self.view.cards.index(place))
        self._draw()


def _tiles(library: Library, keys: list[str], side: int) -> dict[str, Tile]:
    return {
        key: tile_from(entry.preview, entry.contour, entry.spacing, side)
        for key, entry in library.entries(keys, crops=False).items()
    }


def _listed(shelf: Shelf, which: str, text: str, order: str) -> tuple[Array, dict[str, str]]:
    library, remarks = shelf.search.library, dict[str, str]()
    if which in ("duplicates", "atypical"):
        remarks = (
            curation.atypical(shelf.search) if which == "atypical" else curation.duplicates(shelf.library, shelf.search)
        )
        row_of = {key: row for row, key in enumerate(library.id)}
        rows = np.array([row_of[key] for key in remarks], int)
    else:
        kept = library.excluded if which == "excluded" else library.diagnosis == which.replace("unlabelled", "")
        rows = np.flatnonzero(kept) if which else np.arange(len(library))
    if words := text.lower().split():
        columns = (
            getattr(library, name)[rows]
            for name in ("id", "patient", "diagnosis", "shape", "margin", "modality", "view", "origin")
        )
        texts = (" ".join(cells).lower().replace("ill_defined", "ill_defined indistinct") for cells in zip(*columns))
        rows = rows[np.array([all(word in one for word in words) for one in texts], bool)]
    if order:
        values = getattr(library, order) if order in ("id", "margin") else library.feature(order)
        rows = rows[np.argsort(values[rows], kind="stable")]
    return rows, remarks

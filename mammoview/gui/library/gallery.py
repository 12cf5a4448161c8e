"""A library's lesions as thumbnails, with filter and sort."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QItemSelectionModel, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import choice, column, label, row
from mammoview.gui.widgets.cards import Card, CardList, Picture
from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.imaging.tiles import Tile
from mammoview.library.checking import progress_words
from mammoview.library.listing import LISTS, ORDERS, Listing, listing
from mammoview.model.labels import descriptor_words
from mammoview.review.reference_context import library_credits
from mammoview.store.library import Library

_SIDE = 140
_MOST_PICTURES = 800
_PICTURES_AT_ONCE = 15
_MOST_RESELECTED = 500


class _Look(NamedTuple):
    """What a picture is kept under. It outlasts a new label or flag. A new contour changes the features."""

    id: str
    features: bytes


class Gallery(QWidget):
    selection_changed = Signal()
    pictured = Signal()
    """Every card in view has its picture."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listing_queue = session.queue(self)
        self._drawing_queue = session.queue(self)
        self.listing: Listing | None = None
        self._to_reveal: Sequence[str] = ()
        self._pictures: OrderedDict[_Look, Picture] = OrderedDict()
        self._missing: dict[_Look, int] = {}
        """The places of cards that were painted without a picture."""
        self._draw_soon = QTimer(self, singleShot=True, interval=5)
        self._draw_soon.timeout.connect(self._draw)

        self.filter = QLineEdit(placeholderText="Filter by id, patient, shape, margin…", clearButtonEnabled=True)
        self.filter.textChanged.connect(lambda: self.relist())
        self.which = choice(LISTS, self.relist, "Which lesions to list")
        self.order = choice(ORDERS, self.relist, "Their order")
        self.count = label(role="dim")
        self.progress = label()
        self.view = CardList(_SIDE)
        self.view.setSelectionMode(CardList.SelectionMode.ExtendedSelection)
        self.view.selectionModel().selectionChanged.connect(self.selection_changed)
        self.credits = label(role="small", wrap=True)
        head = row((self.filter, 1), self.which, self.order, self.count, self.progress, spacing=8)
        self.setLayout(column(head, (self.view, 1), self.credits, margin=6))

    @property
    def listed(self) -> list[str]:
        """In the order of the cards."""
        return self.listing.ids.tolist() if self.listing and self._is_of_the_open_library else []

    @property
    def selected(self) -> list[str]:
        if not (self.listing and self._is_of_the_open_library):
            return []
        places: list[int] = []
        for span in self.view.selectionModel().selection().toList():
            places += range(span.top(), span.bottom() + 1)
        return self.listing.ids[places].tolist() if places else []

    @property
    def _is_of_the_open_library(self) -> bool:
        """The cards may still be those of another library, whose ids may mean other lesions here."""
        snapshot = self._session.library.snapshot
        return bool(self.listing and snapshot and self.listing.snapshot.library.path == snapshot.library.path)

    def select(self, key: str) -> None:
        """That lesion alone, if it is listed."""
        listed = self.listed
        if key in listed:
            card = self.view.cards.index(listed.index(key))
            self.view.selectionModel().setCurrentIndex(card, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            if self._is_in_view(card.row()):  # It is laid out then, and the others need not be painted again.
                self.view.scrollTo(card)
            else:
                self._scroll_to_current()

    def relist(self, reveal: Sequence[str] | None = None) -> None:
        """The selection is kept, unless other ids are to be selected and brought into view."""
        self._to_reveal = reveal or self._to_reveal
        if snapshot := self._session.library.snapshot:
            work = partial(listing, snapshot, self.which.currentData(), self.filter.text(), self.order.currentData())
            self._listing_queue.supersede(work, self._show)

    def reveal(self, key: str) -> None:
        self.filter.clear()
        self.which.setCurrentIndex(0)
        self.relist([key])

    def _show(self, new: Listing) -> None:
        # Asked now, since the reader may have selected another lesion while the listing was made.
        wanted = set((self._to_reveal or self.selected)[:_MOST_RESELECTED])
        bar = self.view.verticalScrollBar()
        scroll: Callable[[], None] = self._scroll_to_current if self._to_reveal else partial(bar.setValue, bar.value())
        self._to_reveal = ()
        if not self.listing or new.snapshot is not self.listing.snapshot:
            self._drawing_queue.drop()
            self._missing = {}
        if self.listing and new.snapshot.library.path != self.listing.snapshot.library.path:
            self._pictures.clear()
        self.listing = new
        self.view.cards.reset(len(new.rows), self._card)
        QTimer.singleShot(0, self, scroll)
        self.count.setText(f"{len(new.rows):,} shown")
        self.progress.setText(progress_words(int(new.snapshot.checked.sum()), len(new.snapshot.checked)))
        self._show_credits(new)
        self._draw_soon.start()

        selection = self.view.selectionModel()
        for place, key in enumerate(new.ids if wanted else ()):
            if key in wanted:
                selection.setCurrentIndex(self.view.cards.index(place), QItemSelectionModel.SelectionFlag.Select)
        self.selection_changed.emit()

    def _show_credits(self, shown: Listing) -> None:
        lines = library_credits(shown.snapshot.references, shows_identity=self._session.visibility.shows_identity)
        self.credits.setText(f"Data from {'. '.join(lines)}.")
        self.credits.setVisible(bool(lines))

    def _scroll_to_current(self) -> None:
        self.view.setLayoutMode(CardList.LayoutMode.SinglePass)  # A row that is not laid out yet has no place.
        self.view.doItemsLayout()
        self.view.scrollTo(self.view.currentIndex())
        self.view.setLayoutMode(CardList.LayoutMode.Batched)

    def _card(self, place: int) -> Card:
        assert self.listing
        references = self.listing.snapshot.references
        number = self.listing.rows[place]
        key = references.id[number]
        look = _Look(key, references.features[number].tobytes())
        if look not in self._pictures:
            self._missing[look] = place
            if not self._draw_soon.isActive():
                self._draw_soon.start()

        shows_identity = self._session.visibility.shows_identity
        name = key if shows_identity else ""
        remark = self.listing.remarks.get(key, "")
        is_excluded = bool(references.excluded[number])
        badge = remark
        if is_excluded:
            badge = "excluded"
        elif not remark and references.proof[number] == "opinion":
            badge = "opinion"
        elif not remark and references.synthetic[number]:
            badge = "synthetic"
        is_checked = bool(self.listing.snapshot.checked[number])
        margin = ", ".join(descriptor_words(references.margin[number]))
        tip = (name, margin, remark, "checked" if is_checked else "not checked")
        diagnosis = references.diagnosis[number]
        return Card(
            key,
            [self._pictures[look]] if look in self._pictures else [],
            word=diagnosis or "unlabelled",
            colour=theme.diagnosis_colour(diagnosis),
            caption=name,
            badge=badge,
            tip="\n".join(line for line in tip if line),
            faded=is_excluded,
            ticked=is_checked,
        )

    def _draw(self) -> None:
        """A few of those in view at a time, and only they are painted again."""
        if not self.listing or self._drawing_queue.busy:
            return
        self._missing = {look: place for look, place in self._missing.items() if self._is_in_view(place)}
        if looks := list(self._missing)[:_PICTURES_AT_ONCE]:
            side = round(_SIDE * self.devicePixelRatioF())
            work = partial(_tiles, self.listing.snapshot.library, [look.id for look in looks], side)
            self._drawing_queue.submit(work, partial(self._drawn, looks))
        else:
            self.pictured.emit()

    def _is_in_view(self, place: int) -> bool:
        return self.view.visualRect(self.view.cards.index(place)).intersects(self.view.viewport().rect())

    def _drawn(self, looks: list[_Look], tiles: dict[str, Tile]) -> None:
        self._pictures.update({look: Picture.of(tiles[look.id]) for look in looks if look.id in tiles})
        while len(self._pictures) > _MOST_PICTURES:
            self._pictures.popitem(last=False)
        for look in looks:
            place = self._missing.pop(look, None)
            if place is not None and look.id in tiles:
                self.view.update(self.view.cards.index(place))
        self._draw()


def _tiles(library: Library, keys: list[str], side: int) -> dict[str, Tile]:
    entries = library.entries(keys, crops=False)
    return {
        key: LesionPicture.of_preview(one.preview, one.contour, one.spacing).tile(side) for key, one in entries.items()
    }

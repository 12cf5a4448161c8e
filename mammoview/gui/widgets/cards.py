"""Cards: a picture, a similarity bar and a label. The strip, the gallery and the Slides window all show them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPen, QPolygonF, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mammoview.gui import theme
from mammoview.gui.widgets.basic import picture, polygon, tooltip
from mammoview.imaging.tiles import Tile, round_length
from mammoview.model.cached import cached_property

Index = QModelIndex | QPersistentModelIndex
_PAD, _TEXT_HEIGHT, _LARGE = 4, 40, 6
_ROOT = QModelIndex()
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


@dataclass(frozen=True, eq=False)
class Picture:
    image: QImage
    tile: Tile | None = None
    corner: str = ""

    @classmethod
    def of(cls, tile: Tile, corner: str = "") -> "Picture":
        return cls(picture(tile.pixels), tile, corner)

    @cached_property
    def outline(self) -> QPolygonF:
        """In the image's pixels."""
        return polygon(self.tile.outline * self.image.width()) if self.tile else QPolygonF()


@dataclass(frozen=True, eq=False)
class Card:
    key: str
    pictures: Sequence[Picture] = field(default_factory=tuple)
    word: str = ""
    colour: str = theme.DIM
    caption: str = ""
    similarity: float | None = None
    badge: str = ""
    tip: str = ""
    faded: bool = False


class CardModel(QAbstractListModel):
    """Cards are asked for only as they come into view."""

    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self._count = 0
        self.card_at: Callable[[int], Card] = lambda row: Card("")

    def reset(self, count: int, card_at: Callable[[int], Card]) -> None:
        self.beginResetModel()
        self._count, self.card_at = count, card_at
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self._count

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self.card_at(index.row()).tip)
        return self.card_at(index.row()).word if role == Qt.ItemDataRole.AccessibleTextRole else None


class CardList(QListView):
    """A gallery of cards `side` wide or, with no side, one row as tall as the list whose first six are large."""

    def __init__(self, side: int = 0, *, graded: bool = True, across: int = 1) -> None:
        super().__init__()
        self.side, self.graded, self.outlines = side, graded, True
        self._across = across
        self.cards = CardModel(self)
        self.setModel(self.cards)
        self.setItemDelegate(_CardDelegate(self))
        self.setProperty("role", "flat")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(bool(side))
        self.setUniformItemSizes(bool(side))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setMouseTracking(True)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        if side:
            self.setLayoutMode(QListView.LayoutMode.Batched)
            self.setBatchSize(1500)
        else:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_cards(self, cards: Sequence[Card]) -> None:
        self.cards.reset(len(cards), cards.__getitem__)
        self.horizontalScrollBar().setValue(0)

    def side_of(self, row: int) -> int:
        full = self.side or max(self.height() - _TEXT_HEIGHT - 2 * _PAD - 10, 40)
        return full if self.side or row < _LARGE or not self.graded else max(round(0.72 * full), min(full, 84))

    def card_size(self, row: int) -> QSize:
        count = self._across if self.side else max(len(self.cards.card_at(row).pictures), 1)
        return QSize(count * self.side_of(row) + 2 * _PAD, self.side_of(0) + _TEXT_HEIGHT + 2 * _PAD)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scheduleDelayedItemsLayout()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.side:
            super().wheelEvent(event)
        else:
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() - event.angleDelta().y() - event.angleDelta().x())


class _CardDelegate(QStyledItemDelegate):
    def __init__(self, view: CardList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.card_size(index.row())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, side, whole = self._view.cards.card_at(index.row()), self._view.side_of(index.row()), QRectF(option.rect)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            painter.fillRect(
                whole, QColor(theme.CHOSEN if option.state & QStyle.StateFlag.State_Selected else theme.RAISED)
            )
        painter.setOpacity(0.4 if card.faded else 1)
        area = whole.adjusted(_PAD, _PAD + self._view.side_of(0) - side, -_PAD, -_PAD)
        painter.fillRect(QRectF(area.left(), area.top(), area.width(), side), QColor("black"))
        for number, one in enumerate(card.pictures):
            self._picture(painter, QRectF(area.left() + number * side, area.top(), side, side), one)
            if number:
                painter.fillRect(QRectF(area.left() + number * side - 1, area.top(), 2, side), QColor(theme.PANEL))
        if card.badge:
            _tag(painter, area.topLeft(), card.badge, theme.WARNING, area.width())
        self._words(painter, QRectF(area.left(), area.top() + side + 3, area.width(), 5), card)
        painter.restore()

    def _picture(self, painter: QPainter, area: QRectF, one: Picture) -> None:
        painter.save()
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.drawImage(area, one.image)
        if one.tile and (self._view.outlines or not one.tile.pixels.any()):
            scale = area.width() / one.image.width()
            outline = QTransform(scale, 0, 0, scale, area.left(), area.top()).map(one.outline)
            for shift, colour in ((0.7, QColor(0, 0, 0, 90)), (0, QColor(theme.SELECTED))):  # It must show on white.
                painter.setPen(QPen(colour, 1))
                painter.drawPolygon(outline.translated(shift, shift))
        if one.tile and one.tile.sized:
            length = round_length(one.tile.field_mm / 3)
            bar = QRectF(area.left() + 4, area.bottom() - 5, length / one.tile.field_mm * area.width(), 1.5)
            painter.fillRect(bar.adjusted(-1, -1, 1, 1), QColor(0, 0, 0, 150))
            painter.fillRect(bar, QColor(theme.TEXT))
            _tag(painter, QPointF(area.left() + 1, area.bottom() - 19), f"{length:g} mm", theme.TEXT, area.width())
        if one.corner:
            width = QFontMetrics(theme.font(9)).horizontalAdvance(one.corner) + 6
            _tag(painter, QPointF(area.right() - width, area.bottom() - 13), one.corner, theme.TEXT, width)
        painter.restore()

    @staticmethod
    def _words(painter: QPainter, bar: QRectF, card: Card) -> None:
        line, figure = QRectF(bar.left(), bar.top() + 1, bar.width(), 15), 0
        painter.setFont(theme.font(10))
        if card.similarity is not None:
            figure = 27
            track = QRectF(bar.left(), bar.top() + 3, bar.width() - figure, 5)
            painter.fillRect(track, QColor(theme.LINE))
            painter.fillRect(track.adjusted(0, 0, (card.similarity - 1) * track.width(), 0), QColor(card.colour))
            painter.setPen(QColor(theme.DIM))
            painter.drawText(QRectF(bar.left(), bar.top() - 1, bar.width(), 12), _RIGHT, f"{card.similarity:.2f}")
            line.translate(0, 8)
        for text, colour, size in ((card.word, card.colour, 11), (card.caption, theme.DIM, 10)):
            painter.setFont(theme.font(size, bold=size == 11))
            painter.setPen(QColor(colour))
            painter.drawText(
                line, _LEFT, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(line.width()))
            )
            line.translate(0, 13 if figure else 15)


def _tag(painter: QPainter, corner: QPointF, text: str, colour: str, widest: float) -> None:
    painter.setFont(theme.font(9))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(widest) - 4)
    area = QRectF(corner.x(), corner.y(), painter.fontMetrics().horizontalAdvance(text) + 6, 13)
    painter.fillRect(area, QColor(0, 0, 0, 140))
    painter.setPen(QColor(colour))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)

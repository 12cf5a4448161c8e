"""A page of cards. The query is first on every page, and the mouse zooms, pans and windows them all at once."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from mammoview.gui import theme
from mammoview.gui.widgets.answer_cards import AnswerCards
from mammoview.gui.widgets.basic import tooltip
from mammoview.gui.widgets.card_grid import PAD, TEXT_HEIGHT, CardGrid, page_grid
from mammoview.gui.widgets.cards import Card, draw_card, tick_area
from mammoview.imaging.tile_views import TileView

_ZOOM_PER_NOTCH = 1.2
_WINDOW_DRAG_PIXELS = 400
_CLICK_PIXELS = 4


@dataclass
class _Drag:
    button: Qt.MouseButton
    last: QPointF
    has_moved: bool = False


class Wall(QWidget):
    picked = Signal(str)
    """A reference's id."""
    paged = Signal()
    """Other references are on the page."""

    def __init__(self, cards: AnswerCards) -> None:
        super().__init__()
        self._cards = cards
        self._drag: _Drag | None = None
        self._cursor: QPointF | None = None
        self.grid = CardGrid(2, 1, 100)
        self.first = 0
        """The place, among the references, of the first on the page."""
        self.current = ""
        """The id of the one whose context is shown."""
        self.outlines = True
        self.setMouseTracking(True)
        self.setMinimumSize(240, 200)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    @property
    def places(self) -> range:
        """Of the references on the page."""
        return range(self.first, min(self.first + self._per_page, len(self._cards.neighbours)))

    @property
    def cards(self) -> list[Card]:
        if not self._cards.neighbours:
            return []
        return [self._cards.query_card(), *map(self._cards.card_at, self.places)]

    @property
    def key_under_cursor(self) -> str:
        return self._key_at(self._cursor) if self._cursor and self.isVisible() else ""

    def cell(self, number: int) -> QRectF:
        """Of a card on the page. The query's is 0."""
        width = self._cards.across * self.grid.side + 2 * PAD
        height = self.grid.side + TEXT_HEIGHT + 2 * PAD
        left = (self.width() - self.grid.columns * width) // 2
        top = (self.height() - self.grid.rows * height) // 2
        line, place = divmod(number, self.grid.columns)
        return QRectF(left + place * width, top + line * height, width, height)

    def arrange(self) -> None:
        """For this size and these cards. The current reference stays on the page."""
        keys = [one.id for one in self._cards.neighbours]
        self.grid = page_grid(self.width(), self.height(), len(keys) + 1, self._cards.across)
        self._go_to(keys.index(self.current) if self.current in keys else self.first)

    def turn_page(self, step: int) -> None:
        self._go_to(self.first + step * self._per_page)

    def look(self, view: TileView) -> None:
        self._cards.view = view
        self.update()

    def zoom(self, factor: float) -> None:
        self.look(self._cards.view.zoomed(factor))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            number = self._number_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), "" if number is None else tooltip(self.cards[number].tip), self)
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._cards.side = round(self.grid.side * self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.PANEL))
            for number, card in enumerate(self.cards):
                cell = self.cell(number)
                if card.key and card.key == self.current:
                    painter.fillRect(cell, QColor(theme.CHOSEN))
                draw_card(painter, card, self._pictures_in(cell), outlined=self.outlines)

    def wheelEvent(self, event: QWheelEvent) -> None:
        at = (0.0, 0.0)
        if (number := self._number_at(event.position())) is not None:
            inside = (event.position() - self._pictures_in(self.cell(number)).topLeft()) / self.grid.side
            at = (inside.x() % 1 - 0.5, min(inside.y(), 1) - 0.5)
        self.look(self._cards.view.zoomed(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), at))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag = _Drag(event.button(), event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._cursor = event.position()
        drag = self._drag
        if not drag:
            return
        step = event.position() - drag.last
        if not drag.has_moved and step.manhattanLength() < _CLICK_PIXELS:
            return
        drag.has_moved = True
        drag.last = event.position()
        if drag.button == Qt.MouseButton.RightButton:
            self.look(self._cards.view.windowed(step.x() / _WINDOW_DRAG_PIXELS, step.y() / _WINDOW_DRAG_PIXELS))
        else:
            self.look(self._cards.view.dragged(step.x() / self.grid.side, step.y() / self.grid.side))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        self._drag = None
        if not drag or drag.has_moved:
            return
        key = self._key_at(event.position())
        if drag.button == Qt.MouseButton.RightButton:
            self._cards.show_menu(self, key, event.globalPosition().toPoint())
        elif drag.button == Qt.MouseButton.LeftButton and key:
            cell = self.cell(self._number_at(event.position()) or 0)
            if tick_area(self._pictures_in(cell)).contains(event.position()):
                self._cards.toggle_choice(key)
            else:
                self.picked.emit(key)

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor = None

    @property
    def _per_page(self) -> int:
        return self.grid.cells - 1

    def _go_to(self, place: int) -> None:
        """The page that holds that reference."""
        place = max(min(place, len(self._cards.neighbours) - 1), 0)
        self.first = place - place % self._per_page
        self.paged.emit()
        self.update()

    def _pictures_in(self, cell: QRectF) -> QRectF:
        return cell.adjusted(PAD, PAD, -PAD, -PAD - TEXT_HEIGHT)

    def _number_at(self, at: QPointF) -> int | None:
        count = len(self.places) + 1 if self._cards.neighbours else 0
        return next((number for number in range(count) if self.cell(number).contains(at)), None)

    def _key_at(self, at: QPointF) -> str:
        number = self._number_at(at)
        return self._cards.neighbours[self.first + number - 1].id if number else ""

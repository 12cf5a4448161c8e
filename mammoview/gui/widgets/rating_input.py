"""A rating from 0 to 100, typed or clicked. It starts with none, so none can be accepted by accident."""

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mammoview.gui import theme
from mammoview.gui.widgets.basic import button, label, row
from mammoview.review.rating_steps import HIGHEST_RATING

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_STEPS: dict[int, int] = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}
_MOST_DIGITS = 4
_END_ROOM = 8
_TRACK_Y = 10


class RatingInput(QWidget):
    locked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self._is_typing = False
        self.takes_letters = False
        """After a digit. Where digits are usually commands, what follows one may be a note, and must not run others."""
        self.scale = _Scale()
        self.scale.chosen.connect(self._choose)
        self.number = label(role="number", centred=True)
        self.number.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 7)
        self._lock = button("Lock", self._emit, "Lock this rating (Enter)", "main")
        self.setLayout(row((self.scale, 1), self.number, self._lock, spacing=2))
        self.setToolTip("Type a number from 0 to 100, or click the scale. Enter locks it, and Esc clears it")
        self.setAccessibleName("Rating from 0 to 100")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.clear()

    @property
    def value(self) -> int | None:
        return int(self._text) if self._text.isdecimal() and int(self._text) <= HIGHEST_RATING else None

    def clear(self) -> None:
        self._show("", is_typing=False)

    def takes(self, event: QKeyEvent) -> bool:
        """Digits, and the keys that change or lock a rating."""
        if event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier):
            return False
        if event.key() in _STEPS or event.key() == Qt.Key.Key_Escape:
            return bool(self._text)
        if event.text().isdecimal() or event.key() in (*_ENTER, Qt.Key.Key_Backspace):
            return True
        is_letter = bool(event.text()) and event.text().isprintable()
        is_decimal_mark = event.text() in (".", ",")  # Without it, 7.5 would be 75.
        return (is_decimal_mark or (is_letter and self.takes_letters)) and self._is_typing and bool(self._text)

    def event(self, event: QEvent) -> bool:
        """Its keys come before any action's."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self.takes(event):
            event.accept()
            return True
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """As its window's filter, it gets back the keyboard when a key of its own is pressed outside a text field."""
        is_unanswered_key = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if not (is_unanswered_key and isinstance(event, QKeyEvent) and self.isVisible() and self.takes(event)):
            return False
        if not (event.text().isdecimal() or self._text):
            return False
        self.setFocus()
        event.accept()
        return self.event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.takes(event):
            event.ignore()
        elif event.key() in _STEPS:
            if self.value is not None:
                self._choose(self.value + _STEPS[event.key()])
        elif event.isAutoRepeat():
            return
        elif event.key() in _ENTER:
            self._emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
        elif event.key() == Qt.Key.Key_Backspace:
            self._show(self._text[:-1], is_typing=True)
        else:
            before = self._text if self._is_typing else ""
            self._show((before + event.text())[:_MOST_DIGITS], is_typing=True)

    def _choose(self, rating: int) -> None:
        self._show(str(min(max(rating, 0), HIGHEST_RATING)), is_typing=False)

    def _show(self, text: str, *, is_typing: bool) -> None:
        """What is no rating, such as 150, stays as typed and cannot be locked: no part of it is what was meant."""
        self._text = text
        self._is_typing = is_typing
        self.number.setText(text or "–")
        self.number.setStyleSheet(f"color: {theme.WARNING}" if text and self.value is None else "")
        self._lock.setEnabled(self.value is not None)
        self.scale.value = self.value
        self.scale.update()

    def _emit(self) -> None:
        rating = self.value
        if rating is not None:
            self.clear()
            self.locked.emit(rating)


class _Scale(QWidget):
    """A slider that has no handle until it is given a value."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.value: int | None = None
        self.setMinimumWidth(125)
        self.setFixedHeight(36)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def x_of(self, rating: float) -> float:
        return _END_ROOM + rating / HIGHEST_RATING * (self.width() - 2 * _END_ROOM)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            share = (event.position().x() - _END_ROOM) / (self.width() - 2 * _END_ROOM)
            self.chosen.emit(round(share * HIGHEST_RATING))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(QRectF(_END_ROOM, _TRACK_Y - 1, self.width() - 2 * _END_ROOM, 2), QColor(theme.FAINT))
            for rating in range(0, HIGHEST_RATING + 1, 10):
                reach = 4 if rating % 50 else 7
                painter.fillRect(QRectF(self.x_of(rating), _TRACK_Y - reach, 1, 2 * reach), QColor(theme.FAINT))
            painter.setFont(theme.font(11))
            painter.setPen(QColor(theme.DIM))
            words = QRectF(0, 2 * _TRACK_Y, self.width(), 16)
            painter.drawText(words, Qt.AlignmentFlag.AlignLeft, "0 benign")
            painter.drawText(words, Qt.AlignmentFlag.AlignRight, "cancer 100")
            if self.value is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.ACCENT))
                painter.drawEllipse(QPointF(self.x_of(self.value), _TRACK_Y), 7, 7)

"""The Describe palette, by the selected finding. While it is open it has the keyboard."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QBoxLayout, QFrame, QLayout, QWidget

from mammoview.gui import theme
from mammoview.gui.review.naming import finding_name
from mammoview.gui.session import Session
from mammoview.gui.viewer.pane import Pane
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.basic import column, label, panel, row
from mammoview.review.describing import CATEGORY_TERMS, KIND_TERMS, SHIFT, Describing, Term, descriptor_terms
from mammoview.review.labelling import COMMIT_FIRST

_CLOSING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Comma)
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)
_GAP = 14
_PAD = 3


class TermButton(QAbstractButton):
    """A word after its key."""

    def __init__(self, term: Term) -> None:
        super().__init__()
        self.term = term
        self.is_chosen = False
        self._cap = term.key.replace(SHIFT, "⇧")
        self.setText("" if term.text == term.key else term.text)
        self.setToolTip(f"Key {term.key}")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(self._cap_width + metrics.horizontalAdvance(self.text()) + 4 * _PAD, metrics.height() + 2 * _PAD)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if self.is_chosen or self.underMouse():
                painter.setBrush(QColor(theme.CHOSEN if self.is_chosen else theme.RAISED))
                painter.drawRoundedRect(self.rect(), _PAD, _PAD)
            cap = QRect(_PAD, _PAD - 1, self._cap_width, self.height() - 2 * _PAD + 2)
            painter.setBrush(QColor(theme.ACCENT if self.is_chosen else theme.LINE))
            painter.drawRoundedRect(cap, _PAD, _PAD)
            painter.setPen(QColor(theme.SUNKEN if self.is_chosen else theme.SELECTED))
            painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, self._cap)
            painter.setPen(QColor(theme.TEXT))
            beside_the_cap = self.rect().adjusted(cap.right() + 2 * _PAD, 0, 0, 0)
            painter.drawText(beside_the_cap, Qt.AlignmentFlag.AlignVCenter, self.text())

    @property
    def _cap_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(self._cap[:-1] + "W") + 2 * _PAD


class DescribePalette(QFrame):
    def __init__(self, workspace: QWidget, session: Session, viewer: Viewer) -> None:
        super().__init__(workspace)
        self.state = Describing(session.review)
        self._session = session
        self._review = session.review
        self._viewer = viewer
        self._workspace = workspace
        self._built_for: str | None = None
        self._terms = QWidget()
        self.buttons: list[TermButton] = []

        self.title = label(role="heading")
        self.hint = label(role="small")
        self._layout = column(row(self.title, None), self._terms, self.hint, margin=8, spacing=5)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(self._layout)
        self.setObjectName("palette")
        border = f"2px solid {theme.SELECTED}"
        self.setStyleSheet(f"#palette {{ background: {theme.PANEL}; border: {border}; border-radius: 6px; }}")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.hide()
        self.state.changed.connect(self._show)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._takes(event):
            event.accept()  # So it comes as a key press, and triggers no action.
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._takes(event) or event.isAutoRepeat():
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.state.confirm()
        elif event.key() in _CLOSING_KEYS or self._is_own_shortcut(event):
            self.state.close()
        elif event.key() == Qt.Key.Key_Backspace:
            self.state.clear()
        elif not self.state.press(key := _key_name(event)):
            self.hint.setText(f"{key} is no word here. Press Enter first, to give the keys back.")

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.state.close()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click between two words must not go on to what lies under the palette."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Of the whole program, while it is open. A click elsewhere closes it, and still does what it would."""
        if event.type() != QEvent.Type.MouseButtonPress or not isinstance(watched, QWidget):
            return False
        if watched is not self and not self.isAncestorOf(watched):
            self.state.close()
        return False

    def _takes(self, event: QKeyEvent) -> bool:
        """All that types a character. Undo and the other commands with Ctrl go on working."""
        if event.modifiers() & _COMMAND_MODIFIERS:
            return self._is_own_shortcut(event)
        return event.key() < Qt.Key.Key_Escape or event.key() in (*_CLOSING_KEYS, Qt.Key.Key_Backspace)

    def _is_own_shortcut(self, event: QKeyEvent) -> bool:
        """The reader may have given it another key than the comma. A word's key stays that word's."""
        is_its_key = QKeySequence(event.keyCombination()) == self._session.commands["describe"].shortcut()
        is_a_words = not event.modifiers() & _COMMAND_MODIFIERS and any(
            term.key == _key_name(event) for term in self.state.terms
        )
        return is_its_key and not is_a_words

    def _show(self) -> None:
        application = QApplication.instance()
        assert application
        if not self.state.is_open:
            application.removeEventFilter(self)
            if self.hasFocus():
                self._viewer.setFocus()
            self.hide()
            self.setParent(self._workspace)  # Another monitor's window may be closed.
            return

        is_new_layout = self._built_for != self.state.described_kind
        if is_new_layout:
            self._build(self.state.described_kind)
        self._show_words()
        if is_new_layout or self.isHidden():
            self._layout.activate()
            self._place()
        application.installEventFilter(self)
        self.show()
        self.raise_()
        if self.window() is not QApplication.activeWindow():
            self.activateWindow()
        self.setFocus()

    def _show_words(self) -> None:
        selected = self._review.selected
        self.title.setText(f"Describe {finding_name(self._review, selected)}" if selected else "Keep this place as")
        if self.state.described_kind:
            self.hint.setText("A key sets its word.   ⇧ is Shift.   Backspace clears.   Enter closes.")
        else:
            self.hint.setText(f"{COMMIT_FIRST} Enter closes." if selected else "Esc keeps nothing.")
        chosen = self.state.chosen
        for button in self.buttons:
            button.is_chosen = button.term in chosen
            button.update()

    def _build(self, kind: str) -> None:
        self.buttons = []
        layout = column(row(*self._buttons_for(KIND_TERMS.terms), None, spacing=2), spacing=6)
        if kind:
            groups = [
                column(label(group.title, "small"), *self._buttons_for(group.terms), None, spacing=1)
                for group in descriptor_terms(kind)
            ]
            categories = self._buttons_for(CATEGORY_TERMS.terms)
            layout.addLayout(row(*groups, None, spacing=8))
            layout.addLayout(row(label(f"{CATEGORY_TERMS.title} ", "small"), *categories, None, spacing=2))
        self._replace_terms(layout)
        self._built_for = kind

    def _replace_terms(self, layout: QBoxLayout) -> None:
        terms = panel(layout)
        self._layout.replaceWidget(self._terms, terms)
        self._terms.hide()
        self._terms.deleteLater()  # One of its buttons may be in the middle of its click.
        self._terms = terms
        terms.show()

    def _buttons_for(self, terms: tuple[Term, ...]) -> list[TermButton]:
        buttons = [TermButton(term) for term in terms]
        for button in buttons:
            button.clicked.connect(partial(self._clicked, button.term))
        self.buttons += buttons
        return buttons

    def _clicked(self, term: Term, _checked: bool = False) -> None:
        self.state.click(term)

    def _place(self) -> None:
        """Beside the finding, where it covers least of it, then of the panel, and then of the references."""
        pane, in_pane = self._finding_on_screen()
        host = self._workspace
        if pane and pane.window() is not host.window():  # On another monitor.
            host = pane.window()
        if self.isHidden():  # Moving it to another window would take its focus, and so close it.
            self.setParent(host)
        elif self.parentWidget() is not host:
            return

        if not pane and not self._viewer.isVisible():  # The gallery is up, with the query at its top left.
            corner = QRect(QPoint(), self._layout.sizeHint())
            corner.moveBottomRight(host.rect().bottomRight() - QPoint(_PAD, _PAD))
            self.move(_within(corner, host.rect()).topLeft())
            return

        images = _rect_in(host, self._viewer) if host.isAncestorOf(self._viewer) else host.rect()
        finding = QRect(images.center(), QSize(1, 1))
        if pane and not in_pane.isEmpty():
            finding = in_pane.translated(_rect_in(host, pane).topLeft())
        places = [_within(place, host.rect()) for place in _places_round(finding, self._layout.sizeHint(), images)]

        def in_the_way(place: QRect) -> tuple[int, int, int]:
            over_the_panel = max(place.right() - images.right(), 0)
            over_the_references = max(place.bottom() - images.bottom(), 0)
            return _area(place & finding), over_the_panel, over_the_references

        self.move(min(places, key=in_the_way).topLeft())

    def _finding_on_screen(self) -> tuple[Pane | None, QRect]:
        """Its pane, and the part of that which it takes up."""
        selected = self._review.selected
        no_mass = self._review.no_mass
        if selected:
            image = selected.image
            box = selected.contour.box
        elif no_mass:
            image = no_mass.image.identity
            box = no_mass.contour.box
        else:
            return None, QRect()
        for pane in self._viewer.filled:
            if pane.image and pane.image.identity == image and pane.viewport and pane.isVisible():
                return pane, QRect.span(pane.point(box.low).toPoint(), pane.point(box.high).toPoint()) & pane.rect()
        return None, QRect()


def _places_round(finding: QRect, size: QSize, images: QRect) -> list[QRect]:
    """To its right and left, below it and above it."""
    around = finding.adjusted(-_GAP, -_GAP, _GAP, _GAP)
    centred = QRect(QPoint(), size)
    centred.moveCenter(finding.center())
    level = _within(centred, images).top()
    corners = (
        QPoint(around.right(), level),
        QPoint(around.left() - size.width(), level),
        QPoint(centred.left(), around.bottom()),
        QPoint(centred.left(), around.top() - size.height()),
    )
    return [QRect(corner, size) for corner in corners]


def _rect_in(host: QWidget, widget: QWidget) -> QRect:
    return QRect(host.mapFromGlobal(widget.mapToGlobal(QPoint())), widget.size())


def _key_name(event: QKeyEvent) -> str:
    """Some keyboards need Shift for a digit, so it only counts with a letter."""
    name = QKeySequence(event.key()).toString()
    is_shifted = name.isalpha() and bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
    return SHIFT + name if is_shifted else name


def _within(place: QRect, room: QRect) -> QRect:
    left = max(min(place.left(), room.right() - place.width()), room.left())
    top = max(min(place.top(), room.bottom() - place.height()), room.top())
    return QRect(QPoint(left, top), place.size())


def _area(rectangle: QRect) -> int:
    return rectangle.width() * rectangle.height()

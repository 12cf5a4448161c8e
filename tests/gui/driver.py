"""Working the real window with mouse and keys."""

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QPushButton

LEFT = Qt.MouseButton.LeftButton
RIGHT = Qt.MouseButton.RightButton
MIDDLE = Qt.MouseButton.MiddleButton
NONE = Qt.MouseButton.NoButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    """Points are stored pixels of the image in `pane`, by default Review's first."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.review = window.review
        self.session = window.session
        self.state = window.session.review
        self.focus(window)

    @property
    def panes(self):
        return self.review.viewer.panes

    @property
    def lesion(self):
        return self.state.selected

    @property
    def outlines(self):
        return self.state.findings.outlines

    @property
    def message(self):
        return self.window.banner.text

    @property
    def dialog(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()][-1]

    @property
    def cards(self):
        model = self.review.strip.references.cards
        return [model.card_at(row) for row in range(model.rowCount())]

    def focus(self, window):
        window.activateWindow()
        assert QTest.qWaitForWindowActive(window)

    def settle(self):
        for _ in range(2):
            QApplication.processEvents()
            self.qtbot.waitUntil(lambda: not self.session.background.busy, timeout=120_000)

    def keys(self, *keys, window=None, settle=True):
        """Without `settle`, each key comes before any worker has answered the one before."""
        self.focus(window or self.window)
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(
                QApplication.focusWidget() or self.window, combination.key(), combination.keyboardModifiers()
            )
            if settle:
                self.settle()

    def mouse(self, kind, pane, at, button=NONE, held=NONE):
        QApplication.sendEvent(
            pane, QMouseEvent(getattr(QMouseEvent.Type, kind), at, pane.mapToGlobal(at), button, held, PLAIN)
        )

    def drag(self, *points, pane=None, button=LEFT, settle=True):
        pane = pane or self.panes[0]
        places = [point if isinstance(point, QPointF) else pane.point(np.array(point, float)) for point in points]
        self.mouse("MouseMove", pane, places[0])
        self.mouse("MouseButtonPress", pane, places[0], button, button)
        for place in places[1:]:
            self.mouse("MouseMove", pane, place, held=button)
        self.mouse("MouseButtonRelease", pane, places[-1], button)
        if settle:
            self.settle()

    click = drag

    def hold_button(self, point):
        self.mouse("MouseButtonPress", self.panes[0], self.panes[0].point(point), LEFT, LEFT)

    def let_go(self, point):
        """Move there with the button held, and release it."""
        at = self.panes[0].point(point)
        self.mouse("MouseMove", self.panes[0], at, held=LEFT)
        self.mouse("MouseButtonRelease", self.panes[0], at, LEFT)
        self.settle()

    def wheel(self, notches, pane=None, keys=PLAIN, at=None):
        pane = pane or self.panes[0]
        at = at or QPointF(pane.rect().center())
        turn = QPoint(0, 120 * notches)
        QApplication.sendEvent(
            pane, QWheelEvent(at, pane.mapToGlobal(at), QPoint(), turn, NONE, keys, Qt.ScrollPhase.NoScrollPhase, False)
        )
        self.settle()

    def drop(self, *paths, on=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        (on or self.window).dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        self.settle()

    def press(self, text, within=None):
        buttons = (within or self.window).findChildren(QPushButton)
        QTest.mouseClick([one for one in buttons if one.isVisible() and one.text().startswith(text)][-1], LEFT)
        self.settle()

    def pick(self, view, row, settle=True):
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(row, 0)).center())
        if settle:
            self.settle()

    def choose(self, box, data):
        box.setCurrentIndex(box.findData(data))
        box.activated.emit(box.currentIndex())
        self.settle()

    def give_file(self, path):
        dialog = self.dialog
        assert isinstance(dialog, QFileDialog)
        QApplication.processEvents()
        dialog.findChild(type(self.review.cases.filter), "fileNameEdit").setText(str(path))
        dialog.accept()
        self.settle()

    def grab(self, widget=None):
        """What is on screen, as grey."""
        image = (widget or self.panes[0]).grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., 1].copy()

"""The list of cases, with thumbnails, a filter, done flags and progress."""

from collections import OrderedDict
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QProgressBar,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from mammoview.gui import theme
from mammoview.gui.review.intake import Intake
from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import button, choice, column, having, label, picture, row, tooltip
from mammoview.gui.widgets.cards import Index
from mammoview.gui.widgets.dialogs import show_lines
from mammoview.model.arrays import Array
from mammoview.review.hanging import hangings
from mammoview.review.worklist import Case

_THUMBNAIL, _MOST_THUMBNAILS = 46, 600
_ROOT = QModelIndex()


class CaseList(QWidget):
    chosen = Signal(object)
    filtered = Signal()

    def __init__(self, session: Session, intake: Intake) -> None:
        super().__init__()
        self._session, self._intake = session, intake
        self.listed: list[Case] = []
        self.current: Case | None = None
        self._numbers: dict[Case, int] = {}
        self._seen: set[Case] = set()
        self._done = 0
        self._thumbnails: OrderedDict[str, QImage | None] = OrderedDict()
        self._lane = session.lane(owner=self)
        self._settled = QTimer(self, singleShot=True, interval=250)
        self._settled.timeout.connect(self._fetch_thumbnail)

        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.textChanged.connect(self.relist)
        self.state = choice(("All", "To do", "Done"), self.relist, "Which cases to list")
        self.view = having(
            QListView(),
            uniformItemSizes=True,
            focusPolicy=Qt.FocusPolicy.NoFocus,
            layoutMode=QListView.LayoutMode.Batched,
        )
        self.view.setProperty("role", "flat")
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._model = _Cases(self)
        self.view.setModel(self._model)
        self.view.setItemDelegate(_CaseDelegate(self))
        self.view.pressed.connect(lambda index: self.chosen.emit(self.listed[index.row()]))
        self.progress, self._bar = label(role="small"), QProgressBar(textVisible=False)
        self.skipped = button("", lambda: show_lines(self, "Skipped", [str(one) for one in intake.worklist.skipped]))
        self.setLayout(
            column(
                row((self.filter, 1), self.state),
                self.view,
                self._bar,
                self.progress,
                self.skipped,
                margin=5,
                spacing=4,
            )
        )
        self.setMinimumWidth(150)
        intake.started.connect(self._restart)
        intake.grew.connect(self._grow)
        intake.ended.connect(self.show_progress)
        session.commands.switched.connect(self._identity_switched)
        self.show_progress()

    def is_done(self, case: Case) -> bool:
        return bool(self._session.desk.fact("done", case.key))

    def set_done(self, case: Case, done: bool) -> None:
        self._session.desk.set_fact("done", case.key, done)
        self._done += 1 if done else -1
        self.show_progress()
        self.view.viewport().update()

    def neighbour(self, step: int) -> Case | None:
        if self.current not in self._seen or not self.current:
            return next(iter(self.listed), None)
        index = self.listed.index(self.current) + step
        return self.listed[index] if 0 <= index < len(self.listed) else None

    def set_current(self, case: Case) -> None:
        self.current = case
        if case in self._seen:
            self.view.setCurrentIndex(self._model.index(self.listed.index(case)))

    def words(self, case: Case) -> tuple[str, str, str]:
        hidden, views = self._session.commands.on("hide_identity"), case.views
        what = f"{len(views)} images" if len(views) > 1 else case.header.position or "1 image"
        return f"Case {self._numbers[case]}" if hidden else case.title, "" if hidden else case.date, what

    def thumbnail(self, case: Case) -> QImage | None:
        if case.key not in self._thumbnails and not self._settled.isActive():
            self._settled.start()
        return self._thumbnails.get(case.key)

    def relist(self) -> None:
        self._model.beginResetModel()
        self.listed = [case for case in self._intake.worklist.cases if self._passes(case)]
        self._seen = set(self.listed)
        self._model.endResetModel()
        if self.current:
            self.set_current(self.current)
        self.filtered.emit()

    def show_progress(self) -> None:
        total, skipped = len(self._intake.worklist.cases), len(self._intake.worklist.skipped)
        self._bar.setRange(0, max(total, 1))
        self._bar.setValue(self._done)
        self.progress.setText(f"{self._done:,} of {total:,} done" + ", scanning…" * self._intake.scanning)
        self.skipped.setText(f"{skipped:,} skipped")
        self.skipped.setVisible(bool(skipped) and not self._session.commands.on("hide_identity"))

    def _identity_switched(self) -> None:
        hidden = self._session.commands.on("hide_identity")
        self.filter.setEchoMode(QLineEdit.EchoMode.Password if hidden else QLineEdit.EchoMode.Normal)
        self.show_progress()
        self.view.viewport().update()

    def _passes(self, case: Case) -> bool:
        state, wanted = self.state.currentData(), self.filter.text().lower().split()
        if state != "All" and self.is_done(case) != (state == "Done"):
            return False
        if not wanted:
            return True
        names = " ".join(f"{view.header.path.name} {view.header.position}" for view in case.views)
        return all(word in f"{case.title} {case.header.patient_name} {case.date} {names}".lower() for word in wanted)

    def _restart(self) -> None:
        self.current, self._numbers, self._done = None, {}, 0
        self.filter.clear()
        self.state.setCurrentIndex(0)
        self._grow(self._intake.worklist.cases, True)

    def _grow(self, cases: list[Case], reordered: bool) -> None:
        for case in cases:
            if case not in self._numbers:
                self._numbers[case] = len(self._numbers) + 1
                self._done += self.is_done(case)
        if reordered:
            self.relist()
        elif new := [case for case in cases if case not in self._seen and self._passes(case)]:
            self._model.beginInsertRows(_ROOT, len(self.listed), len(self.listed) + len(new) - 1)
            self.listed += new
            self._seen.update(new)
            self._model.endInsertRows()
        self.show_progress()

    def _fetch_thumbnail(self) -> None:
        """One at a time, and only for rows in view."""
        first = max(self.view.indexAt(self.view.viewport().rect().topLeft()).row(), 0)
        in_view = self.listed[first : first + self.view.height() // _THUMBNAIL + 1]
        if not self._lane.busy and (case := next((c for c in in_view if c.key not in self._thumbnails), None)):
            view, side = hangings(case)[0].slots[-1].view, round(_THUMBNAIL * self.devicePixelRatioF())
            work = partial(self._session.images.thumbnail, view, side)
            self._lane.add(work, partial(self._fetched, case), lambda error: self._fetched(case, None))

    def _fetched(self, case: Case, pixels: Array | None) -> None:
        self._thumbnails[case.key] = None if pixels is None else picture(pixels)
        while len(self._thumbnails) > _MOST_THUMBNAILS:
            self._thumbnails.popitem(last=False)
        self.view.viewport().update()
        self._fetch_thumbnail()


class _Cases(QAbstractListModel):
    def __init__(self, owner: CaseList) -> None:
        super().__init__(owner)
        self._owner = owner

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._owner.listed)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join(filter(None, self._owner.words(self._owner.listed[index.row()]))))
        return None


class _CaseDelegate(QStyledItemDelegate):
    def __init__(self, owner: CaseList) -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, _THUMBNAIL + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        case, area = self._owner.listed[index.row()], option.rect
        if case is self._owner.current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(area, QColor(theme.CHOSEN if case is self._owner.current else theme.RAISED))
        square = QRect(area.left() + 3, area.top() + 3, _THUMBNAIL, _THUMBNAIL)
        painter.fillRect(square, QColor("black"))
        if thumbnail := self._owner.thumbnail(case):
            painter.drawImage(square, thumbnail)
        title, date, what = self._owner.words(case)
        done = self._owner.is_done(case)
        line = QRect(square.right() + 7, square.top(), area.right() - square.right() - 8, 16)
        for text, colour, size in (
            (title, theme.TEXT, 12),
            (date, theme.DIM, 10),
            (what + "  ✓ done" * done, theme.ACCENT if done else theme.DIM, 10),
        ):
            if text:
                painter.setFont(theme.font(size))
                painter.setPen(QColor(colour))
                painter.drawText(
                    line,
                    Qt.AlignmentFlag.AlignVCenter,
                    painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, line.width()),
                )
                line.translate(0, 15)

"""How a case looks as a row of the list."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QRect, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mammoview.gui import theme
from mammoview.gui.widgets.basic import tooltip
from mammoview.gui.widgets.cards import Index

if TYPE_CHECKING:
    from mammoview.gui.review.case_list import CaseList

_THUMBNAIL = 46
_LINE = 15


@dataclass(frozen=True)
class CaseWords:
    title: str
    date: str
    images: str
    results: str = ""
    """What a public set's table says."""
    findings: str = ""
    categories: str = ""
    state: str = ""
    needs_action: bool = False
    """A breast has category 0, 4 or 5."""


class CaseModel(QStringListModel):
    """Its strings are empty. They let Qt count the rows by itself, which it does for each row that it lays out."""

    def __init__(self, owner: "CaseList") -> None:
        super().__init__(owner)
        self._owner = owner

    def data(self, index: Index, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.ToolTipRole:
            return None
        words = self._owner.words(self._owner.listed[index.row()])
        categories = f"BI-RADS {words.categories}" if words.categories else ""
        lines = (words.title, words.date, words.results, words.images, words.findings, categories, words.state)
        return tooltip("\n".join(line for line in lines if line))


class CaseDelegate(QStyledItemDelegate):
    def __init__(self, owner: "CaseList") -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 4 * _LINE + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        case = self._owner.listed[index.row()]
        area = option.rect
        if case is self._owner.current:
            painter.fillRect(area, QColor(theme.CHOSEN))
        elif option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, QColor(theme.LINE))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(area, QColor(theme.RAISED))
        square = QRect(area.left() + 3, area.top() + (area.height() - _THUMBNAIL) // 2, _THUMBNAIL, _THUMBNAIL)
        painter.fillRect(square, QColor("black"))
        if thumbnail := self._owner.thumbnail(case):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(square, thumbnail)

        lines = _lines(self._owner.words(case))
        top = area.top() + (area.height() - len(lines) * _LINE) // 2
        place = QRect(square.right() + 7, top, area.right() - square.right() - 8, _LINE)
        for number, (text, colour) in enumerate(lines):
            painter.setFont(theme.font(10 if number else 12))
            painter.setPen(QColor(colour))
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, place.width())
            painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, fitted)
            place.translate(0, _LINE)


def _lines(words: CaseWords) -> list[tuple[str, str]]:
    """Up to four, each with its colour."""
    # A set's results take the place of the date, and the reader's findings that of the count of images.
    first, _, second = words.results.partition(", ")
    report_colour = theme.ACCENT if words.state.startswith("✓") else theme.TEXT
    lines = [
        (words.title, theme.TEXT),
        (first or words.date, theme.DIM),
        (words.findings or second or words.images, theme.DIM),
        (f"{words.categories}  {words.state}".strip(), theme.WARNING if words.needs_action else report_colour),
    ]
    return [(text, colour) for text, colour in lines if text]

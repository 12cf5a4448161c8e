"""Small pictures of the cases that are in view in the list."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QListView

from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import picture
from mammoview.model.arrays import Array
from mammoview.review.hanging import hangings
from mammoview.review.worklist import Case

_MOST_THUMBNAILS = 600


class CaseThumbnails(QObject):
    def __init__(self, session: Session, view: QListView, listed: Callable[[], list[Case]]) -> None:
        super().__init__(view)
        self._cache = session.review.cache
        self._view = view
        self._listed = listed
        self._pictures: OrderedDict[str, QImage | None] = OrderedDict()
        self._queue = session.queue(self, gives_way=True)
        self._scrolling_ended = QTimer(self, singleShot=True, interval=250)
        self._scrolling_ended.timeout.connect(self._fetch)

    def of(self, case: Case) -> QImage | None:
        if case.key not in self._pictures and not self._scrolling_ended.isActive():
            self._scrolling_ended.start()
        return self._pictures.get(case.key)

    def clear(self) -> None:
        self._pictures.clear()

    def _fetch(self) -> None:
        """One at a time, and only for rows in view."""
        view = self._view
        row_height = max(view.sizeHintForRow(0), 1)
        first = max(view.indexAt(view.viewport().rect().topLeft()).row(), 0)
        in_view = self._listed()[first : first + view.height() // row_height + 2]
        missing = [case for case in in_view if case.key not in self._pictures]
        if missing and not self._queue.busy:
            case = missing[0]
            shown = hangings(case)[0].slots[-1].view
            work = partial(self._cache.thumbnail, shown, round(row_height * view.devicePixelRatioF()))
            self._queue.submit(work, partial(self._fetched, case), lambda error: self._fetched(case, None))

    def _fetched(self, case: Case, pixels: Array | None) -> None:
        self._pictures[case.key] = None if pixels is None else picture(pixels)
        while len(self._pictures) > _MOST_THUMBNAILS:
            self._pictures.popitem(last=False)
        self._view.viewport().update()
        self._fetch()

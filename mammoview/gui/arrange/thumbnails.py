"""Small pictures of images, with the side and view that each seems to have."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QIcon, QPixmap

from mammoview.gui.session import Session
from mammoview.gui.widgets.basic import picture
from mammoview.imaging.apparent_view import apparent_view
from mammoview.model.arrays import Array
from mammoview.review.images import file_of, thumbnail_of
from mammoview.review.worklist import View

SIDE = 128


@dataclass(frozen=True)
class Thumbnail:
    icon: QIcon
    side: str = ""
    view: str = ""
    has_stated_side: bool = False
    """Its file, its name, a row or the reader gives the side."""
    pixels: int = 0


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.pixels = SIDE
        """How large they are to be. Smaller ones are made again."""
        self._cache = session.review.cache
        self._queue = session.queue(self, gives_way=True)
        self._made: dict[object, Thumbnail] = {}
        blank = QPixmap(SIDE, SIDE)
        blank.fill("black")
        self._blank = Thumbnail(QIcon(blank))

    def of(self, view: View) -> Thumbnail:
        return self._made.get(_key(view), self._blank)

    def fetch(self, views: list[View]) -> None:
        """The first that is missing. Whoever wants more asks again when it has arrived."""
        view = next((view for view in views if self.of(view).pixels < self.pixels), None)
        if view and not self._queue.busy:
            take = partial(self._take, view, self.pixels)
            self._queue.submit(partial(self._look, view, self.pixels), take, lambda _: take(None))

    def _look(self, view: View, pixels: int) -> tuple[Array, Thumbnail]:
        """The icon is left to the window's thread."""
        image = self._cache.glance(view)
        has_side = bool(file_of(view).header.side)
        seen = replace(self._blank, side=image.apparent_side, view=apparent_view(image), has_stated_side=has_side)
        return thumbnail_of(image, pixels), seen

    def _take(self, view: View, pixels: int, seen: tuple[Array, Thumbnail] | None) -> None:
        thumbnail = self._blank
        if seen:
            grey, thumbnail = seen
            pixmap = QPixmap.fromImage(picture(grey))
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Not tinted.
            thumbnail = replace(thumbnail, icon=icon)
        self._made[_key(view)] = replace(thumbnail, pixels=pixels)
        self.arrived.emit()


def _key(view: View) -> object:
    return view.header.path, view.file_state, view.arrangement.side, view.header.upside_down

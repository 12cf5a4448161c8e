"""One case of a session: the marked lesion, its references once they are due, and the rating."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from mammoview.gui.commands import Commands, Handlers, switches
from mammoview.gui.gallery.wall import Wall
from mammoview.gui.review.verdict import VerdictParts
from mammoview.gui.session import Session
from mammoview.gui.viewer.editor import Editor, ShownContour
from mammoview.gui.viewer.pane import Shown
from mammoview.gui.viewer.viewer import Viewer
from mammoview.gui.widgets.answer_cards import AnswerCards
from mammoview.gui.widgets.basic import button, column, having, label, panel, row, splitter
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.tile_views import TileView
from mammoview.model.contour import Contour
from mammoview.review.matches import Matches
from mammoview.studies.readers.case_file import MarkedView
from mammoview.studies.readers.reading import Reading

_MARK_MARGIN_MM = 4.0
_CLOSE_UP_MARGIN_MM = 22.0
_RATING_WIDTH = 460
_VIEWER_ACTIONS = ("one_to_one", "zoom_in", "zoom_out", "preset", "linked", "invert", "enhance", "contours")
_MOUSE_TIP = "Drag: pan. Wheel: zoom. Right drag: window"


class _Marks(Editor):
    """A box round the lesion. A contour would cover its margin, and show how somebody else had read it."""

    views: Sequence[MarkedView] = ()

    def contours(self, image: Mammogram) -> list[ShownContour]:
        view = next(one for one in self.views if one.image is image)
        box = view.contour.box.grown(_MARK_MARGIN_MM / image.spacing.xy)
        return [ShownContour("", Contour([(box.x0, box.y0), (box.x1, box.y0), (box.x1, box.y1), (box.x0, box.y1)]))]


class _AidCards(AnswerCards):
    def __init__(self, commands: Commands, reading: Reading) -> None:
        super().__init__(commands)
        self._reading = reading

    @property
    def matches(self) -> Matches | None:
        page = self._reading.page
        return page.aid.matches if page and page.aid else None


class CasePage(QWidget):
    """It keeps the keyboard, so that digits rate the case wherever the mouse has been."""

    def __init__(self, session: Session, reading: Reading) -> None:
        super().__init__()
        self._reading = reading
        self._is_close_up = True
        self.commands = Commands(self, session.settings)
        self._marks = _Marks(self, session)
        self.viewer = Viewer(self._marks, self.commands, tools=())
        self.cards = _AidCards(self.commands, reading)
        self.wall = Wall(self.cards)
        self.verdict = VerdictParts(" ")
        self.progress = label(role="heading")
        self._bar = having(QProgressBar(), textVisible=False, fixedWidth=140)
        self._framing = button("", self._switch_framing, self.commands.key_of("next_lesion"))
        self._next_case = button("Next case", reading.go_on, "Enter", "main")
        self.references = self._make_references()
        self.setLayout(column(self._make_head(), (self._make_body(), 1), self._make_foot(), spacing=0))

        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for part in (self.viewer, self.wall, self.verdict.rating):
            part.setFocusProxy(self)
        self.commands.route(self._handlers)
        self.commands.switched.connect(self._follow_switches)
        self.wall.paged.connect(self._show_count)
        self.verdict.rating.locked.connect(reading.rate)
        reading.changed.connect(self._show)

    def event(self, event: QEvent) -> bool:
        """The rating's keys come before any action's."""
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and self.verdict.rating.takes(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._reading.is_busy:  # The key was pressed for the step that is still on screen.
            return
        if self.verdict.rating.isVisible():
            self.verdict.rating.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            self._reading.go_on()

    @property
    def _handlers(self) -> Handlers:
        of_viewer = self.viewer.handlers
        return {
            **{key: of_viewer[key] for key in _VIEWER_ACTIONS},
            **switches("fill_tiles"),
            "reset": self._reset_view,
            "next_lesion": self._switch_framing,
            "next_hanging": partial(self.wall.turn_page, 1),
            "previous_hanging": partial(self.wall.turn_page, -1),
        }

    def _make_head(self) -> QWidget:
        commands = self.commands
        tools = commands.toolbar(("one_to_one", "preset", "invert", "enhance", "linked"))
        mark = having(commands.button("contours", "Marks"), checkable=True, checked=True)
        commands["contours"].toggled.connect(mark.setChecked)
        reset = commands.button("reset")
        parts = (self.progress, self._bar, None, label(_MOUSE_TIP, "small"), tools, mark, self._framing, reset)
        return panel(row(*parts, margin=6, spacing=8))

    def _make_references(self) -> QWidget:
        self.count = label(role="dim")
        self._previous = self.commands.button("previous_hanging", "Previous")
        self._next = self.commands.button("next_hanging", "More")
        self._previous.setToolTip(f"The page before ({self.commands.key_of('previous_hanging')})")
        self._next.setToolTip(f"The next page ({self.commands.key_of('next_hanging')})")
        head = row(label("Similar cases of other patients", "heading"), None, self.count, self._previous, self._next)
        return panel(column(head, (self.wall, 1), margin=4, spacing=2))

    def _make_body(self) -> QWidget:
        body = splitter("readers.aid", {self.viewer: 3500, self.references: 6500})
        body.setHandleWidth(3)
        return body

    def _make_foot(self) -> QWidget:
        verdict = self.verdict
        verdict.rating.setFixedWidth(_RATING_WIDTH)
        words = column(verdict.headline, verdict.explanation, verdict.notes, None, spacing=2)
        foot = panel(row((words, 1), verdict.rating, self._next_case, margin=10, spacing=24))
        foot.setMinimumHeight(88)  # So that the images keep their size from step to step.
        return foot

    def _show(self) -> None:
        page = self._reading.page
        self.verdict.rating.clear()
        if not (page and page.views):
            return
        self.progress.setText(page.progress)
        self._bar.setRange(0, page.total)
        self._bar.setValue(page.finished)
        self.verdict.say(page.wording)
        self.verdict.rating.setVisible(page.is_asking)
        self._next_case.setVisible(not page.is_asking)
        self.references.setVisible(page.aid is not None)
        if page.views is not self._marks.views:
            self._marks.views = page.views
            self._is_close_up = True
            self.commands["contours"].setChecked(True)  # Or the next lesion would not be marked.
            self._hang()
            self.wall.first = 0
            self.wall.look(TileView())
        self.wall.arrange()
        self.setFocus()

    def _hang(self) -> None:
        self._framing.setText("Whole breast" if self._is_close_up else "Close-up")
        shown = []
        for view in self._marks.views:
            image = view.image
            focus = view.contour.box.grown(_CLOSE_UP_MARGIN_MM / image.spacing.xy) if self._is_close_up else None
            shown.append(Shown(image, image.header.position, focus=focus, orientation=view.orientation))
        self.viewer.hang(shown)

    def _switch_framing(self) -> None:
        self._is_close_up = not self._is_close_up
        self._hang()

    def _reset_view(self) -> None:
        self.viewer.reset()
        self.wall.look(TileView())

    def _follow_switches(self) -> None:
        self.wall.outlines = self.commands.on("contours")
        self.wall.update()

    def _show_count(self) -> None:
        places = self.wall.places
        total = len(self.cards.neighbours)
        self.count.setText(f"{places.start + 1} to {places.stop} of {total}")
        self._previous.setEnabled(places.start > 0)
        self._next.setEnabled(places.stop < total)

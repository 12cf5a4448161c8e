"""What the viewer's tools edit. Each workspace turns a gesture into its own commands, behind this."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.viewer.pane import Pane
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.polygons import clipped
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Contour, Prompt
from mammoview.model.marks import Marks
from mammoview.review.outlining import NO_PROMPT, Outlined, Outliner

Painter = Callable[[QPainter, Pane], None]


@dataclass(frozen=True, eq=False)
class ShownContour:
    key: str
    contour: Contour
    colour: str = theme.SELECTED
    caption: str = ""
    selected: bool = False
    is_anothers: bool = False
    """A colleague's. It is drawn under the reader's own, and captioned on the other side."""


@dataclass(frozen=True, eq=False)
class Handle:
    """A point on an image that can be dragged, and put back with a double click."""

    key: Hashable
    at: Array
    move: Callable[[Array], None]
    reset: Callable[[], None]
    hint: str


@dataclass(frozen=True, eq=False)
class Proposal:
    """A contour that the program suggests, and that a click within it takes."""

    contour: Contour
    take: Callable[[], None]


class Editor(QObject):
    changed = Signal()
    """There is something new to draw."""
    mark_clicked = Signal(object, object)
    """The pane, and the stored position."""

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.queue = session.queue(self)
        self.painters: list[Painter] = []
        """Each draws something more over a pane."""
        self.handle_sources: list[Callable[[Mammogram], list[Handle]]] = []
        self.proposal_sources: list[Callable[[Mammogram], list[Proposal]]] = []
        self._draft: Contour | None = None

    # What there is to draw

    def contours(self, image: Mammogram) -> Sequence[ShownContour]:
        raise NotImplementedError

    def rulers(self, image: Mammogram) -> Sequence[Array]:
        """The two ends of each."""
        return ()

    def marks(self, image: Mammogram) -> Marks:
        return Marks()

    def handles(self, image: Mammogram) -> list[Handle]:
        return [handle for source in self.handle_sources for handle in source(image)]

    def proposals(self, image: Mammogram) -> list[Proposal]:
        return [proposal for source in self.proposal_sources for proposal in source(image)]

    @property
    def draft(self) -> Contour | None:
        """The selected contour as it is being dragged."""
        return self._draft

    def selected(self, image: Mammogram) -> Contour | None:
        return next((shown.contour for shown in self.contours(image) if shown.selected), None)

    # What the tools ask for. A workspace offers only the tools whose methods its editor has.

    def select(self, key: str | None) -> None:
        """Only an editor with several contours has anything to do."""

    def prompt(self, image: Mammogram, prompt: Prompt) -> None:
        """Outline the mass at a click or in a box."""
        raise NotImplementedError

    def expect_click(self, image: Mammogram, point: Point) -> None:
        """The button is down, and that point is likely to become a prompt."""

    def mark_finding(self, image: Mammogram, prompt: Prompt) -> None:
        """One that is not a mass."""
        raise NotImplementedError

    def step_size(self, step: int) -> None:
        """Go to another of the prompt's contours."""

    def add_contour(self, image: Mammogram, contour: Contour) -> None:
        raise NotImplementedError

    def replace_contour(self, name: str, image: Mammogram, contour: Contour) -> None:
        """The selected one, as corrected by hand."""
        raise NotImplementedError

    def rule(self, image: Mammogram, ends: Array | None) -> None:
        """Add a ruler, or with None clear this image's."""
        raise NotImplementedError

    def mark(self, image: Mammogram, point: Point, *, present: bool) -> None:
        raise NotImplementedError

    def set_draft(self, contour: Contour | None) -> None:
        self._draft = contour
        self.changed.emit()

    def drawn(self, image: Mammogram, points: Array) -> None:
        with self.session.messages.reporting():
            self.add_contour(image, clipped(Contour(points), image.tissue.bounds))

    def correct(self, name: str, image: Mammogram, change: Callable[[Contour], Contour]) -> None:
        old = self.selected(image)
        if not old:
            self.session.tell("Select a finding on this image first.")
            return
        with self.session.messages.reporting():
            new = clipped(change(old), image.tissue.bounds)
            if new != old:
                self.replace_contour(name, image, new)
        self.set_draft(None)


class OneContourEditor(Editor):
    """For an image that has at most one contour, which a new one replaces."""

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent, session)
        self._outliner = Outliner(self.queue, session.messages, lambda: session.review.method)
        self.last_outlined: Outlined | None = None

    def set_contour(self, name: str, image: Mammogram, contour: Contour, origin: str) -> None:
        raise NotImplementedError

    def prompt(self, image: Mammogram, prompt: Prompt) -> None:
        self._outliner.outline(image, prompt, self._outlined)

    def step_size(self, step: int) -> None:
        last = self.last_outlined
        if not last:
            self.session.tell(NO_PROMPT)
            return
        self._outliner.step_size(
            last.image,
            last.prompt,
            step,
            current=lambda: self.selected(last.image) if last is self.last_outlined else None,
            choose=lambda contour: self.set_contour("Other candidate", last.image, contour, "automatic"),
        )

    def add_contour(self, image: Mammogram, contour: Contour) -> None:
        self.last_outlined = None
        self.set_contour("New contour", image, contour, "drawn")

    def replace_contour(self, name: str, image: Mammogram, contour: Contour) -> None:
        self.last_outlined = None
        self.set_contour(name, image, contour, "corrected")

    def _outlined(self, found: Outlined) -> None:
        self.last_outlined = found
        self.set_contour("New contour", found.image, found.contour, "automatic")

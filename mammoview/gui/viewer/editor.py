"""What the tools edit. Each workspace keeps its contours in its own way, behind this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mammoview.detection.segment import candidates
from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.viewer.pane import Pane
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.polygons import clipped
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour, Prompt
from mammoview.model.errors import MammoviewError


@dataclass(frozen=True, eq=False)
class Outline:
    key: str
    contour: Contour
    colour: str = theme.SELECTED
    text: str = ""
    selected: bool = False


@dataclass(eq=False)
class _Sizes:
    """The ranked contours of the last prompt."""

    image: Mammogram
    seen: list[Contour]
    rest: Iterator[Contour]
    complete: bool = False


class Editor(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.draft: Contour | None = None
        """The selected contour as it is being dragged."""
        self.lane = session.lane(owner=self)
        self.rulers: dict[tuple[str, int], list[Array]] = {}
        """By image and slice. They last until the case changes."""
        self._sizes: _Sizes | None = None

    def outlines(self, image: Mammogram) -> Sequence[Outline]:
        raise NotImplementedError

    def create(self, image: Mammogram, contour: Contour, origin: str) -> None:
        raise NotImplementedError

    def holds_mass(self, image: Mammogram, contour: Contour) -> bool:
        """Asked off the GUI thread, of each prompt's outline. Only an editor that gives verdicts needs to know."""
        return True

    def found_no_mass(self, image: Mammogram, contour: Contour) -> None:
        raise NotImplementedError

    def replace(self, name: str, image: Mammogram, contour: Contour, *, by_hand: bool) -> None:
        """Give the selected outline a new contour."""
        raise NotImplementedError

    def select(self, key: str | None) -> None:
        """Only an editor with several outlines has anything to do."""

    def toggle_mark(self, pane: Pane, point: Array) -> None:
        """Only an editor that shows calcifications has anything to do."""

    def paint(self, painter: QPainter, pane: Pane) -> None:
        """Draw more than the outlines."""

    def selected(self, image: Mammogram) -> Contour | None:
        return next((outline.contour for outline in self.outlines(image) if outline.selected), None)

    def rule(self, image: Mammogram, ends: Array | None) -> None:
        """Add a ruler, or with None clear this image's."""
        key = image.identity, image.frame
        self.rulers[key] = [] if ends is None else [*self.rulers.get(key, []), ends]
        self.changed.emit()

    def set_draft(self, contour: Contour | None) -> None:
        self.draft = contour
        self.changed.emit()

    def drawn(self, image: Mammogram, points: Array) -> None:
        self.attempt(lambda: self.create(image, clipped(Contour(points), image.tissue.bounds), "drawn"))

    def correct(self, name: str, image: Mammogram, change: Callable[[Contour], Contour]) -> None:
        self.draft = None
        if contour := self.selected(image):
            self.attempt(lambda: self._corrected(name, image, contour, clipped(change(contour), image.tissue.bounds)))
        else:
            self.session.tell("Select a lesion on this image first.")
        self.changed.emit()

    def attempt(self, step: Callable[[], object]) -> None:
        try:
            step()
        except MammoviewError as error:
            self.session.report(error)

    def prompt(self, image: Mammogram, prompt: Prompt) -> None:
        """Never superseded: every click on a mass gives its lesion, even if the reader has moved on."""
        method = self.session.method

        def outline() -> tuple[_Sizes, bool]:
            found = candidates(image.tissue, prompt, method)
            best = next(found)
            return _Sizes(image, [best], found), self.holds_mass(image, best)

        def done(result: tuple[_Sizes, bool]) -> None:
            self._sizes, is_mass = result
            if is_mass:
                self.create(image, self._sizes.seen[0], "automatic")
            else:
                self.found_no_mass(image, self._sizes.seen[0])

        self.lane.add(outline, done)

    def step_size(self, step: int) -> None:
        sizes = self._sizes
        if not sizes or self.selected(sizes.image) not in sizes.seen:
            self.session.tell("Click a mass or box it first. This then steps through other sizes of its contour.")
            return

        def show(more: list[Contour]) -> None:
            sizes.seen += more
            sizes.complete = True
            if (current := self.selected(sizes.image)) and current in sizes.seen:
                index = (sizes.seen.index(current) + step) % len(sizes.seen)
                if sizes.seen[index] != current:
                    self.replace("Other candidate", sizes.image, sizes.seen[index], by_hand=False)
                self.session.tell(f"Candidate {index + 1} of {len(sizes.seen)}" + " (the best guess)" * (not index))

        show([]) if sizes.complete else self.lane.add(lambda: list(sizes.rest), show)

    def _corrected(self, name: str, image: Mammogram, old: Contour, new: Contour) -> None:
        if new != old:
            self.replace(name, image, new, by_hand=True)

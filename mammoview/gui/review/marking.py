"""The reader's lesions, as the viewer's tools see and change them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPainter

from mammoview.gui import theme
from mammoview.gui.session import Session
from mammoview.gui.viewer.editor import Editor, Outline
from mammoview.gui.viewer.overlays import draw_caption, draw_line
from mammoview.gui.viewer.pane import Pane
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.labels import OF_THE_MASS
from mammoview.model.lesion import Lesion
from mammoview.retrieval.answer import NO_MASS_HEADLINE
from mammoview.retrieval.measured import outlined_on
from mammoview.review.hanging import Slot


@dataclass(frozen=True, eq=False)
class NoMass:
    """Where the last prompt found no mass. It is not stored, unless the reader keeps it."""

    image: Mammogram
    contour: Contour


class Marking(Editor):
    mark_clicked = Signal(object, object)

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent, session)
        self.images: Callable[[], dict[str, tuple[Slot, Mammogram]]] = dict
        """The decoded images of the case, by identity."""
        self.painters: list[Callable[[QPainter, Pane], None]] = []
        self.answered: set[str] = set()
        """In teaching mode, the lesions for which the reader has committed to an answer."""
        self.no_mass: NoMass | None = None
        self._selected = self._before = ""
        session.desk_changed.connect(self.changed)
        session.commands.switched.connect(self.changed)

    @property
    def lesion(self) -> Lesion | None:
        """The selected one."""
        return next((lesion for lesion in self.lesions() if lesion.id == self._selected), None)

    @property
    def selected_before(self) -> str:
        return self._before

    def lesions(self) -> list[Lesion]:
        """Those of the case and its prior that the reader may see, oldest first."""
        desk, blind = self.session.desk, self.session.commands.on("blind")
        found = [
            one for image in self.images() for one in desk.lesions(image) if not blind or one.author == desk.author
        ]
        return sorted(found, key=lambda lesion: (lesion.created, lesion.id))

    def slot_of(self, lesion: Lesion) -> Slot:
        return self.images()[lesion.image][0]

    def image_of(self, lesion: Lesion) -> Mammogram:
        """Some slice of its image."""
        return self.images()[lesion.image][1]

    def name_of(self, lesion: Lesion) -> str:
        number = [one.id for one in self.lesions()].index(lesion.id) + 1
        prior = "prior" * self.slot_of(lesion).is_prior
        author = lesion.author * (lesion.author != self.session.desk.author)
        name = str(number) if author else f"Lesion {number}"  # The list is narrow.
        return " · ".join(filter(None, (name, self.image_of(lesion).header.position, prior, author)))

    def concealed(self, lesion: Lesion) -> bool:
        """Whether diagnoses are still hidden for it."""
        return self.session.commands.on("teach") and lesion.id not in self.answered

    def other_views(self, lesion: Lesion) -> list[Lesion]:
        """The same mass on the study's other images: one contour an image, by the same reader if possible."""
        mates = [one for one in self.lesions() if lesion.mass and one.mass == lesion.mass and one.image != lesion.image]
        mates = [one for one in mates if self.slot_of(one).is_prior == self.slot_of(lesion).is_prior]
        return list(
            {
                one.image: one for one in sorted(mates, key=lambda one: (one.approved, one.author == lesion.author))
            }.values()
        )

    def outlines(self, image: Mammogram) -> list[Outline]:
        outlines = []
        for number, lesion in enumerate(self.lesions(), 1):
            if (lesion.image, lesion.frame) == (image.identity, image.frame):
                selected, own = lesion.id == self._selected, lesion.author == self.session.desk.author
                colour = theme.SELECTED if selected else theme.UNSELECTED if own else theme.OTHER_READER
                outlines.append(
                    Outline(lesion.id, lesion.contour, colour, f"{number}{' ✓' * lesion.approved}", selected)
                )
        return outlines

    def select(self, key: str | None) -> None:
        self.no_mass = None
        if (key or "") != self._selected:
            self._before, self._selected, self.draft = self._selected or self._before, key or "", None
        self.changed.emit()

    def create(self, image: Mammogram, contour: Contour, origin: str) -> None:
        # A second click may come before the first is answered.
        if origin == "automatic" and any(o.contour == contour for o in self.outlines(image)):
            return
        lesion = self.session.desk.add(image, contour, origin)
        if image.identity in self.images():
            self.select(lesion.id)
        self.session.edited()

    def holds_mass(self, image: Mammogram, contour: Contour) -> bool:
        return outlined_on(image, contour).holds_mass()

    def found_no_mass(self, image: Mammogram, contour: Contour) -> None:
        if image.identity in self.images():
            self.select(None)
            self.no_mass = NoMass(image, contour)
            self.changed.emit()

    def keep_no_mass(self) -> None:
        if self.no_mass:
            self.create(self.no_mass.image, self.no_mass.contour, "automatic")

    def replace(self, name: str, image: Mammogram, contour: Contour, *, by_hand: bool) -> None:
        if lesion := self.lesion:
            if by_hand:
                self._selected = self.session.desk.correct(name, lesion, contour).id
            else:
                self.session.desk.put(name, lesion.changed(contour=contour))
            self.session.edited()

    def relabel(self, **labels: str) -> None:
        if not (lesion := self.lesion):
            self.session.tell("Select a lesion first.")
            return
        shared = {name: word for name, word in labels.items() if name in OF_THE_MASS}
        changes = [
            (lesion, labels),
            *((view, shared) for view in self.other_views(lesion) if view.author == lesion.author),
        ]
        changed = [
            one.changed(labels=replace(one.labels, **words))
            for one, words in changes
            if replace(one.labels, **words) != one.labels
        ]
        if changed:
            self.session.desk.put("Label", *changed)
            self.session.edited()

    def delete(self) -> None:
        if lesion := self.lesion:
            self.session.desk.remove(lesion)
            self.session.edited()

    def toggle_mark(self, pane: Pane, point: Array) -> None:
        self.mark_clicked.emit(pane, point)

    def paint(self, painter: QPainter, pane: Pane) -> None:
        if self.no_mass and pane.image and _slice_of(pane.image) == _slice_of(self.no_mass.image):
            draw_line(painter, pane, self.no_mass.contour.points, theme.TEXT, closed=True, dashed=True)
            draw_caption(painter, pane, self.no_mass.contour, NO_MASS_HEADLINE, theme.TEXT)
        for paint in self.painters:
            paint(painter, pane)


def _slice_of(image: Mammogram) -> tuple[str, int]:
    return image.identity, image.frame

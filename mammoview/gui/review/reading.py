"""The case being read: its hangings, the loading of its images, and the loading ahead of the next."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from mammoview.exchange.lesion_table import Skipped
from mammoview.gui.review.intake import Intake
from mammoview.gui.session import Session
from mammoview.gui.viewer.pane import Shown
from mammoview.gui.viewer.viewer import Viewer
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.lesion import Lesion
from mammoview.review.hanging import FAMILIES, Hanging, Slot, hangings
from mammoview.review.matches import table_lesions
from mammoview.review.worklist import Case, View

Loaded = tuple[Mammogram, list[Lesion | Skipped]]
_SLICES_AHEAD = 3


class Reading(QObject):
    case_changed = Signal()
    changed = Signal()
    """The hanging or a slice has changed, or an image has arrived."""

    def __init__(self, parent: QObject, session: Session, intake: Intake, viewer: Viewer) -> None:
        super().__init__(parent)
        self._session, self._intake, self._viewer = session, intake, viewer
        self._now, self._ahead = session.lane(2, self), session.lane(owner=self)
        self.case: Case | None = None
        self.prior: Case | None = None
        self.upcoming: Case | None = None
        self.steps: list[Hanging] = []
        self.step = 0
        self.known: dict[str, tuple[Slot, Mammogram]] = {}
        """By identity, the images of this case and its prior that have been decoded."""
        self._frames: dict[View, int] = {}
        self._offered: set[tuple[View, int]] = set()
        self._scrolling = False

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.steps[self.step].slots if self.steps else ()

    def frame_of(self, view: View) -> int:
        first = view.records[0].frame if view.records else view.header.frames // 2
        return self._frames.get(view, min(first, view.header.frames - 1))

    def open(self, case: Case, upcoming: Case | None) -> None:
        self.case, self.upcoming, self.prior = case, upcoming, self._intake.worklist.prior(case)
        self.known, self._frames, self._offered = {}, {}, set()
        self.steps = hangings(case, self.prior)
        self._session.desk.refresh()
        self._session.match_library_to(synthetic=case.header.synthetic)
        self.case_changed.emit()
        self.hang(0)

    def refresh(self, upcoming: Case | None) -> None:
        """The scan has found more. The panes only change if what they should show has."""
        if not self.case or self._intake.worklist.find(self.case.key) is not self.case:
            return
        new_upcoming, self.upcoming, self.prior = (
            upcoming is not self.upcoming,
            upcoming,
            self._intake.worklist.prior(self.case),
        )
        steps, current = hangings(self.case, self.prior), self.steps[self.step]
        if steps != self.steps:
            self.steps, self.step = steps, steps.index(current) if self.step and current in steps else 0
            self.hang(self.step) if self.slots != current.slots else self.changed.emit()
        elif new_upcoming:
            self._load_ahead()

    def reload(self) -> None:
        self._session.images.clear()
        if self.case:
            self.known = {}
            self.hang(self.step)

    def hang(self, step: int) -> None:
        if not self.steps:
            return
        self.step, self._scrolling = step % len(self.steps), False
        self._now.drop()
        self._ahead.drop()
        ready = [self._session.images.ready(slot.view, self.frame_of(slot.view)) for slot in self.slots]
        self._viewer.hang([self._shown(slot, image) for slot, image in zip(self.slots, ready)])
        for index, slot in enumerate(self.slots):
            if not ready[index]:
                preview = partial(self._session.images.preview, slot.view, self.frame_of(slot.view))
                self._now.add(preview, partial(self._previewed, index), lambda error: None)
        for index, image in enumerate(ready):
            self._load(index, image)
        self.changed.emit()
        self._load_ahead()

    def hang_family(self, family: str) -> None:
        """Its first hanging that shows the image under the cursor or, if one of it is up, its next."""
        members = [index for index, step in enumerate(self.steps) if step.family == family]
        if not members:
            self._session.tell(f"This case has no images for “{FAMILIES[family]}”.")
        elif self.step in members:
            self.hang(members[(members.index(self.step) + 1) % len(members)])
        else:
            active = self.slots[self._active] if self.slots else None
            self.hang(next((index for index in members if active in self.steps[index].slots), members[0]))

    def reveal(self, lesion: Lesion) -> None:
        """Bring a lesion's image and slice on screen."""
        if lesion.image in self.known:
            slot = self.known[lesion.image][0]
            if slot not in self.slots or self.frame_of(slot.view) != lesion.frame:
                self._frames[slot.view] = lesion.frame
                self.hang(
                    next((i for i, step in enumerate(self.steps) if slot in step.slots), self.step)
                    if slot not in self.slots
                    else self.step
                )

    @property
    def volume(self) -> int | None:
        """The pane whose slices scroll: the active one if it can."""
        volumes = [index for index, slot in enumerate(self.slots) if slot.view.header.frames > 1]
        return self._active if self._active in volumes else next(iter(volumes), None)

    def scroll_by(self, slices: int) -> None:
        if self.volume is not None:
            self.scroll_to(self.frame_of(self.slots[self.volume].view) + slices)

    def scroll_to(self, frame: int) -> None:
        """However fast the wheel turns, one slice is decoded at a time, and always the one now wanted."""
        if (index := self.volume) is not None:
            view = self.slots[index].view
            self._frames[view] = min(max(frame, 0), view.header.frames - 1)
            self._ahead.drop()
            ready = self._session.images.ready(view, self._frames[view])
            if ready or not self._scrolling:
                self._scrolling |= not ready
                self._load(index, ready)
            self.changed.emit()

    @property
    def _active(self) -> int:
        return self._viewer.panes.index(self._viewer.active) if self._viewer.active in self._viewer.panes else 0

    def _shown(self, slot: Slot, image: Mammogram | None, waiting: str = "Loading…") -> Shown:
        header = (image or slot.view).header
        case = self.prior if slot.is_prior else self.case
        lines = header.patient_name, header.patient or header.path.name, case.date if case else ""
        return Shown(image, header.position or "Image", waiting, tuple(filter(None, lines)), ("PRIOR",) * slot.is_prior)

    def _previewed(self, index: int, image: Mammogram | None) -> None:
        if image and not self._viewer.panes[index].image:
            self._viewer.replace(index, self._shown(self.slots[index], image))

    def _decode(self, view: View, frame: int) -> Loaded:
        image = self._session.images.load(view, frame)
        return image, [] if (view, frame) in self._offered else [one for _, one in table_lesions(image, view.records)]

    def _load(self, index: int, ready: Mammogram | None) -> None:
        slot = self.slots[index]
        frame = self.frame_of(slot.view)

        def arrived(loaded: Loaded) -> None:
            self._scrolling &= bool(ready)
            wanted, pane = self.frame_of(slot.view), self._viewer.panes[index]
            if pane.image is not loaded[0] and not (pane.ready and pane.ready.frame == wanted != frame):
                self._viewer.replace(index, self._shown(slot, loaded[0]))
            self._note(slot, loaded)
            if wanted != frame:
                self.scroll_to(wanted)
            else:
                self._load_ahead()

        def failed(error: BaseException) -> None:
            self._scrolling = False
            self._viewer.replace(index, self._shown(slot, None, self._session.describe(error, named=False)))
            self._session.report(error)

        if ready and (not slot.view.records or (slot.view, frame) in self._offered):
            arrived((ready, []))
        else:
            self._now.add(partial(self._decode, slot.view, frame), arrived, failed)

    def _note(self, slot: Slot, loaded: Loaded) -> None:
        image, lesions = loaded
        if not (slot.is_prior and image.identity in self.known and not self.known[image.identity][0].is_prior):
            self.known[image.identity] = slot, image  # A copy filed under an earlier study is still the current image.
        self._offered.add((slot.view, image.frame))
        self._session.desk.offer(one for one in lesions if isinstance(one, Lesion))
        for one in (one for one in lesions if isinstance(one, Skipped)):
            self._session.warn("A lesion of the table cannot be shown.", [one])
        self.changed.emit()
        if (
            self.case
            and len(self.case.views) > 1
            and slot.view in self.case.views
            and image.header.side != slot.view.header.side
        ):
            # The side was only to be had from the picture, and the case can now be hung by it.
            header = replace(slot.view.header, side=image.header.side, inferred=True)
            self.case.views[self.case.views.index(slot.view)] = replace(slot.view, header=header)
            self._now.add(lambda: None, lambda _: self.refresh(self.upcoming))

    def _load_ahead(self) -> None:
        """Only once the panes are full, so that it never competes with what the reader is waiting for."""
        if self._now.busy:
            return
        self._ahead.drop()
        for slot, frame, own in self._wanted_next():
            if own and not any(slot == seen for seen, _ in self.known.values()):
                self._ahead.add(partial(self._decode, slot.view, frame), partial(self._note, slot), lambda error: None)
            elif not self._session.images.ready(slot.view, frame):
                self._ahead.add(partial(self._session.images.load, slot.view, frame), None, lambda error: None)

    def _wanted_next(self) -> Iterator[tuple[Slot, int, bool]]:
        """Each with whether it belongs to this reading. A failure here is reported when the image is asked for."""
        if self.volume is not None:
            slot = self.slots[self.volume]
            near = (self.frame_of(slot.view) + way * n for n in range(1, _SLICES_AHEAD + 1) for way in (1, -1))
            yield from ((slot, frame, True) for frame in near if 0 <= frame < slot.view.header.frames)
        for slot in hangings(self.upcoming)[0].slots if self.upcoming else ():
            yield slot, self.frame_of(slot.view), False
        later = dict.fromkeys(
            slot for step in self.steps[self.step + 1 :] for slot in step.slots if slot not in self.slots
        )
        yield from ((slot, self.frame_of(slot.view), True) for slot in list(later)[: self._room_for()])

    def _room_for(self) -> int:
        """How many more images fit in memory without pushing out the next case."""
        largest = max(slot.view.header.rows * slot.view.header.columns for slot in self.slots) * 3
        return min(max(self._session.images.budget // largest - 2 * len(self.slots), 0), 8)

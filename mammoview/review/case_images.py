"""The open case's images: which are hung, at which slice, and loading them and the next case ahead.

Decoding a JPEG 2000 case in full takes longer than a quick reader stays on it. So the work is done in this order:

1. The first picture of each pane, which is a preview if the format has one.
2. The previews of the next case and, beside them, the full images behind the panes' previews.
3. In full: the nearest slices, the next case, and the other hangings of this one.

Going on drops whatever has not begun.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from psygnal import Signal

from mammoview.batch.background import Background, WorkQueue, ignore
from mammoview.imaging.formats.jpeg2000 import spare_a_core
from mammoview.imaging.mammogram import Mammogram
from mammoview.review.hanging import FAMILIES, Hanging, Slot, hangings
from mammoview.review.images import ImageCache
from mammoview.review.worklist import Case, View

_SLICES_AHEAD = 3
_MOST_IMAGES_AHEAD = 8
_BYTES_A_PIXEL = 3


@dataclass(frozen=True, eq=False)
class HungImage:
    """What one pane shows."""

    slot: Slot
    image: Mammogram | None = None
    """None while it loads. It may be a reduced preview."""
    error: BaseException | None = None


class CaseImages:
    hung = Signal()
    """All of `panes` are new."""
    pane_changed = Signal(int)
    steps_changed = Signal()
    """The hangings on offer, or the slice that is wanted."""
    decoded = Signal(Slot, Mammogram)
    """An image of the case or its prior is ready, whether or not it is hung."""

    def __init__(self, background: Background, cache: ImageCache) -> None:
        self._cache = cache
        self._messages = background.messages
        self._for_panes = background.queue(threads=2)
        # One at a time, since such a decode uses every core and cannot be stopped when the reader goes on.
        self._behind_previews = background.queue(gives_way=True)
        self._ahead = background.queue(threads=2, gives_way=True)
        self.case: Case | None = None
        self.prior: Case | None = None
        self.steps: list[Hanging] = []
        self.step = 0
        self.panes: list[HungImage] = []
        self.active = 0
        """The pane under the cursor."""
        self._upcoming: Case | None = None
        self._frames: dict[Path, int] = {}
        self._announced: set[Slot] = set()
        self._decoding_a_slice: set[int] = set()
        """By the panes' numbers."""

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.steps[self.step].slots if self.steps else ()

    @property
    def on_screen(self) -> list[Mammogram]:
        """The panes' images, as far as they are there in full."""
        return [pane.image for pane in self.panes if pane.image and not pane.image.is_preview]

    @property
    def volume(self) -> int | None:
        """The pane whose slices scroll: the active one if it can."""
        volumes = [index for index, slot in enumerate(self.slots) if slot.view.header.frames > 1]
        return self.active if self.active in volumes else next(iter(volumes), None)

    def frame_of(self, view: View) -> int:
        first = view.records[0].frame if view.records else view.header.frame_at(view.header.frames // 2)
        return self._frames.get(view.header.path, min(first, view.header.frames - 1))

    def open(self, case: Case, prior: Case | None, upcoming: Case | None) -> None:
        self.case = case
        self.prior = prior
        self._upcoming = upcoming
        self._frames = {}
        self._announced = set()
        self._cache.forget_if_changed([*case.views, *(prior.views if prior else [])])
        self.steps = hangings(case, prior)
        self.hang(0)

    def follow_worklist(self, prior: Case | None, upcoming: Case | None) -> None:
        """The scan has found more. The panes only change if what they should show has."""
        has_new_upcoming = upcoming is not self._upcoming
        self.prior = prior
        self._upcoming = upcoming
        if self._update_steps() or has_new_upcoming:
            self._load_more()

    def reload(self) -> None:
        self._cache.clear()
        self._announced = set()
        self.hang(self.step)

    def hang(self, step: int) -> None:
        if not self.steps:
            return
        self.step = step % len(self.steps)
        self.active = 0
        self._decoding_a_slice = set()
        self._for_panes.drop()
        self._behind_previews.drop()
        self._ahead.drop()
        self.panes = [HungImage(slot, self._cache.best(slot.view, self.frame_of(slot.view))) for slot in self.slots]
        self.hung.emit()
        self.steps_changed.emit()

        for index, pane in enumerate(self.panes):
            if not pane.image:
                self._load(index, self._cache.first_picture, self._for_panes)
        for pane in self.panes:
            if pane.image and not pane.image.is_preview:
                self._announce(pane.slot, pane.image)
        self._load_more()

    def hang_family(self, family: str) -> None:
        """Its first hanging that shows the image under the cursor or, if one of it is up, its next."""
        members = [index for index, step in enumerate(self.steps) if step.family == family]
        if not members:
            self._messages.tell(f"This case has no images for “{FAMILIES[family]}”.")
        elif self.step in members:
            self.hang(members[(members.index(self.step) + 1) % len(members)])
        else:
            showing_it = [index for index in members if self.slots[self.active] in self.steps[index].slots]
            self.hang((showing_it or members)[0])

    def hang_alone(self, path: Path) -> None:
        for index, step in enumerate(self.steps):
            if step.family == "single" and step.slots[0].view.header.path == path:
                self.hang(index)

    def bring_up(self, slot: Slot, frame: int) -> None:
        """Put that slice of that image on screen, if it is not."""
        if slot in self.slots and self.frame_of(slot.view) == frame:
            return
        self._frames[slot.view.header.path] = frame
        showing_it = [index for index, step in enumerate(self.steps) if slot in step.slots]
        self.hang(showing_it[0] if showing_it and self.step not in showing_it else self.step)

    def scroll_by(self, slices: int) -> None:
        if self.volume is not None:
            view = self.slots[self.volume].view
            self.scroll_to(view.header.place_of(self.frame_of(view)) + slices)

    def scroll_to(self, place: int) -> None:
        """To a place in the stack of slices, which need not be the frame of that number."""
        if self.volume is not None:
            header = self.slots[self.volume].view.header
            self._frames[header.path] = header.frame_at(place)
            self._ahead.drop()
            self._show_wanted_slice(self.volume)
            self.steps_changed.emit()

    def _show_wanted_slice(self, index: int) -> None:
        """However fast the wheel turns, one slice is decoded at a time, and always the one now wanted."""
        view = self.slots[index].view
        if image := self._cache.ready(view, self.frame_of(view)):
            self._show(index, HungImage(self.slots[index], image))
            self._load_more()
        elif index not in self._decoding_a_slice:
            self._decoding_a_slice.add(index)
            self._load(index, self._cache.load, self._for_panes)

    def _update_steps(self) -> bool:
        """Returns whether they have changed."""
        if not self.case:
            return False
        steps = hangings(self.case, self.prior)
        if steps == self.steps:
            return False
        current = self.steps[self.step]
        self.step = steps.index(current) if self.step and current in steps else 0
        self.steps = steps
        if self.slots == current.slots:
            self.steps_changed.emit()
        else:
            self.hang(self.step)
        return True

    def _load(self, index: int, decode: Callable[[View, int], Mammogram], queue: WorkQueue) -> None:
        view = self.slots[index].view
        work = partial(decode, view, self.frame_of(view))
        queue.submit(work, partial(self._loaded, index), partial(self._failed, index))

    def _loaded(self, index: int, image: Mammogram) -> None:
        if not image.is_preview:
            self._take_full_image(index, image)
        elif not self.panes[index].image:
            self._show(index, HungImage(self.slots[index], image))
        self._load_more()

    def _take_full_image(self, index: int, image: Mammogram) -> None:
        self._decoding_a_slice.discard(index)
        slot = self.slots[index]
        wanted = self.frame_of(slot.view)
        shown = self.panes[index].image
        shows_wanted_slice = shown is not None and not shown.is_preview and shown.frame == wanted
        if not shows_wanted_slice:
            self._show(index, HungImage(slot, image))
            if image.frame != wanted:
                self._show_wanted_slice(index)
        self._announce(slot, image)

    def _failed(self, index: int, error: BaseException) -> None:
        self._decoding_a_slice.discard(index)
        self._show(index, HungImage(self.slots[index], error=error))
        self._messages.report(error)
        self._load_more()

    def _show(self, index: int, content: HungImage) -> None:
        if content.error or content.image is not self.panes[index].image:
            self.panes[index] = content
            self.pane_changed.emit(index)

    def _announce(self, slot: Slot, image: Mammogram) -> None:
        if slot in self._announced:
            return
        self._announced.add(slot)
        self.decoded.emit(slot, image)

        views = self.case.views if self.case else []
        if len(views) > 1 and slot.view in views and image.header.side != slot.view.header.side:
            # The side was only to be had from the picture, and the case can now be hung by it.
            index = views.index(slot.view)
            header = replace(slot.view.header, side=image.header.side, inferred=True)
            views[index] = replace(views[index], header=header)
            self._update_steps()

    def _load_more(self) -> None:
        """Only once every pane has a picture, so that it never competes with what the reader is waiting for."""
        if self._for_panes.busy or not self.steps:
            return
        previews = [index for index, pane in enumerate(self.panes) if pane.image and pane.image.is_preview]
        if previews and not self._behind_previews.busy:
            # A click needs the full image, and is likeliest under the cursor.
            index = self.active if self.active in previews else previews[0]
            self._load(index, self._cache.load, self._behind_previews)

        self._ahead.drop()
        if previews:
            self._load_ahead(self._next_case(), self._cache.preview)
        else:
            self._load_ahead(self._nearest_slices(), self._cache.load)
            self._load_ahead(self._next_case(), self._cache.preview)
            self._load_ahead(self._next_case(), self._cache.load)
            self._load_other_hangings()

    def _load_ahead(self, slices: Iterable[tuple[View, int]], decode: Callable[[View, int], object]) -> None:
        """A failure here is reported when the image is asked for."""
        for view, frame in slices:
            if not self._cache.ready(view, frame):
                self._ahead.submit(partial(_sparing_a_core, decode, view, frame), ignore, ignore)

    def _load_other_hangings(self) -> None:
        later_steps = self.steps[self.step + 1 :] + self.steps[: self.step]
        others = dict.fromkeys(slot for step in later_steps for slot in step.slots if slot not in self.slots)
        for slot in list(others)[: self._room_for_more()]:
            frame = self.frame_of(slot.view)
            if slot not in self._announced or not self._cache.ready(slot.view, frame):
                self._ahead.submit(partial(self._cache.load, slot.view, frame), partial(self._announce, slot), ignore)

    def _nearest_slices(self) -> Iterator[tuple[View, int]]:
        if self.volume is not None:
            view = self.slots[self.volume].view
            here = view.header.place_of(self.frame_of(view))
            for distance in range(1, _SLICES_AHEAD + 1):
                for place in (here + distance, here - distance):
                    if 0 <= place < view.header.frames:
                        yield view, view.header.frame_at(place)

    def _next_case(self) -> Iterator[tuple[View, int]]:
        """Its first hanging."""
        if self._upcoming:
            for slot in hangings(self._upcoming)[0].slots:
                yield slot.view, self.frame_of(slot.view)

    def _room_for_more(self) -> int:
        """How many more images fit in memory without pushing out the next case."""
        largest = max(slot.view.header.rows * slot.view.header.columns for slot in self.slots) * _BYTES_A_PIXEL
        return min(max(self._cache.budget // largest - 2 * len(self.slots), 0), _MOST_IMAGES_AHEAD)


def _sparing_a_core(decode: Callable[[View, int], object], view: View, frame: int) -> None:
    """Two run at once. With far more threads than cores, the one that has the interpreter waits for a core."""
    spare_a_core()
    decode(view, frame)

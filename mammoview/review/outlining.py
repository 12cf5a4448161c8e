"""Contours from a click or a box, worked out in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mammoview.batch.background import Failed, WorkQueue, ignore
from mammoview.detection.segment import candidates, segment
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Point
from mammoview.model.contour import Box, Contour, Prompt
from mammoview.model.messages import Messages
from mammoview.retrieval.measured import outlined_on

NO_PROMPT = "Click a mass or box it first. This then steps through other sizes of its contour."


@dataclass(frozen=True, eq=False)
class Outlined:
    image: Mammogram
    prompt: Prompt
    contour: Contour
    holds_mass: bool

    def repeats(self, contour: Contour) -> bool:
        """A click within a contour means that one. A box may mean something else in it."""
        if isinstance(self.prompt, Box):
            return contour == self.contour
        return contour == self.contour or contour.contains(np.array(self.prompt))


@dataclass(frozen=True)
class _Request:
    image: Mammogram
    prompt: Prompt
    method: str


class Outliner:
    """Answers come in the order of asking, and none is dropped for a later one: every click gives its contour."""

    def __init__(self, queue: WorkQueue, messages: Messages, method: Callable[[], str]) -> None:
        self.queue = queue
        self._messages = messages
        self._method = method
        self._expected: dict[_Request, Outlined] = {}
        self._last_sizes: dict[_Request, list[Contour]] = {}

    def outline(
        self,
        image: Mammogram,
        prompt: Prompt,
        done: Callable[[Outlined], object],
        failed: Failed | None = None,
        *,
        check_for_mass: bool = False,
    ) -> None:
        request = _Request(image, prompt, self._method())
        self.queue.submit(partial(self._outlined, request, check_for_mass=check_for_mass), done, failed)

    def expect(self, image: Mammogram, click: Point) -> None:
        """The button has gone down. A finger takes longer to lift than the networks take, so they start now."""
        request = _Request(image, click, self._method())

        def work() -> None:
            self._expected = {request: self._outlined(request, check_for_mass=True)}

        self.queue.submit(work, ignore, ignore)  # A failure comes again, and is reported, if it is a click.

    def _outlined(self, request: _Request, *, check_for_mass: bool) -> Outlined:
        """On the queue's one thread."""
        if expected := self._expected.pop(request, None):
            return expected
        contour = segment(request.image.tissue, request.prompt, request.method)
        holds_mass = outlined_on(request.image, contour).holds_mass() if check_for_mass else True
        return Outlined(request.image, request.prompt, contour, holds_mass)

    def step_size(
        self,
        image: Mammogram,
        prompt: Prompt,
        step: int,
        current: Callable[[], Contour | None],
        choose: Callable[[Contour], object],
    ) -> None:
        """Go to another of the prompt's contours. `current` is asked when they are ready, since it may have changed."""
        request = _Request(image, prompt, self._method())

        def go(sizes: list[Contour]) -> None:
            self._last_sizes = {request: sizes}
            if not (contour := current()):
                return
            nearest = min(range(len(sizes)), key=lambda index: abs(sizes[index].area - contour.area))
            index = (nearest + step) % len(sizes)
            if sizes[index] != contour:
                choose(sizes[index])
            remark = " (the best guess)" if index == 0 else ""
            self._messages.tell(f"Candidate {index + 1} of {len(sizes)}{remark}")

        if request in self._last_sizes:
            go(self._last_sizes[request])
        else:
            self.queue.submit(lambda: list(candidates(image.tissue, prompt, request.method)), go)

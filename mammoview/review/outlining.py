"""Contours from a click or a box, worked out in the background."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mammoview.batch.background import Failed, WorkQueue
from mammoview.detection.segment import candidates, segment
from mammoview.imaging.mammogram import Mammogram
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
        method = self._method()

        def work() -> Outlined:
            contour = segment(image.tissue, prompt, method)
            holds_mass = outlined_on(image, contour).holds_mass() if check_for_mass else True
            return Outlined(image, prompt, contour, holds_mass)

        self.queue.submit(work, done, failed)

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

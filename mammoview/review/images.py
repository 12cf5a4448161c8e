"""Decoded images for reading, within a fixed budget of memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mammoview.imaging.files import ImageFile, file_state
from mammoview.imaging.kept_files import kept_file
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.viewport import Orientation, Viewport
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError
from mammoview.model.spacing import Spacing
from mammoview.review.worklist import View
from mammoview.store.arrangements import file_key

REPLACED = "has been replaced by another image since it was listed; open the folder again"
_Key = tuple[Path, int, tuple[tuple[str, Any], ...]]


class ImageCache:
    """Safe to use from several threads. `supplied` gives the spacing that the user set for an image, if any."""

    budget = 560 << 20

    def __init__(self, supplied: Callable[[Mammogram], Spacing | None] = lambda image: None) -> None:
        self._supplied = supplied
        self._held: OrderedDict[_Key, Mammogram] = OrderedDict()
        self._busy: dict[tuple[_Key, bool], threading.Lock] = {}
        self._states: dict[Path, tuple[int, ...]] = {}
        """Of each file, from before anything of it was decoded."""
        self._lock = threading.Lock()
        self._generation = 0

    def best(self, view: View, frame: int) -> Mammogram | None:
        """What is in memory of it, which may be only a preview."""
        with self._lock:
            key = _key(view, frame)
            if key in self._held:
                self._held.move_to_end(key)
            return self._held.get(key)

    def ready(self, view: View, frame: int) -> Mammogram | None:
        """The full image, if it is in memory."""
        image = self.best(view, frame)
        return None if image and image.is_preview else image

    def load(self, view: View, frame: int) -> Mammogram:
        """The full image, decoded once however many threads ask, with all that drawing it needs already worked out."""
        key = _key(view, frame)
        with self._turn(key, is_preview=False) as generation:
            image = self.ready(view, frame) or self._prepared(self._file_of(view).read(frame))
            self._keep(key, image, generation)
            return image

    def preview(self, view: View, frame: int) -> Mammogram | None:
        """None if the format has no quick decode. If the full image is in memory already, then that."""
        key = _key(view, frame)
        # If the file is at fault, the full decode will say how.
        with self._turn(key, is_preview=True) as generation, suppress(FileError):
            if held := self.best(view, frame):
                return held
            if reduced := self._file_of(view).read_reduced(frame):
                preview = self._prepared(reduced)
                self._keep(key, preview, generation)
                return preview
        return None

    def first_picture(self, view: View, frame: int) -> Mammogram:
        """Whatever can be shown soonest: a preview if the format has one, and otherwise the full image."""
        return self.preview(view, frame) or self.load(view, frame)

    def clear(self) -> None:
        with self._lock:
            self._held.clear()
            self._generation += 1

    def forget_if_changed(self, views: Iterable[View]) -> None:
        """A file may have been written again since it was decoded ahead. One that has gone is still shown."""
        for path in {view.header.path for view in views if view.header.path in self._states}:
            with suppress(FileError):
                if file_state(path) != self._states[path]:
                    self._forget(path)

    def thumbnail(self, view: View, side: int) -> Array:
        return thumbnail_of(self.glance(view), side)

    def glance(self, view: View) -> Mammogram:
        """Its middle slice by the quickest way, without pushing the open case out of memory."""
        frame = view.header.frames // 2
        file = file_of(view)
        return self.best(view, frame) or file.read_reduced(frame) or file.read(frame)

    def _file_of(self, view: View) -> ImageFile:
        self._states.setdefault(view.header.path, file_state(view.header.path))
        return file_of(view)

    def _forget(self, path: Path) -> None:
        with self._lock:
            del self._states[path]
            for key in [key for key in self._held if key[0] == path]:
                del self._held[key]
            self._generation += 1

    @contextmanager
    def _turn(self, key: _Key, *, is_preview: bool) -> Iterator[int]:
        """Waits for any thread that is making the same decode. Gives the generation in which it was asked for."""
        with self._lock:
            busy = self._busy.setdefault((key, is_preview), threading.Lock())
            generation = self._generation
        try:
            with busy:
                yield generation
        finally:
            with self._lock:
                self._busy.pop((key, is_preview), None)

    def _keep(self, key: _Key, image: Mammogram, generation: int) -> None:
        """A full image takes its preview's place, and never the other way round."""
        with self._lock:
            if generation != self._generation or (image.is_preview and key in self._held):
                return
            self._held[key] = image
            self._held.move_to_end(key)
            held_bytes = sum(held.pyramid.nbytes for held in self._held.values())
            while len(self._held) > 1 and held_bytes > self.budget:
                _, oldest = self._held.popitem(last=False)
                held_bytes -= oldest.pyramid.nbytes

    def _prepared(self, image: Mammogram) -> Mammogram:
        if spacing := self._supplied(image):
            image = image.with_header(replace(image.header, spacing=spacing))
        if not image.header.side and (side := image.apparent_side):
            image = image.with_header(replace(image.header, side=side, inferred=True, orientation=()))
        _ = image.windows, image.breast_box, image.identity, image.identity_in_part
        return image


def thumbnail_of(image: Mammogram, side: int) -> Array:
    box = image.breast_box
    hung = Viewport(side, side, image.spacing, Orientation.hung(image.header, image.chest_wall), 1, (0, 0))
    hung = hung.placed(box.centre, np.full(2, side / 2), hung.fitting_scale(box))
    return cv2.LUT(hung.levels(image.pyramid), image.grey.screen_table(image.windows[0]))


def file_of(view: View) -> ImageFile:
    """Refuses a file that has been replaced by another patient's or another view, which must not hang in this place."""
    listed = view.header
    state = file_state(listed.path)
    if view.file_key and state != view.file_state and file_key(listed.path) != view.file_key:
        raise FileError(listed.path, REPLACED)  # What the reader said was of the other file.
    file = kept_file(listed.path, state, view.known)
    now = file.header
    same_place = now.view == listed.view and now.side in ("", listed.side)  # A listed side may come from the picture.
    # A table or a public set's name overrides the patient, and so would hide a change of the tag.
    same_patient = now.study_key == listed.study_key and now.tagged_patient == listed.tagged_patient
    if not same_patient or not same_place or now.frames != listed.frames:
        raise FileError(listed.path, REPLACED)
    return file


def _key(view: View, frame: int) -> _Key:
    return view.header.path, frame, tuple(view.known.items())

"""The files that were last read for the screen, and the one that is read while the window is still being made."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from mammoview.imaging.files import ImageFile, file_state
from mammoview.imaging.formats.jpeg2000 import spare_a_core
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.errors import FileError

_State = tuple[int, ...]
_started: dict[tuple[Path, _State], ImageFile] = {}


def kept_file(path: Path, state: _State, known: Mapping[str, Any]) -> ImageFile:
    """`state` is the file's `file_state`, so that one that has changed is read afresh."""
    return _file(path, state, tuple(known.items()))


def decode_early(path: Path) -> None:
    """Start on a file that is about to be shown. Whatever is wrong with it is reported when it is opened."""
    with suppress(FileError):
        state = file_state(path)
        _started[path, state] = _EarlyFile(path)


@lru_cache(maxsize=16)  # So that a volume's header is parsed once, not for each slice.
def _file(path: Path, state: _State, known: tuple[tuple[str, Any], ...]) -> ImageFile:
    early = _started.pop((path, state), None)
    if early and not known:  # It was decoded by its own header.
        return early
    return ImageFile(path, **dict(known))


class _EarlyFile(ImageFile):
    """Decodes the slice that opens first on a thread of its own, and hands that to whoever first asks for it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        frame = self.header.frame_at(self.middle_frame)
        thread = ThreadPoolExecutor(1, "mammoview", initializer=spare_a_core)
        self._reduced = {frame: thread.submit(super().read_reduced, frame)}
        self._full = {frame: thread.submit(super().read, frame)}
        thread.shutdown(wait=False)

    def read(self, frame: int = 0) -> Mammogram:
        early = self._full.pop(frame, None)
        return early.result() if early else super().read(frame)

    def read_reduced(self, frame: int = 0) -> Mammogram | None:
        early = self._reduced.pop(frame, None)
        return early.result() if early else super().read_reduced(frame)

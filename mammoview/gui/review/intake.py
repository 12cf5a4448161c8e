"""Scanning what was opened into a worklist, in the background, a few cases at a time."""

import hashlib
import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mammoview.exchange.lesion_table import Skipped
from mammoview.gui.session import Session
from mammoview.review.worklist import Case, View, Worklist, scan

_BATCH_SECONDS = 0.04


class Intake(QObject):
    started = Signal()
    """The worklist is a new one."""
    grew = Signal(list, bool)
    """The cases that are new or have more views, and whether the order of the old ones changed."""
    ended = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session, self._lane = session, session.lane(owner=self)
        self.worklist = Worklist()
        self.paths: list[Path] = []
        self.scanning = False
        self.resume: Case | None = None
        """Where the reader stopped the last time these paths were open."""

    def open(self, paths: Sequence[Path]) -> None:
        """What is open stays open unless there is at least one image among `paths`."""
        paths, worklist = [path.absolute() for path in paths], Worklist()
        # That case is read first, so that it is on screen long before the scan reaches it.
        stop = [Path(name) for name in self._session.desk.fact("position", _key(paths)) or []]
        early = (view for view in scan(stop) if isinstance(view, View))
        folders = all(path.is_dir() for path in paths)
        found, ahead = scan(paths), set()

        def take(batch: list[View | Skipped], *, first: bool = False) -> None:
            grown, moved = dict[Case, None](), False
            for item in batch:
                if isinstance(item, Skipped):
                    worklist.skipped.append(item)
                    continue
                case = worklist.add(item)
                grown[case] = None
                if first:
                    ahead.add(case)
                elif case in ahead:
                    ahead.discard(case)
                    worklist.move_to_end(case)
                    moved = True
            if grown and worklist is not self.worklist:
                self.worklist, self.paths, self.resume = worklist, paths, None
                self.started.emit()
            self.resume = self.resume or next((c for c in grown if stop and c.header.path in stop), None)
            if grown:
                self.grew.emit(list(grown), moved)
            if batch or first:
                self._lane.add(lambda: _some(found), take, failed)
            else:
                self._finish(worklist)

        def failed(error: BaseException) -> None:
            self._finish(worklist)
            self._session.report(error)

        self.scanning = True
        self._lane.only(lambda: list[View | Skipped](early if folders else []), lambda views: take(views, first=True))

    def remember(self, case: Case) -> None:
        self._session.desk.set_fact("position", _key(self.paths), [str(view.header.path) for view in case.views])

    def _finish(self, worklist: Worklist) -> None:
        self.scanning = False
        self.ended.emit()
        hidden = self._session.commands.on("hide_identity")
        faults = [one for one in worklist.skipped if one.fault]
        if faults:
            shown = faults[-1] if not worklist.cases else faults[0]
            more = f" {len(worklist.skipped) - 1:,} more were skipped." * (len(worklist.skipped) > 1)
            details = worklist.skipped if more and not hidden else []
            self._session.warn(f"{'A file' if hidden else Path(shown.where).name}: {shown.cause}.{more}", details)


def _key(paths: Sequence[Path]) -> str:
    return hashlib.sha256(repr(sorted(map(str, paths))).encode(errors="replace")).hexdigest()[:24]


def _some(found: Iterator[View | Skipped]) -> list[View | Skipped]:
    """At least one, unless there are no more."""
    until, batch = time.monotonic() + _BATCH_SECONDS, list(itertools.islice(found, 4))
    while time.monotonic() < until and (item := next(found, None)):
        batch.append(item)
    return batch

"""Reading what was opened into a worklist, in the background, a few cases at a time."""

import hashlib
import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from psygnal import Signal

from mammoview.batch.background import Background
from mammoview.exchange.datasets.cmmd import MissingTable
from mammoview.exchange.lesion_table import Skipped
from mammoview.model.errors import FileError
from mammoview.review.annotations import Annotations
from mammoview.review.worklist import Case, View, Worklist, scan, with_file_keys
from mammoview.store.arrangements import arrangements_in

_BATCH_SECONDS = 0.004
"""The main thread asks for each batch. So while it is busy, the scan soon stops taking the interpreter from it."""
_SECONDS_BETWEEN_LISTINGS = 0.1
_FIRST_BATCH = 4


@dataclass(eq=False)
class _Scan:
    paths: list[Path]
    found: Iterator[View | Skipped]
    last_case_files: list[Path]
    worklist: Worklist
    read_early: set[Case] = field(default_factory=set)
    """Listed out of turn. Each moves to its place when the scan reaches it."""
    unlisted: list[View | Skipped] = field(default_factory=list)
    listed_at: float = 0.0


class WorklistScanner:
    started = Signal()
    """The worklist is a new one."""
    grew = Signal(list, bool)
    """The cases that are new or have more views or rows, and whether the order of the old ones changed."""
    regrouped = Signal()
    """The same images make other cases."""
    ended = Signal()

    def __init__(self, background: Background, annotations: Annotations) -> None:
        self._annotations = annotations
        self._messages = background.messages
        self._queue = background.queue(gives_way=True)
        self.worklist = Worklist()
        self.paths: list[Path] = []
        self.is_scanning = False
        self.last_case: Case | None = None
        """Where the reader stopped the last time that these paths were open."""

    def open(self, paths: Sequence[Path]) -> None:
        """What is open stays open unless there is at least one image among `paths`."""
        self.is_scanning = True
        self._annotations.load_facts(partial(self._start, [path.absolute() for path in paths]))

    def remember(self, case: Case) -> None:
        files = [str(view.header.path) for view in case.views]
        self._annotations.set_facts({("position", _key(self.paths)): files})

    def _start(self, paths: list[Path]) -> None:
        files = [Path(name) for name in self._annotations.fact("position", _key(paths)) or []]
        arrangements = arrangements_in(self._annotations.facts)
        under_way = _Scan(paths, with_file_keys(scan(paths), arrangements), files, Worklist(arrangements))

        def read_last_case() -> list[View | Skipped]:
            """So that it is on screen long before the scan reaches it. A table's rows cannot be had out of turn."""
            only_folders = all(path.is_dir() for path in paths)
            found = with_file_keys(scan(files, paths), arrangements) if only_folders else []
            return [view for view in found if isinstance(view, View)]

        self.is_scanning = True
        self._queue.supersede(read_last_case, partial(self._take_early, under_way))

    def _take_early(self, under_way: _Scan, batch: list[View | Skipped]) -> None:
        under_way.unlisted = batch
        self._list(under_way, is_early=True)
        self._read_on(under_way)

    def _read_on(self, under_way: _Scan) -> None:
        work = partial(_next_batch, under_way.found)
        self._queue.submit(work, partial(self._take, under_way), partial(self._fail, under_way))

    def _take(self, under_way: _Scan, batch: list[View | Skipped]) -> None:
        under_way.unlisted += batch
        is_due = time.monotonic() - under_way.listed_at > _SECONDS_BETWEEN_LISTINGS
        if is_due or not batch or not under_way.worklist.cases:
            self._list(under_way)
        if batch:
            self._read_on(under_way)
        else:
            self._finish(under_way.worklist)

    def _list(self, under_way: _Scan, *, is_early: bool = False) -> None:
        batch = under_way.unlisted
        under_way.unlisted = []
        under_way.listed_at = time.monotonic()
        worklist = under_way.worklist
        grown: dict[Case, None] = {}
        reordered = False
        regroupings = worklist.regroupings
        for item in batch:
            if isinstance(item, Skipped):
                worklist.skipped.append(item)
                continue
            case = worklist.add(item)
            worklist.move_file_to_end(item.header.path)
            grown[case] = None
            if is_early:
                under_way.read_early.add(case)
            elif case in under_way.read_early:
                under_way.read_early.discard(case)
                worklist.move_to_end(case)
                reordered = True

        if worklist.regroupings != regroupings and worklist is self.worklist:
            self.last_case = self.last_case and worklist.now_of(self.last_case)
            self.regrouped.emit()
        if grown:
            self._announce(under_way, list(dict.fromkeys(map(worklist.now_of, grown))), reordered)

    def _announce(self, under_way: _Scan, grown: list[Case], reordered: bool) -> None:
        if under_way.worklist is not self.worklist:
            self.worklist = under_way.worklist
            self.paths = under_way.paths
            self.last_case = None
            self.started.emit()
        if not self.last_case:
            self.last_case = next((case for case in grown if case.header.path in under_way.last_case_files), None)
        self.grew.emit(grown, reordered)

    def _fail(self, under_way: _Scan, error: BaseException) -> None:
        self._list(under_way)
        self._finish(under_way.worklist)
        self._messages.report(error)

    def _finish(self, worklist: Worklist) -> None:
        self.is_scanning = False
        self.ended.emit()
        faults = [one for one in worklist.skipped if one.fault or isinstance(one, MissingTable)]
        if not faults:
            return
        # With no case at all, the last fault is the one about the folder as a whole.
        fault = faults[0] if worklist.cases else faults[-1]
        more = len(worklist.skipped) - 1
        cause = f"{fault.cause}. {more:,} more were skipped" if more else fault.cause
        self._messages.report(FileError(fault.where, cause), worklist.skipped if more else ())


def _key(paths: Sequence[Path]) -> str:
    return hashlib.sha256(repr(sorted(map(str, paths))).encode(errors="replace")).hexdigest()[:24]


def _next_batch(found: Iterator[View | Skipped]) -> list[View | Skipped]:
    """At least one, unless there are no more."""
    until = time.monotonic() + _BATCH_SECONDS
    batch = list(itertools.islice(found, _FIRST_BATCH))
    while time.monotonic() < until and (item := next(found, None)):
        batch.append(item)
    return batch

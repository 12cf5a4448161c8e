"""Bringing the stored records and the tables' rows of a case's images into its findings."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mammoview.batch.background import WorkQueue
from mammoview.batch.rows import table_rows
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.model.findings import TableRow
from mammoview.model.messages import Messages
from mammoview.review.annotations import Annotations
from mammoview.review.case_findings import CaseFindings
from mammoview.review.images import ImageCache
from mammoview.review.worklist import View


class CaseRows:
    """For one opening of one case."""

    def __init__(
        self,
        findings: CaseFindings,
        annotations: Annotations,
        cache: ImageCache,
        queue: WorkQueue,
        messages: Messages,
        arrived: Callable[[], object],
    ) -> None:
        self._findings = findings
        self._annotations = annotations
        self._cache = cache
        self._queue = queue
        self._messages = messages
        self._arrived = arrived
        self._asked: dict[Path, Sequence[Record]] = {}
        self._rows: dict[Path, list[TableRow]] = {}

    def update(self, views: Sequence[View]) -> None:
        """Read the rows that are new on images that are decoded. A scan may reach a row long after its image."""
        decoded = {one.slot.view.header.path for one in self._findings.images.values()}
        for view in views:
            path = view.header.path
            asked = self._asked.get(path, ())
            if path in decoded and len(view.records) > len(asked):
                self._asked[path] = view.records
                work = partial(table_rows, view.records[len(asked) :], partial(self._cache.load, view))
                self._queue.submit(work, partial(self._take, path))

    def _take(self, path: Path, read: list[TableRow | Skipped]) -> None:
        if skipped := [row for row in read if isinstance(row, Skipped)]:
            self._messages.warn("A lesion of the table cannot be shown.", skipped)
        rows = self._rows.setdefault(path, [])
        rows += [row for row in read if isinstance(row, TableRow)]

        def show() -> None:
            self._findings.set_rows(path, list(rows))
            self._arrived()

        # Only with its corrections: a row must never be shown, or edited, as if it had none.
        self._annotations.load({row.image for row in rows}, show)

"""What became of the rows of a batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mammoview.exchange.lesion_table import Skipped
from mammoview.model.errors import MammoviewError


@dataclass
class Outcome:
    done: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    flagged: list[Skipped] = field(default_factory=list)
    """Done, but worth a look."""
    corrected: int = 0
    """How many rows took the user's corrections from the window."""
    key: Path | None = None
    """Of a de-identified export: the table that leads back from its names to the real ones."""

    def raise_first(self) -> None:
        """For work in which no row may fail."""
        if self.skipped:
            raise MammoviewError(str(self.skipped[0]))

    def good(self, results: Iterable[Any]) -> Iterator[Any]:
        for result in results:
            if isinstance(result, Skipped):
                self.skipped.append(result)
            else:
                self.done += 1
                yield result

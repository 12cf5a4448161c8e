"""What an import or a merge did."""

from dataclasses import dataclass, field
from pathlib import Path

from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.tables import write_table
from mammoview.library.fields import wording
from mammoview.store.entry import Entry


@dataclass(frozen=True)
class LibraryConflict:
    """A field that both the library and what came in have their own value for. The library's was kept."""

    field: str
    kept: Entry
    incoming: Entry
    reason: str = ""
    """If the two values alone do not tell what is at stake."""

    @property
    def fields(self) -> list[str]:
        """Those that are settled with it. Of two diagnoses, neither may get the other's proof."""
        together = ["diagnosis", "proof"]
        sides = (self.kept.labels, self.incoming.labels)
        has_two_diagnoses = len({labels.diagnosis for labels in sides} - {""}) == 2
        if self.field in together and has_two_diagnoses and any(labels.is_proven for labels in sides):
            return together
        return [self.field]

    @property
    def why(self) -> str:
        if self.reason:
            return self.reason
        kept = wording(self.kept, self.field)
        return f"{self.field} is {kept} here, and {wording(self.incoming, self.field)} there; kept {kept}"


@dataclass
class Additions:
    added: int = 0
    unchanged: int = 0
    corrected: int = 0
    """How many rows took the user's corrections from the window."""
    updated: dict[str, list[str]] = field(default_factory=dict)
    """By id, what differs from what was there."""
    conflicts: list[LibraryConflict] = field(default_factory=list)
    flagged: list[Skipped] = field(default_factory=list)
    """Added, but worth a look."""
    skipped: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        counts = f"{self.added} added, {len(self.updated)} updated, {self.unchanged} already there"
        counts += f", {len(self.skipped)} skipped"
        if self.conflicts:
            counts += f", {len(self.conflicts)} in conflict"
        return counts

    def details(self) -> list[str]:
        lines = [f"updated {key}: {'; '.join(changes)}" for key, changes in self.updated.items()]
        lines += [f"conflict {conflict.kept.id}: {conflict.why}" for conflict in self.conflicts]
        return lines + [f"check {flag}" for flag in self.flagged]

    def write(self, path: Path) -> None:
        rows = [("updated", key, "; ".join(changes)) for key, changes in self.updated.items()]
        rows += [("conflict", conflict.kept.id, conflict.why) for conflict in self.conflicts]
        rows += [("check", flag.where, flag.cause) for flag in self.flagged]
        rows += [("failed" if row.fault else "left out", row.where, row.cause) for row in self.skipped]
        write_table(path, ("outcome", "where", "why"), rows)

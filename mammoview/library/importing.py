"""Opening a library for searching, and adding to it."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from mammoview.batch.rows import measure_record, origin_of, source_of
from mammoview.batch.running import Batch, recipe
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.sources import read_source
from mammoview.exchange.tables import write_table
from mammoview.imaging.files import ImageFile
from mammoview.imaging.polygons import overlap
from mammoview.library.entries import entry_of
from mammoview.library.false_marks import false_marks, is_normal_film
from mammoview.retrieval.measured import no_mass_remark
from mammoview.store.library import Entry, Library

_SAME_LESION_DICE = 0.5
_ROWS_A_COMMIT = 16
_DESCRIBED = ("patient", "mass", "side", "view", "author", "modality", "collection")


@dataclass
class Additions:
    """What an import did."""

    added: int = 0
    unchanged: int = 0
    updated: dict[str, list[str]] = field(default_factory=dict)
    """By id, what differs from what was there."""
    flagged: list[Skipped] = field(default_factory=list)
    """Added, but worth a look."""
    skipped: list[Skipped] = field(default_factory=list)
    replaced: dict[str, Entry | None] = field(default_factory=dict, repr=False)
    """Write these back to undo it."""

    def __str__(self) -> str:
        counts = f"{self.added} added, {len(self.updated)} updated, {self.unchanged} already there"
        return f"{counts}, {len(self.skipped)} skipped"

    def details(self) -> list[str]:
        updates = [f"updated {key}: {'; '.join(changes)}" for key, changes in self.updated.items()]
        return updates + [f"check {flag}" for flag in self.flagged]

    def write(self, path: Path) -> None:
        rows = [("updated", key, "; ".join(changes)) for key, changes in self.updated.items()]
        rows += [("check", flag.where, flag.cause) for flag in self.flagged]
        rows += [("failed" if row.fault else "left out", row.where, row.cause) for row in self.skipped]
        write_table(path, ("outcome", "where", "why"), rows)


def add_source(
    library: Path | str,
    source: Path | str,
    prompt: str = "",
    method: str = "network",
    batch: Batch | None = None,
    report: Additions | None = None,
    *,
    normal: int = 0,
) -> Additions:
    """Add a lesion table or a public data set's folder. Run again, it goes on from where it stopped.

    With `normal`, each image also gives up to that many of the mass finder's false marks, as normal tissue.
    Pass a `report` to know what was done even if the work is stopped.
    """
    report, batch, setting = report or Additions(), batch or Batch(), f"{prompt} {method}"
    rows = [row.absolute() if isinstance(row, Record) else row for row in read_source(Path(source))]
    store = Library(library, create=True)
    if normal:
        rows += false_marks(rows, normal, batch)
    done, fresh = store.recipes(), list[Record | Skipped]()
    for row in rows:
        if isinstance(row, Record) and is_normal_film(row):
            report.skipped += [Skipped(row.where, "a normal film: ask for normal tissue to use it", False)] * (
                not normal
            )
        elif isinstance(row, Record) and recipe(row, setting) in done:
            report.unchanged += 1
        else:
            fresh.append(row)
    add_entries(store, batch.run(partial(_entry, prompt=prompt, method=method), fresh, len(fresh)), report)
    return report


def add_entries(library: Library, made: Iterable[tuple[str, Entry, str] | Skipped], report: Additions) -> None:
    """Each is where it came from, the entry, and a remark on it. They are stored a few at a time."""
    waiting: dict[str, Entry] = {}

    def store() -> None:
        if waiting:
            for key, old in library.write(waiting).items():
                report.replaced.setdefault(key, old)
            waiting.clear()

    try:
        for result in made:
            if isinstance(result, Skipped):
                report.skipped.append(result)
                continue
            where, entry, remark = result
            if any(other.image == entry.image != "" for other in waiting.values()) or len(waiting) >= _ROWS_A_COMMIT:
                store()
            if accepted := accept(library, where, entry, report):
                waiting[accepted.id] = accepted
                report.flagged += [Skipped(where, remark)] * bool(remark)
    finally:
        store()


def accept(library: Library, where: str, entry: Entry, report: Additions) -> Entry | None:
    """What to store for `entry`, if anything, noting the outcome in `report`."""
    known = library.entries([entry.id, *(library.ids(image=entry.image) if entry.image else [])])
    old = known.get(entry.id)
    if old and (old.image, old.frame) != (entry.image, entry.frame) and old.image:
        report.skipped.append(Skipped(where, f"the library already uses the id {entry.id!r} for another image"))
        return None
    if old:
        entry = updated(old, entry)
        changes = differences(old, entry)
        report.unchanged += not changes
        report.updated |= {entry.id: changes} if changes else {}
        return entry
    if any(other.frame == entry.frame and not differences(other, updated(other, entry)) for other in known.values()):
        report.unchanged += 1
        return None
    report.added += 1
    return entry


def same_lesion(library: Library, entry: Entry) -> Entry | None:
    """The entry that has this id, or that outlines the same place on the same image."""
    known = library.entries([entry.id, *library.ids(image=entry.image)])
    rivals = [other for other in known.values() if other.frame == entry.frame]
    best = max(rivals, key=lambda other: overlap(other.contour, entry.contour), default=None)
    return known.get(entry.id) or (best if best and overlap(best.contour, entry.contour) > _SAME_LESION_DICE else None)


def updated(old: Entry, new: Entry) -> Entry:
    """`new` in the place of `old`. What it leaves empty is kept."""
    labels = replace(old.labels, **{name: word for name, word in asdict(new.labels).items() if word})
    kept = {name: getattr(new, name) or getattr(old, name) for name in _DESCRIBED}
    return replace(new, id=old.id, labels=labels, excluded=old.excluded, **kept)


def differences(old: Entry, new: Entry) -> list[str]:
    def changes() -> Iterator[str]:
        if old.contour != new.contour:
            yield f"contour (Dice {overlap(old.contour, new.contour):.2f} with the old one)"
        if old.spacing != new.spacing:
            yield "pixel size"
        before, after = (asdict(e.labels) | {name: getattr(e, name) for name in _DESCRIBED} for e in (old, new))
        yield from (f"{n} from {before[n] or 'none'} to {after[n] or 'none'}" for n in before if before[n] != after[n])

    return list(changes())


def _entry(record: Record, prompt: str, method: str) -> tuple[str, Entry, str]:
    setting = f"{prompt} {method}"
    prompt = "" if record.false_mark and prompt != "box" else prompt
    lesion = measure_record(record, prompt or "click" * record.false_mark, method)
    fields = {name: getattr(record, name) for name in (*_DESCRIBED, "labels", "synthetic")}
    entry = entry_of(lesion, record.id, origin=origin_of(record, prompt), recipe=recipe(record, setting), **fields)
    remark = record.remark
    if record.mask_may_be_scaled and record.mask and lesion.image and source_of(record, prompt) == "mask":
        ratio = ImageFile(record.mask).header.rows / lesion.image.header.rows
        remark = remark if ratio == 1 else f"the mask was {ratio:.2f} of its image's size, and was rescaled"
    if record.labels.diagnosis != "normal":
        remark = "; ".join(filter(None, (remark, no_mass_remark(lesion.mass_likeness))))
    return record.where, entry, remark

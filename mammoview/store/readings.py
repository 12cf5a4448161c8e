"""The outlines of a study, from the stored records and the rows of lesion tables.

This is the one rule by which a row and a reader's corrections combine, for the window and for every command: each
field is the reader's if they have set it, and else the row's as it is written today.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from mammoview.imaging.polygons import overlap
from mammoview.model.contour import Contour
from mammoview.model.edits import Records
from mammoview.model.findings import CONSENSUS, Outline, TableRow
from mammoview.model.ids import id_from
from mammoview.model.labels import MASS, OF_THE_FINDING, Labels
from mammoview.store.annotations import Facts
from mammoview.store.approvals import with_one_approval_each
from mammoview.store.consensus import with_consensus
from mammoview.store.record_fields import LABELS, cell_hash, finding_id, fingerprint, prompt_from
from mammoview.store.row_matching import OutlineRecord, corrections_of


@dataclass(frozen=True)
class Reader:
    name: str
    is_blind: bool = False
    """A table's labels are left out, unless the row is this reader's own."""
    rows_deleted_in_format_1: Collection[str] = ()
    """Their keys. That format kept nothing else of them."""

    @staticmethod
    def deleted_rows_in(facts: Facts) -> frozenset[str]:
        return frozenset(key for (topic, key), is_set in facts.items() if topic == "removed" and is_set)


def read_outlines(records: Records, images: Collection[str], rows: Sequence[TableRow], reader: Reader) -> list[Outline]:
    """On the images of one study, the deleted ones too: the tables' in their order, and then the oldest first.

    Last comes each consensus that holds, unless the reader is blind.
    """
    stored = {one.id: one for one in _stored_on(records, images)}
    exported = {row.name: row for row in reversed(rows) if _is_own_export(row, stored.get(row.name), reader)}
    rows = [row for row in rows if row is not exported.get(row.name)]
    rows = [row for row in rows if not _repeats_a_stored_outline(row, stored, records, reader)]
    corrections = corrections_of(rows, list(stored.values()), records, reader.name)
    ids = _row_ids(rows, corrections, set(stored), reader.name)
    findings = _row_findings(rows, corrections, ids)

    outlines = []
    for row in sorted(rows, key=lambda row: (row.table, row.line)):
        written = _as_written(row, ids[row], findings[row], reader)
        if row not in corrections and row.key in reader.rows_deleted_in_format_1:
            written = replace(written, deleted=True)
        outlines.append(_edited(written, records, reader))

    with_a_row = set(ids.values())
    others = sorted(stored.values(), key=lambda one: (one.made["time"], one.id))
    for one in others:
        made = None if one.id in with_a_row else _as_made(one, records, reader)
        if not made:
            continue
        outline = _edited(_with_todays_labels(made, one, rows, reader), records, reader)
        if one.id in exported:
            outline = _with_its_export(outline, exported[one.id], records)
        # An export may have this correction under a hash of its row's id.
        if not any(_says_the_same(row, outline) for row in rows if outline.row_key not in ("", row.key)):
            outlines.append(outline)

    first_findings = {ids[row]: findings[row] for row in rows} | {one.id: one.made["finding"] for one in others}
    outlines = _numbered(with_one_approval_each(outlines, records), first_findings, records)
    return outlines if reader.is_blind else with_consensus(outlines, images, records)


def _stored_on(records: Records, images: Collection[str]) -> Iterator[OutlineRecord]:
    for image in images:
        for record in records.on(image):
            edit = records.shown(record, "made")
            if edit and edit.value and edit.image == image:
                yield OutlineRecord(record, image, edit.value)


def _is_own_export(row: TableRow, namesake: OutlineRecord | None, reader: Reader) -> bool:
    """An export names each drawn outline by the id of its record."""
    if not namesake or namesake.first_row or row.author == CONSENSUS:
        return False
    return (namesake.image, namesake.made["frame"], namesake.made["reader"]) == (row.image, row.frame, reader.name)


def _with_its_export(outline: Outline, row: TableRow, records: Records) -> Outline:
    """The row may have been filled in since. Only a cell that was edited away in the window gives way."""
    overrules = records.value(outline.id, "overrules") or {}
    corrected = [name for name, cell in overrules.items() if cell == cell_hash(row, name)]
    written = {name: word for name, word in asdict(row.labels).items() if word and name not in corrected}
    # An export without the column says nothing of the kind, so its default never makes a mass of the finding.
    kind = outline.kind if "kind" in corrected or row.kind == MASS else row.kind
    outline = replace(outline, row=row, kind=kind, labels=replace(outline.labels, **written).for_kind(kind))
    if "contour" not in corrected:
        outline = replace(outline, contour=row.contour, origin=row.origin)
    if "approved" not in corrected:
        outline = replace(outline, approved=row.approved and outline.contour == row.contour)
    if "mass" not in corrected and "finding" not in corrected:
        outline = replace(outline, mass=row.mass)
    if "deleted" not in corrected:
        outline = replace(outline, deleted=False)
    return outline


def _with_todays_labels(made: Outline, stored: OutlineRecord, rows: Sequence[TableRow], reader: Reader) -> Outline:
    """A colleague's correction holds its row as it was then. If that row is open, it may say more by now."""
    for row in [] if reader.is_blind else rows:
        if row.key == stored.first_row.get("key") and row.frame == made.frame and overlap(row.contour, made.contour):
            return replace(made, kind=row.kind, labels=replace(row.labels, notes=""))
    return made


def _repeats_a_stored_outline(
    row: TableRow, stored: dict[str, OutlineRecord], records: Records, reader: Reader
) -> bool:
    """A colleague's outline would show twice beside an export of it."""
    made = _as_made(stored[row.name], records, reader) if row.name in stored else None
    if not made:
        return False
    return _says_the_same(row, _edited(made, records, reader))


def _says_the_same(row: TableRow, outline: Outline) -> bool:
    if (row.image, row.frame, row.contour) != (outline.image, outline.frame, outline.contour) or outline.deleted:
        return False
    return row.kind == outline.kind and replace(outline.labels, notes="") == replace(row.labels, notes="")


def _row_ids(
    rows: Sequence[TableRow], corrections: dict[TableRow, OutlineRecord], taken: set[str], reader: str
) -> dict[TableRow, str]:
    """A row has the id that its correction will get. That holds no path, so a reader's two machines agree on it."""
    ids = {row: correction.id for row, correction in corrections.items()}
    for row in rows:
        if row not in ids:
            key = id_from(row.key, fingerprint(row.contour), row.author, reader)
            while key in taken:
                key = id_from(key, row.table)
            taken.add(key)
            ids[row] = key
    return ids


def _row_findings(
    rows: Sequence[TableRow], corrections: dict[TableRow, OutlineRecord], ids: dict[TableRow, str]
) -> dict[TableRow, str]:
    """Rows that one table gives the same `lesion`, author and kind are views of one finding."""
    groups: dict[object, list[TableRow]] = {}
    for row in rows:
        groups.setdefault((row.table, row.mass, row.author, row.kind) if row.mass else row, []).append(row)

    findings = {}
    for views in groups.values():
        stored = {row: corrections[row] for row in views if row in corrections}
        # A correction of format 1 has a finding to itself.
        shared = [one.made["finding"] for one in stored.values() if "table" in one.first_row]
        default = shared[0] if shared else finding_id(min(ids[row] for row in views))
        if not shared and any(default == one.made["finding"] for one in stored.values()):
            default = finding_id(id_from(default))
        for row in views:
            findings[row] = stored[row].made["finding"] if row in stored else default
    return findings


def _as_written(row: TableRow, key: str, finding: str, reader: Reader) -> Outline:
    is_hidden = reader.is_blind and row.author != reader.name
    return Outline(
        key,
        finding,
        row.image,
        row.contour,
        frame=row.frame,
        labels=Labels() if is_hidden else row.labels,
        reader=reader.name,
        author=row.author,
        origin=row.origin,
        kind=row.kind,
        mass=row.mass,
        approved=row.approved,
        prompt=row.prompt,
        row=row,
    )


def _as_made(stored: OutlineRecord, records: Records, reader: Reader) -> Outline | None:
    """None for a row that is not open and has no correction left, and for a record that came without its contour."""
    made = stored.made
    row = stored.first_row
    contour = row.get("contour") or records.value(stored.id, "contour")
    is_edited = len(records.values(stored.id)) > 1 or records.values(made["finding"])
    if not (contour and is_edited):
        return None
    is_hidden = reader.is_blind and contour["author"] != reader.name
    return Outline(
        stored.id,
        made["finding"],
        stored.image,
        Contour(contour["points"]) if row.get("contour") else _drawn_contour(records, stored.id),
        frame=made["frame"],
        labels=Labels() if is_hidden else Labels(**row.get("labels", {})),
        reader=made["reader"],
        author=contour["author"],
        origin=contour["origin"],
        kind=row.get("kind", MASS),
        mass=row.get("mass", ""),
        prompt=prompt_from(made.get("prompt")),
        copy_of=made.get("copy_of", ""),
        row_key=row.get("key", ""),
    )


def _drawn_contour(records: Records, key: str) -> Contour:
    edit = records.shown(key, "contour")
    assert edit
    return edit.contour


def _edited(first: Outline, records: Records, reader: Reader) -> Outline:
    """An outline as it was written or made, with every field that has been set since."""
    own = records.values(first.id)
    finding = own.get("finding", first.finding)
    shared = records.values(finding)

    outline = first
    if drawn := own.get("contour"):
        contour = _drawn_contour(records, first.id)
        outline = replace(outline, contour=contour, origin=drawn["origin"], author=drawn["author"])
    labels = asdict(first.labels)
    labels |= {name: shared[name] for name in OF_THE_FINDING if name in shared}
    labels |= {name: own[name] for name in LABELS if name in own}
    kind = shared.get("kind", first.kind)
    approved_contour = own.get("approved", first.approved and fingerprint(first.contour))
    return replace(
        outline,
        finding=finding,
        labels=Labels(**labels).for_kind(kind),
        # Another reader's version of a row is theirs, whoever drew the row's contour.
        author=outline.author if first.reader == reader.name else first.reader,
        kind=kind,
        mass=shared.get("mass", first.mass if finding == first.finding else ""),
        prior=own.get("prior", ""),
        approved=bool(approved_contour) and approved_contour == fingerprint(outline.contour),
        in_conflict=bool(records.conflicts_of(first.id) or records.conflicts_of(finding)),
        deleted=bool(first.deleted or own.get("deleted") or own.get(f"hidden from {reader.name}")),
    )


def _numbered(outlines: list[Outline], first_findings: dict[str, str], records: Records) -> list[Outline]:
    """Each reader's findings count from 1. Those that were given no number, or one that is taken, get the lowest free.

    Findings that are gone keep their turn, so that deleting or linking one renumbers no other.
    """
    numbers: dict[str, int] = {}
    taken: set[tuple[str, int]] = set()
    for outline in outlines:
        given = records.value(outline.finding, "number")
        if given and not outline.deleted and outline.finding not in numbers and (outline.reader, given) not in taken:
            numbers[outline.finding] = given
            taken.add((outline.reader, given))

    lowest_free: dict[str, int] = {}
    for outline in outlines:
        first = first_findings[outline.id]
        waiting = [] if records.value(first, "number") else [first]
        if not outline.deleted:
            waiting.append(outline.finding)
        for finding in waiting:
            if finding not in numbers:
                number = lowest_free.get(outline.reader, 1)
                while (outline.reader, number) in taken:
                    number += 1
                numbers[finding] = number
                lowest_free[outline.reader] = number + 1
    return [replace(outline, number=numbers.get(outline.finding, 0)) for outline in outlines]

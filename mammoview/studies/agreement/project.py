"""Every reader's findings on a set of images, matched, each with its consensus."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from mammoview.exchange.lesion_table import Record
from mammoview.imaging.polygons import overlap
from mammoview.model.cached import cached_property
from mammoview.model.edits import Records
from mammoview.model.findings import TABLE_AUTHOR, Outline, TableRow
from mammoview.model.ids import id_from
from mammoview.model.labels import Labels
from mammoview.store.approvals import RIVAL_DICE, preferred_to
from mammoview.store.assessments import is_assessment
from mammoview.store.consensus import Consensus, holding, stored_on
from mammoview.store.opinion_matching import matched
from mammoview.store.opinions import Opinion, is_a_reader, opinions_in, withdrawn_in
from mammoview.store.readings import Reader, read_outlines
from mammoview.studies.agreement.findings import SharedFinding
from mammoview.studies.agreement.images import ReadImage


@dataclass(frozen=True, eq=False)
class ImageReadings:
    image: ReadImage
    findings: list[SharedFinding]
    """Without who has missed them, which depends on the whole project."""
    read_by: frozenset[str]
    dismissed: frozenset[tuple[str, str]] = frozenset()
    """Each reader who deleted a given row, with its key."""
    densities: dict[str, str] = field(default_factory=dict)
    """The breast's, by reader."""
    copies: int = 0
    rows_without_author: int = 0


@dataclass(frozen=True, eq=False)
class Project:
    images: list[ImageReadings]
    all_read: bool = False
    """Every reader is taken to have read every image."""

    @cached_property
    def readers(self) -> list[str]:
        """An assessment alone makes nobody a reader."""
        readers = {one.reader for image in self.images for finding in image.findings for one in finding.opinions}
        readers |= {one.image.reader_named(row.author) for one in self.images for row in one.image.loose_rows}
        return sorted(filter(is_a_reader, readers))

    @cached_property
    def findings(self) -> list[SharedFinding]:
        return [self._with_misses(finding, image) for image in self.images for finding in image.findings]

    @cached_property
    def compared(self) -> list[SharedFinding]:
        """Those on which two readers have had their say, worst first."""
        compared = [finding for finding in self.findings if finding.is_compared]
        return sorted(compared, key=lambda finding: -finding.severity)

    @cached_property
    def in_the_queue(self) -> list[SharedFinding]:
        """Also those that were settled when they had more readers, so that they can be reopened."""
        settled_alone = [finding for finding in self.findings if finding.consensus and not finding.is_compared]
        return [finding for finding in (*self.compared, *settled_alone) if finding.can_be_stored]

    def with_study(self, study: Sequence[ImageReadings]) -> "Project":
        """With those images read again."""
        again = {one.image.identity: one for one in study}
        return replace(self, images=[again.get(one.image.identity, one) for one in self.images])

    def _with_misses(self, finding: SharedFinding, image: ImageReadings) -> SharedFinding:
        given_rows = {opinion.given_row for opinion in finding.opinions} - {""}
        if given_rows:  # Whoever left a given row as it was has not missed it.
            others = {reader for reader, row in image.dismissed if row in given_rows}
        else:
            others = set(self.readers) if self.all_read else set(self.readers) & image.read_by
        missed_by = tuple(sorted(others - {opinion.reader for opinion in finding.opinions}))
        if not missed_by:
            return finding
        members = finding.consensus.members if finding.consensus else ()
        has_lost_a_reader = any(member.reader in missed_by for member in members)
        return replace(finding, missed_by=missed_by, consensus=None if has_lost_a_reader else finding.consensus)


def by_study(images: Iterable[ReadImage]) -> list[list[ReadImage]]:
    studies: dict[str, list[ReadImage]] = {}
    for image in images:
        studies.setdefault(image.study, []).append(image)
    return list(studies.values())


def read_study(
    images: Sequence[ReadImage],
    records: Records,
    reader: Reader,
    takes_part: Callable[[Outline], bool] = lambda outline: True,
) -> list[ImageReadings]:
    """`reader` is whose corrections of rows are applied."""
    rows = [row for image in images for row in image.rows]
    outlines = read_outlines(records, [image.identity for image in images], rows, reader)
    taking_part = [outline for outline in outlines if takes_part(outline)]
    # The window hangs a whole study, but a table may deal its images out one by one.
    in_the_window = {one.reader for one in opinions_in(taking_part, records) if not one.name}
    for image in images:
        assessments = [record for record in records.on(image.identity) if is_assessment(record)]
        in_the_window |= {edit.author for record in assessments for edit in records.edits(record) if edit.value}
    study = [
        _read_image(image, [one for one in outlines if one.image == image.identity], records, takes_part, in_the_window)
        for image in images
    ]
    findings = [finding for one in study for finding in one.findings]
    return [replace(one, findings=[_with_proofs(finding, findings) for finding in one.findings]) for one in study]


def _with_proofs(finding: SharedFinding, of_its_study: Sequence[SharedFinding]) -> SharedFinding:
    other_views = [other for other in of_its_study if other.is_another_view_of(finding)]
    proven = [opinion.labels for other in other_views for opinion in other.opinions if opinion.labels.is_proven]
    if not any(opinion.given_row for opinion in finding.opinions):  # A row that readers correct keeps its labels.
        proven += [row.labels for row in finding.image.rows if _proves(row, finding)]
    return replace(finding, proven_elsewhere=tuple(proven))


def _proves(row: TableRow, finding: SharedFinding) -> bool:
    """It is no reader's, and has a biopsy or a follow-up of the same place."""
    first = finding.opinions[0]
    if not (row.author == TABLE_AUTHOR and row.labels.is_proven and (row.frame, row.kind) == (first.frame, first.kind)):
        return False
    return any(overlap(row.contour, contour) > RIVAL_DICE for contour in finding.contours)


def _read_image(
    image: ReadImage,
    outlines: list[Outline],
    records: Records,
    takes_part: Callable[[Outline], bool],
    in_the_window: set[str],
) -> ImageReadings:
    taking_part = [outline for outline in outlines if takes_part(outline)]
    opinions = opinions_in(taking_part, records) + _loose_opinions(image)
    opinions = [replace(opinion, reader=image.reader_named(opinion.reader)) for opinion in opinions]
    withdrawn = withdrawn_in(taking_part, records)
    stored = stored_on(records, image.identity)
    held = holding(stored, outlines, records) if stored else []
    in_use = [outline for outline in outlines if not outline.deleted]
    seals = frozenset(opinion.seal for opinion in (*opinions, *opinions_in(outlines, records)))

    findings = []
    for group in matched(opinions):
        consensus = next((one for one in held if _covers(one, group)), None)
        finding = SharedFinding(
            image,
            tuple(group),
            seals_on_its_image=seals,
            stored=tuple(one for one in stored if any(map(one.was_about, group))),
            consensus=consensus,
            in_conflict=bool(consensus and records.conflicts_of(consensus.id)),
            approved="" if consensus else _approved_author(group, in_use),
        )
        findings.append(finding)

    rows: list[TableRow | Record] = [*image.rows, *image.loose_rows]
    authors = [image.reader_named(row.author) for row in rows]
    readers = {*authors, *in_the_window, *(one.reader for one in (*opinions, *withdrawn))}
    return ImageReadings(
        image,
        findings,
        read_by=frozenset(map(image.reader_named, readers)),
        dismissed=frozenset((image.reader_named(one.reader), one.given_row) for one in withdrawn if one.given_row),
        densities={author: row.density for author, row in zip(authors, rows) if row.density and is_a_reader(author)},
        copies=sum(1 for outline in taking_part if outline.copy_of and not outline.deleted),
        rows_without_author=authors.count(TABLE_AUTHOR),
    )


def _loose_opinions(image: ReadImage) -> list[Opinion]:
    return [
        Opinion(
            row.author,
            id_from(row.table, row.id, row.author),
            row.kind,
            row.labels,
            row.outline,
            row.frame,
            name=row.id,
            lesion=row.mass,
        )
        for row in image.loose_rows
        if is_a_reader(row.author) and _describes_a_lesion(row)
    ]


def _describes_a_lesion(row: Record) -> bool:
    """A row with no contour and no label says that its author read the image, and found nothing."""
    return row.outline is not None or replace(row.labels, notes="") != Labels()


def _covers(consensus: Consensus, group: Sequence[Opinion]) -> bool:
    if not any(map(consensus.settles, group)):
        return False
    return all(consensus.settles(one) if one.outline else one.seal in consensus.seen for one in group)


def _approved_author(group: Sequence[Opinion], outlines: Sequence[Outline]) -> str:
    """Only if one approved contour stands for them all."""
    own = [opinion.outline for opinion in group if opinion.outline]
    chosen = [outline if outline.approved else preferred_to(outline, outlines) for outline in own]
    first = chosen[0] if chosen else None
    if first and not first.is_consensus and all(one and one.id == first.id for one in chosen):
        return first.author
    return ""

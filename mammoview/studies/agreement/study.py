"""The whole study from files: the report and, if asked for, the consensus."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mammoview.batch.corrections import blaming_the_store
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped, outline_text
from mammoview.exchange.outputs import refuse_to_overwrite
from mammoview.exchange.report import Report
from mammoview.exchange.tables import write_table
from mammoview.imaging.files import as_paths
from mammoview.model.edits import Records
from mammoview.model.errors import MammoviewError
from mammoview.model.findings import CONSENSUS
from mammoview.model.labels import WORDS
from mammoview.model.wording import counted
from mammoview.review.annotations import edits_setting
from mammoview.store.annotations import AnnotationStore
from mammoview.store.home import reader_name
from mammoview.store.opinions import reader_key
from mammoview.studies.agreement.findings import SharedFinding
from mammoview.studies.agreement.project import Project
from mammoview.studies.agreement.report import agreement_report, image_name, row_names, why_nothing_to_compare
from mammoview.studies.agreement.settling import (
    Choice,
    Proposal,
    Rule,
    as_proposal,
    propose,
    propose_all,
    settling_values,
)
from mammoview.studies.agreement.sources import Sources

_COLUMNS = (
    *("id", "rows", "image_hash", "patient", "side", "view", "frame", "kind", *WORDS),
    *("author", "settled_by", "row_mm", "column_mm", "outline"),
)


@dataclass(frozen=True)
class Agreement:
    report: Report
    skipped: list[Skipped]
    unsettled: list[Skipped]
    """The findings that the rule could not settle."""
    newly_settled: int
    settled_before: int
    corrected: int
    """How many rows took the user's corrections from the window."""


def measure_agreement(
    sources: Path | str | Iterable[Path | str],
    *,
    images: Path | str | Iterable[Path | str] = (),
    all_read: bool = False,
    as_written: bool = False,
    batch: Batch | None = None,
) -> tuple[Report, list[Skipped]]:
    """The report on lesion tables and annotation files, and the rows that could not be used. It settles nothing."""
    batch = batch or Batch()
    with _annotations(as_written=as_written) as store:
        read = Sources.read(as_paths(sources), as_paths(images), store, batch)
        project = _comparable(read, all_read=all_read)
    return _report(project, read, batch), read.skipped


def study_agreement(
    paths: Sequence[Path],
    out: Path,
    *,
    images: Sequence[Path] = (),
    all_read: bool = False,
    settle: Choice | None = None,
    as_written: bool = False,
    batch: Batch | None = None,
) -> Agreement:
    """Write the report. With `settle` also consensus.csv, and the consensus joins the user's annotations.

    With `as_written` those are neither read nor changed.
    """
    batch = batch or Batch()
    refuse_to_overwrite(out / "consensus.csv", *paths)
    with _annotations(as_written=as_written) as store:
        sources = Sources.read(paths, images, store, batch)
        project = _comparable(sources, all_read=all_read)
        if settle and settle.reader:
            settle = replace(settle, reader=_reader_called(settle.reader, project.readers))
        settled_before = sum(finding.is_settled for finding in project.compared)

        numbers = {finding.key: number for number, finding in enumerate(project.compared, 1)}
        proposals = propose_all(project.compared, settle, batch.progress) if settle else []
        settled = [proposal for proposal in proposals if not proposal.obstacle]
        if settle:
            _write_consensus(out / "consensus.csv", project, settled)
        if store and settled:
            _store(store, sources, [proposal for proposal in settled if proposal.finding.can_be_stored])
            project = sources.project(all_read=all_read)

    report = _report(project, sources, batch)
    if settle:
        report.settings |= {"settle": settle.rule.value, "reader": settle.reader}
    report.write(out)
    unsettled = [
        Skipped(f"finding {numbers[one.finding.key]}", f"is not settled: {one.obstacle}")
        for one in proposals
        if one.obstacle
    ]
    return Agreement(report, sources.skipped, unsettled, len(settled), settled_before, _corrected_rows(project))


@contextmanager
def _annotations(*, as_written: bool) -> Iterator[AnnotationStore | None]:
    if as_written:
        yield None
        return
    with closing(AnnotationStore()) as store, blaming_the_store(store):
        yield store


def _comparable(sources: Sources, *, all_read: bool) -> Project:
    project = sources.project(all_read=all_read)
    if why := why_nothing_to_compare(project):
        bad_rows = [one for one in sources.skipped if one.fault]
        raise MammoviewError(f"{why}; of {len(bad_rows)} bad rows the first is {bad_rows[0]}" if bad_rows else why)
    return project


def _report(project: Project, sources: Sources, batch: Batch) -> Report:
    report = agreement_report(project, sources.inputs, batch.progress)
    report.settings["as-written"] = sources.store is None
    if bad_rows := [one for one in sources.skipped if one.fault]:
        report.warn(f"Left out: {counted(len(bad_rows), 'bad row')}, which may make findings seem to be missed.")
    return report


def _reader_called(name: str, readers: Sequence[str]) -> str:
    """As the project spells it."""
    alike = [name] if name in readers else [reader for reader in readers if reader_key(reader) == reader_key(name)]
    if len(alike) != 1:
        raise MammoviewError(f"{name!r} is not among the readers: {', '.join(readers)}")
    return alike[0]


def _corrected_rows(project: Project) -> int:
    outlines = [opinion.outline for finding in project.findings for opinion in finding.opinions if opinion.outline]
    return sum(1 for outline in outlines if outline.corrects_its_row)


def _store(store: AnnotationStore, sources: Sources, proposals: Sequence[Proposal]) -> None:
    values, groundwork = settling_values(proposals)
    values |= groundwork
    records = Records([*store.edits_of({place.record for place in values}), *sources.edits])
    store.write(edits_setting(values, records, reader_name()))


def _write_consensus(path: Path, project: Project, proposals: Sequence[Proposal]) -> None:
    """A lesion table without images. Its ids are the findings' numbers in the report."""
    proposed = {proposal.finding.key: proposal for proposal in proposals}
    rows = []
    for number, finding in enumerate(project.compared, 1):
        proposal = proposed.get(finding.key) or _as_settled_before(finding)
        if not proposal or proposal.obstacle or not proposal.is_finding:
            continue
        image = finding.image
        cells = asdict(proposal.labels) | {
            "id": number,
            "rows": row_names(finding),
            "image_hash": image_name(finding),
            "frame": finding.opinions[0].frame,
            "kind": proposal.kind,
            "author": CONSENSUS,
            "settled_by": proposal.how,
            "outline": outline_text(proposal.contour) if proposal.contour else "",
        }
        if image.spacing.known:
            cells |= {"row_mm": image.spacing.row_mm, "column_mm": image.spacing.column_mm}
        if not image.is_real:
            first = max(image.loose_rows, key=lambda row: row.patient)
            cells |= {"patient": first.patient, "side": first.side, "view": first.view}
        rows.append([cells.get(column, "") for column in _COLUMNS])
    write_table(path, _COLUMNS, rows)


def _as_settled_before(finding: SharedFinding) -> Proposal | None:
    if finding.consensus:
        return as_proposal(finding, finding.consensus)
    if finding.opinion_of(finding.approved):
        return propose(finding, Choice(Rule.READER, finding.approved))
    return None

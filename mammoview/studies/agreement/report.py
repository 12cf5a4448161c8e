"""The report on a project."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.exchange.report import Input, Report, Section, Sheet
from mammoview.exchange.sources import describes_lesions
from mammoview.model.errors import MammoviewError
from mammoview.model.wording import counted
from mammoview.stats.intervals import DRAWS
from mammoview.store.pseudonyms import hidden
from mammoview.studies.agreement.contours import Pair, add_contours, add_measures, contour_pairs
from mammoview.studies.agreement.findings import SharedFinding
from mammoview.studies.agreement.labels import add_labels
from mammoview.studies.agreement.project import Project

ALL_READ = "Every reader read every image"
"""The window's name for `--all-read`."""
_FEW_PATIENTS = 20


def why_nothing_to_compare(project: Project) -> str:
    """Empty if there is something."""
    if len(project.readers) < 2:
        found = f"only {project.readers[0]}'s findings are here" if project.readers else "no reader's findings are here"
        unnamed = any(image.rows_without_author for image in project.images)
        return f"agreement needs two readers, and {found}" + ("; a table's rows need an author" if unnamed else "")
    if not project.compared and not any(len(image.densities) > 1 for image in project.images):
        if all(image.image.is_real for image in project.images):
            return "no two readers are known to have read the same image"
        return "no two readers' rows are of the same lesion; with no image they need the same id, lesion or patient"
    return ""


def agreement_report(
    project: Project,
    inputs: Sequence[Input] = (),
    progress: Progress = silent,
    *,
    with_ids: bool = True,
    all_read_is: str = "--all-read",
) -> Report:
    """It names no file and no patient. Without `with_ids` it names no row either.

    `all_read_is` what its reader knows that setting as.
    """
    if why := why_nothing_to_compare(project):
        raise MammoviewError(why)
    report = Report("Agreement between readers", inputs=list(inputs))
    report.settings = {
        "all-read": project.all_read,
        "weights": "linear",
        "intervals": f"95 %, from {DRAWS} resamples of the patients",
    }
    findings = project.compared
    pairs = contour_pairs(findings, progress)
    _add_readers(report, project, all_read_is)
    add_contours(report, findings, pairs)
    add_measures(report, findings, project.readers, progress)
    add_labels(report, project)
    _add_findings(report, findings, pairs, with_ids=with_ids)
    return report


def worklist_report(project: Project, paths: Sequence[Path], progress: Progress, *, shows_identity: bool) -> Report:
    """Its inputs are the tables among `paths`, and the readings themselves, since many have no file."""
    tables = [Input.of_file(path, "lesions") for path in paths if path.is_file() and describes_lesions(path)]
    if not shows_identity:
        tables = [replace(table, name=f"Table {number}") for number, table in enumerate(tables, 1)]
    opinions = [(one.image.identity, each.reader, each.seal) for one in project.findings for each in one.opinions]
    checksum = hashlib.sha256(repr(sorted(opinions)).encode(errors="surrogatepass")).hexdigest()
    readings = Input("The open worklist", counted(len(opinions), "outline"), checksum)
    return agreement_report(
        project, [*tables, readings], progress, with_ids=shows_identity, all_read_is=f"tick “{ALL_READ}”"
    )


def row_names(finding: SharedFinding) -> str:
    """The ids of its rows, unless they hold what the image's tags say of the patient."""
    names = dict.fromkeys(opinion.name for opinion in finding.opinions if opinion.name)
    return ", ".join(hidden(name, set(finding.image.identifiers)) for name in names)


def image_name(finding: SharedFinding) -> str:
    """As a de-identified export has it."""
    return finding.image.identity[:16] if finding.image.is_real else ""


def _add_readers(report: Report, project: Project, all_read_is: str) -> None:
    findings = project.compared
    missed = sum(1 for finding in findings if finding.missed_by)
    read_once = len(project.findings) - len(findings)
    patients = len({finding.image.patient for finding in findings})
    settled = sum(finding.is_settled for finding in findings)
    missed_by = {reader: sum(reader in one.missed_by for one in findings) for reader in project.readers}
    report.summary |= {
        "readers": project.readers,
        "patients": patients,
        "findings": len(findings),
        "missed": missed,
        "missed_by": missed_by,
        "read_once": read_once,
        "settled": settled,
    }
    report.notes.append("Intervals are 95 %, and resample whole patients.")
    if read_once:
        report.warn(
            f"Left out: {counted(read_once, 'finding')} on images that only one reader is known to have read. If every "
            f"reader read every image, say so ({all_read_is}), and these count as missed."
        )
    if patients < _FEW_PATIENTS:
        report.warn(f"With {counted(patients, 'patient')}, the intervals are too narrow to be relied on.")
    if unknown := len({finding.image.patient for finding in findings if not finding.image.knows_its_patient}):
        report.warn(f"{unknown} of the {patients} patients have no id, and one woman may be among them twice.")
    if copies := sum(image.copies for image in project.images):
        report.warn(f"Left out: {counted(copies, 'outline')} that began as a copy of another's.")
    if unnamed := sum(image.rows_without_author for image in project.images):
        report.notes.append(f"{counted(unnamed, 'row')} with no author counted as no reader's.")

    rows = []
    for reader in project.readers:
        images = sum(1 for image in project.images if project.all_read or reader in image.read_by)
        marked = [finding for finding in findings if finding.opinion_of(reader)]
        alone = sum(1 for finding in marked if len(finding.opinions) == 1)
        rows.append((reader, images, len(marked), alone, missed_by[reader]))
    columns = ("Reader", "Images read", "Marked", "Marked alone", "Marked only by others")
    text = (
        f"{counted(len(project.readers), 'reader')}, and {counted(len(findings), 'finding')} of "
        f"{counted(patients, 'patient')} on images that at least two have read. Of these, {len(findings) - missed} "
        f"were marked by all who read the image, and {missed} only by some. A lesion counts once in each view."
    )
    report.sections.append(Section("Readers", text, [Sheet("readers", "Who marked what", columns, rows)]))


def _add_findings(report: Report, findings: Sequence[SharedFinding], pairs: Sequence[Pair], *, with_ids: bool) -> None:
    distances: dict[str, float] = {}
    for pair in pairs:
        distances[pair.finding.key] = float(np.fmax(pair.hausdorff_mm, distances.get(pair.finding.key, np.nan)))
    patients: dict[str, int] = {}
    rows = []
    for number, finding in enumerate(findings, 1):
        differing = [
            " / ".join(f"{word} ({reader})" for reader, word in finding.words(label).items())
            for label in finding.disputed
        ]
        rows.append(
            (
                number,
                row_names(finding) if with_ids else "",
                image_name(finding),
                patients.setdefault(finding.image.patient, len(patients) + 1),
                min(finding.dice.values(), default=None),
                distances.get(finding.key),
                ", ".join(finding.missed_by),
                finding.state,
                "; ".join(differing),
            )
        )
    columns = ("Finding", "Rows", "Image", "Patient", "Dice", "Hausdorff, mm", "Missed by", "Consensus", "Labels")
    sheet = Sheet("findings", "Worst first", columns, rows, [finding.key for finding in findings])
    text = (
        f"{report.summary['settled']} of {len(findings)} are settled. The figures are always those of the readers' own "
        "contours and labels. With more than two readers, a row has its worst pair."
    )
    report.sections.append(Section("Findings", text, [sheet]))

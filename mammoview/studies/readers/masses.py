"""Which masses of a lesion table become the cases of a study. No image is read yet."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoview.batch.corrections import Corrections
from mammoview.batch.outcome import Outcome
from mammoview.batch.rows import has_prompt, masses_among
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.sources import read_source
from mammoview.model.errors import FileError
from mammoview.model.ids import id_from
from mammoview.model.wording import counted
from mammoview.review.matches import MOST_VIEWS
from mammoview.stats.mrmc import FEWEST_PATIENTS
from mammoview.studies.readers.plan import TRUTHS, same_name


@dataclass(frozen=True)
class ProvenMass:
    name: str
    truth: str
    rows: list[Record]


def masses_of(table: Path, batch: Batch, outcome: Outcome, *, as_written: bool) -> list[ProvenMass]:
    written = read_source(table)
    corrections = Corrections() if as_written else Corrections.of(lambda: written, batch)
    outcome.corrected = len(corrections)
    outcome.flagged += corrections.flagged
    views: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for row in masses_among(corrections.applied(written), "are cases of a reader study"):
        if isinstance(row, Skipped):
            outcome.skipped.append(row)
        elif not (row.image and has_prompt(row)):
            outcome.skipped.append(Skipped(row.where, "a case needs an image with a marked lesion", fault=False))
        else:
            views[(row.issuer, row.patient, row.mass) if row.mass else (row.id,)].append(row)

    masses = []
    for rows in views.values():
        rows = [row for row in rows if row.approved] + [row for row in rows if not row.approved]
        truths = {row.labels.voting_diagnosis for row in rows} - {""}
        if len(truths) > 1:
            outcome.skipped.append(Skipped(rows[0].where, f"the views of {rows[0].mass} differ in diagnosis"))
        elif not truths & set(TRUTHS):
            outcome.skipped.append(Skipped(rows[0].where, "it is not proven benign or malignant", fault=False))
        else:
            masses.append(ProvenMass(rows[0].mass or rows[0].id, truths.pop(), _views_to_show(rows)))
    return _named_apart(masses)


def _views_to_show(rows: Sequence[Record]) -> list[Record]:
    """One contour an image, the first that is listed, and CC before MLO."""
    by_image: dict[object, Record] = {}
    for row in rows:
        by_image.setdefault((row.image, row.frame), row)
    return sorted(list(by_image.values())[:MOST_VIEWS], key=lambda row: "CC" not in row.view)


def _named_apart(masses: Sequence[ProvenMass]) -> list[ProvenMass]:
    """Two patients may both have a lesion called 1, but a table of ratings knows a case by its name alone."""
    named = list(masses)
    counts = Counter(same_name(mass.name) for mass in named)
    named = [replace(mass, name=mass.rows[0].id) if counts[same_name(mass.name)] > 1 else mass for mass in named]
    counts = Counter(same_name(mass.name) for mass in named)
    return [
        replace(mass, name=f"{mass.name} ({place})") if counts[same_name(mass.name)] > 1 else mass
        for place, mass in enumerate(named, 1)
    ]


def drawn(masses: Sequence[ProvenMass], seed: int, count: int | None, table: Path) -> list[ProvenMass]:
    """In a random order, since a table is often sorted by its truth."""
    if count is not None and not 0 < count <= len(masses):
        raise FileError(table, f"has {counted(len(masses), 'proven case')}, so {count} cannot be drawn")
    return sorted(masses, key=lambda mass: id_from(seed, "cases", mass.name))[:count]


def check_truths(masses: Sequence[ProvenMass], table: Path, outcome: Outcome, *, teaching: bool) -> None:
    """Nobody should read a study that cannot be analysed."""
    counts = Counter(mass.truth for mass in masses)
    if masses and (teaching or min(counts[truth] for truth in TRUTHS) >= FEWEST_PATIENTS):
        return
    cause = f"gives {counts['benign']} benign and {counts['malignant']} malignant cases"
    if not teaching:
        cause += f", and a study needs {FEWEST_PATIENTS} or more of each"
    if outcome.skipped:
        cause += f"; the first row left out is {outcome.skipped[0]}"
    raise FileError(table, cause)

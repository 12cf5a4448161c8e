"""Film of some women against FFDM of others."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mammoview.batch.corrections import Corrections
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.report import Chart, Input, Report, Section, Series, Sheet
from mammoview.features.catalogue import BY_KEY
from mammoview.features.texture import TEXTURES, Cooccurrence
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing
from mammoview.stats.by_subject import FEWEST_SUBJECTS, subject_means
from mammoview.stats.unpaired import Difference, holm
from mammoview.studies.film.agreement import PLOTTED
from mammoview.studies.film.cohort_members import COHORTS, Member, measure_member, read_cohort, subjects_of
from mammoview.studies.film.inputs import SIMULATED, counted, many_files, mass_keys

_CONFOUNDING = (
    "These are different women. A difference may come from their age, breast density, lesions, views, site or year "
    "as well as from film against FFDM, and this study cannot tell which. Nothing is adjusted for."
)
_COLUMNS = (
    "Feature",
    "Film",
    "Film SD",
    "FFDM",
    "FFDM SD",
    "Film − FFDM",
    "95 % from",
    "95 % to",
    "Hedges' g",
    "p",
    "Holm's p",
)
_DESCRIPTIONS = {
    "subjects": "Subjects",
    "images": "Images",
    "masses": "Masses",
    "views": "Views",
    "breast_densities": "Breast densities",
    "diagnoses": "The masses' diagnoses",
    "median_pixel_mm": "Median pixel size, mm",
    "median_breast_cm2": "Median area of the breast, cm²",
    "median_texture_region_cm2": "Median area of the region, cm²",
}
_Cohort = Sequence[tuple[int, Member]]
"""Each member with the number of its subject."""


@dataclass(frozen=True, eq=False)
class _Table:
    """Features of one kind, as (subject, feature) means for the film's cohort and then the FFDM's."""

    title: str
    text: str
    meanings: Mapping[str, str]
    subjects: list[Array]
    values: list[Array]


def compare_cohorts(
    source: Path | str,
    ffdm: Path | str | None = None,
    setting: Cooccurrence | None = None,
    batch: Batch | None = None,
    *,
    film_mm: float | None = None,
    ffdm_mm: float | None = None,
    as_written: bool = False,
) -> tuple[Report, list[Skipped]]:
    """From one lesion table with a `modality` column, or from the films' folder or table and the FFDM's."""
    setting = setting or Cooccurrence()
    batch = batch or Batch()
    sources = {"": Path(source)} if ffdm is None else {"film": Path(source), "digital": Path(ffdm)}
    rows, corrected = _rows_of(sources, batch, as_written=as_written)
    rows = [_sized(row, {"film": film_mm, "digital": ffdm_mm}) if isinstance(row, Record) else row for row in rows]
    outcomes = list(batch.run(partial(measure_member, setting=setting), rows, len(rows), cost=3))
    members = [outcome for outcome in outcomes if isinstance(outcome, Member)]
    skipped = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    cohorts, in_both = _cohorts_of(members, skipped)

    simulated = any(member.simulated for member in members)
    report = Report(
        "Film against FFDM: two cohorts",
        summary={"simulated": simulated, "cooccurrence": asdict(setting), "corrected_rows": corrected},
        inputs=[Input.of_file(path, "a table of images") for path in sources.values() if path.is_file()],
        settings={**asdict(setting), "film-mm": film_mm, "ffdm-mm": ffdm_mm, "as-written": as_written},
    )
    for name, cohort in zip(COHORTS.values(), cohorts):
        report.inputs.append(many_files((member.checksum for _, member in cohort), f"the {name} cohort's images"))
    if simulated:
        report.warn(SIMULATED.format("images"))
    report.warn(_CONFOUNDING)
    if in_both:
        report.warn(f"Left out, as their subjects are in both cohorts: {counted(len(in_both), 'row')}.")
    _add_cohorts(report, cohorts)
    _add_tables(report, _tables_of(report, cohorts, setting))
    return report, skipped + in_both


def _rows_of(sources: Mapping[str, Path], batch: Batch, *, as_written: bool) -> tuple[list[Record | Skipped], int]:
    """With how many of them the user has corrected in the window."""
    rows: list[Record | Skipped] = []
    corrected = 0
    for modality, source in sources.items():
        written = read_cohort(source, modality)
        corrections = Corrections() if as_written else Corrections.of(written.copy, batch)
        rows += corrections.applied(written)
        corrected += len(corrections)
    return rows, corrected


def _sized(record: Record, sizes: Mapping[str, float | None]) -> Record:
    size = sizes[record.modality]
    return record if size is None else replace(record, spacing=Spacing(size, size, "the study's settings"))


def _cohorts_of(members: list[Member], skipped: Sequence[Skipped]) -> tuple[list[_Cohort], list[Skipped]]:
    """The film's and the FFDM's; and the rows of women who are in both, whom an unpaired test cannot take."""
    numbered = list(zip(subjects_of(members), members))
    on_film, on_ffdm = ({subject for subject, one in numbered if one.cohort == cohort} for cohort in COHORTS)
    shared = on_film & on_ffdm
    cause = "her id or this image is in both cohorts; give other women other ids, or compare her images as a pair"
    in_both = [Skipped(member.record.where, cause, fault=False) for subject, member in numbered if subject in shared]

    cohorts: list[_Cohort] = []
    for modality, name in COHORTS.items():
        cohort = [(subject, one) for subject, one in numbered if one.cohort == modality and subject not in shared]
        if not cohort:
            left_out = [*in_both, *skipped]
            why = f"; the first row left out is {left_out[0]}" if left_out else ""
            raise MammoviewError(f"the {name} cohort has no image that can be used{why}")
        cohorts.append(cohort)
    return cohorts, in_both


def _each_image_once(cohort: _Cohort) -> _Cohort:
    return list({(member.image, member.record.frame): (subject, member) for subject, member in cohort}.values())


def _add_cohorts(report: Report, cohorts: Sequence[_Cohort]) -> None:
    """Who is in each, so that a reader can see what else differs."""
    film, ffdm = (_described(cohort) for cohort in cohorts)
    report.summary["cohorts"] = {"film": film, "ffdm": ffdm}
    images = [member for cohort in cohorts for _, member in _each_image_once(cohort)]
    if unnamed := sum(not member.patient for member in images):
        report.warn(
            f"Images that name no patient: {unnamed}. Each is taken for another woman. If some are of one, the "
            "p-values are too small: list them in a table with a patient column."
        )
    if unsized := sum(member.pixel_mm is None for member in images):
        report.warn(f"Images with no known pixel size: {unsized}. A wrong size makes a difference by itself; give it.")

    rows = [(title, film[key], ffdm[key]) for key, title in _DESCRIPTIONS.items()]
    text = f"Film of {counted(film['subjects'], 'subject')} against FFDM of {ffdm['subjects']}."
    sheet = Sheet("cohorts", "What else may differ", ("Cohort", *COHORTS.values()), rows)
    report.sections.append(Section("The cohorts", text, [sheet]))


def _described(cohort: _Cohort) -> dict[str, Any]:
    images = [member for _, member in _each_image_once(cohort)]
    masses = [member for _, member in cohort if member.mass]
    sizes = [member.pixel_mm for member in images if member.pixel_mm]
    return {
        "subjects": len({subject for subject, _ in cohort}),
        "images": len(images),
        "masses": len(masses),
        "views": _tally([member.view for member in images]),
        "breast_densities": _tally([member.record.density for member in images]),
        "diagnoses": _tally([member.record.labels.diagnosis for member in masses]),
        "median_pixel_mm": float(np.median(sizes)) if sizes else None,
        "median_breast_cm2": float(np.median([member.breast_cm2 for member in images])),
        "median_texture_region_cm2": float(np.median([member.region_cm2 for member in images])),
    }


def _tally(words: Sequence[str]) -> str | None:
    counts = Counter(word or "unknown" for word in words)
    return ", ".join(f"{word}: {count}" for word, count in sorted(counts.items())) or None


def _tables_of(report: Report, cohorts: Sequence[_Cohort], setting: Cooccurrence) -> list[_Table]:
    text = (
        f"One region an image, in the middle of the breast, at 0.1 mm, with {setting.levels} levels, "
        f"{setting.distance} pixels apart at {setting.angle}°."
    )
    images = [_each_image_once(cohort) for cohort in cohorts]
    tables = [_table("Texture", text, TEXTURES, images, lambda member: member.texture)]

    with_masses = [[(subject, member) for subject, member in cohort if member.mass] for cohort in cohorts]
    if all(with_masses):
        keys = mass_keys([member.mass or {} for cohort in with_masses for _, member in cohort])
        meanings = {key: BY_KEY[key].title for key in keys}
        text = "Who drew the outlines, and how, may differ between the cohorts too."
        tables.append(_table("Masses", text, meanings, with_masses, lambda member: member.mass or {}))
    else:
        report.leave_out("the measures of masses", "both cohorts would have to list some")
    return tables


def _table(
    title: str,
    text: str,
    meanings: Mapping[str, str],
    cohorts: Sequence[_Cohort],
    features_of: Callable[[Member], Mapping[str, float]],
) -> _Table:
    subjects = []
    values = []
    for cohort in cohorts:
        numbers = np.array([subject for subject, _ in cohort])
        columns = np.array([[features_of(member)[key] for _, member in cohort] for key in meanings])
        subjects.append(np.unique(numbers))
        values.append(np.column_stack([subject_means(column, numbers) for column in columns]))
    return _Table(title, text, meanings, subjects, values)


def _add_tables(report: Report, tables: Sequence[_Table]) -> None:
    """All their tests are corrected as one family."""
    found = {
        (table.title, key): Difference.of(*(values[:, column] for values in table.values))
        for table in tables
        for column, key in enumerate(table.meanings)
    }
    adjusted = holm(np.array([difference.p for difference in found.values()]))
    holm_p = dict(zip(found, adjusted.tolist()))

    for number, table in enumerate(tables, 1):
        rows = []
        features = {}
        for key in table.meanings:
            one = found[table.title, key]
            corrected = holm_p[table.title, key]
            effects = (*one.difference, one.hedges_g)
            rows.append((key, one.means[0], one.sds[0], one.means[1], one.sds[1], *effects, one.p, corrected))
            features[key] = {**vars(one), "holm_p": corrected}
        differing = [key for key, feature in features.items() if feature["holm_p"] < 0.05]
        name = table.title.lower()
        report.summary[name] = {"features": features, "differing": differing}

        text = f"{table.text} {_finding(table, differing, int(np.isfinite(adjusted).sum()))}"
        sheets = [Sheet(name, f"Table {number}. {table.title}", _COLUMNS, rows), _by_subject(table)]
        charts = [_distributions(table, key) for key in table.meanings if key in PLOTTED]
        report.sections.append(Section(table.title, text, sheets, charts))


def _finding(table: _Table, differing: Sequence[str], test_count: int) -> str:
    film, ffdm = map(len, table.subjects)
    if min(film, ffdm) < FEWEST_SUBJECTS:
        return f"Too few subjects for a test or an interval: {film} and {ffdm}, where each needs {FEWEST_SUBJECTS}."
    method = (
        f"Each of {film} and {ffdm} subjects counts once, by her mean. Holm's p allows for all {test_count} tests of "
        "this report; the 95 % intervals do not."
    )
    smallest_p = (2 if film == ffdm else 1) / math.comb(film + ffdm, film)
    if smallest_p * test_count >= 0.05:
        return f"{method} So few subjects cannot pass that correction, whatever the difference: read the intervals."
    if differing:
        return f"{method} After that correction, the cohorts differ in {', '.join(differing)}."
    return f"{method} After that correction no feature differs, which is not equivalence: read the intervals."


def _by_subject(table: _Table) -> Sheet:
    rows = [
        (subject, name, *features)
        for name, subjects, values in zip(COHORTS.values(), table.subjects, table.values)
        for subject, features in zip(subjects.tolist(), values.tolist())
    ]
    columns = ("Subject", "Cohort", *table.meanings)
    return Sheet(f"{table.title.lower()}_by_subject", "Each subject's means, numbered as listed", columns, rows)


def _distributions(table: _Table, key: str) -> Chart:
    column = list(table.meanings).index(key)
    series = []
    for name, values in zip(COHORTS.values(), table.values):
        steps = np.repeat(np.arange(len(values) + 1), 2)[1:-1] / len(values)
        series.append(Series(name, np.repeat(np.sort(values[:, column]), 2), steps))
    return Chart(f"distribution_{key}", table.meanings[key], key, "Share of subjects up to it", series)

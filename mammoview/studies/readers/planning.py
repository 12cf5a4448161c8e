"""Making a study from a lesion table and a library: the plan, and the handout for its readers."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from mammoview.batch.outcome import Outcome
from mammoview.batch.rows import measure_record, remark_of
from mammoview.batch.running import Batch
from mammoview.exchange.credit_file import write_credits
from mammoview.exchange.datasets.provenance import dataset_of
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.outputs import make_folder
from mammoview.exchange.report import Input
from mammoview.library.grouped_patients import GroupedPatients
from mammoview.library.searching import answer_for, as_known_to, open_search
from mammoview.model.datasets import DATASETS
from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.model.ids import id_from, new_id
from mammoview.model.wording import counted
from mammoview.retrieval.answer import Options
from mammoview.retrieval.references import Query, References
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K
from mammoview.store.library import Library
from mammoview.studies.readers.case_file import CASE_FILE, CaseFile, PackedView
from mammoview.studies.readers.masses import ProvenMass, check_truths, drawn, masses_of
from mammoview.studies.readers.plan import HANDOUT_FOLDER, PLAN_FILE, Plan, PlannedCase, same_name, session_path
from mammoview.studies.readers.session_file import SessionFile


@dataclass(frozen=True)
class _ReadView:
    row: Record
    query: Query
    packed: PackedView
    dataset: str
    remark: str


@dataclass(frozen=True)
class _Case:
    number: int
    mass: ProvenMass
    row_ids: list[str] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    datasets: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Planned:
    plan: Plan
    outcome: Outcome

    @property
    def summary(self) -> str:
        plan = self.plan
        cancers = sum(case.truth == "malignant" for case in plan.cases)
        text = f"{counted(len(plan.cases), 'case')} ({cancers} malignant) for {counted(len(plan.orders), 'reader')}."
        if withheld := plan.settings["references_withheld"]:
            text += f" The aid leaves out {counted(withheld, 'lesion')} of the study's own patients."
        return text


def plan_reader_study(
    table: Path | str,
    library: Path | str,
    readers: Sequence[str],
    out: Path | str,
    *,
    seed: int = 0,
    cases: int | None = None,
    k: int = K,
    teaching: bool = False,
    as_written: bool = False,
    batch: Batch | None = None,
) -> Planned:
    """Write `out/plan.json`, which holds the truth, and `out/handout`, which does not unless it is for `teaching`.

    `cases` is the size of a random sample of the table's masses; by default all are taken.
    """
    table = Path(table)
    library = Path(library)
    study = Path(out)
    batch = batch or Batch()
    options = Options(k=k)
    readers = _checked_readers(readers)
    if (study / PLAN_FILE).exists() or (study / HANDOUT_FOLDER).exists():
        raise FileError(study, "already holds a study, which may have ratings; choose another folder")
    references = open_search(library).library
    outcome = Outcome()
    masses = drawn(masses_of(table, batch, outcome, as_written=as_written), seed, cases, table)
    check_truths(masses, table, outcome, teaching=teaching)

    draft = study / f".{HANDOUT_FOLDER}-{new_id()}"
    make_folder(draft)
    try:
        study_id = new_id()
        case_file = CaseFile.create(draft / CASE_FILE, study_id)
        grouped = GroupedPatients({}) if as_written else GroupedPatients.stored()
        found = _store_views(case_file, masses, grouped, batch, outcome)
        check_truths([case.mass for case in found], table, outcome, teaching=teaching)
        others = _without_their_patients(references, found, library)
        planned = list(_store_aids(case_file, found, Search(others), Library(library), options, batch, teaching))

        datasets = {*others.dataset.tolist(), *(name for case in found for name in case.datasets)}
        public_sets = sorted(datasets & DATASETS.keys())  # Any other name is a table's free text.
        write_credits(draft, public_sets)
        numbers = [case.number for case in found]
        orders = {reader: _shuffled(numbers, seed, "order", same_name(reader)) for reader in readers}
        for reader, order in orders.items():
            SessionFile.create(draft / session_path(study, reader).name, study_id, reader, order)
        settings = {"seed": seed, "cases": len(planned), "k": k, "metric": options.metric, "teaching": teaching}
        settings |= {"as_written": as_written, "references_withheld": len(references) - len(others)}
        settings["planned_with"] = f"mammoview {version('mammoview')}"
        inputs = [Input(library.name, references.summary, references.checksum)]
        if table.is_file():
            inputs.insert(0, Input.of_file(table, "the table of the cases"))
        plan = Plan(study_id, planned, orders, inputs, settings, public_sets)
        plan.write(study)
        with blaming(study, "cannot be written"):
            draft.rename(study / HANDOUT_FOLDER)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return Planned(plan, outcome)


def _checked_readers(readers: Sequence[str]) -> list[str]:
    """A name may be several, with commas between them."""
    given = [readers] if isinstance(readers, str) else readers
    names = [name.strip() for text in given for name in text.split(",") if name.strip()]
    if not names:
        raise MammoviewError("name at least one reader")
    name, count = Counter(map(same_name, names)).most_common(1)[0]
    if count > 1:
        raise MammoviewError(f"two readers are named {name}")
    return names


def _shuffled(numbers: Iterable[int], *seed: object) -> list[int]:
    """By a hash, which no release of Python or NumPy changes."""
    return sorted(numbers, key=lambda number: id_from(*seed, number))


def _read_view(row: Record) -> _ReadView:
    lesion = measure_record(row)
    assert lesion.image
    remark = remark_of(row, lesion.image, "", lesion.mass_likeness)
    packed = PackedView.of(lesion.image, lesion.contour)
    dataset = row.dataset or dataset_of(lesion.image.header)
    return _ReadView(row, lesion.query(row.patient, row.mass), packed, dataset, remark)


def _store_views(
    case_file: CaseFile, masses: Sequence[ProvenMass], grouped: GroupedPatients, batch: Batch, outcome: Outcome
) -> list[_Case]:
    """The cases that have a view that can be read."""
    cases = [_Case(number, mass) for number, mass in enumerate(masses, 1)]
    owners = [case for case in cases for _ in case.mass.rows]
    rows = [row for mass in masses for row in mass.rows]
    for view, case in zip(batch.run(_read_view, rows, len(rows), cost=2), owners):
        if isinstance(view, Skipped):
            outcome.skipped.append(view)
            continue
        if case.queries and case.queries[0].patients[:1] != view.query.patients[:1]:
            cause = f"its image is another patient's than that of {case.row_ids[0]}; give each lesion its own name"
            outcome.skipped.append(Skipped(view.row.where, cause))
            continue
        if view.remark:
            outcome.flagged.append(Skipped(view.row.where, view.remark))
        case_file.add_view(case.number, view.packed)
        case.datasets.add(view.dataset)
        case.row_ids.append(view.row.id)
        case.queries.append(grouped.widened(view.query))
    found = [case for case in cases if case.queries]
    outcome.done = len(found)
    return found


def _without_their_patients(references: References, cases: Sequence[_Case], library: Path) -> References:
    """No patient of the study is a reference for any case: her tile would give away the truth of her own."""
    is_other = ~references.excluded
    for query in (query for case in cases for query in case.queries):
        is_other[references.own_rows(as_known_to(references, query))] = False
    if not is_other.any():
        raise FileError(library, "holds no patients but the study's own; draw fewer cases, or use another library")
    return references.take((is_other | references.excluded).nonzero()[0])


def _store_aids(
    case_file: CaseFile,
    cases: Sequence[_Case],
    search: Search,
    library: Library,
    options: Options,
    batch: Batch,
    teaching: bool,
) -> Iterator[PlannedCase]:
    patients = _patient_labels(cases)
    for done, case in enumerate(cases):
        batch.progress(done, len(cases))
        answer = answer_for(search, case.queries, options, by_mass=True)
        keys = {key for one in answer.neighbours for key in (one.id, *one.views)}
        entries = library.entries(keys)
        if entries.keys() != keys:
            raise FileError(library.path, "was changed while the study was being made; try again")
        if not entries:
            raise FileError(library.path, f"has no references for {case.mass.name}: {answer.undecided_because}")
        mass = case.mass
        case_file.add_aid(case.number, answer, entries, mass.truth if teaching else "")
        references = [one.id for one in answer.neighbours]
        yield PlannedCase(case.number, mass.name, patients[done], mass.truth, case.row_ids, answer.headline, references)


def _patient_labels(cases: Sequence[_Case]) -> list[str]:
    """Cases are one patient's if they share an id or an image, or the reader has grouped their images."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet()
    for case in cases:
        linked.add(case.number)
        for query in case.queries:
            # A table's id comes first, and overrules a tag that may be the same in every file.
            for clue in (*query.patients[:1], query.image, *query.her_images):
                linked.add(clue)
                linked.merge(case.number, clue)
    labels: dict[object, str] = {}
    return [labels.setdefault(linked[case.number], f"patient {len(labels) + 1}") for case in cases]

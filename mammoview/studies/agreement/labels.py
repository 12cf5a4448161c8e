"""The report's section on labels: kappa for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mammoview.exchange.report import Report, Section, Sheet
from mammoview.model.arrays import Array
from mammoview.model.labels import DENSITIES, MASS
from mammoview.stats.agreement import NOT_RATED, cohen_kappa, fleiss_kappa, nominal
from mammoview.stats.intervals import Estimate
from mammoview.studies.agreement.estimates import by_patient, note_estimate
from mammoview.studies.agreement.findings import COMPARED_LABELS, TITLES
from mammoview.studies.agreement.project import Project

_TITLES = TITLES | {"density": "Breast density"}
_STEPS: dict[str, dict[str, int]] = {
    "birads": {"1": 1, "2": 2, "3": 3, "4": 4, "5": 5, "6": 6},
    "mass_density": {"fat-containing": 0, "low": 1, "equal": 2, "high": 3},
    "density": {word: step for step, word in enumerate(DENSITIES)},
}
"""The labels whose words have an order."""
_SUBDIVIDED_STEPS = {"1": 1, "2": 2, "3": 3, "4A": 4, "4B": 5, "4": 5, "4C": 6, "5": 7, "6": 8}
_INCOMPLETE = "0"


@dataclass(frozen=True, eq=False)
class Ratings:
    """Of one label, for all that two readers have given it."""

    label: str
    readers: list[str]
    words: list[str]
    table: Array
    """One row a finding and one column a reader, with indexes of `words`."""
    patients: Array
    given_once: int
    """How many findings have it from only one reader, though several marked them."""

    @classmethod
    def of(cls, label: str, subjects: Sequence[tuple[str, Mapping[str, str]]]) -> "Ratings":
        """Each subject is its patient, and its words by reader."""
        rated = [(patient, words) for patient, words in subjects if len(words) > 1]
        readers = sorted({reader for _, words in rated for reader in words})
        used = sorted({word for _, words in rated for word in words.values()})
        table = [[used.index(words[one]) if one in words else NOT_RATED for one in readers] for _, words in rated]
        given_once = sum(1 for _, words in subjects if len(words) == 1)
        return cls(label, readers, used, np.array(table), np.array([patient for patient, _ in rated]), given_once)

    @property
    def weights(self) -> Array | None:
        """How many steps lie between each two words, if they have an order. BI-RADS 0 is farthest from all."""
        steps = _STEPS.get(self.label, {})
        if self.label == "birads" and any(word not in (*steps, _INCOMPLETE) for word in self.words):
            steps = _SUBDIVIDED_STEPS
        if not steps or any(word not in (*steps, _INCOMPLETE) for word in self.words):
            return None
        places = np.array([steps.get(word, np.nan) for word in self.words], float)
        distances = np.abs(places[:, None] - places)
        distances[np.isnan(distances)] = np.nanmax(distances, initial=1)
        np.fill_diagonal(distances, 0)
        return distances

    @property
    def share_agreed(self) -> float:
        """Of a finding's pairs of readers, in the mean."""
        given = [row[row != NOT_RATED] for row in self.table]
        return float(np.mean([np.mean([one == other for one, other in combinations(row, 2)]) for row in given]))

    def kappa(self, distances: Array) -> Estimate:
        statistic = cohen_kappa if len(self.readers) == 2 else fleiss_kappa
        return by_patient(lambda table: statistic(table, distances), self.table, self.patients)


def add_labels(report: Report, project: Project) -> None:
    report.summary |= {"kappa": {}, "kappa_unweighted": {}, "kappa_undefined": {}}
    rated = [ratings for ratings in _ratings_in(project) if ratings.readers]
    if not rated:
        report.leave_out("labels", "no finding has the same label from two readers")
        return
    rows = [row for ratings in rated for row in _kappa_rows(report, ratings)]
    columns = ("Label", "Kappa", "Method", "Same word", "Findings", "Given by one only")
    sheets = [Sheet("labels", "Agreement beyond chance", columns, rows)]
    sheets += [_cross_table(one) for one in rated if len(one.readers) == 2 and one.label in ("diagnosis", "birads")]
    if of_pairs := [row for ratings in rated if len(ratings.readers) > 2 for row in _pair_rows(ratings)]:
        columns_of_pairs = ("Label", "Readers", "Kappa", "Findings")
        sheets.append(Sheet("labels_by_readers", "Cohen's kappa for each two readers", columns_of_pairs, of_pairs))
    text = (
        "Kappa is 1 for full agreement, and 0 for what chance would give. Where the words have an order, linear "
        "weights count a near miss for less. Only findings to which two readers gave the label are counted."
    )
    report.sections.append(Section("Labels", text, sheets))


def _ratings_in(project: Project) -> list[Ratings]:
    shared = [finding for finding in project.findings if len(finding.opinions) > 1]
    only_masses = all(opinion.kind == MASS for finding in shared for opinion in finding.opinions)
    labels = [label for label in COMPARED_LABELS if not (label == "kind" and only_masses)]
    ratings = [Ratings.of(label, [(one.image.patient, one.words(label)) for one in shared]) for label in labels]
    return [*ratings, Ratings.of("density", [(one.image.patient, one.densities) for one in project.images])]


def _kappa_rows(report: Report, ratings: Ratings) -> list[tuple[object, ...]]:
    label = ratings.label
    method = "Cohen's" if len(ratings.readers) == 2 else "Fleiss's"
    counts = (ratings.share_agreed, len(ratings.table), ratings.given_once)
    unweighted = ratings.kappa(nominal(len(ratings.words)))
    weights = ratings.weights
    kappa = unweighted if weights is None else ratings.kappa(weights)
    note_estimate(report, kappa, "kappa", label)
    note_estimate(report, unweighted, "kappa_unweighted", label)
    if np.isnan(kappa.value):
        why = f"every reader said {' or '.join(ratings.words)} of every finding"
        report.summary["kappa_undefined"][label] = why
        report.notes.append(f"Kappa for {_TITLES[label]} is undefined, since {why}.")
        return [(_TITLES[label], "undefined", method, *counts)]
    if weights is None:
        return [(_TITLES[label], kappa, method, *counts)]
    return [
        (_TITLES[label], kappa, f"{method}, linear weights", *counts),
        (f"{_TITLES[label]}, unweighted", unweighted, method, *counts),
    ]


def _pair_rows(ratings: Ratings) -> list[tuple[object, ...]]:
    weights = ratings.weights
    distances = nominal(len(ratings.words)) if weights is None else weights
    rows: list[tuple[object, ...]] = []
    for two in combinations(range(len(ratings.readers)), 2):
        table = ratings.table[:, two]
        by_both = (table != NOT_RATED).all(axis=1)
        if by_both.any():
            kappa = by_patient(lambda some: cohen_kappa(some, distances), table[by_both], ratings.patients[by_both])
            names = " and ".join(ratings.readers[column] for column in two)
            rows.append((_TITLES[ratings.label], names, "undefined" if np.isnan(kappa.value) else kappa, by_both.sum()))
    return rows


def _cross_table(ratings: Ratings) -> Sheet:
    counts = np.zeros((len(ratings.words), len(ratings.words)), int)
    np.add.at(counts, tuple(ratings.table.T), 1)
    first, second = ratings.readers
    rows = [(word, *row) for word, row in zip(ratings.words, counts.tolist())]
    title = f"{_TITLES[ratings.label]}: {first} down, {second} across"
    return Sheet(f"{ratings.label}_counts", title, (_TITLES[ratings.label], *ratings.words), rows)

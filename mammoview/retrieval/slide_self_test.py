"""A library of slides asked about its own patients, each held out. What it can decide rests on this."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.references import rows_by
from mammoview.retrieval.tiers import Tiers
from mammoview.stats.sampling import thinned

FOLDS = 5
FAR_PERCENTILE = 95
LEAST_RIGHT = 0.75
SIGNIFICANCE = 0.05
FEWEST_PATIENTS = 3
_MOST_SLIDES_A_CLASS = 40
_MOST_FIELDS_A_SLIDE = 12
_SHARPNESSES = np.geomspace(0.01, 30, 40)


class HeldOutAnswers:
    """What was said of each patient of each class, where the classes are diseases or one disease's subtypes."""

    def __init__(self) -> None:
        self._said: dict[str, dict[str, list[str]]] = {}

    def add(self, truth: str, patient: str, said: list[str]) -> None:
        self._said.setdefault(truth, {}).setdefault(patient, []).extend(said)

    def doubt(self, answer: str) -> str:
        """Why this answer cannot be relied on, or nothing if the class is told from every other one."""
        rivals = sorted(self._said.keys() - {answer})
        if len(self._said.get(answer, {})) < FEWEST_PATIENTS:
            return f"the library has too few patients with {answer} to test itself"
        if sum(len(self._said[rival]) for rival in rivals) < FEWEST_PATIENTS:
            return f"the library has too few patients with anything but {answer} to test itself"

        hits = self._shares(answer, answer)
        false_alarms = {rival: self._shares(rival, answer) for rival in rivals}
        for rival in sorted(rivals, key=lambda name: -false_alarms[name].mean()):
            if not _is_told_apart(hits, false_alarms[rival]):
                first, second = sorted([answer or "unlabelled", rival or "unlabelled"])
                return f"the library cannot tell {first} from {second} in its own patients"
        return ""

    def _shares(self, truth: str, answer: str) -> Array:
        """For each patient of the true class, the share of her answers that were this one."""
        return np.array([said.count(answer) / len(said) for said in self._said[truth].values()])


@dataclass(frozen=True)
class Trial:
    """One question, put to the library in two ways."""

    by_slide: HeldOutAnswers = field(default_factory=HeldOutAnswers)
    by_field: HeldOutAnswers = field(default_factory=HeldOutAnswers)


class SelfTest:
    def __init__(self, library: Fields) -> None:
        self.diseases = Trial()
        self.subtypes: dict[str, Trial] = defaultdict(Trial)
        """By disease, which is taken as known."""
        self._library = library
        self._disease_count = len(set(library.disease))
        self._gaps: dict[str, list[float]] = defaultdict(list)
        self._margins: list[Array] = []
        self._true_columns: list[int] = []

        slides = _slides_to_ask(library)
        fold_of = _folds(library)
        for fold in range(FOLDS):
            in_fold = fold_of == fold
            asked = [rows for rows in slides if in_fold[rows[0]]]
            if asked and not in_fold.all():
                tiers = Tiers(library.take(~in_fold))
                for rows in asked:
                    self._ask(tiers, rows)

    def widest_gap(self, disease: str) -> float:
        """A field that lies farther from the disease than this is unlike nearly all of its held-out fields."""
        # A disease of one patient has no held-out fields to go by, so the other diseases' stand in.
        gaps = self._gaps.get(disease) or [gap for others in self._gaps.values() for gap in others]
        return float(np.percentile(gaps, FAR_PERCENTILE)) if gaps else np.inf

    @cached_property
    def sharpness(self) -> float:
        """The factor on tier 1's margins that gives held-out patients the least log loss."""
        from scipy.special import log_softmax

        if not self._margins:
            return float(_SHARPNESSES[0])
        scaled = _SHARPNESSES[:, None, None] * np.array(self._margins)  # (sharpness, field, disease)
        of_truth = log_softmax(scaled, axis=-1)[:, np.arange(len(self._margins)), self._true_columns]
        return float(_SHARPNESSES[of_truth.sum(axis=1).argmax()])

    def _ask(self, tiers: Tiers, rows: Array) -> None:
        """`rows` are fields of one slide, whose patient `tiers` has not seen."""
        vectors = tiers.scaled(self._library.features[rows])
        patient = self._library.owner[rows[0]]
        disease = self._library.disease[rows[0]]
        self.diseases.by_slide.add(disease, patient, [tiers.classifier.predict(vectors)])
        self.diseases.by_field.add(disease, patient, tiers.classifier.predict_each(vectors).tolist())
        if disease not in tiers.diseases:
            return

        self._gaps[disease] += tiers.gaps(vectors, disease).tolist()
        if len(tiers.diseases) == self._disease_count:
            self._margins += list(tiers.classifier.margins(vectors))
            self._true_columns += [tiers.diseases.index(disease)] * len(rows)

        subtype = self._library.subtype[rows[0]]
        if subtype:
            trial = self.subtypes[disease]
            trial.by_slide.add(subtype, patient, [tiers.slides(vectors, disease)[0].subtype])
            trial.by_field.add(subtype, patient, [tiers.slides(vectors[:1], disease)[0].subtype])


def _is_told_apart(hits: Array, false_alarms: Array) -> bool:
    """Each holds, for the patients of one class, how often they were given the first class's name."""
    from scipy.stats import hypergeom

    sensitivity = hits.mean()
    false_alarm_rate = false_alarms.mean()
    balanced_accuracy = (sensitivity + 1 - false_alarm_rate) / 2
    if balanced_accuracy < LEAST_RIGHT:
        return False
    precision = sensitivity / (sensitivity + false_alarm_rate)  # As if both classes were equally common.
    if precision < LEAST_RIGHT:
        return False
    if len(false_alarms) < FEWEST_PATIENTS:  # No test could pass, and a rare class must not silence all the others.
        return True
    # Fisher's exact test, one-sided. Three against three, all right, is exactly at the limit.
    right = round(hits.sum())
    named = right + round(false_alarms.sum())
    chance = hypergeom.sf(right - 1, len(hits) + len(false_alarms), len(hits), named)
    return bool(round(chance, 9) <= SIGNIFICANCE)


def _folds(library: Fields) -> Array:
    """Each field's. Patients are dealt out class by class, so that every fold has its share of each."""
    class_of = dict(sorted(zip(library.owner, zip(library.disease, library.subtype))))
    in_turn = sorted(class_of, key=lambda patient: class_of[patient])
    fold_of = {patient: turn % FOLDS for turn, patient in enumerate(in_turn)}
    return np.array([fold_of[patient] for patient in library.owner])


def _slides_to_ask(library: Fields) -> list[Array]:
    """The rows of each. A large library is sampled, evenly within each subtype."""
    by_class = defaultdict(list)
    for _, rows in sorted(rows_by(library.slide_key).items()):
        slide = thinned(np.array(rows), _MOST_FIELDS_A_SLIDE)
        by_class[library.disease[rows[0]], library.subtype[rows[0]]].append(slide)
    return [
        slides[place] for slides in by_class.values() for place in thinned(np.arange(len(slides)), _MOST_SLIDES_A_CLASS)
    ]

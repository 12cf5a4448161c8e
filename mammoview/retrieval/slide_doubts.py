"""Whether a slide's disease and subtype are decided, and if not, the one reason."""

from dataclasses import dataclass

from mammoview.model.arrays import Array, Mask
from mammoview.model.cached import cached_property
from mammoview.retrieval.slide_self_test import HeldOutAnswers, SelfTest, Trial
from mammoview.retrieval.tiers import Tiers

FAR = "it is unlike the library's slides"
LEAST_LEAD = 2.0
"""How many times as likely as the next disease a decided one is."""
_FEWEST_FIELDS_OF_A_SLIDE = 3


@dataclass(frozen=True)
class DiseaseVerdict:
    predicted: str
    confidence: dict[str, float]
    doubt: str
    """Empty if it is decided."""

    @property
    def decided(self) -> bool:
        return not self.doubt


class SlideJudge:
    """A query is given as the `scaled` features of its fields."""

    def __init__(self, tiers: Tiers) -> None:
        self.tiers = tiers

    @cached_property
    def self_test(self) -> SelfTest:
        return SelfTest(self.tiers.library)

    def disease(self, vectors: Array) -> DiseaseVerdict:
        """The confidence is a softmax of the fields' mean margins, no sharper than held-out patients bear out."""
        from scipy.special import softmax

        predicted = self.tiers.classifier.predict(vectors)
        mean_margins = self.tiers.classifier.margins(vectors).mean(axis=0)
        confidence = dict(zip(self.tiers.diseases, softmax(self.self_test.sharpness * mean_margins).tolist()))
        return DiseaseVerdict(predicted, confidence, self._disease_doubt(vectors, predicted, confidence))

    def subtype_doubt(self, vectors: Array, verdict: DiseaseVerdict, subtype: str, chosen_disease: str = "") -> str:
        """Empty if it is decided. That needs a disease that is decided, chosen by the user, or the only one."""
        if not (chosen_disease or verdict.decided or len(self.tiers.diseases) == 1):
            return verdict.doubt
        disease = chosen_disease or verdict.predicted
        if not _is_most(self._near(vectors, disease)):
            return FAR if disease == verdict.predicted else f"{FAR} of {disease}"
        if not subtype:
            return "the most relevant slide has no subtype"
        return _asked_alike(self.self_test.subtypes[disease], vectors).doubt(subtype)

    def _disease_doubt(self, vectors: Array, predicted: str, confidence: dict[str, float]) -> str:
        near = self._near(vectors, predicted)
        if not _is_most(near):
            return FAR
        if len(confidence) == 1:
            return f"the library holds no disease but {predicted}"
        if doubt := _asked_alike(self.self_test.diseases, vectors).doubt(predicted):
            return doubt

        runner_up = max((name for name in confidence if name != predicted), key=lambda name: confidence[name])
        is_backed = _is_most(near & (self.tiers.classifier.predict_each(vectors) == predicted))
        if not is_backed or confidence[predicted] < LEAST_LEAD * confidence[runner_up]:
            first, second = sorted([predicted, runner_up])
            return f"it lies between {first} and {second}"
        return ""

    def _near(self, vectors: Array, disease: str) -> Mask:
        return self.tiers.gaps(vectors, disease) <= self.self_test.widest_gap(disease)


def _asked_alike(trial: Trial, vectors: Array) -> HeldOutAnswers:
    """A library that answers whole slides may still fail on a field or two."""
    return trial.by_slide if len(vectors) >= _FEWEST_FIELDS_OF_A_SLIDE else trial.by_field


def _is_most(fields: Mask) -> bool:
    return bool(fields.mean() > 0.5)

"""Searching a library of slides in two tiers, with the query's patient left out of both."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError
from mammoview.retrieval.fields import Fields
from mammoview.retrieval.indexes import DEFAULT_INDEX, INDEXES
from mammoview.retrieval.slide_doubts import SlideJudge
from mammoview.retrieval.tiers import RankedSlide, Tiers


@dataclass(frozen=True)
class SlideAnswer:
    disease: str
    """The one that was searched."""
    predicted: str
    """Tier 1's first choice. It and `confidence` mean nothing unless the answer is `decided`."""
    confidence: dict[str, float]
    slides: tuple[RankedSlide, ...]
    decided: bool
    undecided_because: str
    subtype: str
    """That of the first slide. It means nothing unless `subtype_decided`."""
    subtype_decided: bool
    subtype_undecided_because: str
    encoder: str

    @property
    def headline(self) -> str:
        if self.decided:
            prediction = f"{self.predicted}, confidence {self.confidence[self.predicted]:.0%}"
        else:
            prediction = f"undecided: {self.undecided_because}"
        if self.disease == self.predicted:
            return prediction
        return f"{self.disease}, as you chose (tier 1 says {prediction})"

    @property
    def subtype_line(self) -> str:
        """Empty where the headline has said why there is no subtype, or where the slides name none."""
        if self.subtype_decided:
            return f"subtype: {self.subtype}"
        if not self.subtype or self.subtype_undecided_because == self.undecided_because:
            return ""
        return f"subtype undecided: {self.subtype_undecided_because}"


class SlideSearch:
    """`encoder` names what made the library's features, which must make a query's too."""

    def __init__(self, library: Fields, encoder: str = "") -> None:
        if not len(library):
            raise MammoviewError("the library holds no microscopy fields")
        self.library = library
        self._encoder = encoder
        self._whole = SlideJudge(Tiers(library))
        # The latest fit that left a patient out is kept, since the next query is often hers again.
        self._latest = self._whole
        self._latest_left_out = np.zeros(len(library), bool)
        self._lock = threading.Lock()

    @property
    def diseases(self) -> list[str]:
        return self._whole.tiers.diseases

    def prepare(self) -> None:
        """Do now what the first query would have to."""
        _ = self._whole.self_test

    def answer(
        self,
        features: Sequence[Array],
        images: Sequence[str] = (),
        patient: str = "",
        disease: str = "",
        index: str = DEFAULT_INDEX,
    ) -> SlideAnswer:
        """The query's patient, and the owner of any of its images, is left out of both tiers and of the self-test.

        `disease` overrides tier 1. `index` is how tier 2 finds neighbours, and does not change the answer.
        """
        if index not in INDEXES:
            raise MammoviewError(f"there is no index {index!r}; use {', '.join(INDEXES)}")
        judge = self._judge_without(self._own_fields(images, patient))
        tiers = judge.tiers
        if disease and disease not in tiers.diseases:
            held = ", ".join(tiers.diseases)
            raise MammoviewError(f"no other patient in the library has {disease!r}; it holds {held}")
        vectors = tiers.scaled(np.array(features))
        verdict = judge.disease(vectors)
        searched = disease or verdict.predicted
        slides = tuple(tiers.slides(vectors, searched, index))
        subtype_doubt = judge.subtype_doubt(vectors, verdict, slides[0].subtype, chosen_disease=disease)
        return SlideAnswer(
            disease=searched,
            predicted=verdict.predicted,
            confidence=verdict.confidence,
            slides=slides,
            decided=verdict.decided,
            undecided_because=verdict.doubt,
            subtype=slides[0].subtype,
            subtype_decided=not subtype_doubt,
            subtype_undecided_because=subtype_doubt,
            encoder=self._encoder,
        )

    def _own_fields(self, images: Sequence[str], patient: str) -> Mask:
        owners = set(self.library.owner[np.isin(self.library.image, images)])
        if patient:
            owners.add(patient)
        return np.isin(self.library.owner, list(owners))

    def _judge_without(self, left_out: Mask) -> SlideJudge:
        if left_out.all():
            raise MammoviewError("the library holds no fields of another patient")
        if not left_out.any():
            return self._whole
        with self._lock:
            if not np.array_equal(left_out, self._latest_left_out):
                self._latest = SlideJudge(Tiers(self.library.take(~left_out)))
                self._latest_left_out = left_out
            return self._latest

"""Teaching mode in Review: each reader's ratings of findings, and their score. Both outlast a restart."""

import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from mammoview.model.findings import Outline
from mammoview.review.breast_masses import result_of
from mammoview.review.rating_steps import Ratings, RatingStep, Score

if TYPE_CHECKING:
    from mammoview.review.state import Review

_TOPIC = "teaching"


class Teaching:
    """The ratings are facts of the annotation store, so they are never undone, shared or merged."""

    def __init__(self, review: "Review") -> None:
        self._review = review
        self._stored: dict[str, Any] = {}
        """By `_key`: the ratings, and the diagnosis as it was when they were given."""
        review.annotations.facts_changed.connect(self._follow_facts)

    def ratings_of(self, outline: Outline) -> Ratings:
        stored = self._stored.get(self._key(outline))
        return Ratings(**stored["ratings"]) if stored else Ratings()

    def rate(self, outline: Outline, rating: int, *, has_library: bool) -> None:
        """For the finding's present step."""
        ratings = self.ratings_of(outline)
        if ratings.step is RatingStep.UNAIDED:
            ratings = replace(ratings, has_aid=has_library and outline.is_mass)
        fact = {"ratings": asdict(ratings.with_rating(rating)), "diagnosis": self._diagnosis_of(outline)}
        self._review.annotations.set_facts({(_TOPIC, self._key(outline)): fact})

    @property
    def score(self) -> Score:
        own = [self._stored[key] for key in self._own_keys]
        return Score.of((Ratings(**one["ratings"]), one["diagnosis"]) for one in own)

    def start_again(self) -> None:
        """Forget this reader's ratings and score, so that every finding is asked about again."""
        self._review.annotations.set_facts({(_TOPIC, key): None for key in self._own_keys})

    def truth_of(self, outline: Outline) -> str:
        """As a headline."""
        if diagnosis := self._review.findings.labels_of(outline).diagnosis:
            return f"It is labelled {diagnosis}"
        if result := result_of(self._review.findings, outline):
            return f"This breast has a {result.words}, by biopsy"
        return "No diagnosis, so not scored"

    @property
    def _own_keys(self) -> list[str]:
        return [key for key in self._stored if json.loads(key)[0] == self._review.reader]

    def _key(self, outline: Outline) -> str:
        """A reader's own copy of a finding is the same lesion, and is not asked about twice."""
        original = self._review.findings.outline(outline.copy_of) or outline
        return json.dumps([self._review.reader, original.finding])

    def _diagnosis_of(self, outline: Outline) -> str:
        findings = self._review.findings
        result = result_of(findings, outline)
        of_the_breast = result.diagnosis if result and result.has_mass and outline.is_mass else ""
        return findings.labels_of(outline).diagnosis or of_the_breast

    def _follow_facts(self) -> None:
        facts = self._review.annotations.facts
        stored = {key: fact for (topic, key), fact in facts.items() if topic == _TOPIC and fact}
        if stored != self._stored:
            self._stored = stored
            self._review.visibility.changed.emit()

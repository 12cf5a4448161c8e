"""What a search is asked for, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mammoview.model.datasets import credits_for
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import Labels
from mammoview.retrieval.doubts import Doubt
from mammoview.retrieval.own_metric import as_metric
from mammoview.retrieval.votes import K

MOST_NEIGHBOURS = 100
CAUTION = "This describes the references and is not a diagnosis. Benign neighbours do not exclude cancer."
NO_MASS_HEADLINE = "No mass found here"
NO_MASS_CAUTION = "That does not clear the place: a faint mass, a distortion or calcifications can still be cancer."


@dataclass(frozen=True)
class Options:
    metric: Any = "learned"
    """The name of a built-in one, or an `OwnMetric`. Whatever else can be made one is."""
    k: int = K
    margin: str = ""
    modality: str = ""
    size_within: float = 0.0
    """Keep references whose diameter is within this factor of the query's."""
    feedback: dict[str, bool] = field(default_factory=dict)
    """By id, whether the reader finds a reference similar."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "metric", as_metric(self.metric))
        if not 1 <= self.k <= MOST_NEIGHBOURS:
            raise MammoviewError(f"K is {self.k}; it runs from 1 to {MOST_NEIGHBOURS}")

    @property
    def steered(self) -> bool:
        """Whether the reader filtered the references or marked any."""
        return bool(self.margin or self.modality or self.size_within or self.feedback)


@dataclass(frozen=True)
class Neighbour:
    id: str
    similarity: float
    diagnosis: str
    margin: str
    votes: bool
    mass: str = ""
    """The name of its mass: the reference's `lesion`, or its id if it has none."""
    views: tuple[str, ...] = ()
    """In a search by mass, the ids of all its views."""
    birads: str = ""
    density: str = ""
    """Of its breast: a to d."""
    dataset: str = ""


@dataclass(frozen=True)
class Answer:
    """`malignancy` says which proven masses a mass is like. It is no diagnosis, and is not shown unless `decided`."""

    neighbours: tuple[Neighbour, ...] = ()
    malignancy: float = 0.5
    reliability: float = 0.0
    doubt: Doubt | None = None
    record: tuple[int, int] = (0, 0)
    """Of the held-out masses that scored most like this one, how many were cancer, and how many there are."""
    nearest_benign: Neighbour | None = None
    nearest_malignant: Neighbour | None = None
    mass_likeness: float | None = None
    """From the contour network; None for a shape with no image. Of several views, the likeliest."""
    suggested: Labels = field(default_factory=Labels)
    """A shape and a margin, for a reader to accept or not. Empty where no mass was found."""
    view_scores: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()
    metric: str = ""

    @property
    def decided(self) -> bool:
        return self.doubt is None

    @property
    def undecided_because(self) -> str:
        return self.doubt.value if self.doubt else ""

    @property
    def credits(self) -> list[str]:
        """A line for each data set that its neighbours come from."""
        return credits_for(neighbour.dataset for neighbour in self.neighbours)

    @property
    def tally(self) -> tuple[int, int]:
        """Malignant voters, and all voters."""
        voters = [neighbour for neighbour in self.neighbours if neighbour.votes]
        return sum(neighbour.diagnosis == "malignant" for neighbour in voters), len(voters)

    @property
    def views_disagree(self) -> bool:
        return disagree(self.view_scores)

    @property
    def headline(self) -> str:
        if self.doubt is Doubt.NO_MASS:
            return NO_MASS_HEADLINE
        if self.doubt:
            return "Undecided"
        malignant, voters = self.tally
        if self.malignancy > 0.5:
            return f"Like cancers: {malignant} of {voters}"
        return f"Like benign masses: {voters - malignant} of {voters}"

    @property
    def sentence(self) -> str:
        """What stands under the headline, on screen and on paper. An undecided answer shows no score."""
        if self.doubt is Doubt.NO_MASS:
            return NO_MASS_CAUTION
        if self.doubt:
            return as_sentence_start(self.doubt.value) + "."
        cancers, count = self.record
        return f"Of the {count} proven masses that scored most like this one, {cancers} turned out to be cancer."


def disagree(view_scores: Sequence[float]) -> bool:
    """Whether one view is clearly like the benign masses, and another clearly like the cancers."""
    if not view_scores:
        return False
    return min(view_scores) < 0.3 and max(view_scores) > 0.7


def as_sentence_start(text: str) -> str:
    """`str.capitalize` would lower the other capitals."""
    return text[:1].upper() + text[1:]

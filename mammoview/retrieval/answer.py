"""What a search is asked for, and what it returns."""

from dataclasses import dataclass, field

from mammoview.model.errors import MammoviewError
from mammoview.retrieval.metrics import METRICS
from mammoview.retrieval.votes import K

MOST_NEIGHBOURS = 100
CAUTION = "This describes the references and is not a diagnosis. Benign neighbours do not exclude cancer."


@dataclass(frozen=True)
class Options:
    metric: str = "learned"
    k: int = K
    margin: str = ""
    modality: str = ""
    size_within: float = 0.0
    """Keep references whose diameter is within this factor of the query's."""
    feedback: dict[str, bool] = field(default_factory=dict)
    """By id, whether the reader finds a reference similar."""

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise MammoviewError(f"there is no metric {self.metric!r}; use {', '.join(METRICS)}")
        if not 1 <= self.k <= MOST_NEIGHBOURS:
            raise MammoviewError(f"K is {self.k}; it runs from 1 to {MOST_NEIGHBOURS}")

    @property
    def steered(self) -> bool:
        return bool(self.margin or self.modality or self.size_within or self.feedback)


@dataclass(frozen=True)
class Neighbour:
    id: str
    similarity: float
    diagnosis: str
    margin: str
    votes: bool
    case: str = ""
    """The reference's `lesion`, or its id if it has none."""
    views: tuple[str, ...] = ()
    """In a search by case, the ids of all its views."""


@dataclass(frozen=True)
class Answer:
    """`malignancy` describes the references. It is never a diagnosis, and is not to be shown unless `decided`."""

    neighbours: tuple[Neighbour, ...] = ()
    malignancy: float = 0.5
    reliability: float = 0.0
    undecided_because: str = ""
    library_share: float | None = None
    """Malignant among the library's voters."""
    record: tuple[int, int] = (0, 0)
    """How many held-out answers of about this reliability were right, and of how many."""
    nearest_benign: Neighbour | None = None
    nearest_malignant: Neighbour | None = None
    mass_likeness: float | None = None
    """The separate vote of masses against normal tissue, if the library holds both."""
    view_scores: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()
    metric: str = ""

    @property
    def decided(self) -> bool:
        return not self.undecided_because

    @property
    def tally(self) -> tuple[int, int]:
        """Malignant voters, and all voters."""
        voters = [neighbour for neighbour in self.neighbours if neighbour.votes]
        return sum(neighbour.diagnosis == "malignant" for neighbour in voters), len(voters)

    @property
    def views_disagree(self) -> bool:
        return bool(self.view_scores) and min(self.view_scores) < 0.4 and max(self.view_scores) > 0.6

    @property
    def headline(self) -> str:
        if not self.decided:
            return "Undecided"
        return "{} of {} malignant".format(*self.tally)

    @property
    def explanation(self) -> list[str]:
        """What stands under the headline, on screen and on paper. An undecided answer shows no score."""
        right, count = self.record
        if self.decided:
            lines = [
                f"Score {self.malignancy:.2f}; the library is {self.library_share:.0%} malignant.",
                f"Reliability {self.reliability:.2f}: in this library, {right} of {count} such answers were right.",
            ]
        else:
            lines = [self.undecided_because[:1].upper() + self.undecided_because[1:] + "."]
            lines += [f"Reliability {self.reliability:.2f}."] * bool(count)
        if self.views_disagree:
            lines.append("The views disagree: one has mostly benign references, another mostly malignant.")
        if self.mass_likeness is not None:
            lines.append(f"Mass or tissue: {self.mass_likeness:.0%} of its matches are masses.")
        return lines

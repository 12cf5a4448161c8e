"""A finding with every reader's opinion of it, and how far those differ."""

from dataclasses import dataclass
from itertools import combinations

from mammoview.imaging.polygons import overlap
from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour
from mammoview.model.ids import id_from
from mammoview.model.labels import WORDS, Labels
from mammoview.model.lexicon import LABEL_TITLES
from mammoview.store.consensus import Consensus
from mammoview.store.opinions import Opinion
from mammoview.studies.agreement.images import ReadImage

COMPARED_LABELS = (
    "kind",
    "diagnosis",
    "birads",
    *(name for name in WORDS if name not in ("diagnosis", "proof", "birads")),
)
"""A proof is a fact, and no matter of opinion."""
TITLES = LABEL_TITLES | {"mass_density": "Mass density", "asymmetry": "Asymmetry", "node": "Lymph node"}
_MISSED_WEIGHT = 4.0
_LABEL_WEIGHTS = {"diagnosis": 2.0, "kind": 1.0, "birads": 0.3}
_DESCRIPTOR_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class SharedFinding:
    """On one image."""

    image: ReadImage
    opinions: tuple[Opinion, ...]
    """In the order of their readers' names."""
    missed_by: tuple[str, ...] = ()
    """Those who read the image, and did not mark it."""
    seals_on_its_image: frozenset[str] = frozenset()
    stored: tuple[Consensus, ...] = ()
    """Every consensus that there is about its opinions, also as they once were."""
    consensus: Consensus | None = None
    """The one that holds."""
    in_conflict: bool = False
    """Two people have settled it in different ways."""
    approved: str = ""
    """Whose contour was approved, if that is how it was settled."""
    proven_elsewhere: tuple[Labels, ...] = ()
    """By a reader on another of its views, or by a table of pathology that marks its place."""

    @cached_property
    def key(self) -> str:
        return id_from(self.image.identity, self.opinions[0].frame, min(opinion.source for opinion in self.opinions))

    @property
    def readers(self) -> list[str]:
        return sorted([*(opinion.reader for opinion in self.opinions), *self.missed_by])

    @property
    def is_compared(self) -> bool:
        return len(self.readers) > 1

    @property
    def can_be_stored(self) -> bool:
        """A consensus is kept with the annotations of an image, as a contour."""
        return any(opinion.outline for opinion in self.opinions)

    @property
    def is_settled(self) -> bool:
        return bool(self.approved or (self.consensus and not self.in_conflict))

    @property
    def is_outdated(self) -> bool:
        return bool(self.stored) and not (self.consensus or self.approved)

    @property
    def has_only_gained_readers(self) -> bool:
        """Since it was settled."""
        members = [member for consensus in self.stored for member in consensus.members]
        has_more = len(self.opinions) > min((len(one.members) for one in self.stored), default=len(self.opinions))
        return has_more and all(any(map(member.is_still, self.opinions)) for member in members)

    @property
    def proven(self) -> list[Labels]:
        """What a biopsy or a follow-up has shown, by a reader's word or by that of whoever settled it."""
        given = [one.labels for one in self.opinions] + [one.labels for one in self.stored if one.has_own_proof]
        return [labels for labels in (*given, *self.proven_elsewhere) if labels.is_proven]

    @property
    def contours(self) -> list[Contour]:
        return [opinion.contour for opinion in self.opinions if opinion.contour]

    @cached_property
    def dice(self) -> dict[tuple[Opinion, Opinion], float]:
        """Of each pair with contours, unless both are a given row's that neither reader has touched."""
        return {
            (first, second): overlap(first.contour, second.contour)
            for first, second in combinations(self.opinions, 2)
            if first.contour and second.contour and (first.drew_it or second.drew_it)
        }

    @cached_property
    def disputed(self) -> list[str]:
        """The labels for which readers have different words."""
        return [name for name in COMPARED_LABELS if len(set(self.words(name).values())) > 1]

    @property
    def severity(self) -> float:
        """A miss is worst, then another diagnosis, and then the contours with the other labels."""
        labels = sum(_LABEL_WEIGHTS.get(name, _DESCRIPTOR_WEIGHT) for name in self.disputed)
        missed = _MISSED_WEIGHT if self.missed_by else 0.0
        return missed + labels + 1 - min(self.dice.values(), default=1.0)

    @property
    def difference(self) -> str:
        """In a few words."""
        parts = [f"not marked by {', '.join(self.missed_by)}"] if self.missed_by else []
        parts += [TITLES[name] if name == "birads" else TITLES[name].lower() for name in self.disputed]
        if self.dice:
            parts.append(f"Dice {min(self.dice.values()):.2f}")
        return ", ".join(parts) or "none"

    @property
    def state(self) -> str:
        if self.approved:
            return f"{self.approved}'s, approved"
        if self.in_conflict:
            return "settled in two ways"
        if self.consensus:
            return self.consensus.how if self.consensus.is_finding else "no finding"
        if not self.is_outdated:
            return "open"
        return "has a further reader" if self.has_only_gained_readers else "changed since it was settled"

    def opinion_of(self, reader: str) -> Opinion | None:
        return next((opinion for opinion in self.opinions if opinion.reader == reader), None)

    def words(self, label: str) -> dict[str, str]:
        """By reader, of those who gave one."""
        return {opinion.reader: word for opinion in self.opinions if (word := word_of(opinion, label))}

    def is_another_view_of(self, other: "SharedFinding") -> bool:
        """Some reader has linked the two."""
        findings = {opinion.outline.finding for opinion in self.opinions if opinion.outline}
        return other.key != self.key and any(one.outline and one.outline.finding in findings for one in other.opinions)


def word_of(opinion: Opinion, label: str) -> str:
    """Spelled so that two readers' can be compared."""
    if label == "kind":
        return opinion.kind
    return ", ".join(sorted(set(opinion.labels.words_of(label))))

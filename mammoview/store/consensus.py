"""What several readers' opinions of one finding were settled as. It holds until one of them changes.

It is a record of its own, so no reading is touched. While it holds, it is the approved outline of its finding.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from mammoview.imaging.polygons import overlap
from mammoview.model.contour import Contour
from mammoview.model.edits import Edit, Place, Records
from mammoview.model.findings import CONSENSUS, Outline
from mammoview.model.ids import id_from
from mammoview.model.labels import PROVEN_BY, Labels
from mammoview.store.approvals import closest_rivals
from mammoview.store.opinions import Opinion, may_be_one, opinions_in, reader_key, sources_of_corrections, withdrawn_in
from mammoview.store.pseudonyms import is_pseudonym
from mammoview.store.record_fields import CONSENSUS_PREFIX, finding_id


class Member(NamedTuple):
    """An opinion as it was when it was settled."""

    reader: str
    source: str
    seal: str

    @classmethod
    def of(cls, opinion: Opinion) -> "Member":
        return cls(opinion.reader, opinion.source, opinion.seal)

    def is_by_reader_of(self, opinion: Opinion) -> bool:
        return reader_key(self.reader) == reader_key(opinion.reader)

    def is_still(self, opinion: Opinion) -> bool:
        """A de-identified export has the same opinion under a pseudonym."""
        is_its_reader = self.is_by_reader_of(opinion) or is_pseudonym(self.reader) or is_pseudonym(opinion.reader)
        return is_its_reader and self.seal == opinion.seal


@dataclass(frozen=True)
class Consensus:
    image: str
    frame: int
    contour: Contour
    """If it is no finding, where one was marked."""
    origin: str
    kind: str
    labels: Labels
    is_finding: bool
    how: str
    """In words, such as: STAPLE."""
    members: tuple[Member, ...]
    seen: tuple[str, ...]
    """The seals of the other opinions that were on its image."""
    has_own_proof: bool = False
    """Its proof came from whoever settled it, and from no reader. So it outlasts the readers' revisions."""

    @classmethod
    def from_edit(cls, edit: Edit) -> "Consensus":
        value = edit.value
        return cls(
            edit.image,
            value["frame"],
            edit.contour,
            value["origin"],
            value["kind"],
            opinion_unless_proven(Labels(**value["labels"])),
            value["is_finding"],
            value["how"],
            tuple(Member(*member) for member in value["members"]),
            tuple(value["seen"]),
            bool(value.get("has_own_proof")),
        )

    @property
    def id(self) -> str:
        """Whoever settles the same opinions writes the same record, so that a merge shows if two have differed."""
        return CONSENSUS_PREFIX + id_from(self.image, sorted(member.seal for member in self.members))

    @property
    def place(self) -> Place:
        return Place(self.id, "consensus", self.image)

    @property
    def value(self) -> dict[str, Any]:
        return {
            "frame": self.frame,
            "points": self.contour.points.tolist(),
            "origin": self.origin,
            "kind": self.kind,
            "labels": {name: word for name, word in asdict(self.labels).items() if word},
            "is_finding": self.is_finding,
            "how": self.how,
            "members": [list(member) for member in self.members],
            "seen": list(self.seen),
            "has_own_proof": self.has_own_proof,
        }

    def with_labels(self, words: Mapping[str, str]) -> "Consensus":
        labels = self.labels.with_words(words)
        if labels.diagnosis not in ("benign", "malignant") and "proof" not in words:
            labels = replace(labels, proof="")
        is_as_proven = (labels.diagnosis, labels.proof) == (self.labels.diagnosis, self.labels.proof)
        has_own_proof = self.has_own_proof if is_as_proven else labels.proof in PROVEN_BY
        return replace(self, labels=opinion_unless_proven(labels).for_kind(self.kind), has_own_proof=has_own_proof)

    def settles(self, opinion: Opinion) -> bool:
        return any(member.is_still(opinion) for member in self.members)

    def was_about(self, opinion: Opinion) -> bool:
        """Also if that has changed since."""
        return self.settles(opinion) or any(member.source == opinion.source for member in self.members)


def opinion_unless_proven(labels: Labels) -> Labels:
    """However many readers share a diagnosis, it must not vote in a library until somebody says how it is known."""
    if labels.diagnosis in ("benign", "malignant") and not labels.proof:
        return replace(labels, proof="opinion")
    return labels


def stored_on(records: Records, image: str) -> list[Consensus]:
    """Also those that no longer hold. The latest made here comes first, and then the merged ones, oldest first."""
    edits = [records.shown(record, "consensus") for record in records.on(image) if record.startswith(CONSENSUS_PREFIX)]
    standing = [edit for edit in edits if edit and edit.value]
    standing.sort(key=lambda edit: (edit.merged, edit.time if edit.merged else -edit.time))
    return [Consensus.from_edit(edit) for edit in standing]


def was_ever_settled(records: Records, image: str) -> bool:
    return any(record.startswith(CONSENSUS_PREFIX) for record in records.on(image))


def holding(stored: Sequence[Consensus], outlines: Sequence[Outline], records: Records) -> list[Consensus]:
    """Of one image, at most one for any opinion."""
    opinions = opinions_in(outlines, records)
    withdrawn = {opinion.source for opinion in withdrawn_in(outlines, records)}
    if stored:
        withdrawn |= sources_of_corrections(records, stored[0].image) - {opinion.source for opinion in opinions}
    held = []
    taken: set[str] = set()
    for consensus in stored:
        sources = {member.source for member in consensus.members}
        has_changed = any(_has_changed(member, opinions) for member in consensus.members)
        is_challenged = any(_challenges(opinion, consensus) for opinion in opinions)
        if not (has_changed or is_challenged or sources & withdrawn or sources & taken):
            held.append(consensus)
            taken |= sources
    return held


def with_consensus(outlines: list[Outline], images: Collection[str], records: Records) -> list[Outline]:
    """Each consensus that holds follows as an approved outline. Readers' outlines only lose their approval."""
    agreed: list[Outline] = []
    displaced: set[str] = set()
    rejected: set[str] = set()
    for image in sorted(images):
        stored = stored_on(records, image)
        if not stored:
            continue
        on_it = [outline for outline in outlines if outline.image == image]
        opinions = opinions_in(on_it, records)
        read = {opinion.outline.id for opinion in opinions if opinion.outline}
        for consensus in sorted(holding(stored, on_it, records), key=lambda one: one.id):
            members = [opinion.outline for opinion in opinions if opinion.outline and consensus.settles(opinion)]
            if consensus.is_finding:
                nobodys = [one for one in on_it if not (one.deleted or one.id in read or one.id in displaced)]
                agreed.append(_as_outline(consensus, members, nobodys, records, number=len(agreed) + 1))
                displaced.update(agreed[-1].stands_for)
            else:
                rejected.update(member.id for member in members)

    def settled(outline: Outline) -> Outline:
        if outline.id in displaced or outline.id in rejected:
            return replace(outline, approved=False, rejected=outline.id in rejected)
        return outline

    return [*map(settled, outlines), *agreed]


def _as_outline(
    consensus: Consensus, members: list[Outline], nobodys: list[Outline], records: Records, number: int
) -> Outline:
    by_author = sorted(members, key=lambda one: one.author)  # So that all its views take the same reader's name.
    outline = Outline(
        consensus.id,
        finding_id(consensus.id),
        consensus.image,
        consensus.contour,
        frame=consensus.frame,
        labels=consensus.labels,
        reader=CONSENSUS,
        author=CONSENSUS,
        origin=consensus.origin,
        number=number,
        kind=consensus.kind,
        mass=next((one.mass for one in by_author if one.mass), ""),
        approved=True,
        in_conflict=bool(records.conflicts_of(consensus.id)),
    )
    exported = [one for one in nobodys if one.author == CONSENSUS and one.contour == consensus.contour]
    displaced = (*members, *exported, *closest_rivals(outline, nobodys))
    return replace(outline, stands_for=tuple(dict.fromkeys(one.id for one in displaced)))


def _has_changed(member: Member, opinions: Sequence[Opinion]) -> bool:
    """Of a reader whose table is not open, nothing is known to have changed."""
    for opinion in opinions:
        if opinion.source == member.source:
            return opinion.seal != member.seal
    if any(member.is_still(opinion) for opinion in opinions):
        return False
    return any(opinion.name and member.is_by_reader_of(opinion) for opinion in opinions)  # Its row is gone.


def _challenges(opinion: Opinion, consensus: Consensus) -> bool:
    """Another reader has marked that place since."""
    if consensus.settles(opinion) or opinion.seal in consensus.seen:
        return False
    if any(member.is_by_reader_of(opinion) for member in consensus.members):
        return False
    is_comparable = opinion.frame == consensus.frame and may_be_one(opinion.kind, consensus.kind)
    return bool(is_comparable and opinion.contour and overlap(opinion.contour, consensus.contour))

"""From a way of settling a finding to its consensus. A tie is left open, for a person to break."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum

from mammoview.batch.progress import Progress, silent
from mammoview.imaging.fusion import majority_contour, staple_contour
from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour
from mammoview.model.edits import Place
from mammoview.model.errors import MammoviewError
from mammoview.model.labels import DESCRIPTORS_OF, OF_THE_FINDING, PROVEN_BY, Labels
from mammoview.store.consensus import Consensus, Member, opinion_unless_proven
from mammoview.store.record_fields import Values
from mammoview.studies.agreement.findings import TITLES, SharedFinding


class Rule(StrEnum):
    READER = "reader"
    MAJORITY = "majority"
    STAPLE = "staple"
    NO_FINDING = "no finding"
    AS_SETTLED = "as settled"
    """Only the labels that are chosen one by one change."""


@dataclass(frozen=True)
class Choice:
    rule: Rule
    reader: str = ""
    """Whose opinion is taken or, under another rule, who breaks ties."""
    words: Mapping[str, str] = field(default_factory=dict)
    """By label, those that were chosen one by one."""

    @property
    def how(self) -> str:
        if self.rule is Rule.READER:
            return f"{self.reader}'s"
        return "STAPLE" if self.rule is Rule.STAPLE else self.rule.value


@dataclass(frozen=True)
class Proposal:
    finding: SharedFinding
    how: str
    is_finding: bool = True
    contour: Contour | None = None
    origin: str = "drawn"
    words: Mapping[str, str] = field(default_factory=dict)
    """By label, with the kind."""
    tied: tuple[str, ...] = ()
    """The labels that are still to be chosen."""
    obstacle: str = ""
    """Why it cannot be settled so."""

    @property
    def kind(self) -> str:
        return self.words.get("kind", self.finding.opinions[0].kind)

    @property
    def labels(self) -> Labels:
        return Labels(**{name: word for name, word in self.words.items() if name != "kind"}).for_kind(self.kind)

    @property
    def overruled_proof(self) -> str:
        """In words, the proven diagnosis that it would set aside. Empty if there is none."""
        diagnosis = self.words.get("diagnosis") if self.is_finding else None
        others = [labels for labels in self.finding.proven if labels.diagnosis != diagnosis]
        return f"{others[0].proof} has shown it to be {others[0].diagnosis}" if others else ""

    @cached_property
    def consensus(self) -> Consensus:
        finding = self.finding
        members = [opinion for opinion in finding.opinions if opinion.outline]
        labels = self.labels
        given = [*(one.labels for one in members), *finding.proven_elsewhere]
        readers_proofs = {one.proof for one in given if one.diagnosis == labels.diagnosis}
        return Consensus(
            finding.image.identity,
            members[0].frame,
            self.contour or finding.contours[0],
            self.origin,
            self.kind,
            labels,
            self.is_finding,
            self.how,
            tuple(map(Member.of, members)),
            seen=tuple(sorted(finding.seals_on_its_image - {opinion.seal for opinion in members})),
            has_own_proof=labels.proof in PROVEN_BY and labels.proof not in readers_proofs,
        )

    @cached_property
    def values(self) -> Values:
        """The field that stores it."""
        return {self.consensus.place: self.consensus.value}


def propose(finding: SharedFinding, choice: Choice) -> Proposal:
    """Fusing contours takes a moment, so this belongs on a worker."""
    if choice.rule is Rule.AS_SETTLED and finding.consensus:
        settled = as_proposal(finding, finding.consensus)
        return replace(settled, words=chosen_words(finding, choice)[0])
    if choice.rule is Rule.READER and choice.reader not in finding.readers:
        return Proposal(finding, choice.how, obstacle=f"{choice.reader} has not read this image")
    is_finding = _is_a_finding(finding, choice)
    if is_finding is None:
        tie = "as many readers marked it as did not, so choose a reader, or no finding"
        return Proposal(finding, choice.how, obstacle=tie)
    if not is_finding:
        return Proposal(finding, choice.how, is_finding=False)

    words, tied = chosen_words(finding, choice)
    obstacle = f"the readers are tied on {', '.join(TITLES[name] for name in tied)}" if tied else ""
    proposal = Proposal(finding, choice.how, words=words, tied=tied, obstacle=obstacle)
    try:
        contour = _contour(finding, choice)
    except MammoviewError as error:
        return replace(proposal, obstacle=f"{error}, so choose a reader")
    drawn = [one.outline.origin for one in finding.opinions if one.outline and one.contour == contour]
    return replace(proposal, contour=contour, origin=drawn[0] if drawn else "corrected")


def as_proposal(finding: SharedFinding, consensus: Consensus) -> Proposal:
    words = _words_of(consensus) | {"kind": consensus.kind}
    return Proposal(finding, consensus.how, consensus.is_finding, consensus.contour, consensus.origin, words)


def propose_all(findings: Sequence[SharedFinding], choice: Choice, progress: Progress = silent) -> list[Proposal]:
    """For those that are not settled yet. A finding's views get the same shared labels.

    One that two people have settled in different ways is a tie as well. Only a person may set a proof aside.
    """
    settled = [(one, _words_of(one.consensus)) for one in findings if one.consensus and one.is_settled]
    waiting = [finding for finding in findings if not finding.is_settled]
    proposals = []
    for done, finding in enumerate(waiting):
        progress(done, len(waiting))
        if finding.in_conflict:
            proposals.append(Proposal(finding, choice.how, obstacle="two people have settled it in different ways"))
            continue
        proposal = propose(finding, replace(choice, words=_shared_with(finding, settled)))
        if proposal.overruled_proof and not proposal.obstacle:
            why = f"{proposal.overruled_proof}, and no rule overrules that; settle it by itself in Window > Agreement"
            proposal = replace(proposal, obstacle=why)
        proposals.append(proposal)
        if not proposal.obstacle:
            settled.append((finding, dict(proposal.words)))
    return proposals


def words_of_other_views(finding: SharedFinding, findings: Iterable[SharedFinding]) -> dict[str, str]:
    """The labels that its views share, as one of those has been settled."""
    return _shared_with(finding, [(one, _words_of(one.consensus)) for one in findings if one.consensus])


def chosen_words(finding: SharedFinding, choice: Choice) -> tuple[dict[str, str], tuple[str, ...]]:
    """By label; and the labels that are tied."""
    if choice.rule is Rule.AS_SETTLED and finding.consensus:
        settled = as_proposal(finding, finding.consensus).words
        has_another_diagnosis = choice.words.get("diagnosis") not in (None, settled.get("diagnosis"))
        kept = {name: word for name, word in settled.items() if not (name == "proof" and has_another_diagnosis)}
        return _with_proof(finding, {**kept, **choice.words}), ()
    kind = _word(finding, "kind", choice)
    descriptors = DESCRIPTORS_OF[kind] if kind else ()
    words = {name: _word(finding, name, choice) for name in ("kind", "diagnosis", "birads", *descriptors)}
    tied = tuple(name for name, word in words.items() if word is None)
    words["proof"] = choice.words.get("proof")
    return _with_proof(finding, {name: word for name, word in words.items() if word}), tied


def _with_proof(finding: SharedFinding, words: dict[str, str]) -> dict[str, str]:
    """Unless one was chosen, a proof comes with the diagnosis that it proves."""
    diagnosis = words.get("diagnosis", "")
    known = {labels.proof for labels in finding.proven if labels.diagnosis == diagnosis}
    proof = words.get("proof") or next((proof for proof in PROVEN_BY if proof in known), "")
    proof = opinion_unless_proven(Labels(diagnosis, proof)).proof
    return words | {"proof": proof} if proof else words


def settling_values(proposals: Iterable[Proposal]) -> tuple[Values, Values]:
    """The fields that store them; and the groundwork, by which a command finds their rows even after an undo."""
    outdated: Values = {}
    values: Values = {}
    groundwork: Values = {}
    for proposal in proposals:
        consensus = proposal.consensus
        outdated |= {earlier.place: None for earlier in proposal.finding.stored}
        values |= proposal.values
        if size := proposal.finding.image.size:
            groundwork[Place(consensus.id, "image size", consensus.image)] = list(size)
    return outdated | values, groundwork


def values_for_other_views(proposal: Proposal, findings: Iterable[SharedFinding]) -> Values:
    """Those that are settled already follow it in the labels that views share."""
    shared = {name: word for name in OF_THE_FINDING if (word := getattr(proposal.labels, name))}
    if "diagnosis" in shared:
        shared["proof"] = proposal.labels.proof
    values: Values = {}
    for other in findings:
        consensus = other.consensus
        if consensus and consensus.is_finding and other.is_another_view_of(proposal.finding):
            values[consensus.place] = consensus.with_labels(shared).value
    return values


def _words_of(consensus: Consensus) -> dict[str, str]:
    words = asdict(consensus.labels) if consensus.is_finding else {}
    return {name: word for name, word in words.items() if word}


def _shared_with(finding: SharedFinding, settled: Iterable[tuple[SharedFinding, Mapping[str, str]]]) -> dict[str, str]:
    shared: dict[str, str] = {}
    for other, words in settled:
        if other.image.study == finding.image.study and other.is_another_view_of(finding):
            shared |= {name: word for name, word in words.items() if name in OF_THE_FINDING}
    if shared.get("proof") not in PROVEN_BY:  # This view's readers may have one.
        shared.pop("proof", None)
    return shared


def _is_a_finding(finding: SharedFinding, choice: Choice) -> bool | None:
    """None for a tie."""
    if choice.rule is Rule.NO_FINDING:
        return False
    marked = len(finding.opinions)
    missed = len(finding.missed_by)
    if choice.rule is not Rule.READER and marked != missed:
        return marked > missed
    if choice.reader in finding.readers:
        return choice.reader not in finding.missed_by
    return None


def _word(finding: SharedFinding, label: str, choice: Choice) -> str | None:
    """Empty if nobody gave one, and None for a tie."""
    if label in choice.words:
        return choice.words[label]
    words = finding.words(label)
    preferred = words.get(choice.reader)
    if preferred and choice.rule is Rule.READER:
        return preferred
    if label == "diagnosis":  # Opinions do not outvote pathology.
        shown_elsewhere = {labels.diagnosis for labels in finding.proven_elsewhere}
        if len(shown_elsewhere) == 1:
            return shown_elsewhere.pop()
        proven = {one.reader for one in finding.opinions if one.labels.proof in PROVEN_BY}
        words = {reader: word for reader, word in words.items() if reader in proven} or words
    if not words:
        return ""
    votes = Counter(words.values())
    leading = [word for word, count in votes.items() if count == max(votes.values())]
    if len(leading) == 1:
        return leading[0]
    return preferred if preferred in leading else None


def _contour(finding: SharedFinding, choice: Choice) -> Contour | None:
    if not finding.contours:
        return None
    opinion = finding.opinion_of(choice.reader)
    preferred = opinion.contour if opinion else None
    if preferred and choice.rule is Rule.READER:
        return preferred
    fuse = staple_contour if choice.rule is Rule.STAPLE else majority_contour
    try:
        return fuse(finding.contours)
    except MammoviewError:
        if preferred:
            return preferred
        raise

"""The open worklist's disagreements, worst first, and the commands that settle them. The window only draws this."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from psygnal import Signal

from mammoview.batch.background import Job
from mammoview.batch.progress import Progress
from mammoview.model.wording import counted
from mammoview.review import merging
from mammoview.review.history import CaseHistory, Step
from mammoview.review.state import Review
from mammoview.store.record_fields import Values
from mammoview.studies.agreement.findings import SharedFinding
from mammoview.studies.agreement.open_project import OpenProject
from mammoview.studies.agreement.project import Project
from mammoview.studies.agreement.settling import (
    Choice,
    Proposal,
    Rule,
    chosen_words,
    propose,
    propose_all,
    settling_values,
    values_for_other_views,
    words_of_other_views,
)

_HISTORY = "agreement"
"""Its undo spans cases, so it is none of theirs."""


class DisagreementQueue:
    changed = Signal()
    """The project, or whether there is one."""
    selection_changed = Signal()
    proposal_changed = Signal()

    def __init__(self, review: Review) -> None:
        self.source = OpenProject(review)
        self.choice: Choice | None = None
        self.proposal: Proposal | None = None
        self._review = review
        self._selected = ""
        self._chosen_for: tuple[str, ...] = ()
        """The opinions as they were when the choice was made."""
        self._words: dict[str, str] = {}
        """The labels that were chosen one by one."""
        self._settles_when_proposed = False
        self._settling_all: Job | None = None
        self._proposing = review.background.queue()
        self.source.changed.connect(self._follow_project)

    @property
    def project(self) -> Project | None:
        return self.source.project

    @property
    def readers(self) -> list[str]:
        return self.project.readers if self.project else []

    @property
    def summary(self) -> str:
        if not (self.project and len(self.readers) > 1):
            return ""
        text = f"{len(self.waiting)} of {counted(len(self.findings), 'finding')} to settle."
        if read_once := self._read_once:
            text += f" Not listed: {read_once} on images that only one reader is known to have read."
        if without_contour := sum(1 for one in self.project.compared if not one.can_be_stored):
            text += f" Not listed: {without_contour} with no contour."
        return text

    @property
    def findings(self) -> list[SharedFinding]:
        """Also the settled ones, so that each keeps its place."""
        return self.project.in_the_queue if self.project else []

    @property
    def waiting(self) -> list[SharedFinding]:
        return [finding for finding in self.findings if not finding.is_settled]

    @property
    def selected(self) -> SharedFinding | None:
        return next((finding for finding in self.findings if finding.key == self._selected), None)

    @property
    def words(self) -> dict[str, str]:
        """The labels that need no rule: those chosen one by one, and those of a view that is settled."""
        finding = self.selected
        if not finding:
            return {}
        shared = {} if finding.consensus else words_of_other_views(finding, self.findings)
        if self._words.get("diagnosis") not in (None, shared.get("diagnosis")):
            shared.pop("proof", None)
        return shared | self._words

    def shown_words(self) -> tuple[dict[str, str], tuple[str, ...]]:
        """The selected finding's labels as they would be stored, or else as they are; and those that are tied."""
        finding = self.selected
        if not finding:
            return {}, ()
        outcome = self.proposal if self.choice else finding.consensus
        if outcome and not outcome.is_finding:
            return {}, ()
        choice = self.choice or Choice(Rule.AS_SETTLED if finding.consensus else Rule.MAJORITY)
        return chosen_words(finding, replace(choice, words=self.words))

    # Choosing

    def select(self, key: str) -> None:
        if key != self._selected:
            self._selected = key
            self._forget_choice()
            self.selection_changed.emit()

    def step(self, by: int) -> None:
        findings = self.findings
        if self.selected in findings:
            self.select(findings[(findings.index(self.selected) + by) % len(findings)].key)

    def choose(self, rule: Rule, reader: str = "") -> None:
        self.choice = Choice(rule, reader)
        self._propose()

    def choose_word(self, label: str, word: str) -> None:
        """The other labels of a finding that is settled stay as they are, and so does its contour."""
        finding = self.selected
        if finding and finding.consensus and finding.consensus.is_finding and not self.choice:
            self.choice = Choice(Rule.AS_SETTLED)
        if label == "diagnosis":  # A proof that was chosen was of the former one.
            self._words.pop("proof", None)
        self._words[label] = word
        self._propose()

    # Settling

    def settle(self) -> None:
        """As it is proposed, and go on to the next that waits."""
        finding = self.selected
        proposal = self.proposal
        if not finding:
            return
        if not self.choice:
            self._tell("Choose a reader, the majority, STAPLE or no finding first.")
        elif not proposal or self.source.is_reading:
            self._settles_when_proposed = True
        elif proposal.obstacle:
            self._tell(f"Not settled: {proposal.obstacle}.")
        else:
            self._write("Settle", [proposal], values_for_other_views(proposal, self.findings))
            self._go_on_from(finding)

    def settle_all(self, choice: Choice) -> None:
        """Those that wait, as one step. Ties go on waiting."""
        findings = self.findings
        job = Job("Settling", is_lost_if_stopped=True)
        if self._settling_all:
            self._settling_all.cancel()
        self._settling_all = job

        def propose_each(progress: Progress) -> list[Proposal]:
            proposals = propose_all(findings, choice, progress)
            settling_values(one for one in proposals if not one.obstacle)  # So that each is spelled out on the worker.
            return proposals

        def proposed(proposals: list[Proposal]) -> None:
            if job.is_stopping:
                return
            waiting = {_as_read(finding) for finding in self.waiting}  # Something may have changed meanwhile.
            settled = [one for one in proposals if not one.obstacle and _as_read(one.finding) in waiting]
            keys = {one.finding.key for one in settled}
            left = [finding.key for finding in self.waiting if finding.key not in keys]
            self._write("Settle all", settled, {})
            still = f" Still open, for you to choose: {len(left)}." if left else ""
            self._tell(f"Settled {counted(len(settled), 'finding')}.{still}")
            if left:
                self.select(left[0])

        self._review.background.jobs.start(job, propose_each, proposed)

    def reopen(self) -> None:
        finding = self.selected
        if finding and finding.stored:
            self._forget_choice()
            with self.source.writing() as touched:
                self._history.do("Reopen", {consensus.place: None for consensus in finding.stored})
                touched.add(finding.image.identity)
        elif finding and finding.approved:
            self._tell("A contour of it was approved in Review. Settle it here to overrule that.")
        else:
            self._tell("It is not settled.")

    def undo(self) -> None:
        """A step that is still being worked out is the last one."""
        job = self._settling_all
        if self._settles_when_proposed:
            self._settles_when_proposed = False
            self._tell("Undone: settle.")
        elif job and job in self._review.background.jobs.running and not job.is_stopping:
            job.cancel()
            self._tell("Undone: settle all.")
        else:
            self._take_back(self._history.undo, "Undone", "There is nothing to undo here.")

    def redo(self) -> None:
        self._take_back(self._history.redo, "Redone", "There is nothing to redo here.")

    # What follows from all that

    @property
    def _read_once(self) -> int:
        findings = self.project.findings if self.project else []
        return sum(1 for one in findings if not (one.is_compared or one.is_settled))

    @property
    def _history(self) -> CaseHistory:
        return self._review.history_of(_HISTORY)

    def _tell(self, text: str) -> None:
        self._review.messages.tell(text)

    def _follow_project(self) -> None:
        if self.project and not self.selected:
            self._selected = next((finding.key for finding in (*self.waiting, *self.findings)), "")
        if not self.selected or _as_read(self.selected) != self._chosen_for:
            self._forget_choice()
        self.changed.emit()
        self.selection_changed.emit()
        if self.choice:
            self._propose()

    def _forget_choice(self) -> None:
        self._proposing.drop()
        self.choice = None
        self.proposal = None
        self._words = {}
        self._settles_when_proposed = False

    def _propose(self) -> None:
        self.proposal = None
        self._chosen_for = _as_read(self.selected) if self.selected else ()
        if self.selected and self.choice:
            work = partial(propose, self.selected, replace(self.choice, words=self.words))
            self._proposing.supersede(work, self._proposed)
        self.proposal_changed.emit()

    def _proposed(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.proposal_changed.emit()
        if self._settles_when_proposed:
            self._settles_when_proposed = False
            self.settle()

    def _write(self, name: str, proposals: Sequence[Proposal], for_other_views: Values) -> None:
        values, groundwork = settling_values(proposals)
        self._forget_choice()
        with self.source.writing() as touched:
            self._history.do(name, for_other_views | values, groundwork=groundwork)
            for place in values:
                touched.add(place.image)
                for conflict in self._review.annotations.records.conflicts_in(place.record, place.field):
                    merging.settle(self._review, conflict, take_other=False)

    def _take_back(self, move: Callable[[], Step | None], verb: str, if_nothing: str) -> None:
        if not self.project:
            return
        step = None
        self._forget_choice()
        with self._review.messages.reporting(), self.source.writing() as touched:
            step = move()
            self._tell(f"{verb}: {step.name.lower()}." if step else if_nothing)
            touched.update(place.image for place in (step.changes if step else ()))
        if step:
            *_, last = step.changes.values()  # Those before it are of the finding's other views, or outdated.
            sources = {source for _, source, _ in (last.before or last.after)["members"]}
            keys = [one.key for one in self.findings if any(each.source in sources for each in one.opinions)]
            self.select(keys[0] if keys else self._selected)

    def _go_on_from(self, finding: SharedFinding) -> None:
        keys = [one.key for one in self.findings]
        place = keys.index(finding.key) if finding.key in keys else 0
        waiting = {one.key for one in self.waiting}
        if following := [key for key in keys[place:] + keys[:place] if key in waiting]:
            self.select(following[0])
        elif self._read_once:
            alone = counted(self._read_once, "finding")
            self._tell(
                f"The queue is settled. But only one reader is known to have read {alone}, "
                "which exports and libraries take as that reader's. “Every reader read every image” lists them."
            )
        else:
            self._tell("Every finding is settled. Exports and libraries now take the consensus.")


def _as_read(finding: SharedFinding) -> tuple[str, ...]:
    return finding.key, *finding.missed_by, *(opinion.seal for opinion in finding.opinions)

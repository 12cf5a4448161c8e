"""Giving a mass its breast's proven result, adding it to the library, and going on. One undo takes all of it back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from mammoview.imaging.header import Header
from mammoview.imaging.polygons import overlap
from mammoview.library.open_library import OpenLibrary
from mammoview.library.voting import SAME_LESION_DICE
from mammoview.library.writer import LibraryWriter, Proposal
from mammoview.model.results import BREASTS, BreastResult
from mammoview.review.answers import Answers
from mammoview.review.breast_masses import PROOF, Breast, Mass, breast_with, outlines_in
from mammoview.review.case_findings import CaseFindings
from mammoview.review.history import Step
from mammoview.review.state import Review
from mammoview.review.to_library import Addition, propose
from mammoview.review.worklist import Case
from mammoview.store.entry import Entry
from mammoview.store.library import Rows
from mammoview.store.pseudonyms import patient_in_library

_RESULT_FIELDS = ("diagnosis", "proof")
_HAS_IT_NOW = ", which has it now"


@dataclass(frozen=True)
class Question:
    text: str
    answers: dict[str, Callable[[], object]]
    """What follows from each. A question may also go unanswered."""


class ProvenMasses:
    """The views ask its questions, and say what the keys are."""

    def __init__(
        self,
        review: Review,
        library: OpenLibrary,
        answers: Answers,
        ask: Callable[[Question], object],
        key_of: Callable[[str], str],
    ) -> None:
        self.review = review
        self.library = library
        self.answers = answers
        self.ask = ask
        self.key_of = key_of
        self._by_step: dict[str, ProvenAdd] = {}
        self._pointed_to: set[tuple[str, str]] = set()
        """By case and side, the breasts that the reader has been asked to look at."""
        review.taken_back.connect(self._follow_undo)

    def for_selection(self) -> "ProvenAdd | None":
        """None if there is no result for it, or none that may be shown."""
        review = self.review
        if not (review.case and review.case.results and review.visibility.shows_results):
            return None
        review.finish_clicks()  # The key may come right after the click.
        if not review.selected:
            return None
        breast = breast_with(review.findings, review.annotations.records, review.selected)
        return ProvenAdd(self, review.case, breast) if breast else None

    def go_to_other_breast(self) -> bool:
        """If one breast's mass has its result and the other's is still to find. It is pointed to once."""
        review = self.review
        if not (review.case and review.visibility.shows_results) or review.is_done(review.case):
            return False
        masses = [result for result in review.case.results if result.has_mass]
        to_find = [result for result in masses if _is_still_to_find(review.findings, result)]
        if len(masses) < 2 or len(to_find) != 1 or (review.case.key, to_find[0].side) in self._pointed_to:
            return False
        if advice := self.point_to(to_find[0]):
            review.messages.tell(f"{advice} {self.key_of('done')} again goes to the next case.")
        return bool(advice)

    def point_to(self, result: BreastResult) -> str:
        """Bring that breast on screen, and return what to do there. Empty if it has no image here."""
        for one in self.review.findings.images.values():
            if self.review.case and one.slot.view.result == result and not one.slot.is_prior:
                self._pointed_to.add((self.review.case.key, result.side))
                self.review.images.bring_up(one.slot, one.image.frame)
                return f"Now click the mass in the {BREASTS[result.side]}."
        return ""

    def name_step(self, add: "ProvenAdd") -> str:
        """By its name, a step of a case's undo leads back to what it did to the library."""
        name = f"Proven result {len(self._by_step) + 1}"
        self._by_step[name] = add
        return name

    def _follow_undo(self, step: Step) -> None:
        if add := self._by_step.get(step.name):
            add.take_back()


@dataclass
class _LibraryChange:
    writer: LibraryWriter
    proposals: list[Proposal]
    _before: dict[str, Entry] = field(default_factory=dict)

    def make(self) -> None:
        self._before = self.writer.library.entries([one.entry.id for one in self.proposals], crops=True)
        self.writer.accept(self.proposals)

    def reverse(self) -> None:
        """The writer's own undo would take back whatever came last, which may be a whole fetch."""
        changed = [one for one in self.proposals if one.entry.id in self._before]
        self.writer.accept(Proposal(self._before[one.entry.id], False, one.fields) for one in changed)
        self.writer.remove(one.entry.id for one in self.proposals if one.entry.id not in self._before)


class ProvenAdd:
    """One press of the key. It holds the case as it was then, whichever is open by the time it ends."""

    def __init__(self, owner: ProvenMasses, case: Case, breast: Breast) -> None:
        self._owner = owner
        self._review = owner.review
        self._library = owner.library
        self._editor = owner.review.case_editor
        self._findings = self._editor.findings
        self._case = case
        self._breast = breast
        self._result = breast.result
        views = [view for mass in breast.masses for view in mass]
        self._measurers = {view.id: owner.answers.measurer(view) for view in views}
        self._change: _LibraryChange | None = None
        self._views_in_library: list[Entry] = []
        self._step_to_make = ""
        """The name of its undo step, if labelling has made none."""
        self._lacks_a_mass = False
        self._is_undone = False
        self._flagged_done = False

    def start(self, add_as_labelled: Callable[[], object]) -> None:
        """A library must be open."""
        self._respecting_labels(self._breast.masses[0], self._read_library, add_as_labelled)

    def take_back(self) -> None:
        """Its step was undone, or redone."""
        self._is_undone = not self._is_undone
        if self._flagged_done:
            self._review.set_done(self._case, not self._is_undone)
        if change := self._change:
            work = change.reverse if self._is_undone else change.make
            verb = "Undone" if self._is_undone else "Redone"
            text = f"{verb}: the proven result, here and in {change.writer.library.path.name}."
            self._library.edit(lambda _: work(), lambda _: self._review.messages.tell(text))

    # Which mass

    def _respecting_labels(self, mass: Mass, then: Callable[[], object], if_kept: Callable[[], object]) -> None:
        if words := self._breast.other_labels(mass):
            text = f"This mass is labelled {', '.join(words)}. The table gives {self._proven_words}."
            self._owner.ask(Question(text, {"Keep the label": if_kept, "Replace it with the table's result": then}))
        else:
            then()

    def _read_library(self) -> None:
        header = self._findings.image_of(self._breast.masses[0][0]).header
        self._library.read(partial(_voters_in_breast, header=header), self._choose_mass)

    def _choose_mass(self, voters: list[Entry]) -> None:
        first, *others = self._breast.masses
        # The library may hold a mass whose outline has been deleted, or is another reader's.
        elsewhere = [entry for entry in _not_of(first, voters) if self._breast.has_result(entry)]
        if not (others or elsewhere):
            self._give_result(first, voters)
            return

        answers: dict[str, Callable[[], object]] = {self._name(first): partial(self._give_result, first, voters)}
        for mass in others:
            give = partial(self._give_result, mass, voters)
            answers[self._name(mass)] = partial(self._respecting_labels, mass, give, lambda: None)
        # The mass that has the result comes first, so that a hasty answer changes nothing.
        answers = dict(sorted(answers.items(), key=lambda answer: not answer[0].endswith(_HAS_IT_NOW)))
        open_images = self._findings.images
        if elsewhere and not any(entry.image in open_images for entry in elsewhere):
            seen_in = " and ".join(f"{entry.side} {entry.view}".strip() for entry in elsewhere)
            same = partial(self._join_in_library, first, voters, elsewhere)
            answers = {f"{self._name(first)}: the same mass as the library's in {seen_in}": same} | answers
        answers["I cannot tell: none of them"] = partial(self._give_result, [], voters)
        where = "outlined" if others else "here and in the library"
        text = (
            f"The table gives {self._proven_words}, but several masses are {where}. Which does the result belong to? "
            "Any other that has it will lose it, also in the library."
        )
        if others:
            text += (
                f"\n\nIf two are views of one mass, cancel and link them with {self._owner.key_of('link_views')} first."
            )
        self._owner.ask(Question(text, answers))

    def _name(self, mass: Mass) -> str:
        positions = " and ".join(self._findings.image_of(view).header.position for view in mass)
        author = "" if mass[0].reader == self._findings.reader else f" by {mass[0].reader}"
        remark = _HAS_IT_NOW if self._breast.has_result(mass[0]) else ""
        return f"Lesion {mass[0].number}{author} in {positions}{remark}"

    @property
    def _proven_words(self) -> str:
        return f"a {self._result.words} in the {BREASTS[self._result.side]}, by biopsy"

    # Labelling and adding

    def _join_in_library(self, mass: Mass, voters: list[Entry], other_views: list[Entry]) -> None:
        """The library has this mass from images that are not open."""
        self._views_in_library = other_views
        self._give_result(mass, [entry for entry in voters if entry not in other_views])

    def _give_result(self, mass: Mass, voters: list[Entry]) -> None:
        views = [view for one in self._breast.masses for view in one]
        if any(self._findings.outline(one.id) != one for one in views):
            self._review.messages.warn("Nothing was added, because the lesions had changed meanwhile. Try again.")
            return

        losing = [view for view in views if view not in mass and self._breast.has_result(view)]
        labels = {"diagnosis": self._result.diagnosis, "proof": PROOF}
        step_name = self._owner.name_step(self)
        revision = self._review.annotations.revision
        key = self._editor.give_labels(step_name, mass, labels, losing)
        if self._review.annotations.revision == revision:
            self._step_to_make = step_name
        own = self._findings.outline(key)
        added = list(self._findings.finding_of(own).outlines) if own else []
        if own and self._review.selected in views and self._review.selected != own:
            self._review.select(key)

        withdrawn = [_without_result(entry) for entry in _not_of(mass, voters) if self._breast.has_result(entry)]
        measurers = {view.image: self._measurers[view.id] for view in mass}  # What is added may be a copy of it.
        work = partial(propose, views=[(view, measurers[view.image]) for view in added if view.image in measurers])
        self._library.read(work, partial(self._confirm, added, voters, withdrawn))

    def _confirm(self, added: Mass, voters: list[Entry], withdrawn: list[Proposal], addition: Addition) -> None:
        self._lacks_a_mass = addition.lacks_a_mass
        proposals = [*_as_one_mass(addition.proposals, self._views_in_library), *withdrawn]
        if added and self._step_to_make and addition.changes_nothing and proposals == addition.proposals:
            self._review.messages.tell("The library has this mass already, with its result.")
            return
        store = partial(self._store, added, _LibraryChange(addition.writer, proposals))
        changed = {name for proposal in addition.proposals for name in proposal.fields}
        of_this_mass = [entry for entry in voters if _is_of(added, entry)]
        contradicts = any(entry.labels.diagnosis != self._result.diagnosis for entry in of_this_mass)
        if contradicts or changed - {*_RESULT_FIELDS, "mass", "dataset"}:
            text = f"The library has this lesion already. This would change its {'; '.join(addition.differences)}."
            self._owner.ask(Question(text, {"Update the library": store}))
        else:
            store()

    def _store(self, added: Mass, change: _LibraryChange) -> None:
        self._change = change
        if self._step_to_make:
            self._editor.history.set_facts(self._step_to_make, {})
        if not self._is_undone:
            self._library.edit(lambda _: change.make(), lambda _: self._report(added, change))

    def _report(self, added: Mass, change: _LibraryChange) -> None:
        if self._is_undone:
            return
        name = change.writer.library.path.name
        if not added:
            self._review.messages.tell(f"No mass of this breast has the result, here or in {name}.")
            return
        views = f", as one mass in {len(added)} views" if len(added) > 1 else ""
        text = f"Added to {name}: {self._result.diagnosis}, by biopsy{views}."
        selected = self._review.selected
        if self._lacks_a_mass:
            text += " Check it: no mass was found in its outline."
        if self._review.case_editor is self._editor and selected and selected.finding == added[0].finding:
            text += f" {self._go_on(added)}"
        self._review.messages.tell(text)

    # Going on

    def _go_on(self, added: Mass) -> str:
        """To its other view, to her other breast, or to the next case. Returns what to do there."""
        review = self._review
        images = [one for one in self._findings.images.values() if not one.slot.is_prior]
        outlined = {view.image for view in added}
        for one in images:
            if one.slot.view.result == self._result and one.image.identity not in outlined:
                review.images.bring_up(one.slot, one.image.frame)
                link = f", link the two with {self._owner.key_of('link_views')}" if self._breast.masses[1:] else ""
                return (
                    f"Now click it in {one.image.header.position}{link} and press {self._owner.key_of('library.add')}; "
                    f"{self._owner.key_of('done')} goes to the next case."
                )
        for result in self._case.results:
            if _is_still_to_find(self._findings, result) and (advice := self._owner.point_to(result)):
                return advice

        self._flagged_done = not review.is_done(self._case)
        review.set_done(self._case, True)
        case = review.case_after(self._case)
        while case and (review.is_done(case) or not any(result.has_mass for result in case.results)):
            case = review.case_after(case)
        if not case:
            return "No later case in the list has a mass to add."
        review.go_on_to(case)
        return "This is the next case with a mass."


def _is_still_to_find(findings: CaseFindings, result: BreastResult) -> bool:
    return result.has_mass and not any(one.labels.proof == PROOF for one in outlines_in(findings, result))


def _voters_in_breast(writer: LibraryWriter, header: Header) -> list[Entry]:
    """The library's masses in that image's breast that have a proven diagnosis, on whichever view."""
    with writer.library.connection() as database:
        entries = Rows(database).in_breast(patient_in_library(header), header.side)
    return [
        entry for entry in entries if entry.labels.voting_diagnosis in ("benign", "malignant") and not entry.excluded
    ]


def _as_one_mass(proposals: list[Proposal], other_views: list[Entry]) -> list[Proposal]:
    if not other_views:
        return proposals
    name = other_views[0].mass or other_views[0].id
    linked = [replace(one, entry=replace(one.entry, mass=name), fields=(*one.fields, "mass")) for one in proposals]
    return linked + [Proposal(replace(entry, mass=name), False, ("mass",)) for entry in other_views]


def _is_of(mass: Mass, entry: Entry) -> bool:
    views = [view for view in mass if view.image == entry.image]
    return any(view.id == entry.id or overlap(view.contour, entry.contour) > SAME_LESION_DICE for view in views)


def _not_of(mass: Mass, entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not _is_of(mass, entry)]


def _without_result(entry: Entry) -> Proposal:
    return Proposal(replace(entry, labels=replace(entry.labels, diagnosis="", proof="")), False, _RESULT_FIELDS)

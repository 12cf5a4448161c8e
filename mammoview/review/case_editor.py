"""The changes that a reader can make to a case. Each sets single fields, and is one step of the case's undo."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Point
from mammoview.model.contour import Contour, Prompt
from mammoview.model.edits import Place, Records
from mammoview.model.errors import MammoviewError
from mammoview.model.findings import Outline
from mammoview.model.ids import new_id
from mammoview.model.labels import DESCRIPTORS, DESCRIPTORS_OF, KINDS, MASS, OF_THE_FINDING, check_word
from mammoview.model.lexicon import kind_in_words
from mammoview.review import consensus_editing
from mammoview.review.case_findings import CaseFindings
from mammoview.review.history import CaseHistory
from mammoview.store.approvals import preferred_to
from mammoview.store.consensus import stored_on
from mammoview.store.drawings import cleared_rulers, new_mark, new_ruler
from mammoview.store.opinions import opinions_in
from mammoview.store.record_fields import (
    Values,
    cell_hash,
    contour_value,
    finding_id,
    fingerprint,
    made_value,
    new_outline_values,
)
from mammoview.store.row_matching import corrected_in


class CaseEditor:
    """A method that changes an outline returns its id or, if it is another reader's, that of this reader's copy."""

    def __init__(self, findings: CaseFindings, records: Records, history: CaseHistory) -> None:
        self.findings = findings
        self.history = history
        self._records = records

    def add(
        self, image: Mammogram, contour: Contour, origin: str, prompt: Prompt | None = None, kind: str = MASS
    ) -> str:
        reader = self.findings.reader
        outline = Outline(
            new_id(),
            finding_id(new_id()),
            image.identity,
            contour,
            frame=image.frame,
            reader=reader,
            author=reader,
            origin=origin,
            number=self.findings.next_number(image.identity),
            kind=kind,
            prompt=prompt,
        )
        edits = self.begin()
        edits.create(outline)
        edits.commit("Add finding")
        return outline.id

    def set_contour(self, name: str, outline: Outline, contour: Contour, *, by_hand: bool) -> str:
        if outline.is_consensus:
            origin = _origin_after(outline, by_hand=by_hand)
            self.history.do(name, consensus_editing.redrawn(self._records, outline, contour, origin))
            return outline.id
        edits = self.begin()
        own = edits.editable(outline)
        origin = _origin_after(own, by_hand=by_hand)
        edits.set(own, "contour", contour_value(contour, origin, self.findings.reader))
        edits.commit(name)
        return own.id

    def relabel(
        self, outline: Outline, labels: dict[str, str], *, typing: bool = False, every_view: bool = False
    ) -> str:
        """Those that are `OF_THE_FINDING` go to every view of the finding, and with `every_view` the others too."""
        if outline.is_consensus and "notes" in labels:  # Notes must not travel in a record that is always shared.
            raise MammoviewError("a consensus takes no notes; select a reader's outline")
        replace(outline.labels, **labels)  # Raises if a word is not allowed.
        for name, word in labels.items():
            if word and name in DESCRIPTORS and name not in DESCRIPTORS_OF[outline.kind]:
                raise MammoviewError(f"{word} does not describe {kind_in_words(outline.kind)}")
        if agreed := consensus_editing.consensus_to_label(self.findings, outline, labels):
            values = consensus_editing.relabelled(self.findings, self._records, agreed, labels, every_view=every_view)
            self.history.do("Label", values)
            return agreed.id
        linked_by_name = self._linked_by_name(outline)
        views = [*self.findings.finding_of(outline).outlines, *linked_by_name]
        # A category that came with a row or a colleague's finding counts in a report once the reader has given it too.
        is_adopted = outline.reader != self.findings.reader or any(view.is_inherited for view in views)
        given = f"gave {labels['birads']}" if is_adopted and labels.get("birads") else ""
        confirms = bool(given) and not self._records.value(outline.id, given)
        changes = any(self._would_change(views, view, labels) for view in (views if every_view else [outline]))
        if not (changes or confirms):
            return outline.id

        edits = self.begin()
        own = edits.editable(outline)
        if given:
            edits.set(own, given, True)
        own_views = [*edits.views_of(own), *map(edits.editable, linked_by_name)] if every_view else [own]
        for name, word in labels.items():
            if name not in OF_THE_FINDING:
                for view in own_views:
                    edits.set(view, name, word)
                continue
            for view in (own, *map(edits.editable, linked_by_name)):
                edits.set_shared(view, name, word)
        edits.commit("Notes" if typing else "Label", continues=typing)
        return own.id

    def set_kind(self, outline: Outline, kind: str, traced: Mapping[str, Contour] | None = None) -> str:
        """For every view. `traced` has, by outline, the contours that take the place of ellipses.

        The former kind's descriptors stay stored, but are no longer read.
        """
        check_word("kind", kind, KINDS)
        if kind == outline.kind:
            return outline.id
        if outline.is_consensus:
            raise MammoviewError("this is a consensus; settle its kind in Window > Agreement, or take it back with Del")
        edits = self.begin()
        own = edits.editable(outline)
        for one in (own, *map(edits.editable, self._linked_by_name(outline))):
            edits.set_finding(one, "kind", kind)
        self._take_traced(edits, edits.views_of(own), traced or {})
        edits.commit("Kind of finding")
        return own.id

    def delete(self, outline: Outline) -> None:
        """Another reader's outline stays theirs. It is only hidden from this one. A consensus is taken back."""
        edits = self.begin()
        if outline.is_consensus:
            edits.set(outline, "consensus", None)
        elif outline.reader == self.findings.reader:
            edits.set(edits.editable(outline), "deleted", True)
            _hand_on_description(edits, outline)
        else:
            edits.set(outline, f"hidden from {self.findings.reader}", True)
        approved = preferred_to(outline, self.findings.outlines) if outline.row else None
        if approved and not approved.is_consensus:
            edits.set(approved, "approved", False)  # It was approved as this row's contour.
        edits.commit("Delete finding")

    def kind_if_linked(self, outline: Outline, other: Outline) -> str:
        """Raises if they cannot be one finding. What one view shows as an asymmetry, another may show to be a mass."""
        if outline.kind == other.kind:
            return outline.kind
        for asymmetry, mass in ((outline, other), (other, outline)):
            if asymmetry.kind == "asymmetry" and mass.is_mass and not self.findings.other_views(asymmetry):
                return MASS
        raise MammoviewError(
            f"this is {kind_in_words(outline.kind)} and the other view has {kind_in_words(other.kind)}, so they are "
            "not linked; if they are one finding, give them the same kind first"
        )

    def link_views(self, outline: Outline, other: Outline, traced: Mapping[str, Contour] | None = None) -> str:
        """Make two findings one. It keeps the lower number, and no view loses a label.

        `traced` is as for `set_kind`.
        """
        kind = self.kind_if_linked(outline, other)
        edits = self.begin()
        own = edits.editable(outline)
        pair = [own, edits.editable(other)]
        views = [view for one in pair for view in edits.views_of(one)]
        if len({view.image for view in views}) < len(views):
            raise MammoviewError("one of these is linked to another outline in that view; unlink it first")
        if len({view.labels.diagnosis for view in views} - {""}) > 1:
            raise MammoviewError("these views have different diagnoses; give them the same one, then link them")

        self._join(edits, pair, kind)
        self._take_traced(edits, views, traced or {})
        edits.commit("Link views")
        return own.id

    def give_labels(self, name: str, mass: Sequence[Outline], labels: dict[str, str], losing: Sequence[Outline]) -> str:
        """Make those views one mass with these labels, and take the labels off the reader's `losing` ones."""
        edits = self.begin()
        views = [edits.editable(view) for view in mass]
        if views:
            self._join(edits, views, MASS)
        for label, word in labels.items():
            for view in views:
                edits.set_shared(view, label, word)
            for view in losing:
                if view.reader == self.findings.reader:
                    edits.set_shared(edits.editable(view), label, "")
        edits.commit(name)
        return views[0].id if views else ""

    def unlink_views(self, outline: Outline) -> str:
        """The outline becomes a finding of its own, with its own labels and those given while it was linked."""
        edits = self.begin()
        own = edits.editable(outline)
        alone = replace(own, finding=finding_id(new_id()))
        edits.set(own, "finding", alone.finding)
        edits.set_finding(alone, "number", edits.take_number(own.image))
        if not own.is_mass or (own.row and own.row.kind != MASS) or own.row_key:
            edits.set_finding(alone, "kind", own.kind)
        for name in OF_THE_FINDING:
            if self._records.value(outline.finding, name) is not None:
                edits.set_finding(alone, name, getattr(own.labels, name))
        views = edits.views_of(own)
        for view in views if len(views) == 2 else [own]:
            self._return_borrowed(edits, view)
        edits.commit("Unlink views")
        return own.id

    def link_prior(self, now: Outline, before: Outline | None) -> str:
        """With None, unlink it."""
        edits = self.begin()
        own = edits.editable(now)
        if before and before.row:
            edits.editable(before)  # A row's id lasts only once it has a record.
        edits.set(own, "prior", before.id if before else None)
        edits.commit("Link prior" if before else "Unlink prior")
        return own.id

    def approve(self, outline: Outline) -> None:
        """Choose one of several readers' contours. That changes nobody's reading, so it makes no copy.

        It takes the place of their consensus.
        """
        if outline.is_consensus:
            return
        edits = self.begin()
        for consensus in self._consensus_about(outline):
            edits.set(replace(outline, id=consensus), "consensus", None)
        rivals = [rival for rival in self.findings.rivals(outline) if not rival.is_consensus]
        for one in (outline, *rivals):
            if one.row:
                edits.editable(one)  # By its record, a command knows that the row needs a closer look.
        for rival in rivals:
            if rival.approved or self._records.value(rival.id, "approved"):
                edits.set(rival, "approved", False)
        edits.set(outline, "approved", fingerprint(outline.contour))
        edits.commit("Approve contour")

    def add_ruler(self, image: Mammogram, start: Point, end: Point) -> None:
        self.history.do("Ruler", new_ruler(image.identity, image.frame, start, end))

    def clear_rulers(self, image: Mammogram) -> None:
        self.history.do(
            "Clear rulers", cleared_rulers(self._records, image.identity, image.frame, self.findings.reader)
        )

    def mark(self, image: Mammogram, point: Point, *, present: bool) -> None:
        self.history.do("Mark calcification", new_mark(image.identity, image.frame, point, present=present))

    def _consensus_about(self, outline: Outline) -> list[str]:
        """By id, also one that says that it is no finding."""
        opinions = opinions_in([outline], self._records)
        stored = stored_on(self._records, outline.image)
        of_its_opinion = [one.id for one in stored if any(map(one.was_about, opinions))]
        return [*of_its_opinion, *(one.id for one in self.findings.outlines if outline.id in one.stands_for)]

    def _join(self, edits: "PendingEdits", outlines: Sequence[Outline], kind: str) -> None:
        by_number = sorted(outlines, key=lambda one: one.number)
        kept = by_number[0]
        views = [view for one in by_number for view in edits.views_of(one)]
        for view in views:
            if view.finding != kept.finding:
                edits.set(view, "finding", kept.finding)
        edits.set_finding(kept, "mass", next((one.mass for one in by_number if one.mass), new_id()))
        if any(view.kind != MASS or self._records.value(view.finding, "kind") for view in views):
            edits.set_finding(kept, "kind", kind)
        borrowed: dict[str, dict[str, list[str]]] = {view.id: {} for view in views}
        for name in OF_THE_FINDING:
            words = {getattr(view.labels, name) for view in views} - {""}
            if name == "associated" and len(words) > 1:
                features = [feature for view in views for feature in view.labels.words_of(name)]
                words = {", ".join(dict.fromkeys(features))}
            if len(words) == 1:
                word = words.pop()
                edits.set_finding(kept, name, word)
                for view in views:
                    edits.set(view, name, None)
                    if getattr(view.labels, name) != word:
                        borrowed[view.id][name] = [getattr(view.labels, name), word]
            elif words or self._records.value(kept.finding, name) is not None:
                for view in views:
                    edits.set(view, name, getattr(view.labels, name))
        for view in views:
            if borrowed[view.id]:
                edits.set(view, "borrowed", borrowed[view.id])

    def _return_borrowed(self, edits: "PendingEdits", view: Outline) -> None:
        """A word that it only had through the link goes with the link, unless the reader has changed it since."""
        for name, (own, linked) in (self._records.value(view.id, "borrowed") or {}).items():
            if getattr(view.labels, name) == linked:
                edits.set(view, name, own)
        edits.set(view, "borrowed", None)

    def _take_traced(self, edits: "PendingEdits", views: Sequence[Outline], traced: Mapping[str, Contour]) -> None:
        for view in views:
            if contour := traced.get(view.id) or traced.get(view.copy_of):
                edits.set(view, "contour", contour_value(contour, "automatic", self.findings.reader))

    def _linked_by_name(self, outline: Outline) -> list[Outline]:
        return [one for one in self.findings.other_views(outline) if _is_linked_by_name(one, outline)]

    def begin(self) -> "PendingEdits":
        return PendingEdits(self.findings, self._records, self.history)

    @staticmethod
    def _would_change(views: list[Outline], outline: Outline, labels: dict[str, str]) -> bool:
        for name, word in labels.items():
            affected = views if name in OF_THE_FINDING else [outline]
            if any(getattr(view.labels, name) != word for view in affected):
                return True
        return False


def _origin_after(outline: Outline, *, by_hand: bool) -> str:
    return "corrected" if by_hand and outline.origin != "drawn" else outline.origin


def _hand_on_description(edits: "PendingEdits", leaving: Outline) -> None:
    """The finding must not lose its words with the one view that had them."""
    for name in ("shape", "margin"):
        remaining = [view for view in edits.views_of(leaving) if view.id != leaving.id]
        if remaining and getattr(leaving.labels, name) and not any(getattr(view.labels, name) for view in remaining):
            edits.set(remaining[0], name, getattr(leaving.labels, name))


def _is_linked_by_name(view: Outline, outline: Outline) -> bool:
    """Format 1 linked a table's views by the mass's name alone, so each of those is a finding of its own."""
    row_authors = {one.row.author for one in (view, outline) if one.row}
    return view.finding != outline.finding and view.reader == outline.reader and len(row_authors) < 2


class PendingEdits:
    """Gathers the fields of one change. Nothing is written until `commit`."""

    def __init__(self, findings: CaseFindings, records: Records, history: CaseHistory) -> None:
        self._findings = findings
        self._records = records
        self._history = history
        self._groundwork: Values = {}
        self._values: Values = {}
        self._copies: dict[str, Outline] = {}
        """By the id of the outline that was copied."""
        self._numbers_taken = 0

    def set(self, outline: Outline, field: str, value: object) -> None:
        self._values[Place(outline.id, field, outline.image)] = value

    def set_finding(self, outline: Outline, field: str, value: object) -> None:
        self._values[Place(outline.finding, field, outline.image)] = value

    def set_shared(self, outline: Outline, label: str, word: str) -> None:
        """On its finding, in the place of any word that a view had for itself."""
        self.set_finding(outline, label, word)
        for view in self.views_of(outline):
            self.set(view, label, None)

    def views_of(self, outline: Outline) -> list[Outline]:
        copies = [copy for copy in self._copies.values() if copy.finding == outline.finding]
        return copies or list(self._findings.finding_of(outline).outlines)

    def take_number(self, image: str) -> int:
        self._numbers_taken += 1
        return self._findings.next_number(image) + self._numbers_taken - 1

    def create(self, outline: Outline) -> None:
        """Its records are made as if deleted, and the step brings it to life. So undoing that is a plain deletion."""
        self._groundwork |= new_outline_values(outline, time.time(), labels_by_view=bool(outline.copy_of))
        self._groundwork[Place(outline.id, "deleted", outline.image)] = True
        self.set(outline, "deleted", None)

    def editable(self, outline: Outline) -> Outline:
        """As the reader may edit it: a table's row gets a record, and another reader's finding is copied."""
        if outline.reader != self._findings.reader:
            return self._copies.get(outline.id) or self._earlier_copy(outline) or self._copy(outline)
        for view in self._findings.finding_of(outline).outlines:
            if view.row:
                made = self._records.value(view.id, "made") or made_value(view, time.time())
                self._groundwork[Place(view.id, "made", view.image)] = corrected_in(made, view.row.table)
        return outline

    def commit(self, name: str, *, continues: bool = False) -> None:
        for outline in self._findings.outlines:
            if outline.is_open_as_exported:
                self._overrule_export(outline)
        self._history.do(name, self._values, groundwork=self._groundwork, continues=continues)

    def _overrule_export(self, outline: Outline) -> None:
        """Note which of its fields this step sets, since those are corrections of the exported row from now on."""
        fields = {place.field for place in self._values if place.record in (outline.id, outline.finding)}
        if fields and outline.row:
            earlier = self._records.value(outline.id, "overrules") or {}
            self.set(outline, "overrules", earlier | {field: cell_hash(outline.row, field) for field in sorted(fields)})

    def _earlier_copy(self, outline: Outline) -> Outline | None:
        own = [one for one in self._findings.outlines if one.reader == self._findings.reader]
        return next((one for one in own if one.copy_of == outline.id), None)

    def _copy(self, outline: Outline) -> Outline:
        reader = self._findings.reader
        finding = finding_id(new_id())
        number = self.take_number(outline.image)
        is_name_taken = any(one.reader == reader and one.mass == outline.mass for one in self._findings.outlines)
        mass = "" if is_name_taken else outline.mass
        for view in self._findings.finding_of(outline).outlines:
            copy = replace(view, id=new_id(), finding=finding, number=number, reader=reader, author=reader)
            self._copies[view.id] = replace(copy, mass=mass, approved=False, copy_of=view.id)
            self.create(self._copies[view.id])
        return self._copies[outline.id]

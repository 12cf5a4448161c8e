"""The state of a review: the open case, its findings and the selection. Views send it commands and draw its events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from psygnal import Signal

from mammoview.batch.background import Background
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.arrays import Point
from mammoview.model.contour import Contour, Prompt
from mammoview.model.findings import Outline
from mammoview.model.labels import MASS, Labels
from mammoview.model.spacing import Spacing
from mammoview.review.annotations import Annotations
from mammoview.review.case_editor import CaseEditor
from mammoview.review.case_findings import CaseFindings
from mammoview.review.case_images import CaseImages
from mammoview.review.case_rows import CaseRows
from mammoview.review.hanging import Slot
from mammoview.review.history import CaseHistory, Step, next_moment
from mammoview.review.images import ImageCache
from mammoview.review.kinds import Kinds
from mammoview.review.labelling import Labelling
from mammoview.review.links import Links
from mammoview.review.location import Locations
from mammoview.review.outlining import NO_PROMPT, Outlined, Outliner
from mammoview.review.scanning import WorklistScanner
from mammoview.review.teaching import Teaching
from mammoview.review.visibility import Visibility
from mammoview.review.waiting_keys import WaitingKeys
from mammoview.review.worklist import Case
from mammoview.store.annotations import AnnotationStore, Facts
from mammoview.store.pixel_sizes import pixel_sizes_in, spacing_facts, supplied_spacing

_STILL_OUTLINING = "The last click is still being outlined. Try again in a moment."


@dataclass(eq=False)
class PendingClick:
    """A prompt whose contour is still being worked out."""

    editor: CaseEditor
    """Of the case and reader that it was made for, which may be others by the time it is answered."""
    labels: dict[str, str] = field(default_factory=dict)
    """Keys pressed meanwhile were meant for it, not for what was selected before."""


class Review:
    case_left = Signal()
    """The reader has gone on, so what was said of that case no longer holds."""
    case_opened = Signal()
    findings_changed = Signal()
    """Outlines, labels, rulers or marks of the open case."""
    selection_changed = Signal()
    """Another outline is selected, or none, or a click has found no mass."""
    draft_changed = Signal()
    reader_changed = Signal()
    deleted = Signal(Outline)
    no_longer_a_mass = Signal(Outline)
    marked = Signal()
    """The selected finding is new and no mass, and its kind is still to be chosen."""
    taken_back = Signal(Step)
    """It was undone, or redone."""

    def __init__(self, background: Background, store: AnnotationStore, reader: str) -> None:
        self.reader = reader
        self.method = "network"
        """How a click or a box becomes a contour."""
        self.background = background
        self.messages = background.messages
        self.annotations = Annotations(background, store)
        self.teaching = Teaching(self)
        self.visibility = Visibility(lambda: self.reader, self.teaching.ratings_of)
        self.scanner = WorklistScanner(background, self.annotations)
        self.cache = ImageCache(lambda image: supplied_spacing(self.annotations.facts, image.header, image.identity))
        self.images = CaseImages(background, self.cache)
        self.case_after: Callable[[Case], Case | None] = lambda case: None
        """Which case to load ahead. That is up to whoever lists them."""
        self.waiting_keys = WaitingKeys(self.messages)

        self.case: Case | None = None
        self.draft: Contour | None = None
        """The selected contour as it is being dragged."""
        self.no_mass: Outlined | None = None
        """Where the last prompt found no mass. It is not stored, unless the reader keeps it."""
        self.pending_click: PendingClick | None = None
        self._labels_for_no_mass: dict[str, str] = {}
        self._pixel_sizes: Facts = {}
        self._selected = ""
        self._selected_before = ""
        self._awaited = ""
        """The outline to reveal once its image and annotations have been read."""
        self._reader_has_chosen_a_case = False
        self._should_select_first = False
        self._came_from: Case | None = None
        self._revision_on_arrival = 0
        self._last_flagged = 0
        self._histories: dict[tuple[str, str], CaseHistory] = {}
        self._outliner = Outliner(background.queue(), self.messages, lambda: self.method)
        self.kinds = Kinds(self, self._outliner.queue)
        self.labelling = Labelling(self)
        self.links = Links(self)
        self._row_queue = background.queue()
        self._start_case("")
        self.locations = Locations(self)

        self.scanner.started.connect(self._worklist_started)
        self.scanner.grew.connect(self._worklist_grew)
        self.images.decoded.connect(self._image_decoded)
        self.annotations.changed.connect(self._findings_changed)
        self.annotations.facts_changed.connect(self._follow_pixel_sizes)
        self.visibility.changed.connect(self._findings_changed)

    @property
    def findings(self) -> CaseFindings:
        return self.case_editor.findings

    @property
    def selected(self) -> Outline | None:
        return self.findings.outline(self._selected)

    @property
    def selected_before(self) -> Outline | None:
        return self.findings.outline(self._selected_before)

    @property
    def is_outlining(self) -> bool:
        return self.pending_click is not None

    @property
    def last_moment(self) -> int:
        """Of the last thing that has been done in any case, and not undone."""
        return max(self._last_flagged, *(history.last_moment for history in self._histories.values()))

    def history_of(self, key: str) -> CaseHistory:
        """Each reader has an undo for each case, which lasts until the program ends."""
        return self._histories.setdefault((key, self.reader), CaseHistory(self.annotations, self.reader))

    # Cases

    def open(self, paths: Sequence[Path]) -> None:
        self.scanner.open(paths)
        self.annotations.prepare_store()

    def open_case(self, case: Case) -> None:
        self._reader_has_chosen_a_case = True
        if case is not self.case:
            self.case_left.emit()
            self._show_case(case)
        self.scanner.remember(case)

    def show_again(self, case: Case) -> None:
        """The open case's images have been arranged otherwise, and this is the case that it has become."""
        self._reader_has_chosen_a_case = True
        self._show_case(case)
        self.scanner.remember(case)

    def go_on_to(self, case: Case) -> None:
        """As the end of a step, so that an undo there leads back to this case."""
        finished = self.case
        self.open_case(case)
        self._came_from = finished
        self._revision_on_arrival = self.case_editor.history.revision

    def follow_worklist(self) -> None:
        """The open case may have gained views, rows or a prior, and another case may now come after it."""
        if self.case and self.scanner.worklist.find(self.case.key) is self.case:
            self.images.follow_worklist(self.scanner.worklist.prior(self.case), self.case_after(self.case))
            self._read_rows()

    def refresh(self) -> None:
        """Pick up what another instance has stored."""
        if self.findings.images:
            self.annotations.load_facts()
            self.annotations.load(self.findings.images)

    def is_done(self, case: Case) -> bool:
        done = self.annotations.fact("done", case.key)
        if done is None:  # An earlier release may have listed its images as several cases.
            return all(self.annotations.fact("done", key) for key in case.former_keys)
        return bool(done)

    def set_done(self, case: Case, done: bool) -> None:
        self._last_flagged = next_moment()
        self.annotations.set_facts({("done", case.key): done})

    def set_reader(self, name: str) -> None:
        if name != self.reader:
            self.reader = name
            if self.case:
                self._show_case(self.case)
            self.reader_changed.emit()

    def set_spacing(self, image: Mammogram, spacing: Spacing, *, for_folder: bool) -> None:
        self.case_editor.history.set_facts("Pixel size", spacing_facts(image, spacing, for_folder=for_folder))

    # The selection

    def select(self, key: str | None) -> None:
        self.pending_click = None
        self._should_select_first = False
        self._awaited = ""
        self._select(key or "")

    def open_on(self, case: Case, key: str) -> None:
        """Open a case with that outline selected."""
        self.open_case(case)
        self._awaited = key
        self._findings_changed()

    def reveal(self, outline: Outline) -> None:
        """Select it, and bring its image and slice on screen."""
        self.images.bring_up(self.findings.images[outline.image].slot, outline.frame)
        self.select(outline.id)

    def select_next(self) -> None:
        if outlines := self.findings.outlines:
            index = outlines.index(self.selected) + 1 if self.selected else 0
            self.reveal(outlines[index % len(outlines)])

    def set_draft(self, contour: Contour | None) -> None:
        self.draft = contour
        self.draft_changed.emit()

    # Making outlines

    def outline_at(self, image: Mammogram, prompt: Prompt) -> None:
        """A click or a box."""
        click = PendingClick(self.case_editor)
        self.pending_click = click
        self._awaited = ""
        self._should_select_first = False
        self._reader_has_chosen_a_case = True
        done = partial(self._outlined, click)
        self._outliner.outline(image, prompt, done, partial(self._not_outlined, click), check_for_mass=True)

    def expect_click(self, image: Mammogram, point: Point) -> None:
        """It changes nothing, but `outline_at` that very point then has less to wait for."""
        self._outliner.expect(image, point)

    def finish_clicks(self) -> None:
        """Wait for those that are still being outlined, which takes a moment at most."""
        self._outliner.queue.finish()

    def keep_no_mass(self, kind: str = MASS) -> None:
        if found := self.no_mass:
            self.select(self.case_editor.add(found.image, found.contour, "automatic", found.prompt, kind))
            fitting = Labels(**self._labels_for_no_mass).for_kind(kind)
            if labels := {name: word for name, word in self._labels_for_no_mass.items() if getattr(fitting, name)}:
                self.labelling.relabel(**labels)

    def draw(self, image: Mammogram, contour: Contour, kind: str = MASS) -> None:
        self._reader_has_chosen_a_case = True
        self.select(self.case_editor.add(image, contour, "drawn", kind=kind))

    # Changing the selected outline

    def outline_to_change(self) -> Outline | None:
        """The selected one. If there is none, or a click is about to select another, the reader is told."""
        if self.pending_click:
            self.messages.tell(_STILL_OUTLINING)
            return None
        if not self.selected:
            self.messages.tell("Select a finding first.")
        return self.selected

    def change_selected(self, change: Callable[[Outline], str | None]) -> None:
        """`change` may return the outline to select, as when the reader now has a copy of their own."""
        if outline := self.outline_to_change():
            # The reader must see what their key has changed.
            self.images.bring_up(self.findings.images[outline.image].slot, outline.frame)
            with self.messages.reporting():
                self._follow(outline, change(outline))

    def correct(self, name: str, contour: Contour) -> None:
        self.change_selected(lambda outline: self.case_editor.set_contour(name, outline, contour, by_hand=True))

    def step_size(self, step: int) -> None:
        outline = self.selected
        if self.pending_click or not outline or outline.origin != "automatic":
            self.messages.tell(NO_PROMPT)
            return
        image = next(
            (one for one in self.images.on_screen if (one.identity, one.frame) == (outline.image, outline.frame)), None
        )
        if not image:
            self.messages.tell("Bring the selected finding on screen first.")
            return

        def current() -> Contour | None:
            now = self.selected
            is_the_same = now is not None and outline.id in (now.id, now.copy_of) and now.origin == "automatic"
            return now.contour if now and is_the_same else None

        def choose(contour: Contour) -> None:
            self.change_selected(
                lambda now: self.case_editor.set_contour("Other candidate", now, contour, by_hand=False)
            )

        x, y = outline.contour.centroid.tolist()
        self._outliner.step_size(image, outline.prompt or (x, y), step, current, choose)

    def delete(self) -> None:
        def delete(outline: Outline) -> None:
            self.case_editor.delete(outline)
            self.deleted.emit(outline)

        self.change_selected(delete)

    def approve(self) -> None:
        def approve(outline: Outline) -> None:
            self.case_editor.approve(outline)
            self.messages.tell("Approved. Libraries and exports take this contour of the finding.")

        self.change_selected(approve)

    def undo(self) -> None:
        if self.waiting_keys:
            self.waiting_keys.take_back()
        else:
            self._take_back(self._undo_here_or_before, "Undone", "There is nothing to undo in this case.")

    def redo(self) -> None:
        self._take_back(self.case_editor.history.redo, "Redone", "There is nothing to redo in this case.")

    # What follows from all that

    def _start_case(self, key: str) -> None:
        findings = CaseFindings(self.annotations, self.visibility, self.reader)
        self.case_editor = CaseEditor(findings, self.annotations.records, self.history_of(key))
        self._row_queue.drop()
        self._rows = CaseRows(
            findings, self.annotations, self.cache, self._row_queue, self.messages, self._findings_changed
        )

    def _show_case(self, case: Case) -> None:
        self.case = case
        self._came_from = None
        self._start_case(case.key)
        self.select(None)
        self._should_select_first = True
        self.case_opened.emit()
        self.images.open(case, self.scanner.worklist.prior(case), self.case_after(case))

    def _worklist_started(self) -> None:
        self._reader_has_chosen_a_case = False
        if self.case:
            self.case_left.emit()
        self.case = None
        self.cache.clear()

    def _worklist_grew(self, cases: list[Case], _reordered: bool) -> None:
        """Until the reader chooses a case, the first is shown, or the one where they stopped last time."""
        case = self.case and self.scanner.worklist.now_of(self.case)
        wanted = case or cases[0]
        if not self._reader_has_chosen_a_case:
            wanted = self.scanner.last_case or wanted
        if wanted is not self.case and (case or not self._reader_has_chosen_a_case):
            self._show_case(wanted)
        else:
            self.follow_worklist()

    def _image_decoded(self, slot: Slot, image: Mammogram) -> None:
        self.findings.add_image(slot, image)
        self.annotations.load([image.identity])
        self._read_rows()
        self._findings_changed()

    def _read_rows(self) -> None:
        cases = [case for case in (self.case, self.images.prior) if case]
        self._rows.update([view for case in cases for view in case.views])

    def _follow_pixel_sizes(self) -> None:
        pixel_sizes = pixel_sizes_in(self.annotations.facts)
        if pixel_sizes != self._pixel_sizes:
            self._pixel_sizes = pixel_sizes
            self.images.reload()

    def _findings_changed(self) -> None:
        if self._selected and not self.selected:
            self._select("")
        if awaited := self.findings.outline(self._awaited):
            self.reveal(awaited)
        if self._should_select_first:
            self._select_first_in_view()
        self.findings_changed.emit()

    def _select_first_in_view(self) -> None:
        """A case that comes with findings opens on its first, and on the consensus if that is settled."""
        slices = {(image.identity, image.frame) for image in self.images.on_screen}
        in_view = [one for one in self.findings.outlines if (one.image, one.frame) in slices]
        if in_view:
            first = next((one for one in in_view if not one.rejected), in_view[0])
            awaited = self._awaited
            self.select((self.findings.consensus_for(first) or first).id)
            self._awaited = awaited

    def _select(self, key: str) -> None:
        if key == self._selected and not self.no_mass:
            return
        self._selected_before = self._selected or self._selected_before
        self._selected = key
        self.no_mass = None
        self.draft = None
        self.selection_changed.emit()

    def _outlined(self, click: PendingClick, found: Outlined) -> None:
        is_awaited = click is self.pending_click
        if is_awaited:
            self.pending_click = None
        if not found.holds_mass:
            if is_awaited:
                self._select("")
                self.no_mass = found
                self._labels_for_no_mass = click.labels
                self.selection_changed.emit()
            elif click.labels:
                self.messages.warn("No mass was found where you clicked before, so your labels for it are not kept.")
            return

        editor = click.editor
        # The click may have come before an earlier one was answered, or before the stored outlines were read.
        same = [one for one in editor.findings.on_slice(found.image) if found.repeats(one.contour)]
        own = [one.id for one in same if one.reader == editor.findings.reader]
        key = own[0] if own else editor.add(found.image, found.contour, "automatic", found.prompt)
        if click.labels and (outline := editor.findings.outline(key)):
            editor.relabel(outline, click.labels)
        if is_awaited:
            self._select(key)

    def _not_outlined(self, click: PendingClick, error: BaseException) -> None:
        if click is self.pending_click:
            self.pending_click = None
        self.messages.report(error)

    def _follow(self, changed: Outline, key: str | None) -> None:
        now = self.findings.outline(key or "")
        if now and now.id != changed.id:
            self._select(now.id)
            if now.copy_of == changed.id:
                self.messages.tell(f"{changed.reader}'s finding stays as it is. You have changed your own copy of it.")

    def _undo_here_or_before(self) -> Step | None:
        """Once anything has been done since the reader came to this case, undo never leaves it."""
        if self._came_from and self.case_editor.history.revision == self._revision_on_arrival:
            self.open_case(self.scanner.worklist.now_of(self._came_from))
        return self.case_editor.history.undo()

    def _take_back(self, move: Callable[[], Step | None], verb: str, if_nothing: str) -> None:
        if self.pending_click:
            self.messages.tell(_STILL_OUTLINING)
            return
        self.finish_clicks()  # Another candidate may be on its way, and it is the last step.
        with self.messages.reporting():
            step = move()
            if not step:
                self.messages.tell(if_nothing)
                return
            self.messages.tell(f"{verb}: {step.name.lower()}.")
            self.taken_back.emit(step)
            records = {place.record for place in step.changes}
            touched = [one for one in self.findings.outlines if one.id in records or one.finding in records]
            if touched and self.selected not in touched:
                self.reveal(touched[0])

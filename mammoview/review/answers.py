"""The selected outline's measures and references. They are never those of another outline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from psygnal import Signal

from mammoview.imaging.lesion_pictures import LesionPicture
from mammoview.library.grouped_patients import GroupedPatients
from mammoview.library.open_library import OpenLibrary
from mammoview.library.snapshot import LibraryChangedError, LibrarySnapshot
from mammoview.model.contour import Contour
from mammoview.model.findings import Outline
from mammoview.model.spacing import Spacing
from mammoview.retrieval.answer import Options
from mammoview.retrieval.measured import Measured, measure_on
from mammoview.review.chosen_references import choose_reference, chosen_references
from mammoview.review.matches import Matches, find_matches
from mammoview.review.reference_crops import ReferenceCrops
from mammoview.review.state import Review

_SHARPENED_AT_ONCE = 4


@dataclass(frozen=True)
class _Shape:
    """All that an outline's measures depend on. A new label does not ask for new ones."""

    id: str
    contour: Contour
    spacing: Spacing


@dataclass(frozen=True, eq=False)
class Measurements:
    views: list[Measured]
    """The selected outline first, then the same mass in other views."""
    rival: Outline | None
    """The closest contour by another reader."""
    rival_measured: Measured | None


class Answers:
    measured = Signal()
    matched = Signal()
    options_changed = Signal()
    sharpened = Signal()
    """Some references of the same answer are now at their stored detail."""

    def __init__(self, review: Review, library: OpenLibrary) -> None:
        self._review = review
        self._library = library
        self._measuring = review.background.queue()
        self._searching = review.background.queue()
        self._sharpening = review.background.queue(gives_way=True)
        self._crops = ReferenceCrops()
        self._sharp: dict[str, LesionPicture] = {}
        self._was_a_mass = True
        self.measurements: Measurements | None = None
        self.matches: Matches | None = None
        self.options = Options()
        self._shapes: list[_Shape] = []
        """What is being measured, or was last."""
        self._needs_search = False
        """It waits for a drag to end, or for the measures."""
        self._has_reloaded = False
        self._searched_without: set[str] = set()

        review.annotations.facts_changed.connect(self._follow_grouping)
        review.selection_changed.connect(self._start_over)
        review.findings_changed.connect(self._follow_kind)
        review.findings_changed.connect(self._measure_or_search)
        review.draft_changed.connect(self._measure_or_search)
        review.visibility.changed.connect(self._follow_visibility)
        library.changed.connect(self._search_afresh)
        library.grew.connect(self._follow_growth)

    @property
    def snapshot(self) -> LibrarySnapshot | None:
        """The library, if it may be shown."""
        return self._library.snapshot if self._review.visibility.shows_library else None

    @property
    def answering(self) -> LibrarySnapshot | None:
        """The snapshot that the answer on screen is from, or that the next will be from."""
        return self.matches.snapshot if self.matches else self.snapshot

    @property
    def is_behind(self) -> bool:
        """The library has grown since the answer was made. The answer stays until the reader asks for another."""
        answering = self.answering
        return bool(answering and self.snapshot and len(self.snapshot.references) > len(answering.references))

    @property
    def suggested_words(self) -> dict[str, str]:
        """The suggested shape and margin that the finding has no label for. A reader's own word is never replaced."""
        selected = self._review.selected
        if not (selected and self.matches and self._review.visibility.shows_suggestions(selected)):
            return {}
        words = {name: getattr(self.matches.answer.suggested, name) for name in ("shape", "margin")}
        given = self._review.findings.labels_of(selected)
        return {name: word for name, word in words.items() if word and not getattr(given, name)}

    @property
    def is_other_kind(self) -> bool:
        """The selected finding is not a mass. It is measured, but gets no references and no verdict."""
        selected = self._review.selected
        return selected is not None and selected.kind != "mass"

    def picture_of(self, key: str) -> LesionPicture:
        """Of a reference in `matches`: its preview, until its crop has been read."""
        assert self.matches
        return self._sharp.get(key) or self.matches.previews[key]

    def choose_reference(self, key: str, chosen: bool) -> None:
        """For the selected finding's report."""
        choose_reference(self._review, key, self._image_of(key), chosen)

    def chosen_references(self, outline: Outline) -> list[str]:
        """Library ids, in the order of choosing."""
        chosen = chosen_references(self._review, outline)
        return [key for key, image in chosen.items() if self._image_of(key) in ("", image)]

    def _image_of(self, key: str) -> str:
        """Of a reference in the present answer."""
        entry = self.matches.entries.get(key) if self.matches else None
        return entry.image if entry else ""

    def set_options(self, options: Options) -> None:
        self.options = options
        self.options_changed.emit()
        self._search()

    def search_again(self) -> None:
        """With the reader's marks."""
        self._search()

    def judge(self, key: str, similar: bool) -> None:
        """Mark a reference similar or not, for this outline's search only."""
        self.set_options(replace(self.options, feedback=self.options.feedback | {key: similar}))

    def forget_feedback(self) -> None:
        self.set_options(replace(self.options, feedback={}))

    def measurer(self, outline: Outline) -> Callable[[], Measured]:
        """Work for another thread, which needs nothing more from this one."""
        known = self._review.findings.images[outline.image]
        cache = self._review.cache

        def measure() -> Measured:
            image = known.image if known.image.frame == outline.frame else cache.load(known.slot.view, outline.frame)
            return measure_on(image, outline.contour)

        return measure

    def _start_over(self) -> None:
        self._measuring.drop()
        self._shapes = []
        self._has_reloaded = False
        self._was_a_mass = not self.is_other_kind
        self.measurements = None
        self.options = replace(self.options, feedback={})
        self.options_changed.emit()
        self._forget_matches()
        self.measured.emit()
        self._measure_or_search()

    def _measure_or_search(self) -> None:
        """Measure if the shapes are new, and search once they are measured.

        So while a contour is dragged, one measurement runs at a time and the next takes the newest shape.
        """
        review = self._review
        if not review.selected or self._measuring.busy:
            return
        selected = replace(review.selected, contour=review.draft or review.selected.contour)
        views = [selected, *review.findings.other_views(selected)]
        rival = next(iter(review.findings.rivals(review.selected)), None)
        outlines = [*views, rival] if rival else views
        shapes = [_Shape(one.id, one.contour, review.findings.image_of(one).spacing) for one in outlines]
        if shapes == self._shapes:
            if self._needs_search:
                self._search()
            return

        self._shapes = shapes
        self._searching.drop()
        measure_views = [self.measurer(view) for view in views]
        measure_rival = self.measurer(rival) if rival else lambda: None
        self._measuring.submit(
            lambda: Measurements([measure() for measure in measure_views], rival, measure_rival()),
            self._take_measurements,
        )

    def _take_measurements(self, measurements: Measurements) -> None:
        self.measurements = measurements
        self._needs_search = True
        self._measure_or_search()
        self.measured.emit()

    def _follow_kind(self) -> None:
        is_a_mass = not self.is_other_kind
        if is_a_mass != self._was_a_mass:
            self._was_a_mass = is_a_mass
            self._search_afresh()

    def _follow_visibility(self) -> None:
        if self.matches and bool(self.matches.snapshot) == bool(self.snapshot):
            self.matched.emit()  # What may be said of them has changed.
        else:
            self._search_afresh()

    def _follow_growth(self) -> None:
        has_references = self.matches is not None and bool(self.matches.answer.neighbours)
        if self.snapshot and not has_references:
            self._search()

    def _search_afresh(self) -> None:
        self._forget_matches()
        self._search()

    def _forget_matches(self) -> None:
        self._searching.drop()
        self._sharpening.drop()
        self._sharp = {}
        self.matches = None
        self.matched.emit()

    def _search(self) -> None:
        self._needs_search = True
        if not self.measurements or self._review.draft or self._measuring.busy or self.is_other_kind:
            return
        self._needs_search = False
        # A file that keeps changing, as during an import, must not keep an answer away.
        check_file = not (self._library.is_being_written or self._library.is_loading or self._has_reloaded)
        views = self.measurements.views
        self._searched_without = self._her_images()
        work = partial(
            find_matches,
            self.snapshot,
            views,
            self.options,
            check_file=check_file,
            her_images=sorted(self._searched_without),
            grouped=GroupedPatients({}),  # They are among her images already.
        )
        self._searching.supersede(work, self._take_matches, self._failed)

    def _her_images(self) -> set[str]:
        """All that are grouped with the open case's, also those that are not listed."""
        grouped = GroupedPatients(self._review.annotations.facts)
        images = set()
        for identity, one in self._review.findings.images.items():
            images |= grouped.her_images(identity, [one.slot.view.arrangement.patient])
            if one.slot.view.arrangement.study:
                images.add(identity)
        return images

    def _follow_grouping(self) -> None:
        """An image may become known as hers after the search."""
        if self.measurements and not self._her_images() <= self._searched_without:
            self._search()

    def _take_matches(self, matches: Matches) -> None:
        self._has_reloaded = False
        is_same_library = self.matches is not None and self.matches.snapshot is matches.snapshot
        self._sharp = {key: one for key, one in self._sharp.items() if is_same_library and key in matches.entries}
        self.matches = matches
        self._sharpen(matches)
        self.matched.emit()

    def _sharpen(self, matches: Matches) -> None:
        """A few at a time, the most similar first."""
        self._sharpening.drop()
        if not matches.snapshot:
            return
        keys = [key for one in matches.answer.neighbours for key in matches.views_of(one) if key not in self._sharp]
        for start in range(0, len(keys), _SHARPENED_AT_ONCE):
            work = partial(self._crops.pictures, matches.snapshot, keys[start : start + _SHARPENED_AT_ONCE])
            self._sharpening.submit(work, self._take_sharp)

    def _take_sharp(self, pictures: dict[str, LesionPicture]) -> None:
        self._sharp |= pictures
        self.sharpened.emit()

    def _failed(self, error: BaseException) -> None:
        if not isinstance(error, LibraryChangedError):
            self._review.messages.report(error)
        elif not self._library.is_being_written:
            self._has_reloaded = True
            self._library.reload_after_outside_change()

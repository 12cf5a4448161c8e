"""For the selected finding: its band in the other views of that breast, and a mass there that it may be linked to."""

import time
from dataclasses import dataclass, field
from functools import partial

from psygnal import Signal

from mammoview.detection.band import Band, band_for
from mammoview.detection.masses import Mark, mark_at
from mammoview.detection.partner import likeliest, places_in
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.projections import projection_of, shows_whole_breast
from mammoview.model.arrays import Point
from mammoview.model.findings import Outline
from mammoview.review.answers import Answers
from mammoview.review.state import Review

_WAIT_FOR_A_CLICK_SECONDS = 0.03
_HABIT_SECONDS = 15


@dataclass(frozen=True, eq=False)
class Offer:
    image: Mammogram
    mark: Mark


@dataclass(eq=False)
class _Search:
    """The places in one band are outlined one at a time, so that it can stop, or give way to a click, at any time."""

    outline: Outline
    band: Band
    places: list[Point] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    best: Mark | None = None

    def is_for(self, outline: Outline, band: Band) -> bool:
        is_same_outline = self.outline.id == outline.id and self.outline.contour == outline.contour
        is_same_band = self.band.image is band.image and self.band.radius_mm == band.radius_mm
        return is_same_outline and is_same_band and bool((self.band.centre_mm == band.centre_mm).all())


class OtherView:
    changed = Signal()

    def __init__(self, review: Review, answers: Answers) -> None:
        self._review = review
        self._answers = answers
        self._queue = review.background.queue()
        self._search: _Search | None = None
        self._linked_by_click = ""
        """The outline whose offer was clicked. A reader who links it out of habit must not unlink it by that."""
        self._clicked_at = 0.0
        self.bands: list[Band] = []
        """The first is on the image in which a mass is looked for."""
        review.selection_changed.connect(self._follow)
        review.locations.changed.connect(self._follow)
        answers.matched.connect(self._follow)

    @property
    def offer(self) -> Offer | None:
        """Nothing is offered that has an outline already."""
        search = self._search
        if not (search and search.best):
            return None
        centre = search.best.contour.centroid
        for outline in self._review.findings.on_slice(search.band.image):
            if outline.contour.contains(centre) or search.best.contour.contains(outline.contour.centroid):
                return None
        return Offer(search.band.image, search.best)

    @property
    def link_takes_offer(self) -> bool:
        """The reader's own choice comes first: a link, an outline in the band, or one selected there just before."""
        if not (self._search and self.offer):
            return False
        band = self._search.band
        findings = self._review.findings
        for outline in findings.on_slice(band.image):
            was_chosen = outline == self._review.selected_before and not findings.other_views(outline)
            if was_chosen or band.holds(outline.contour.centroid):
                return False
        return not findings.other_views(self._search.outline)

    def take_offer(self) -> None:
        """Outline it and link it, as one step of undo."""
        review = self._review
        offer = self.offer
        if not offer or not (selected := review.outline_to_change()):
            return
        editor = review.case_editor
        with review.messages.reporting(), editor.history.as_one_step("Link views"):
            added = editor.findings.outline(editor.add(offer.image, offer.mark.contour, "automatic", offer.mark.click))
            assert added
            # If the finding was a colleague's, the reader now has a copy.
            review.select(editor.link_views(selected, added))
            self._linked_by_click = added.id
            self._clicked_at = time.monotonic()
            self._hang_together(selected, added)
            review.messages.tell(f"Linked to the mass in the {offer.image.header.view or 'other'} view.")

    def link(self) -> None:
        """Take the offer, or else link or unlink as usual."""
        selected = self._review.selected
        linked = [selected, *self._review.findings.other_views(selected)] if selected else []
        is_out_of_habit = time.monotonic() - self._clicked_at < _HABIT_SECONDS
        if self.link_takes_offer:
            self.take_offer()
            self._linked_by_click = ""
        elif is_out_of_habit and len(linked) > 1 and any(one.id == self._linked_by_click for one in linked):
            self._linked_by_click = ""
            self._review.messages.tell("Your click has linked these views already. Press again to unlink them.")
        elif selected and self._queue.busy and not self._review.findings.other_view_candidates(selected):
            self._review.messages.tell("The other view is still being searched. Try again in a moment.")
        else:
            bands = self.bands
            self._review.links.toggle_views()
            if len(linked) == 1:
                self._warn_if_outside(bands)

    def _warn_if_outside(self, bands: list[Band]) -> None:
        """`bands` are those of the selected finding before it was linked."""
        selected = self._review.selected
        for other in self._review.findings.other_views(selected) if selected else []:
            if any(band.image.identity == other.image and not band.holds(other.contour.centroid) for band in bands):
                self._review.messages.warn("Linked, though their distances from the nipple differ by more than usual.")

    def _hang_together(self, *outlines: Outline) -> None:
        """The reader must see what they have linked."""
        images = self._review.images
        slots = {self._review.findings.images[outline.image].slot for outline in outlines}
        showing_all = [index for index, step in enumerate(images.steps) if slots.issubset(step.slots)]
        if showing_all and images.step not in showing_all:
            images.hang(min(showing_all, key=lambda index: len(images.steps[index].slots)))

    def _follow(self) -> None:
        selected = self._review.selected
        had_bands = bool(self.bands)
        self.bands = self._bands_of(selected) if selected else []
        if not (selected and self.bands and self._needs_partner(selected, self.bands[0].image)):
            self._stop()
        elif not (self._search and self._search.is_for(selected, self.bands[0])):
            self._stop()
            if self._answers.matches:  # The click's own answer comes first.
                self._search = _Search(selected, self.bands[0])
                self._queue.submit(partial(places_in, self.bands[0]), self._take_places)
        if had_bands or self.bands:  # Else there is nothing to draw again.
            self.changed.emit()

    def _stop(self) -> None:
        self._queue.drop()
        self._search = None

    def _bands_of(self, outline: Outline) -> list[Band]:
        review = self._review
        image = review.findings.image_of(outline)
        landmarks = review.locations.landmarks(image)
        is_prior = review.findings.is_in_prior(outline)
        others = [one for one in review.findings.images.values() if one.slot.is_prior == is_prior]
        # The routine view first.
        others.sort(
            key=lambda one: (
                one.image.header.kind != "mammogram",
                one.slot.was_repeated,
                one.image.header.for_processing,
                one.image.header.view not in ("CC", "MLO"),
            )
        )
        bands = []
        for other in (one.image for one in others if _is_another_view(image, one.image)):
            other_landmarks = review.locations.landmarks(other)
            if landmarks and other_landmarks:
                bands.append(band_for(outline.contour.centroid, image, landmarks, other, other_landmarks))
        return [band for band in bands if band]

    def _needs_partner(self, outline: Outline, other: Mammogram) -> bool:
        """In a volume, the slice that holds it is not known."""
        findings = self._review.findings
        linked = (*findings.finding_of(outline).outlines, *findings.other_views(outline))
        return (
            outline.kind == "mass" and other.header.frames == 1 and all(one.image != other.identity for one in linked)
        )

    def _take_places(self, places: list[Point]) -> None:
        assert self._search
        self._search.places = places
        self._go_on()

    def _take_mark(self, mark: Mark) -> None:
        assert self._search
        self._search.marks.append(mark)
        self._go_on()

    def _go_on(self, _waited: object = None) -> None:
        search = self._search
        assert search
        if not search.places:
            self._finish(search)
        elif self._review.is_outlining:  # It needs the same network.
            self._queue.submit(partial(time.sleep, _WAIT_FOR_A_CLICK_SECONDS), self._go_on)
        else:
            self._queue.submit(partial(mark_at, search.band.image.tissue, search.places.pop()), self._take_mark)

    def _finish(self, search: _Search) -> None:
        spacing = self._review.findings.image_of(search.outline).spacing
        search.best = likeliest(search.marks, search.band, search.outline.contour.area * float(spacing.xy.prod()))
        self.changed.emit()


def _is_another_view(image: Mammogram, other: Mammogram) -> bool:
    """Of the same breast, whole, and not known to be from the same direction."""
    header = image.header
    if other.identity == image.identity or not header.side or other.header.side != header.side:
        return False
    projection = projection_of(header)
    is_same_direction = projection is not None and projection is projection_of(other.header)
    return shows_whole_breast(header) and shows_whole_breast(other.header) and not is_same_direction

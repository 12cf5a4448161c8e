"""The landmarks of the open case's images, as found or as a reader has moved them, and the places of its findings."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from psygnal import Signal

from mammoview.detection.landmarks import find_landmarks
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.viewport import Orientation
from mammoview.model.arrays import Point
from mammoview.model.findings import Outline
from mammoview.model.location import Location
from mammoview.model.marks import Landmark, Landmarks
from mammoview.review.breast_geometry import ViewPlace, location_from, place_on_view
from mammoview.review.hanging import Slot
from mammoview.store.drawings import landmarks_on, moved_landmark

if TYPE_CHECKING:
    from mammoview.review.state import Review


def location_of(review: "Review", outline: Outline) -> Location:
    """From all the linked views whose landmarks are ready. `review.locations.changed` says when to ask again."""
    findings = review.findings
    side = findings.image_of(outline).header.side
    views = [outline, *findings.other_views(outline)]
    # In one order, so that every view of a finding gives the same answer.
    views.sort(key=lambda view: (bool(findings.image_of(view).header.modifiers), view.image))
    of_this_breast = [view for view in views if findings.image_of(view).header.side == side]
    return location_from(side, [_place_of(review, view) for view in of_this_breast])


def _place_of(review: "Review", outline: Outline) -> ViewPlace:
    image = review.findings.image_of(outline)
    landmarks = review.locations.landmarks(image) or Landmarks()
    hung = Orientation.hung(image.header, image.chest_wall)
    return place_on_view(image.header, hung, landmarks, outline.contour.centroid)


class Locations:
    changed = Signal()
    """Landmarks have been found or moved, or findings have changed."""

    def __init__(self, review: "Review") -> None:
        self._review = review
        self._queue = review.background.queue(gives_way=True)
        self._found: dict[tuple[object, ...], Landmarks | None] = {}
        """None while they are being looked for."""
        review.case_opened.connect(self._forget)
        review.images.decoded.connect(self._look_ahead)
        review.findings_changed.connect(self._announce)

    @property
    def are_ready(self) -> bool:
        """No image that has been decoded is still being looked at."""
        return not self._queue.busy

    def landmarks(self, image: Mammogram) -> Landmarks | None:
        """None until they have been looked for. The slices of a volume share them."""
        found = self._found_on(image)
        if not found:
            return None
        moved = self.moved_on(image)
        if points := moved.get(Landmark.NIPPLE):
            found = replace(found, nipple=points[0], is_nipple_estimated=False)
        if points := moved.get(Landmark.CHEST_WALL):
            found = replace(found, chest_wall=(points[0], points[1]))
        return found

    def moved_on(self, image: Mammogram) -> dict[Landmark, tuple[Point, ...]]:
        review = self._review
        return landmarks_on(review.annotations.records, image.identity, review.reader, review.visibility.only_author)

    def move(self, image: Mammogram, landmark: Landmark, *points: Point) -> None:
        """The nipple takes one point, and the chest wall two."""
        self._store(f"Move {landmark}", image, landmark, points)

    def reset(self, image: Mammogram, landmark: Landmark) -> None:
        """To where it was found."""
        if landmark in self.moved_on(image):
            self._store(f"Reset {landmark}", image, landmark, ())

    def _store(self, step: str, image: Mammogram, landmark: Landmark, points: tuple[Point, ...]) -> None:
        review = self._review
        values = moved_landmark(review.annotations.records, image.identity, review.reader, landmark, points)
        review.case_editor.history.do(step, values)

    def _found_on(self, image: Mammogram) -> Landmarks | None:
        header = image.header
        key = (image.identity, header.spacing, header.side, header.view, header.modifiers)
        if key not in self._found:
            self._found[key] = None
            self._queue.submit(partial(find_landmarks, image), partial(self._take, key), partial(self._failed, key))
        return self._found[key]

    def _look_ahead(self, _slot: Slot, image: Mammogram) -> None:
        """So that they are there before the first click."""
        self._found_on(image)

    def _take(self, key: tuple[object, ...], landmarks: Landmarks) -> None:
        self._found[key] = landmarks
        self.changed.emit()

    def _failed(self, key: tuple[object, ...], error: BaseException) -> None:
        self._take(key, Landmarks())  # The reader can still place them.
        self._review.messages.report(error)

    def _forget(self) -> None:
        self._queue.drop()
        self._found = {}

    def _announce(self) -> None:
        self.changed.emit()

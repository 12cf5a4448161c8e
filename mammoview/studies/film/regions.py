"""What a reader draws on a pair. It is saved as it is drawn, in each image's own pixels, so a new fit moves none of it.

Points come and go in the FFDM's pixels, in which both images are shown.
"""

from enum import StrEnum

import numpy as np

from mammoview.imaging import affine
from mammoview.model.arrays import Array, Point
from mammoview.model.edits import Place
from mammoview.model.ids import id_from
from mammoview.model.marks import Marks
from mammoview.review.state import Review
from mammoview.store.drawings import marks_on, new_mark
from mammoview.studies.film.pair import Registered


class Side(StrEnum):
    FILM = "film"
    FFDM = "ffdm"

    @property
    def other(self) -> "Side":
        return Side.FFDM if self is Side.FILM else Side.FILM


class Region(StrEnum):
    BOX = "box"
    CONTOUR = "contour"
    LINE = "line"
    LANDMARKS = "landmarks"


class PairRegions:
    def __init__(self, review: Review, pair: Registered) -> None:
        self.pair = pair
        self._review = review
        self._records = review.annotations.records
        key = f"{pair.film.identity}/{pair.ffdm.identity}"
        self._record = f"pair/{id_from(key)}/{review.reader}"
        self.history = review.history_of(key)

    @staticmethod
    def images_of(pair: Registered) -> list[str]:
        """Whose records must be loaded first. Format 1 kept the film's marks on the overlaid film."""
        return [pair.film.identity, pair.ffdm.identity, pair.overlaid.identity]

    def points(self, region: Region, side: Side) -> Array | None:
        """On an aligned pair, what is drawn on one image serves the other too."""
        own = self._stored(region, side)
        if own is None and region is not Region.LANDMARKS and self.pair.fit.matched:
            return self._stored(region, side.other)
        return own

    def draw(self, name: str, region: Region, side: Side, points: Array) -> None:
        values = {self._place(region, side): self._in_own_pixels(side, points).tolist()}
        if self.pair.fit.matched:
            values[self._place(region, side.other)] = None
        self.history.do(name, values)

    def add_landmark(self, side: Side, point: Array) -> None:
        place = self._place(Region.LANDMARKS, side)
        earlier = self._records.value(place.record, place.field) or []
        self.history.do("Landmark", {place: [*earlier, *self._in_own_pixels(side, point[None]).tolist()]})

    def landmarks(self) -> tuple[Array, Array]:
        """On the film and on the FFDM, each in its own pixels."""
        film, ffdm = (self._records.value(self._record, self._place(Region.LANDMARKS, side).field) for side in Side)
        return np.reshape(film or [], (-1, 2)), np.reshape(ffdm or [], (-1, 2))

    def clear(self, name: str, *regions: Region) -> None:
        self.history.do(name, {self._place(region, side): None for region in regions for side in Side})

    def marks(self, side: Side) -> Marks:
        if side is Side.FFDM:
            return self._marks_on(self.pair.ffdm.identity)
        own = self._marks_on(self.pair.film.identity)
        overlaid = self._marks_on(self.pair.overlaid.identity)
        added = (*map(self._shown, own.added), *overlaid.added)
        return Marks(added, (*map(self._shown, own.removed), *overlaid.removed))

    def mark(self, side: Side, point: Point, *, present: bool) -> None:
        pair = self.pair
        if side is Side.FFDM:
            image = pair.ffdm.identity
        elif point in self._marks_on(pair.overlaid.identity).added:
            image = pair.overlaid.identity
        else:
            image = pair.film.identity
            # Taking a mark away needs its exact place, which the way there and back would round.
            added = {self._shown(one): one for one in self._marks_on(image).added}
            x, y = pair.on_film(np.array([point]))[0].tolist()
            point = added.get(point, (x, y))
        self.history.do("Mark calcification", new_mark(image, 0, point, present=present))

    def _marks_on(self, image: str) -> Marks:
        return marks_on(self._records, image, self._review.visibility.only_author).get(0, Marks())

    def _shown(self, on_film: Point) -> Point:
        x, y = affine.apply(self.pair.fit.matrix, np.array([on_film]))[0].tolist()
        return x, y

    def _place(self, region: Region, side: Side) -> Place:
        return Place(self._record, f"{region} on {side}", self.pair.ffdm.identity)

    def _stored(self, region: Region, side: Side) -> Array | None:
        points = self._records.value(self._record, self._place(region, side).field)
        if not points:
            return None
        return affine.apply(self.pair.fit.matrix, np.array(points)) if side is Side.FILM else np.array(points)

    def _in_own_pixels(self, side: Side, points: Array) -> Array:
        return self.pair.on_film(points) if side is Side.FILM else points

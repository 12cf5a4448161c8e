"""What a reader draws on a pair. It is saved as it is drawn, in each image's own pixels, so a new fit moves none of it.

Both images are shown in the FFDM's pixels, and "shown" points are in those.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from mammoview.batch.progress import Progress
from mammoview.exchange.pair_table import Pair
from mammoview.imaging.files import read_image
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Box, Contour
from mammoview.model.edits import Place
from mammoview.model.errors import MammoviewError
from mammoview.model.ids import id_from
from mammoview.model.marks import Marks
from mammoview.review.state import Review
from mammoview.store.drawings import marks_on, new_mark
from mammoview.studies.film.pair import Registered, Side


class Region(StrEnum):
    BOX = "box"
    CONTOUR = "contour"
    LINE = "line"
    LANDMARKS = "landmarks"


def identities_of(images: Collection[Path], progress: Progress) -> dict[Path, str]:
    """What the drawings on each are kept under. One that cannot be read is left out."""
    identities = {}
    for done, path in enumerate(images):
        progress(done, len(images))
        with suppress(MammoviewError):
            identities[path] = read_image(path).identity
    return identities


class Drawings:
    """A reader's drawings on a pair, over those that its row of the table gives. No fit is needed to read them."""

    def __init__(self, review: Review, row: Pair, film_identity: str, ffdm_identity: str) -> None:
        self.key = f"{film_identity}/{ffdm_identity}"
        self._row = row
        self._ffdm_identity = ffdm_identity
        self._records = review.annotations.records
        self._record = f"pair/{id_from(self.key)}/{review.reader}"

    def place(self, region: Region, side: Side) -> Place:
        return Place(self._record, f"{region} on {side}", self._ffdm_identity)

    def points(self, region: Region, side: Side) -> Array | None:
        """In that image's own pixels. Once the reader has drawn a region on either image, the row's does not count."""
        drawn = {one: self._records.value(self._record, self.place(region, one).field) for one in Side}
        if any(drawn.values()):
            return np.array(drawn[side]) if drawn[side] else None
        row = self._row
        if region is Region.BOX and (box := row.film_box if side is Side.FILM else row.box):
            return np.array([box.low, box.high])
        if region is Region.CONTOUR and (outline := row.film_outline if side is Side.FILM else row.ffdm_outline):
            return outline.points
        return None

    def box(self, side: Side) -> Box | None:
        corners = self.points(Region.BOX, side)
        return None if corners is None else Box.around(corners)

    def contour(self, side: Side) -> Contour | None:
        points = self.points(Region.CONTOUR, side)
        return None if points is None else Contour(points)

    def as_row(self) -> Pair:
        """For the study, or for a table that the command can read."""
        return replace(
            self._row,
            box=self.box(Side.FFDM),
            film_box=self.box(Side.FILM),
            film_outline=self.contour(Side.FILM),
            ffdm_outline=self.contour(Side.FFDM),
        )


class PairRegions:
    """The open pair's drawings, as they are shown and changed."""

    def __init__(self, review: Review, row: Pair, pair: Registered) -> None:
        self.row = row
        self.pair = pair
        self.drawings = Drawings(review, row, pair.film.identity, pair.ffdm.identity)
        self.history = review.history_of(self.drawings.key)
        self._review = review
        self._records = review.annotations.records

    @staticmethod
    def images_of(pair: Registered) -> list[str]:
        """Whose records must be loaded first. Format 1 kept the film's marks on the overlaid film."""
        return [pair.film.identity, pair.ffdm.identity, pair.overlaid.identity]

    def points(self, region: Region, side: Side) -> Array | None:
        """As shown. Where the fit is trusted, a box or a line serves the other image too. A contour never does."""
        own = self.drawings.points(region, side)
        if own is not None:
            return self.pair.on_ffdm(side, own)
        others = self.drawings.points(region, side.other)
        if others is not None and self._serves_both(region, side.other, others):
            return self.pair.on_ffdm(side.other, others)
        return None

    def draw(self, name: str, region: Region, side: Side, own: Array) -> None:
        """`own` is in that image's pixels."""
        others = self.drawings.points(region, side.other)
        if self._serves_both(region, side, own):
            # Kept on the FFDM, where a box is upright as it was drawn.
            self._store(name, region, {Side.FFDM: self.pair.on_ffdm(side, own), Side.FILM: None})
        elif others is not None and self._serves_both(region, side.other, others):
            self._store(name, region, {side: own, side.other: None})  # That one was of another place.
        else:
            self._store(name, region, {side: own, side.other: others})

    def same_click(self, side: Side, own: Point) -> Point | None:
        """Where the other image is to be outlined too. Not where the fit is untrusted, nor over a contour there."""
        point = np.array([own])
        if not self.pair.can_carry(side, point):
            return None
        x, y = self.pair.carried(side, point)[0].tolist()
        contour = self.drawings.contour(side.other)
        return None if contour and contour.contains((x, y)) else (x, y)

    def outline(self, name: str, contours: dict[Side, Contour]) -> None:
        """On one image or on both, as one step of undo."""
        points = {side: self.drawings.points(Region.CONTOUR, side) for side in Side}
        self._store(name, Region.CONTOUR, points | {side: contour.points for side, contour in contours.items()})

    def add_landmark(self, side: Side, shown: Array) -> None:
        earlier = dict(zip(Side, self.landmarks()))[side]
        points = np.vstack([earlier, self.pair.in_own_pixels(side, shown[None])])
        self._store("Landmark", Region.LANDMARKS, {side: points})

    def landmarks(self) -> tuple[Array, Array]:
        """On the film and on the FFDM, each in its own pixels."""
        film, ffdm = (self.drawings.points(Region.LANDMARKS, side) for side in Side)
        return np.zeros((0, 2)) if film is None else film, np.zeros((0, 2)) if ffdm is None else ffdm

    def clear(self, name: str, *regions: Region) -> None:
        self.history.do(name, {self.drawings.place(region, side): None for region in regions for side in Side})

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
            x, y = pair.fit.to_film(np.array([point]))[0].tolist()
            point = added.get(point, (x, y))
        self.history.do("Mark calcification", new_mark(image, 0, point, present=present))

    def _marks_on(self, image: str) -> Marks:
        return marks_on(self._records, image, self._review.visibility.only_author).get(0, Marks())

    def _shown(self, on_film: Point) -> Point:
        x, y = self.pair.fit.to_ffdm(np.array([on_film]))[0].tolist()
        return x, y

    def _serves_both(self, region: Region, side: Side, own: Array) -> bool:
        if region is Region.BOX:
            return self.pair.can_carry_box(side, Box.around(own))
        if region is Region.LINE:
            return self.pair.can_carry_line(side, own)
        return False

    def _store(self, name: str, region: Region, points: dict[Side, Array | None]) -> None:
        values = {side: None if own is None else own.tolist() for side, own in points.items()}
        self.history.do(name, {self.drawings.place(region, side): value for side, value in values.items()})

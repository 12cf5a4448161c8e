"""One registered pair. Regions are carried across by the fit, and each image is measured on its own pixels."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from mammoview.exchange.pair_table import Pair
from mammoview.features.measure import Measures
from mammoview.features.texture import Cooccurrence
from mammoview.imaging import affine
from mammoview.imaging.breast import Breast
from mammoview.imaging.displacement import Lattice
from mammoview.imaging.files import read_image
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.registration import Fit, from_landmarks, register
from mammoview.imaging.tissue import Tissue
from mammoview.imaging.warped import positive, seen_on
from mammoview.model.arrays import Array, Mask
from mammoview.model.contour import Box, Contour
from mammoview.model.spacing import Spacing
from mammoview.retrieval.measured import measure_on
from mammoview.studies.film.textures import Carry, Texture, grey_along, line_between, spread_over, usual_box

_NOTABLE_SCALE = 0.04
_MOST_SCALE = 0.14
"""More than magnification and another compression explain."""


class Side(StrEnum):
    FILM = "film"
    FFDM = "ffdm"

    @property
    def other(self) -> "Side":
        return Side.FFDM if self is Side.FILM else Side.FILM


@dataclass(frozen=True, eq=False)
class Registered:
    film: Mammogram
    """The film with dense tissue bright and, if it had none, the pixel size that the fit implies."""
    ffdm: Mammogram
    fit: Fit
    overlaid: Mammogram
    """The film on the FFDM's grid, to be looked at."""

    @classmethod
    def of(cls, scanned: Mammogram, ffdm: Mammogram, fit: Fit | None = None) -> "Registered":
        fit = fit or register(scanned, ffdm)
        film = positive(scanned) if fit.negative else scanned
        if fit.matched and film.spacing.known != ffdm.spacing.known:
            ratio = float(np.sqrt(abs(np.linalg.det(fit.matrix[:, :2]))))
            if ffdm.spacing.known:
                film = _sized(film, float(np.sqrt(ffdm.spacing.xy.prod())) * ratio)
            else:
                ffdm = _sized(ffdm, float(np.sqrt(film.spacing.xy.prod())) / ratio)
        return cls(film, ffdm, fit, seen_on(film, ffdm, fit))

    @classmethod
    def open(cls, pair: Pair) -> "Registered":
        film, ffdm = read_image(pair.film, 0, pair.film_spacing), read_image(pair.ffdm, 0, pair.ffdm_spacing)
        fit = register(film, ffdm)
        return cls.of(film, ffdm, from_landmarks(film, ffdm, *pair.landmarks, fit) if pair.landmarks else fit)

    @property
    def scale(self) -> float:
        """The tissue's size on the film over its size on the FFDM, by their pixel sizes."""
        film_pixel_on_ffdm = abs(np.linalg.det(self.fit.matrix[:, :2])) * self.ffdm.spacing.xy.prod()
        return float(np.sqrt(self.film.spacing.xy.prod() / film_pixel_on_ffdm))

    @property
    def differs_in_size(self) -> bool:
        return self._scale_gap > _NOTABLE_SCALE

    @property
    def has_wrong_size(self) -> bool:
        """The fit contradicts a pixel size, so no length on one image can be set against the other's."""
        return self._scale_gap > _MOST_SCALE

    @property
    def _scale_gap(self) -> float:
        is_known = self.fit.matched and self.film.spacing.known and self.ffdm.spacing.known
        return abs(float(np.log(self.scale))) if is_known else 0.0

    @property
    def quality(self) -> str:
        if not self.differs_in_size:
            return self.fit.quality
        return f"Check the pixel sizes: by them, the film is {self.scale:.2f} times the size. {self.fit.quality}"

    def image(self, side: Side) -> Mammogram:
        return self.film if side is Side.FILM else self.ffdm

    def on_ffdm(self, side: Side, points: Array) -> Array:
        """From that side's own pixels."""
        return self.fit.to_ffdm(points) if side is Side.FILM else points

    def in_own_pixels(self, side: Side, on_ffdm: Array) -> Array:
        return self.fit.to_film(on_ffdm) if side is Side.FILM else on_ffdm

    def carried(self, side: Side, points: Array) -> Array:
        """From that side's own pixels to the other's."""
        return self.in_own_pixels(side.other, self.on_ffdm(side, points))

    def can_carry(self, side: Side, points: Array) -> bool:
        """Whether the fit is trusted at points that are spread over a region of that side."""
        return bool(self.fit.trust and self.fit.trust.covers(self.on_ffdm(side, points)))

    def can_carry_box(self, side: Side, box: Box) -> bool:
        return self.can_carry(side, spread_over(box))

    def can_carry_line(self, side: Side, ends: Array) -> bool:
        return self.can_carry(side, np.linspace(ends[0], ends[1], 50))

    def usual_region(self, marks: Array | None = None) -> Box | None:
        """On the FFDM, within what is trusted."""
        trust = self.fit.trust
        return usual_box(trust.lattice, trust.mask, self.ffdm.spacing, marks) if trust else None

    def textures(self, film: Box | None, ffdm: Box | None, setting: Cooccurrence) -> tuple[Texture, Texture] | None:
        """Of two boxes, or of one and the same tissue on the other image. None if that cannot be trusted."""
        # The direction of co-occurrence is the FFDM's, however the film was laid on the scanner.
        linear = affine.invert(self.fit.matrix)[:, :2]
        turn = self.film.spacing.xy[:, None] * linear / self.ffdm.spacing.xy
        of_film = partial(Texture.of, self.film.tissue, setting=setting, turn=turn)
        of_ffdm = partial(Texture.of, self.ffdm.tissue, setting=setting)
        if film and ffdm:
            return of_film(film), of_ffdm(ffdm)
        if ffdm and self.can_carry_box(Side.FFDM, ffdm):
            return of_film(ffdm, carry=Carry(self.ffdm.spacing, self.fit.to_film, self.fit.to_ffdm)), of_ffdm(ffdm)
        if film and self.can_carry_box(Side.FILM, film):
            return of_film(film), of_ffdm(film, carry=Carry(self.film.spacing, self.fit.to_ffdm, self.fit.to_film))
        return None

    def profiles(self, ends: dict[Side, Array]) -> list[tuple[Array, Array]]:
        """Millimetres and grey, along two lines or along one and its carried copy. Empty if that cannot be trusted."""
        lines = {side: line_between(own, self.image(side).spacing) for side, own in ends.items()}
        for side, (millimetres, points) in list(lines.items()):
            if side.other not in lines and self.can_carry_line(side, ends[side]):
                lines[side.other] = (millimetres, self.carried(side, points))
        if len(lines) < 2:
            return []
        return [(lines[side][0], grey_along(self.image(side).tissue, lines[side][1])) for side in Side]

    def measures(self, film: Contour, ffdm: Contour) -> tuple[Measures, Measures]:
        """Each contour is in its own image's pixels."""
        return measure_on(self.film, film).measures, measure_on(self.ffdm, ffdm).measures

    def is_searched(self, on_ffdm: Array, within: Box | None) -> Mask:
        """Which points are trusted, and in the box if there is one."""
        searched = self.fit.trusts(on_ffdm)
        if within:
            searched &= ((on_ffdm >= within.low) & (on_ffdm <= within.high)).all(axis=-1)
        return searched

    def searched_tissue(self, side: Side) -> Tissue:
        """That side's own pixels, with its breast cut down to what is trusted."""
        tissue = self.image(side).tissue
        trusted = self.fit.trusts(self.on_ffdm(side, Lattice.of_overview(tissue).points))
        return Tissue(tissue.pyramid, tissue.spacing, Breast(tissue.breast.overview * trusted))


def _sized(image: Mammogram, pixel_mm: float) -> Mammogram:
    return image.with_header(replace(image.header, spacing=Spacing(pixel_mm, pixel_mm, "from the registration")))

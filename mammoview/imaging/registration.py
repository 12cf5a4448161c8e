"""Registering a film to a digital image of the same breast: rigidly if that is enough, or else with a warp."""

from dataclasses import dataclass

import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.deformable import Deformer, Trust
from mammoview.imaging.displacement import Displacement
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.rigid import refine
from mammoview.imaging.rough_fits import has_bright_air, rough_fits
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import MammoviewError

_LEAST_SHARE = 0.25
_LEAST_AREA_MM2 = 600.0
_GOOD_SHARE = 0.93
_CLEAR_GAIN = 0.15
_LEAST_GAINING_SHARE = 0.01
_GRID_CELLS = 6
"""Of the trust map's, so 4.8 mm."""


@dataclass(frozen=True, eq=False)
class Fit:
    matrix: Array
    """From stored film pixels to stored FFDM pixels. With a warp, it is only the nearest such matrix."""
    negative: bool = False
    """The film has dense tissue dark."""
    trust: Trust | None = None
    """None if the two do not match."""
    warp: Displacement | None = None
    """From a place on the FFDM to where the matrix puts the film's copy of it. None for a rigid fit."""
    warp_mm: float = 0.0
    """Its largest trusted shift."""
    residual_mm: float = np.nan

    @property
    def matched(self) -> bool:
        return self.trust is not None

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix[:, :2]) < 0)

    @property
    def degrees(self) -> float:
        return float(np.degrees(np.arctan2(-self.matrix[0, 1], self.matrix[1, 1])))

    @property
    def quality(self) -> str:
        if not self.trust:
            return "Not matching: too little of the tissue is alike"
        how = f"with a warp of up to {self.warp_mm:.1f} mm" if self.warp else f"rigidly, to {self.residual_mm:.3f} mm"
        pose = [f"turned {self.degrees:.1f}°"]
        if self.mirrored:
            pose.append("mirrored")
        if self.negative:
            pose.append("negative")
        return f"Aligned {how}; {100 * self.trust.share:.0f} % of the tissue is trusted; film {', '.join(pose)}"

    def to_film(self, on_ffdm: Array) -> Array:
        return affine.apply(affine.invert(self.matrix), self.warp.moved(on_ffdm) if self.warp else on_ffdm)

    def to_ffdm(self, on_film: Array) -> Array:
        points = affine.apply(self.matrix, on_film)
        return self.warp.unmoved(points) if self.warp else points

    def trusts(self, on_ffdm: Array) -> Mask:
        return self.trust.at(on_ffdm) if self.trust else np.zeros(on_ffdm.shape[:-1], bool)

    def grid(self) -> Array:
        """Rows of film x and y, then FFDM x and y, wherever the fit is trusted."""
        if not self.trust:
            return np.zeros((0, 4))
        on_ffdm = self.trust.lattice.points[::_GRID_CELLS, ::_GRID_CELLS].reshape(-1, 2)
        on_ffdm = on_ffdm[self.trusts(on_ffdm)]
        return np.hstack([self.to_film(on_ffdm), on_ffdm])


def register(film: Mammogram, ffdm: Mammogram) -> Fit:
    """If nothing matches, the fit only brings the two to one scale, centre and polarity."""
    likely_negative = has_bright_air(film)
    for start, negative in rough_fits(film, ffdm, likely_negative):
        if fit := _fit_from(film, ffdm, start, negative):
            return fit

    scale = film.spacing.xy / ffdm.spacing.xy
    face_opposite_ways = {film.breast.chest_wall, ffdm.breast.chest_wall} == {"left", "right"}
    if face_opposite_ways and not likely_negative:
        scale = scale * (-1, 1)
    centred = affine.scaling(scale, ffdm.breast_box.centre - scale * film.breast_box.centre)
    return Fit(centred, likely_negative)


def from_landmarks(film: Mammogram, ffdm: Mammogram, on_film: Array, on_ffdm: Array, current: Fit) -> Fit:
    """From two or more pairs of points. The images still decide what is aligned, so a slip cannot spoil a good fit."""
    source = on_film * film.spacing.xy
    target = on_ffdm * ffdm.spacing.xy
    if min(np.ptp(points, axis=0).max() for points in (source, target)) < 3:
        raise MammoviewError("the landmarks are too close together; spread them over the breast")

    def worst_error_mm(guess: Array) -> float:
        # Rounded, since two pairs fit mirrored or not, and the current choice should then stay first.
        return round(float(np.abs(affine.apply(guess, source) - target).max()), 3)

    guesses = [
        affine.fit_similarity(source, target, mirrored=mirrored)
        for mirrored in (current.mirrored, not current.mirrored)
    ]
    guesses.sort(key=worst_error_mm)
    film_to_mm = affine.scaling(film.spacing.xy)
    mm_to_ffdm = affine.scaling(1 / ffdm.spacing.xy)
    starts = [affine.compose(mm_to_ffdm, guess, film_to_mm) for guess in guesses]
    for start in starts:
        for negative in (current.negative, not current.negative):
            if fit := _fit_from(film, ffdm, start, negative):
                return max(current, fit, key=_trusted_area)
    return current if current.matched else Fit(starts[0], current.negative)


def _trusted_area(fit: Fit) -> float:
    return fit.trust.area_mm2 if fit.trust else -1.0


def _fit_from(film: Mammogram, ffdm: Mammogram, start: Array, negative: bool) -> Fit | None:
    rigid = refine(film, ffdm, start, negative)
    deformer = Deformer(film, ffdm, rigid.matrix if rigid.holds else start, negative)
    # Most patches may agree while one part of the breast has moved, so the warp is always tried.
    warped = _warped_fit(deformer, ffdm)
    if rigid.holds:
        rigid_trust = deformer.trust(None)
        if not (warped and warped.trust and _is_clearly_better(warped.trust, rigid_trust)):
            return Fit(rigid.matrix, negative, rigid_trust, residual_mm=rigid.residual_mm)

    if warped and warped.trust and warped.trust.share < _GOOD_SHARE:
        # The part that was lost may have begun too far out, and the fit's own matrix is a better start.
        again = _warped_fit(Deformer(film, ffdm, warped.matrix, negative), ffdm)
        if again and _trusted_area(again) > _trusted_area(warped):
            return again
    return warped


def _warped_fit(deformer: Deformer, ffdm: Mammogram) -> Fit | None:
    """None unless enough of it can be trusted."""
    found = deformer.displacement()
    if not found:
        return None
    trust = deformer.trust(found)
    if trust.share < _LEAST_SHARE or trust.area_mm2 < _LEAST_AREA_MM2:
        return None

    # The same mapping, written as the matrix that comes nearest to it and what is then left.
    on_ffdm = found.lattice.points
    moved = on_ffdm + found.shifts
    xy = ffdm.spacing.xy
    in_mm = affine.fit_similarity(moved[trust.mask] * xy, on_ffdm[trust.mask] * xy)
    correction = affine.compose(affine.scaling(1 / xy), in_mm, affine.scaling(xy))
    shifts = affine.apply(correction, moved) - on_ffdm
    return Fit(
        matrix=affine.compose(correction, deformer.matrix),
        negative=deformer.negative,
        trust=trust,
        warp=Displacement(found.lattice, shifts.astype(np.float32)),
        warp_mm=float(np.linalg.norm(shifts[trust.mask] * xy, axis=1).max()),
        residual_mm=trust.residual_mm,
    )


def _is_clearly_better(warped: Trust, rigid: Trust) -> bool:
    """A warp always gains a little by following the noise, and is then less exact than the rigid fit."""
    gains = (warped.likeness - rigid.likeness)[warped.mask]
    return bool((gains > _CLEAR_GAIN).mean() > _LEAST_GAINING_SHARE)

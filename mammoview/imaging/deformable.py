"""The smooth displacement between two compressions of a breast, and where it can be trusted.

It is OpenCV's DIS optical flow (Kroeger and others 2016) on evened detail, from coarse to fine. At each step the film
is warped by the displacement so far, and the flow that remains is added where it is believable, and spread from there.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.displacement import Displacement, Lattice
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.rough_fits import evened_detail
from mammoview.model.arrays import Array, Mask

CELL_MM = 0.8
_COARSE_STEPS = ((1.6, 14.0), (1.2, 10.0), (1.2, 8.0), (0.8, 6.0), (0.8, 5.0), (0.8, 4.0))
"""The pixel size, and the SD of the Gaussian that smooths the flow, both in mm."""
_FINE_STEPS = ((0.6, 4.0), (0.6, 3.0), (0.4, 3.0), (0.4, 2.5))
_CHECK_MM = 0.3
_LIKENESS_SD_MM = 3.0
_SMALLEST_SIDE = 32
"""DIS needs room for its patches."""
_PROMISING_LIKENESS = 0.6
_PROMISING_SHARE = 0.1
_LEAST_LIKENESS = 0.5
_LEAST_RIGID_LIKENESS = 0.25
"""A rigid fit cannot bend to make tissue look alike, so less likeness is evidence."""
_MOST_LEFT_MM = 0.3
_MOST_AREA_RATIO = 3.0
_SKIN_MM = 2.4
_NARROWEST_MM = 8.0
_COVERED_SHARE = 0.98


@dataclass(frozen=True, eq=False)
class Trust:
    """Where the fit holds, on a lattice over the FFDM."""

    lattice: Lattice
    mask: Mask
    shared: Mask
    """The tissue that both images show."""
    likeness: Array
    """The local correlation of the two images' fine detail."""
    residual_mm: float
    """The root mean square of the flow that remains where it is trusted."""

    @property
    def share(self) -> float:
        return float(self.mask.sum() / max(self.shared.sum(), 1))

    @property
    def area_mm2(self) -> float:
        return float(self.mask.sum() * CELL_MM**2)

    def at(self, points: Array) -> Mask:
        return self.lattice.holds(self.mask, points)

    def covers(self, points: Array) -> bool:
        """Of points spread over a region. It may reach beyond the skin, but its tissue must be trusted."""
        trusted = self.at(points)
        in_tissue = self.lattice.holds(self.shared, points)
        return bool(trusted.mean() >= 0.5 and trusted.sum() >= _COVERED_SHARE * in_tissue.sum())


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What one look at the two images says of each cell."""

    flow: Array
    """The shift that remains, in stored FFDM pixels."""
    round_trip_mm: Array
    """How far the flow there and the flow back fail to cancel."""
    likeness: Array
    """The local correlation of detail, before that shift."""
    likeness_after: Array
    shared: Mask


class Deformer:
    """For one pair and one start: `matrix` takes stored film pixels roughly to stored FFDM pixels."""

    def __init__(self, film: Mammogram, ffdm: Mammogram, matrix: Array, negative: bool) -> None:
        self.matrix = matrix
        self.negative = negative
        self._film = film
        self._ffdm = ffdm
        self._to_film = affine.invert(matrix)
        self._sign = -1 if negative else 1
        self._xy = ffdm.spacing.xy
        box = ffdm.breast_box
        too_small_by = np.maximum(2 * CELL_MM * _SMALLEST_SIDE / self._xy - box.size, 0)
        self._lattice = Lattice.over(box.grown(too_small_by / 2), CELL_MM / self._xy)
        self._tissue = Lattice.of_overview(ffdm.tissue).holds(ffdm.breast.mask, self._lattice.points)
        self._ffdm_levels: dict[float, Array] = {}
        self._still = Displacement(self._lattice, np.zeros((*self._tissue.shape, 2), np.float32))

    def displacement(self) -> Displacement | None:
        """From each place on the FFDM to where the matrix puts the film's copy of it. None if it is hopeless."""
        displacement = self._still
        for pixel_mm, smooth_mm in _COARSE_STEPS:
            evidence = self._look(displacement, pixel_mm)
            displacement = self._improved(displacement, evidence, pixel_mm, smooth_mm)
        is_alike = evidence.likeness_after[evidence.shared] > _PROMISING_LIKENESS
        if is_alike.sum() <= _PROMISING_SHARE * is_alike.size:
            return None
        for pixel_mm, smooth_mm in _FINE_STEPS:
            displacement = self._improved(displacement, self._look(displacement, pixel_mm), pixel_mm, smooth_mm)
        return displacement

    def trust(self, displacement: Displacement | None) -> Trust:
        """Of a displacement, or with None of the matrix alone. It is judged on finer detail than was fitted."""
        least_likeness = _LEAST_LIKENESS if displacement else _LEAST_RIGID_LIKENESS
        displacement = displacement or self._still
        evidence = self._look(displacement, _CHECK_MM)
        left_mm = np.linalg.norm(_blurred(evidence.flow, 1.5) * self._xy, axis=2)
        ratios = displacement.area_ratios()
        holds = evidence.shared & (evidence.likeness > least_likeness)
        holds &= (left_mm < _MOST_LEFT_MM) & (_blurred(evidence.round_trip_mm, 1.5) < 2 * _MOST_LEFT_MM)
        holds &= (ratios > 1 / _MOST_AREA_RATIO) & (ratios < _MOST_AREA_RATIO)
        # The displacement is smooth, so a small hole is as good as its rim. A small island may be chance.
        mask = cv2.morphologyEx(holds.view(np.uint8), cv2.MORPH_CLOSE, _disc(_NARROWEST_MM / 2))
        mask = cv2.morphologyEx(mask & evidence.shared, cv2.MORPH_OPEN, _disc(_NARROWEST_MM))
        # Likeness is an average, and so reaches a little way into what is wrong.
        doubted = cv2.morphologyEx((evidence.shared > mask).view(np.uint8), cv2.MORPH_OPEN, _disc(_LIKENESS_SD_MM))
        mask[cv2.dilate(doubted, _disc(2 * _LIKENESS_SD_MM)) > 0] = 0
        residual_mm = float(np.sqrt(cv2.mean(left_mm**2, mask)[0]))
        return Trust(self._lattice, mask > 0, evidence.shared, evidence.likeness, residual_mm)

    def _look(self, displacement: Displacement, pixel_mm: float) -> _Evidence:
        lattice = self._lattice
        # Pixels finer than an image's own would hold no detail.
        pixel_mm = max(pixel_mm, min(float(self._xy.max()), 2 * CELL_MM))
        grid = lattice.resized(round(lattice.width * CELL_MM / pixel_mm), round(lattice.height * CELL_MM / pixel_mm))
        on_film = affine.apply(self._to_film, lattice.points + displacement.shifts)
        film_shows = ((on_film >= 0) & (on_film <= self._film.pyramid.size - 1)).all(axis=2)
        shared = cv2.erode((self._tissue & film_shows).view(np.uint8), _disc(2 * _SKIN_MM), borderValue=0)
        inside = cv2.resize(_blurred(shared.astype(np.float32), CELL_MM), (grid.width, grid.height))

        if pixel_mm not in self._ffdm_levels:
            self._ffdm_levels[pixel_mm] = self._ffdm.pyramid.sample(grid.matrix, grid.width, grid.height, extend=True)
        film_levels = displacement.sample(self._film.pyramid, self._to_film, grid, extend=True)
        fixed = _inner_detail(self._ffdm_levels[pixel_mm], inside)
        moving = self._sign * _inner_detail(film_levels, inside)

        there = _flow(fixed, moving)
        back = _flow(moving, fixed)
        round_trip = there + _fetched(back, there)

        def on_lattice(values: Array) -> Array:
            return cv2.resize(values, (lattice.width, lattice.height), interpolation=cv2.INTER_AREA)

        def likeness_with(other: Array) -> Array:
            sd_mm = max(_LIKENESS_SD_MM, 4 * pixel_mm)
            both, first, second = (_blurred(on_lattice(one), sd_mm) for one in (fixed * other, fixed**2, other**2))
            return both / np.sqrt(first * second + 1e-6)

        return _Evidence(
            flow=on_lattice(there) * np.diag(grid.matrix).astype(np.float32),
            round_trip_mm=on_lattice(cv2.magnitude(*cv2.split(round_trip))) * pixel_mm,
            likeness=likeness_with(moving),
            likeness_after=likeness_with(_fetched(moving, there)),
            shared=shared > 0,
        )

    def _improved(self, old: Displacement, evidence: _Evidence, pixel_mm: float, smooth_mm: float) -> Displacement:
        weights = evidence.shared * np.clip(evidence.likeness_after, 0, 1) ** 4
        weights = weights / (1 + (evidence.round_trip_mm / (0.5 * pixel_mm)) ** 4)
        flow_in_cells = evidence.flow / np.diag(self._lattice.matrix).astype(np.float32)
        measured = evidence.flow + _fetched(old.shifts, flow_in_cells)
        return Displacement(self._lattice, _smooth_field(measured, weights.astype(np.float32), smooth_mm))


def _smooth_field(shifts: Array, weights: Array, finest_mm: float) -> Array:
    """Broad trends first and then ever finer ones, so that a place with no weight follows those round it."""
    field = np.zeros_like(shifts)
    weights = np.dstack([weights, weights])
    for scale in (16, 8, 4, 2, 2, 1, 1, 1):
        sd_mm = scale * finest_mm
        damping = 1e-6 if scale == 16 else 0.01
        field += _blurred((shifts - field) * weights, sd_mm) / (_blurred(weights, sd_mm) + damping)
    return field


def _inner_detail(levels: Array, inside: Array) -> Array:
    """Evened detail of the tissue alone, where `inside` is 1.

    The step down to air is far stronger than any tissue, looks alike on any breast, and moves with the tone curve. So
    the tissue's own mean is spread outwards over it.
    """
    values = levels.astype(np.float32)
    reach = (31, 31)  # Further than the filters of `evened_detail` together.
    around = cv2.blur(values * inside, reach) / (cv2.blur(inside, reach) + 1e-6)
    return inside * evened_detail(inside * values + (1 - inside) * around, tissue=inside > 0.5)


def _flow(first: Array, second: Array) -> Array:
    """For each pixel of the first picture of evened detail, the shift to its place on the second."""
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    dis.setPatchSize(12)
    dis.setPatchStride(5)
    dis.setGradientDescentIterations(12)
    dis.setVariationalRefinementIterations(0)
    first, second = (np.clip(128 + 60 * detail, 0, 255).astype(np.uint8) for detail in (first, second))
    return dis.calc(first, second, None)


def _fetched(values: Array, flow: Array) -> Array:
    """Each pixel takes the value that lies its flow away."""
    return cv2.remap(values, flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)


def _blurred(values: Array, sd_mm: float) -> Array:
    """Of a lattice's cells. A wide blur is made on a shrunken copy, which is much quicker."""
    sd = sd_mm / CELL_MM
    if sd < 5:
        return cv2.GaussianBlur(values, (0, 0), sd)
    height, width = values.shape[:2]
    small_size = (max(round(width * 2.5 / sd), 1), max(round(height * 2.5 / sd), 1))
    small = cv2.GaussianBlur(cv2.resize(values, small_size, interpolation=cv2.INTER_AREA), (0, 0), 2.5)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


def _disc(diameter_mm: float) -> Array:
    side = 2 * round(diameter_mm / CELL_MM / 2) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))

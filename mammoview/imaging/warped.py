"""One image seen on another's grid. Nothing is resampled until it is looked at, so no detail is lost."""

from dataclasses import replace

import cv2
import numpy as np

from mammoview.imaging import affine
from mammoview.imaging.breast import Breast
from mammoview.imaging.displacement import Lattice
from mammoview.imaging.grey import TOP_LEVEL
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.pyramid import Pyramid
from mammoview.imaging.registration import Fit
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array

_RANKS = np.linspace(0.5, 99.8, 40)


class WarpedPyramid(Pyramid):
    """A film's levels in the FFDM's stored pixels."""

    def __init__(self, source: Pyramid, fit: Fit, size: Array, tone: Array | None = None) -> None:
        self._source = source
        self._to_source = affine.invert(fit.matrix)
        self._warp = fit.warp
        self._tone = tone
        self.size = size
        self.origin = np.zeros(2, int)
        self.reduction = 1

    def sample(self, to_stored: Array, width: int, height: int, *, extend: bool = False) -> Array:
        extend = extend and self._tone is not None  # In its own tones, what the source does not cover stays padding.
        if self._warp:
            levels = self._warp.sample(self._source, self._to_source, Lattice(to_stored, width, height), extend=extend)
        else:
            levels = self._source.sample(affine.compose(self._to_source, to_stored), width, height, extend=extend)
        return levels if self._tone is None else cv2.LUT(levels, self._tone)


def positive(image: Mammogram) -> Mammogram:
    """A negative with dense tissue made bright."""
    levels = image.grey.levels
    top = int(levels[image.pixels[::8, ::8]].max())
    flipped = np.where(levels > 0, np.maximum(top + 1 - levels.astype(int), 1), 0).astype(np.uint16)
    offset = image.grey.offset + image.grey.slope * (top + 1)
    grey = replace(image.grey, levels=flipped, offset=offset, slope=-image.grey.slope)
    return replace(image, grey=grey)


def seen_on(image: Mammogram, other: Mammogram, fit: Fit) -> Mammogram:
    """`image` where the fit puts it on `other`, in the other's tones. It is for looking at, and not for measuring."""
    size = other.pyramid.size
    own = WarpedPyramid(image.pyramid, fit, size)
    breast = Breast.find(own, other.spacing)
    header = replace(
        other.header,
        path=image.header.path,
        lossy=image.header.lossy,
        synthetic=image.header.synthetic,
        for_processing=image.header.for_processing,
        frames=1,
        spacing=replace(other.spacing, source="resampled"),
    )
    seen = replace(other, header=header, identify=lambda: f"{image.identity}@{other.identity}")
    shown = WarpedPyramid(image.pyramid, fit, size, _matching_tones(image.breast, other.breast))
    # These fill its cached properties, which would otherwise be worked out from the other's pixels.
    vars(seen).update(
        breast=other.breast,
        breast_box=other.breast_box,
        windows=other.windows,
        pyramid=shown,
        tissue=Tissue(own, other.spacing, breast),
    )
    return seen


def _matching_tones(own: Breast, other: Breast) -> Array:
    """The table that gives one breast the other's histogram, and carries on straight beyond it."""
    source, target = (np.array(breast.percentiles(_RANKS.tolist())) for breast in (own, other))
    source += np.arange(len(source)) * 1e-3  # Interpolation needs them strictly rising.
    source_span = source[-1] - source[0]
    target_span = target[-1] - target[0]
    source = np.concatenate([[source[0] - 0.15 * source_span], source, [source[-1] + source_span]])
    target = np.concatenate([[0], target, [target[-1] + target_span]])
    table = np.clip(np.interp(np.arange(TOP_LEVEL + 1), source, target), 0, TOP_LEVEL).round().astype(np.uint16)
    table[0] = 0
    return table

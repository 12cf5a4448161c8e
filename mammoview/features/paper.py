"""The 14 features of Wang, Park and Zheng. The paper only names them; the formulas are in docs/features.md."""

import cv2
import numpy as np

from mammoview.imaging.breast import Breast
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour

PIXEL_MM = 0.1
FRAME_MM = 2.5
_LONGEST_REGION = 1500
_WINDOW = np.ones((5, 5), np.uint8)


def fluctuation(values: Array) -> Array:
    """Each pixel's largest absolute difference from any pixel in its 5x5 window."""
    return np.maximum(cv2.dilate(values, _WINDOW) - values, values - cv2.erode(values, _WINDOW))


def skew(values: Array) -> float:
    deviations = values - values.mean()
    spread = float(deviations.std())
    if spread > 1e-3 * abs(values.mean()) + 1e-9:
        return float((deviations**3).mean()) / spread**3
    return 0.0  # The values are all but equal, as a circle's radii are.


def mean_and_sd(values: Array, where: Array) -> tuple[float, float]:
    """Both are 0 where there are no pixels."""
    mean, sd = cv2.meanStdDev(values, mask=where.view(np.uint8))
    return float(mean[0, 0]), float(sd[0, 0])


def breast_features(breast: Breast) -> dict[str, float]:
    low, high = breast.range
    values = (breast.overview.astype(np.float32) - low) / (high - low)
    mean, _ = mean_and_sd(values, breast.mask)
    clear_of_skin = cv2.erode(breast.mask.view(np.uint8), _WINDOW) > 0
    fluctuation_mean, fluctuation_sd = mean_and_sd(fluctuation(values), clear_of_skin)
    return {"breast_mean": mean, "breast_fluctuation": fluctuation_mean, "breast_fluctuation_sd": fluctuation_sd}


def radial_features(outline: Contour) -> dict[str, float]:
    """For an outline on evenly spaced points."""
    radii = np.hypot(*(outline.points - outline.centroid).T) / np.sqrt(outline.area / np.pi)
    return {
        "radial_mean": float(radii.mean()),
        "radial_sd": float(radii.std()),
        "radial_skew": skew(radii),
        "shape_factor": outline.perimeter**2 / outline.area,
    }


def region_features(tissue: Tissue, contour: Contour) -> dict[str, float]:
    longest_mm = float((contour.box.size * tissue.spacing.xy).max())
    region = tissue.region(contour.box, max(PIXEL_MM, longest_mm / _LONGEST_REGION), FRAME_MM)
    values = region.values
    local = Contour(region.from_stored(contour.points))
    mass = region.mask_of(contour)
    inside = mass & region.valid
    surround = ~mass & region.valid
    inside_mean, inside_sd = mean_and_sd(values, inside)
    surround_mean, surround_sd = mean_and_sd(values, surround)
    surround_fluctuation, _ = mean_and_sd(fluctuation(values), surround)
    gradient = cv2.magnitude(cv2.Sobel(values, cv2.CV_32F, 1, 0), cv2.Sobel(values, cv2.CV_32F, 0, 1)) / 8
    on_boundary = region.at(local.resampled(512), gradient)
    # Smoothed, or one noisy pixel or calcification would be the densest point.
    _, _, _, densest = cv2.minMaxLoc(cv2.GaussianBlur(values, (0, 0), 4), inside.view(np.uint8))
    shift = np.hypot(*(densest - local.centroid)) / np.sqrt(local.area / np.pi) if inside.any() else 0.0
    return {
        "conspicuity": (inside_mean - surround_mean) / max(surround_fluctuation, 1e-3),
        "inside_sd": inside_sd,
        "gradient_sd": float(on_boundary.std()),
        "gradient_skew": skew(on_boundary),
        "surround_sd": surround_sd,
        "surround_fluctuation": surround_fluctuation,
        "centre_shift": float(shift),
    }

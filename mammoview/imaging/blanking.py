"""Copies of an image that are blank outside the breast, for exports and libraries."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.outside import outside_of
from mammoview.imaging.tissue import Tissue
from mammoview.model.contour import Contour


def blanked(image: Mammogram, lesions: Iterable[Contour] = ()) -> Mammogram:
    """The same image, with the code of air everywhere outside the breast."""
    outside = outside_of(image).sparing(lesions)
    rows, columns = image.pixels.shape
    air_code = np.abs(image.grey.levels.astype(int) - outside.air_level).argmin()
    pixels = image.pixels.copy()
    np.copyto(pixels, pixels.dtype.type(air_code), where=outside.on(np.arange(columns), np.arange(rows)))
    return replace(image, pixels=pixels)


def blanking_remark(image: Mammogram) -> str:
    if outside_of(image).is_empty:
        return "no air was found round a breast, so nothing was blanked; look at it for text"
    return ""


def blanked_crop(crop: Tissue, image: Mammogram, lesion: Contour) -> Tissue:
    """A lesion's crop and its small image of the whole breast, both empty outside the breast."""
    outside = outside_of(image).sparing([lesion])
    levels = crop.pyramid.pixels
    left, top = crop.pyramid.origin
    is_outside = outside.on(left + np.arange(levels.shape[1]), top + np.arange(levels.shape[0]))

    overview = crop.breast.overview
    step_x, step_y = OVERVIEW_MM / image.spacing.xy
    x = (np.arange(overview.shape[1]) + 0.5) * step_x - 0.5
    y = (np.arange(overview.shape[0]) + 0.5) * step_y - 0.5
    return Tissue.of_crop(levels * ~is_outside, (left, top), crop.spacing, overview * ~outside.on(x, y))

"""Checking the grey table that a file describes against its pixels."""

from dataclasses import replace

import numpy as np

from mammoview.imaging.formats.samples import sampled
from mammoview.imaging.grey import Grey, Voi
from mammoview.imaging.header import Header
from mammoview.imaging.negatives import SIDE, is_negative
from mammoview.model.arrays import Array

_FEWEST_LEVELS = 32


def checked(header: Header, pixels: Array, grey: Grey) -> tuple[Header, Grey]:
    """A table that shows the breast, and a header that says what was changed.

    A volume is left alone, since its slices must agree.
    """
    if header.frames > 1:
        return header, grey
    levels = grey.levels[sampled(pixels, SIDE)]
    if header.is_dicom and grey.vois and _hides_the_picture(grey, grey.vois[0], levels):
        header = header.with_note("Its own window shows nothing, and is not used")
        grey = replace(grey, vois=tuple(voi for voi in grey.vois if not _hides_the_picture(grey, voi, levels)))
    if is_negative(levels):
        return replace(header, turned_back=True), grey.inverse()
    return header, grey


def _hides_the_picture(grey: Grey, voi: Voi, levels: Array) -> bool:
    """Whether all is black or white under a window that is too wide to be meant as a threshold."""
    present = np.flatnonzero(np.bincount(levels.ravel())[1:]) + 1
    if len(present) < _FEWEST_LEVELS:
        return False
    shown = np.unique(grey.screen_table(voi)[present])
    is_threshold = voi.width < _FEWEST_LEVELS * abs(grey.slope)
    return len(shown) <= (1 if is_threshold else 2)

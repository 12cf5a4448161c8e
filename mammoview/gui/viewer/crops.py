"""Lesions shown close up, each in a pane of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mammoview.gui import theme
from mammoview.gui.viewer.editor import Editor, Outline
from mammoview.gui.viewer.pane import Shown
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.tiles import field_for, tile_window
from mammoview.imaging.viewport import Orientation
from mammoview.library.curation import crop_image
from mammoview.model.contour import Box, Contour
from mammoview.store.library import Entry


@dataclass(eq=False)
class CloseUp:
    image: Mammogram
    contour: Contour
    title: str
    flags: tuple[str, ...] = ()

    @classmethod
    def of(cls, entry: Entry, title: str) -> "CloseUp":
        image, origin = crop_image(entry)
        return cls(image, Contour(entry.contour.points - origin), title)

    def shown(self) -> Shown:
        half = field_for(self.contour, self.image.spacing) / 2 / self.image.spacing.xy
        focus = Box.around([self.contour.box.centre - half, self.contour.box.centre + half])
        step = np.diag(focus.size / 96)
        levels = self.image.pyramid.sample(np.column_stack([step, focus.low]), 96, 96)
        voi = self.image.grey.window("Lesion", *tile_window(levels, self.image.breast))
        return Shown(self.image, self.title, flags=self.flags, focus=focus, orientation=Orientation(), voi=voi)


class CloseUps(Editor):
    """Shows contours and changes none."""

    close_ups: Sequence[CloseUp] = ()

    def outlines(self, image: Mammogram) -> list[Outline]:
        return [Outline("", one.contour, theme.SELECTED) for one in self.close_ups if one.image is image]

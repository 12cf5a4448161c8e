"""What every format's reader offers."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header, check_size, position_in_name
from mammoview.imaging.modifiers import kind_of, modifiers_in_name
from mammoview.model.arrays import Array
from mammoview.model.spacing import Spacing


class Reader(ABC):
    header: Header

    @abstractmethod
    def read(self, frame: int) -> tuple[Array, Grey]:
        """One slice as unsigned 8- or 16-bit codes, and how to read them."""

    def read_reduced(self, frame: int) -> tuple[Array, Grey, int] | None:
        """A quick decode and the factor by which it is smaller, if the format has one."""
        return None

    def identifying_codes(self, frame: int) -> Array | None:
        """The codes whose hash is the image's identity, if `read` has given others for this slice.

        They are the file's, taken at its header's word. Stored annotations are filed under that hash, so it must not
        change when `read` learns to put another fault of a file right.
        """
        return None

    def verify(self) -> None:
        """Raise if the pixels are not all there."""
        self.read(self.header.frames - 1)


def untagged_header(path: Path, rows: int, columns: int, spacing: Spacing | None = None, **known: Any) -> Header:
    check_size(rows, columns)
    side, view = position_in_name(path.stem)
    modifiers = modifiers_in_name(path.stem) if view else ()
    return Header(
        path,
        rows,
        columns,
        spacing or Spacing.estimated(rows, columns),
        side=side,
        view=view,
        modifiers=modifiers,
        kind=kind_of(modifiers),
        inferred=bool(side or view),
        **known,
    )

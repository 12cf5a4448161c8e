"""A reader's changes to the calcifications that the detector marks on one slice."""

from dataclasses import dataclass

from mammoview.model.arrays import Point


@dataclass(frozen=True)
class Marks:
    image: str
    frame: int = 0
    added: tuple[Point, ...] = ()
    removed: tuple[Point, ...] = ()

    @property
    def id(self) -> str:
        return f"marks/{self.image}/{self.frame}"

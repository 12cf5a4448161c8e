"""One lesion of a library."""

from dataclasses import dataclass, field
from enum import StrEnum

import imagecodecs

from mammoview.features import catalogue
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.ids import id_from
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing

LIBRARY_LABELS = ("diagnosis", "proof", "shape", "margin", "birads")
"""Notes stay out of a library, since they may name someone."""


@dataclass(frozen=True)
class Crop:
    """A lesion's pixels and the small whole-breast image, as 16-bit PNG."""

    x: int
    y: int
    levels: bytes = field(repr=False)
    overview: bytes = field(repr=False)

    @classmethod
    def of(cls, tissue: Tissue) -> "Crop":
        x, y = tissue.pyramid.origin
        return cls(int(x), int(y), tissue_png(tissue.pyramid.pixels), tissue_png(tissue.breast.overview))


class Cause(StrEnum):
    IMPORT = "import"
    """A table said so, and a later one may say otherwise."""
    CORRECTION = "correction"
    """A reader corrected the row in the window. Only their own import changes the field unasked."""
    APPROVAL = "approval"
    """A contour was included or excluded because one was approved."""
    HAND = "hand"
    """It was set in the library. No import changes the field unasked."""


@dataclass(frozen=True)
class Change:
    """That a field was changed after the lesion was added. By these, two copies of a library know the newer value."""

    id: str
    field: str
    was: str
    """A hash of the value that it replaced."""
    author: str
    time: float
    cause: str


@dataclass(frozen=True)
class Removal:
    """That a person has removed a lesion."""

    id: str
    place: str
    author: str
    time: float


@dataclass(frozen=True)
class Entry:
    """One lesion on one image. Nothing in it names a patient or a file."""

    id: str
    contour: Contour
    spacing: Spacing
    features: Array = field(compare=False, repr=False)
    crop: Crop | None = None
    preview: bytes = field(default=b"", compare=False, repr=False)
    labels: Labels = field(default_factory=Labels)
    patient: str = ""
    mass: str = ""
    image: str = ""
    frame: int = 0
    side: str = ""
    view: str = ""
    author: str = ""
    origin: str = ""
    modality: str = ""
    kind: str = "mammogram"
    collection: str = ""
    density: str = ""
    """Of its breast."""
    dataset: str = ""
    """The public set that it comes from, which must be credited wherever it is shown."""
    synthetic: bool = False
    excluded: bool = False
    checked: bool = False
    """A curator has seen its contour and labels as they are now."""
    checked_by: str = ""
    """That curator's pseudonym."""
    checked_at: float = 0.0
    """In seconds since 1970."""
    version: int = catalogue.VERSION
    recipe: str = field(default="", compare=False)
    """A hash of the row that it was made from, by which an interrupted import knows what is done."""
    source: str = field(default="", compare=False)
    """A hash of the table that it came from, within which its id was unique."""
    changes: tuple[Change, ...] = field(default=(), compare=False, repr=False)
    image_in_part: str = field(default="", compare=False, repr=False)
    """Of an entry that has just been made: what its image is called if it was fetched. It is not stored."""

    @property
    def place(self) -> str:
        """What tells it from another table's lesion of the same id."""
        return self.image or id_from(self.patient, self.source)

    def tissue(self) -> Tissue | None:
        """None for a row that has only a shape."""
        if not self.crop:
            return None
        levels = imagecodecs.png_decode(self.crop.levels)
        overview = imagecodecs.png_decode(self.crop.overview)
        return Tissue.of_crop(levels, (self.crop.x, self.crop.y), self.spacing, overview)


def tissue_png(pixels: Array) -> bytes:
    """Tissue is too noisy to repeat itself. Coding only the steps between neighbours is quicker, and smaller."""
    png = imagecodecs.PNG
    return bytes(imagecodecs.png_encode(pixels, level=1, filter=png.FILTER.PAETH, strategy=png.STRATEGY.RLE))

"""What a reader finds in a study, and its outline on each view."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mammoview.model.cached import cached_property
from mammoview.model.contour import Contour, Prompt
from mammoview.model.ids import id_from
from mammoview.model.labels import DESCRIPTORS_OF, MASS, Labels, first_words

TABLE_AUTHOR = "lesion table"
"""Who a row is credited to if it names nobody."""
CONSENSUS = "consensus"
"""Who an outline is credited to that several readers' were settled as."""


@dataclass(frozen=True)
class TableRow:
    """A row of a lesion table, as it is written, once its image has been read."""

    name: str
    """Its `id`, which means something only within its table."""
    table: str
    line: int
    image: str
    frame: int
    contour: Contour
    origin: str
    author: str
    labels: Labels
    mass: str = ""
    approved: bool = False
    prompt: Prompt | None = None
    collection: str = ""
    density: str = ""
    dataset: str = ""
    kind: str = MASS

    @cached_property
    def key(self) -> str:
        """What a correction of this row is filed under. Rows of two tables can share it."""
        return id_from(self.image, self.name)


@dataclass(frozen=True)
class Outline:
    """A finding as one slice of one image shows it."""

    id: str
    finding: str
    image: str
    """The identity of the image: a hash of its pixels."""
    contour: Contour
    frame: int = 0
    labels: Labels = field(default_factory=Labels)
    """Its finding's, and those of this view."""
    reader: str = ""
    """Whose reading it belongs to. A table's row belongs to whoever has it open."""
    author: str = ""
    """Who it is credited to."""
    origin: str = "drawn"
    number: int = 0
    """Its finding's, within the reading."""
    kind: str = MASS
    """One of KINDS. Its labels hold no descriptor of another kind."""
    mass: str = ""
    """The name that tables and libraries give to all views of its finding."""
    prior: str = ""
    """The outline of the same finding in an earlier study."""
    approved: bool = False
    deleted: bool = False
    in_conflict: bool = False
    """One of its fields has two values that nobody has chosen between."""
    prompt: Prompt | None = None
    """The click or box that it was made from."""
    copy_of: str = ""
    row: TableRow | None = None
    row_key: str = ""
    """If it is the correction of a row that is not open, that row's key."""
    stands_for: tuple[str, ...] = ()
    """If it is a consensus, the outlines whose place it takes."""
    rejected: bool = False
    """The consensus is that there is no finding here."""

    @property
    def is_consensus(self) -> bool:
        return self.reader == CONSENSUS

    @property
    def is_mass(self) -> bool:
        """Only a mass has a verdict, suggestions and a fractal dimension, and may go to a library."""
        return self.kind == MASS

    @property
    def is_inherited(self) -> bool:
        """It began as a table's row or a colleague's outline, whose labels came along."""
        return bool(self.copy_of or self.row_key or (self.row and not self.is_open_as_exported))

    @property
    def corrects_its_row(self) -> bool:
        if not self.row:
            return False
        names = ("contour", "kind", "mass", "approved")
        # A de-identified export has no notes, and that is no correction of it.
        labels = replace(self.labels, notes=self.row.labels.notes) if self.is_open_as_exported else self.labels
        differs = labels != self.row.labels or any(getattr(self, name) != getattr(self.row, name) for name in names)
        return self.deleted or differs

    def is_for_another_version_of(self, row: TableRow) -> bool:
        """It corrects a row of the same id and place, but in a table that says something else."""
        return self.row_key == row.key and self.frame == row.frame and self.contour.contains(row.contour.centroid)

    @property
    def is_open_as_exported(self) -> bool:
        """It was drawn here, and its row is that of an export."""
        return self.row is not None and self.row.name == self.id


@dataclass(frozen=True)
class Finding:
    id: str
    reader: str
    number: int
    kind: str
    outlines: tuple[Outline, ...]

    @property
    def labels(self) -> Labels:
        """Each from the first view that has it."""
        return first_words(outline.labels for outline in self.outlines)

    @property
    def differences(self) -> str:
        """The words in which its views contradict each other, such as: oval or irregular; 4A or 5."""
        differing = []
        for name in (*DESCRIPTORS_OF[self.kind], "birads"):
            words = dict.fromkeys(word for view in self.outlines if (word := getattr(view.labels, name)))
            if len(words) > 1:
                differing.append(" or ".join(words))
        return "; ".join(differing)


def findings_of(outlines: Iterable[Outline]) -> dict[str, Finding]:
    """By id, in the order of their first outlines."""
    grouped: dict[str, list[Outline]] = {}
    for outline in outlines:
        grouped.setdefault(outline.finding, []).append(outline)
    return {
        key: Finding(key, views[0].reader, views[0].number, views[0].kind, tuple(views))
        for key, views in grouped.items()
    }

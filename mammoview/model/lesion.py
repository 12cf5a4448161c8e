"""A lesion as a reader marked it on one image."""

import time
import uuid
from dataclasses import dataclass, field, replace
from typing import Any

from mammoview.model.contour import Contour
from mammoview.model.labels import ORIGINS, Labels, check_word


def new_id() -> str:
    return uuid.uuid4().hex[:12]


@dataclass(frozen=True)
class Lesion:
    """One reader's contour and labels on one slice of one image."""

    image: str
    """The identity of the image: a hash of its pixels."""
    contour: Contour
    frame: int = 0
    labels: Labels = field(default_factory=Labels)
    author: str = ""
    origin: str = "drawn"
    id: str = field(default_factory=new_id)
    mass: str = ""
    """Shared by the lesions that are views of one mass."""
    prior: str = ""
    """The id of this lesion in an earlier study."""
    approved: bool = False
    created: float = field(default_factory=time.time)
    modified: float = field(default_factory=time.time, compare=False)

    def __post_init__(self) -> None:
        check_word("origin", self.origin, ORIGINS)

    def changed(self, **changes: Any) -> "Lesion":
        return replace(self, modified=time.time(), **changes)

    def corrected(self, contour: Contour, author: str) -> "Lesion":
        origin = "drawn" if self.origin == "drawn" else "corrected"
        return self.changed(contour=contour, origin=origin, author=author, approved=False)

"""A library's microscopy fields as columns."""

from dataclasses import dataclass, fields

import numpy as np

from mammoview.model.arrays import Array
from mammoview.model.cached import cached_property


@dataclass(frozen=True, eq=False)
class Fields:
    """One value a field in each column."""

    features: Array
    id: Array
    image: Array
    slide: Array
    patient: Array
    disease: Array
    subtype: Array
    synthetic: Array

    def __len__(self) -> int:
        return len(self.id)

    def take(self, rows: Array) -> "Fields":
        return Fields(**{column.name: getattr(self, column.name)[rows] for column in fields(self)})

    @cached_property
    def slide_key(self) -> Array:
        """The same for the fields of one slide, whose name need only be unique within its subtype and patient."""
        return self.disease + "\t" + self.subtype + "\t" + self.patient + "\t" + self.slide

    @cached_property
    def owner(self) -> Array:
        """Who a field belongs to: its patient or, failing that, its slide."""
        return np.where(self.patient == "", self.slide_key, self.patient)

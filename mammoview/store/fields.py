"""The microscopy fields of a library."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import imagecodecs
import numpy as np

from mammoview.features import histology
from mammoview.model.arrays import Array
from mammoview.retrieval.fields import Fields
from mammoview.store.database import transaction
from mammoview.store.library import Library

_COLUMNS = ("id", "image", "slide", "patient", "disease", "subtype", "synthetic")


@dataclass(frozen=True, eq=False)
class Field:
    """`picture` is what the features were taken from, kept without loss so that they can be taken again."""

    id: str
    image: str
    picture: Array = field(repr=False)
    features: Array = field(repr=False)
    slide: str = ""
    patient: str = ""
    disease: str = ""
    subtype: str = ""
    synthetic: bool = False


def as_columns(rows: Sequence[Sequence[object]], features: Sequence[Array]) -> Fields:
    """Each row holds one field's labels, in the order of `labels_of`."""
    columns = {name: np.array([row[index] for row in rows], object) for index, name in enumerate(_COLUMNS)}
    return Fields(np.array(features), **columns)


def labels_of(one: Field) -> list[object]:
    return [getattr(one, name) for name in _COLUMNS]


def write_fields(library: Library, fields: Sequence[Field]) -> None:
    """A field that is there already takes the new labels."""
    names = (*_COLUMNS, "version", "features")
    placeholders = ", ".join("?" for _ in names)
    write_field = f"REPLACE INTO fields ({', '.join(names)}) VALUES ({placeholders})"
    with library.connection() as database, transaction(database):
        for one in fields:
            vector = one.features.astype("<f4").tobytes()
            png = bytes(imagecodecs.png_encode(one.picture, level=1))
            database.execute(write_field, [*labels_of(one), histology.VERSION, vector])
            database.execute("REPLACE INTO field_pictures VALUES (?, ?)", [one.id, png])


def read_pictures(library: Library, ids: Iterable[str]) -> dict[str, Array]:
    """By id. An id that is not in the library is left out."""
    pictures = {}
    with library.connection() as database:
        for key in ids:
            row = database.execute("SELECT picture FROM field_pictures WHERE id = ?", [key]).fetchone()
            if row:
                pictures[key] = imagecodecs.png_decode(row[0])
    return pictures


def read_columns(library: Library) -> Fields:
    """Features of another version are taken again from the pictures."""
    with library.connection() as database:
        rows = database.execute(f"SELECT {', '.join(_COLUMNS)}, version, features FROM fields ORDER BY id").fetchall()

    features = []
    for key, *_, version, vector in rows:
        if version == histology.VERSION:
            features.append(np.frombuffer(vector, "<f4"))
        else:
            picture = read_pictures(library, [key])[key]
            features.append(histology.field_vector(picture))
    return as_columns(rows, features)

"""The microscopy fields of a library."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import imagecodecs
import numpy as np

from mammoview.features import histology
from mammoview.features.field_encoders import BUILT_IN, FieldEncoder
from mammoview.model.arrays import Array
from mammoview.retrieval.fields import Fields
from mammoview.store.database import transaction, version_of
from mammoview.store.library import FORMAT, Library

COLUMNS = ("id", "image", "slide", "patient", "disease", "subtype", "synthetic")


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
    file_name: str = ""
    """It is not stored, since it may name someone."""


def as_columns(rows: Sequence[Sequence[object]], features: Sequence[Array]) -> Fields:
    """Each row holds one field's labels, in the order of `labels_of`."""
    columns = {name: np.array([row[index] for row in rows], object) for index, name in enumerate(COLUMNS)}
    return Fields(np.array(features), **columns)


def labels_of(one: Field) -> list[object]:
    return [getattr(one, name) for name in COLUMNS]


def write_fields(library: Library, fields: Sequence[Field]) -> None:
    """Their features are the built-in encoder's. A field that is there takes the new labels, and keeps its vectors."""
    names = (*COLUMNS, "version", "features")
    placeholders = ", ".join("?" for _ in names)
    updates = ", ".join(f"{name} = excluded.{name}" for name in names[1:])
    write_field = (
        f"INSERT INTO fields ({', '.join(names)}) VALUES ({placeholders}) ON CONFLICT (id) DO UPDATE SET {updates}"
    )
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


def count_fields(library: Library) -> int:
    with library.connection() as database:
        return database.execute("SELECT count(*) FROM fields").fetchone()[0]


def read_labels(library: Library) -> list[tuple]:
    """Each field's, in the order of `labels_of`. Rows are ordered by id, which is their first cell."""
    with library.connection() as database:
        return database.execute(f"SELECT {', '.join(COLUMNS)} FROM fields ORDER BY id").fetchall()


def read_vectors(library: Library, encoder: FieldEncoder) -> dict[str, Array]:
    """By id, those that this very version of the encoder has made."""
    with library.connection() as database:
        if encoder == BUILT_IN:
            rows = database.execute("SELECT id, features FROM fields WHERE version = ?", [histology.VERSION])
        elif version_of(database) < 4:
            return {}
        else:
            query = "SELECT id, vector FROM field_vectors WHERE model = ? AND version = ?"
            rows = database.execute(query, [encoder.name, encoder.version])
        return {key: np.frombuffer(vector, "<f4") for key, vector in rows}


def write_vectors(library: Library, encoder: FieldEncoder, vectors: Mapping[str, Array]) -> None:
    """They replace those of the encoder's other versions, and leave other encoders' alone."""
    rows = [
        {"id": key, "model": encoder.name, "version": encoder.version, "vector": vector.astype("<f4").tobytes()}
        for key, vector in vectors.items()
    ]
    with library.connection() as database:
        if encoder == BUILT_IN:
            statement = "UPDATE fields SET version = :version, features = :vector WHERE id = :id"
        else:
            FORMAT.migrate(database)
            statement = "REPLACE INTO field_vectors VALUES (:id, :model, :version, :vector)"
        with transaction(database):
            database.executemany(statement, rows)

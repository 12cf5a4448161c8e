"""A reference library: one SQLite file that can be handed to a colleague."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from mammoview.features import catalogue
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.labels import Labels
from mammoview.model.spacing import Spacing
from mammoview.retrieval.references import TEXT_COLUMNS, References
from mammoview.store.database import Format, transaction

FORMAT = Format(
    "library",
    0x4D564C42,
    (
        """
        CREATE TABLE lesions (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
            patient TEXT, mass TEXT, image TEXT, frame INTEGER, side TEXT, view TEXT,
            author TEXT, origin TEXT, modality TEXT, kind TEXT, synthetic INTEGER, excluded INTEGER, recipe TEXT,
            collection TEXT,
            diagnosis TEXT, proof TEXT, shape TEXT, margin TEXT, birads TEXT,
            row_mm REAL, column_mm REAL, spacing_known INTEGER
        );
        CREATE INDEX lesions_by_image ON lesions (image);
        CREATE TABLE vectors (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE, version INTEGER, features BLOB
        );
        CREATE TABLE shapes (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE, contour BLOB, preview BLOB
        );
        CREATE TABLE pixels (
            number INTEGER PRIMARY KEY REFERENCES lesions ON DELETE CASCADE,
            crop_x INTEGER, crop_y INTEGER, crop BLOB, overview BLOB
        );
        CREATE TABLE fields (
            id TEXT PRIMARY KEY, image TEXT, slide TEXT, patient TEXT, disease TEXT, subtype TEXT, synthetic INTEGER,
            version INTEGER, features BLOB
        );
        CREATE TABLE field_pictures (id TEXT PRIMARY KEY REFERENCES fields ON DELETE CASCADE, picture BLOB)
        """,
    ),
)
_PLAIN = (
    *("id", "patient", "mass", "image", "frame", "side", "view", "author", "origin", "modality", "kind"),
    *("synthetic", "excluded", "recipe", "collection"),
)
_LABELS = ("diagnosis", "proof", "shape", "margin", "birads")
_COLUMNS = (*_PLAIN, *_LABELS, "row_mm", "column_mm", "spacing_known")


@dataclass(frozen=True)
class Crop:
    """A lesion's pixels and the small whole-breast image, as 16-bit PNG."""

    x: int
    y: int
    levels: bytes = field(repr=False)
    overview: bytes = field(repr=False)

    @classmethod
    def of(cls, tissue: Tissue) -> "Crop":
        packed = (bytes(imagecodecs.png_encode(a, level=1)) for a in (tissue.pyramid.pixels, tissue.breast.overview))
        return cls(int(tissue.pyramid.origin[0]), int(tissue.pyramid.origin[1]), *packed)


@dataclass(frozen=True)
class Entry:
    """One lesion on one image. Nothing in it names a person or a file."""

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
    synthetic: bool = False
    excluded: bool = False
    recipe: str = field(default="", compare=False)
    """A hash of the row that it was made from, by which an interrupted import knows what is done."""
    version: int = catalogue.VERSION

    def tissue(self) -> Tissue | None:
        """None for a row that has only a shape."""
        if not self.crop:
            return None
        levels, overview = imagecodecs.png_decode(self.crop.levels), imagecodecs.png_decode(self.crop.overview)
        return Tissue.of_crop(levels, (self.crop.x, self.crop.y), self.spacing, overview)


class Library:
    """Each call opens the file afresh, so a library can be used from any thread and is never left half-written."""

    def __init__(self, path: Path | str, *, create: bool = False) -> None:
        self.path = Path(path)
        if create:
            FORMAT.create(self.path)
        FORMAT.connect(self.path).close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with closing(FORMAT.connect(self.path)) as database, FORMAT.errors(self.path):
            yield database

    def __len__(self) -> int:
        with self.connection() as database:
            return database.execute("SELECT count(*) FROM lesions").fetchone()[0]

    def ids(self, *, image: str | None = None, stale: bool = False) -> list[str]:
        """All, those on one image, or those whose features are of another version."""
        where, values = ("WHERE image = ?", [image]) if image is not None else ("", [])
        if stale:
            where = f"JOIN vectors USING (number) WHERE version != {catalogue.VERSION}"
        with self.connection() as database:
            return [row[0] for row in database.execute(f"SELECT id FROM lesions {where} ORDER BY number", values)]

    def recipes(self) -> set[str]:
        with self.connection() as database:
            return {row[0] for row in database.execute("SELECT recipe FROM lesions")}

    def entries(self, ids: Iterable[str], *, crops: bool = True) -> dict[str, Entry]:
        """Those of `ids` that are there. Without `crops` they are quick to read, and only for showing."""
        with self.connection() as database:
            return {key: entry for key in ids if (entry := _read(database, key, crops))}

    def __iter__(self) -> Iterator[Entry]:
        ids = self.ids()
        for start in range(0, len(ids), 64):
            yield from self.entries(ids[start : start + 64]).values()

    def write(self, values: Mapping[str, Entry | None] | Iterable[tuple[str, Entry | None]]) -> dict[str, Entry | None]:
        """Store or remove entries, all or none, and return what they replaced."""
        replaced: dict[str, Entry | None] = {}
        with self.connection() as database, transaction(database):
            for key, entry in values.items() if isinstance(values, Mapping) else values:
                replaced.setdefault(key, _read(database, key))
                if entry:
                    _write(database, entry)
                else:
                    database.execute("DELETE FROM lesions WHERE id = ?", [key])
        return replaced

    def update_features(self, features: Mapping[str, Array]) -> None:
        """Replace features of another version. Nothing else is written, so an edit made meanwhile stays."""
        with self.connection() as database, transaction(database):
            database.executemany(
                "UPDATE vectors SET version = :version, features = :features "
                "WHERE version != :version AND number = (SELECT number FROM lesions WHERE id = :id)",
                [
                    {"version": catalogue.VERSION, "features": vector.astype("<f4").tobytes(), "id": key}
                    for key, vector in features.items()
                ],
            )

    def references(self) -> References:
        """Every row's labels and features, without pixels. Features of another version read as NaN."""
        names = (*TEXT_COLUMNS, "synthetic", "excluded")
        with self.connection() as database:
            database.execute("BEGIN")
            # One JSON list a column is several times quicker than a Python tuple a row.
            lists = database.execute(f"SELECT {', '.join(f'json_group_array({name})' for name in names)} FROM lesions")
            columns = {name: np.array(json.loads(text), object) for name, text in zip(names, lists.fetchone())}
            blank = np.full(len(catalogue.STORED_KEYS), np.nan, "<f4").tobytes()
            blobs = database.execute(
                "SELECT CASE version WHEN ? THEN features ELSE ? END FROM vectors ORDER BY number",
                [catalogue.VERSION, blank],
            )
            features = np.frombuffer(bytearray().join([row[0] for row in blobs]), "<f4")
        flags = {name: columns.pop(name).astype(bool) for name in ("synthetic", "excluded")}
        return References(features=features.reshape(-1, len(catalogue.STORED_KEYS)), **flags, **columns)


def _read(database: sqlite3.Connection, key: str, crops: bool = True) -> Entry | None:
    row = database.execute(
        f"SELECT {', '.join(_COLUMNS)}, version, features, contour, preview, number "
        "FROM lesions JOIN vectors USING (number) JOIN shapes USING (number) WHERE id = ?",
        [key],
    ).fetchone()
    if not row:
        return None
    cells: dict[str, Any] = dict(zip(_COLUMNS, row))
    version, features, contour, preview, number = row[len(_COLUMNS) :]
    crop = (
        crops
        and database.execute("SELECT crop_x, crop_y, crop, overview FROM pixels WHERE number = ?", [number]).fetchone()
    )
    entry = Entry(
        contour=Contour(np.frombuffer(contour, "<f8")),
        spacing=Spacing(cells["row_mm"], cells["column_mm"], "the library", bool(cells["spacing_known"])),
        features=np.frombuffer(features, "<f4"),
        crop=Crop(*crop) if crop else None,
        preview=preview,
        labels=Labels(**{name: cells[name] for name in _LABELS}),
        version=version,
        **{name: cells[name] for name in _PLAIN},
    )
    return replace(entry, synthetic=bool(entry.synthetic), excluded=bool(entry.excluded))


def _write(database: sqlite3.Connection, entry: Entry) -> None:
    cells = [getattr(entry, name) for name in _PLAIN] + [getattr(entry.labels, name) for name in _LABELS]
    cells += [entry.spacing.row_mm, entry.spacing.column_mm, entry.spacing.known]
    (number,) = database.execute(
        f"INSERT INTO lesions ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(cells))}) ON CONFLICT DO UPDATE "
        f"SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS[1:])} RETURNING number",
        cells,
    ).fetchone()
    vector = entry.features.astype("<f4").tobytes()
    database.execute("REPLACE INTO vectors VALUES (?, ?, ?)", [number, entry.version, vector])
    database.execute(
        "REPLACE INTO shapes VALUES (?, ?, ?)", [number, entry.contour.points.astype("<f8").tobytes(), entry.preview]
    )
    database.execute("DELETE FROM pixels WHERE number = ?", [number])
    if entry.crop:
        database.execute("INSERT INTO pixels VALUES (?, ?, ?, ?, ?)", [number, *vars(entry.crop).values()])

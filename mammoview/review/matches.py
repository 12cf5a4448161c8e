"""Reviewing a lesion: from its contour to all that is shown of it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.batch.rows import contour_of, origin_of
from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.features.calipers import calipers
from mammoview.features.catalogue import COLUMN, KEYS, STORED_KEYS, keys_of
from mammoview.features.core import core_of
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.polygons import hausdorff, overlap
from mammoview.imaging.tiles import Tile, field_for, tile_from, tile_of
from mammoview.library.searching import open_search
from mammoview.model.arrays import Array
from mammoview.model.errors import MammoviewError
from mammoview.model.lesion import Lesion
from mammoview.model.spacing import Spacing
from mammoview.retrieval.answer import Answer, Options
from mammoview.retrieval.measured import Measured
from mammoview.retrieval.search import Search, without_library
from mammoview.store.library import Entry, Library

TABLE_AUTHOR = "lesion table"
_RIVAL_DICE = 0.2
_UNCOMPARABLE = keys_of("pixels")
_QUANTILES = (5, 25, 50, 75, 95)


@dataclass(frozen=True, eq=False)
class Shelf:
    """A library that is open for searching."""

    library: Library
    search: Search
    ranges: dict[str, dict[str, Array]] = field(repr=False)
    """By diagnosis and feature key: the 5th, 25th, 50th, 75th and 95th percentiles."""
    spread: Array = field(repr=False)
    """Each feature's SD."""

    @classmethod
    def open(cls, library: Library, progress: Progress = silent) -> "Shelf":
        search = open_search(library, progress)
        search.prepare()
        references, ranges = search.library, {}
        for diagnosis in ("benign", "malignant"):
            rows = np.flatnonzero(references.proven(diagnosis))
            columns = (column[np.isfinite(column)] for column in references.features[rows[:: len(rows) // 2000 + 1]].T)
            ranges[diagnosis] = {
                key: np.percentile(c, _QUANTILES)
                for key, c in zip(KEYS, columns)
                if len(c) >= 5 and key not in _UNCOMPARABLE
            }
        sample = np.ma.masked_invalid(references.features[:: len(references) // 2000 + 1])
        return cls(
            library, search, ranges, sample.std(axis=0).filled(0) if len(references) else np.zeros(len(STORED_KEYS))
        )

    def apart(self, query: Array, reference: Array, keys: Sequence[str]) -> list[tuple[str, float]]:
        """Features by how many of the library's SDs two lesions differ in them, most alike first."""
        gaps = np.abs(query - reference) / np.where(self.spread > 0, self.spread, np.nan)
        return sorted(
            ((key, float(gaps[COLUMN[key]])) for key in keys if np.isfinite(gaps[COLUMN[key]])), key=lambda p: p[1]
        )


@dataclass(frozen=True, eq=False)
class Matches:
    """An answer with its pictures, all at the query's scale."""

    answer: Answer
    query_tiles: list[Tile]
    entries: dict[str, Entry]
    tiles: dict[str, Tile]


def find_matches(shelf: Shelf | None, views: Sequence[Measured], options: Options, side: int) -> Matches:
    """For the views of one mass, with tiles `side` pixels wide."""
    field_mm = max(field_for(view.contour, view.spacing) for view in views)
    own = [
        tile_of(view.image.tissue if view.image else None, view.contour, view.spacing, side, field_mm) for view in views
    ]
    queries = [view.query() for view in views]
    if not shelf:
        return Matches(without_library(queries), own, {}, {})
    answer = shelf.search.answer(queries, options)
    shown = [one for one in (*answer.neighbours, answer.nearest_benign, answer.nearest_malignant) if one]
    entries = shelf.library.entries({key for one in shown for key in (one.id, *one.views)}, crops=False)
    tiles = {
        key: tile_from(entry.preview, entry.contour, entry.spacing, side, field_mm) for key, entry in entries.items()
    }
    return Matches(answer, own, entries, tiles)


def table_lesions(image: Mammogram, records: Sequence[Record]) -> Iterator[tuple[Record, Lesion | Skipped]]:
    """The lesions that a table puts on this slice."""
    for order, record in enumerate(records):
        if record.frame == image.frame and (record.outline or record.mask or record.box or record.click):
            try:
                yield (
                    record,
                    Lesion(
                        image.identity,
                        contour_of(record, image),
                        image.frame,
                        record.labels,
                        record.author or TABLE_AUTHOR,
                        origin_of(record),
                        id=hashlib.sha256(f"{image.identity}/{record.id}".encode()).hexdigest()[:12],
                        mass=record.mass,
                        created=order,
                    ),
                )
            except MammoviewError as error:
                yield record, Skipped(record.where, str(error))


def rivals(lesion: Lesion, others: Sequence[Lesion]) -> list[Lesion]:
    """Other readers' contours of the same place, the closest first."""
    scored = [
        (overlap(lesion.contour, o.contour), o) for o in others if o.author != lesion.author and o.frame == lesion.frame
    ]
    return [other for dice, other in sorted(scored, key=lambda pair: -pair[0]) if dice > _RIVAL_DICE]


def agreement(first: Lesion, second: Lesion, spacing: Spacing) -> tuple[float, float]:
    """Dice's coefficient, and the Hausdorff distance in the spacing's unit."""
    one, other = first.contour.scaled(spacing.xy), second.contour.scaled(spacing.xy)
    return overlap(one, other), spacing.shown(hausdorff(one, other))


def diameter_mm(lesion: Lesion, spacing: Spacing) -> float:
    return calipers(core_of(lesion.contour, spacing).scaled(spacing.xy)).lengths[0]

"""Looking after a library: edits that can be undone, and lists of what deserves a look."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoview.batch.progress import Progress, silent
from mammoview.imaging.grey import Grey
from mammoview.imaging.header import Header, check_size
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.masks import fill
from mammoview.imaging.polygons import overlap
from mammoview.library.entries import entry_of, remeasured
from mammoview.library.importing import Additions, add_entries, differences, same_lesion, updated
from mammoview.model.arrays import Array
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError
from mammoview.model.history import History
from mammoview.model.lesion import Lesion
from mammoview.retrieval.measured import Measured
from mammoview.retrieval.references import rows_by
from mammoview.retrieval.search import Search
from mammoview.retrieval.votes import K
from mammoview.store.library import Entry, Library

_DUPLICATE_DICE = 0.5
_MAP_POINTS = 5000
TABLE_AUTHOR = "lesion table"


class Curator:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.history: History[Entry] = History(library.write)

    def proposal(self, measured: Measured, lesion: Lesion) -> tuple[Entry, list[str] | None]:
        """What adding a reader's lesion would store, and how it differs from what is there (None if it is new)."""
        author = "" if lesion.author == TABLE_AUTHOR else lesion.author
        entry = entry_of(
            measured, lesion.id, labels=lesion.labels, mass=lesion.mass, author=author, origin=lesion.origin
        )
        if any(other.synthetic != entry.synthetic for other in self.library.entries(self.library.ids()[:1]).values()):
            raise FileError(self.library.path, "synthetic and real cases cannot share a library; open or make another")
        old = same_lesion(self.library, entry)
        if not old:
            return entry, None
        entry = updated(old, entry)
        return entry, differences(old, entry)

    def store(self, name: str, entries: Iterable[Entry]) -> None:
        self.history.do(name, {entry.id: entry for entry in entries})

    def relabel(self, ids: Iterable[str], **labels: str) -> None:
        entries = self.library.entries(ids).values()
        self.store("Relabel", (replace(entry, labels=replace(entry.labels, **labels)) for entry in entries))

    def exclude(self, ids: Iterable[str], excluded: bool = True) -> None:
        """An excluded lesion stays in the file, but is never found and never votes."""
        entries = self.library.entries(ids).values()
        self.store("Exclude" if excluded else "Include", (replace(entry, excluded=excluded) for entry in entries))

    def remove(self, ids: Iterable[str]) -> None:
        self.history.do("Remove", dict.fromkeys(ids))

    def recontour(self, entry: Entry, contour: Contour, author: str, origin: str) -> None:
        self.store("Re-contour", [replace(remeasured(entry, contour), author=author, origin=origin)])

    def merge(self, other: Library, progress: Progress = silent) -> Additions:
        """Take in another library. An id that means another lesion here gets a suffix."""
        if other.path.samefile(self.library.path):
            raise FileError(other.path, "is the library that is open")
        report, total = Additions(), len(other)

        def incoming() -> Iterator[tuple[str, Entry, str]]:
            for done, entry in enumerate(other):
                progress(done, total)
                own = self.library.entries([entry.id]).get(entry.id)
                clash = own and (own.image != entry.image or (not own.image and own.patient != entry.patient))
                key = f"{entry.id}~{(entry.image or entry.patient)[:8]}" if clash else entry.id
                yield f"{other.path}, {entry.id}", replace(entry, id=key), f"was renamed {key}" if clash else ""

        try:
            add_entries(self.library, incoming(), report)
        finally:
            self.history.record("Merge", report.replaced)
        return report


def crop_image(entry: Entry) -> tuple[Mammogram, Array]:
    """An entry's crop as an image of its own, and where its first pixel lay."""
    tissue = entry.tissue()
    if tissue:
        pixels, origin = tissue.pyramid.pixels, tissue.pyramid.origin
    else:  # A shape is shown as its silhouette.
        box = entry.contour.box.grown(0.3 * entry.contour.box.size.max() + 2)
        origin, shape = np.floor(box.low), tuple(box.size[::-1].astype(int))
        check_size(*shape)
        pixels = fill(Contour(entry.contour.points - origin), shape) * np.uint16(1000) + np.uint16(1000)
    header = Header(
        Path(entry.id), pixels.shape[0], pixels.shape[1], entry.spacing, view=entry.view, synthetic=entry.synthetic
    )
    return Mammogram(header, 0, pixels, Grey.of_levels(), lambda: entry.id), origin


def duplicates(library: Library, search: Search) -> dict[str, str]:
    """By id, why a lesion seems to be there twice: the same place on one image, or the very same measures."""
    references, found = search.library, dict[str, str]()
    for image, rows in rows_by(references.image).items():
        entries = list(library.entries(references.id[rows]).values()) if image and len(rows) > 1 else []
        for index, entry in enumerate(entries):
            for other in entries[:index]:
                if other.frame == entry.frame and overlap(entry.contour, other.contour) > _DUPLICATE_DICE:
                    found |= {other.id: f"overlaps {entry.id}", entry.id: f"overlaps {other.id}"}
    first: dict[bytes, str] = {}
    for key, vector in zip(references.id, references.features):
        if (twin := first.setdefault(vector.tobytes(), key)) != key:
            found |= {twin: f"measures the same as {key}", key: f"measures the same as {twin}"}
    return found


def atypical(search: Search) -> dict[str, str]:
    """By id, why a proven lesion stands out among other patients', the most striking first."""
    pool, found = search.pool(), {}
    if not pool.voters.any():
        return {}
    calibration = pool.calibration(K)
    trials = calibration.trials
    against, best = np.abs(trials.score - trials.truth), trials.distances[:, 0]
    for trial in np.argsort(-against):
        key = search.library.id[trials.rows[trial]]
        if against[trial] >= 0.8:
            found[key] = f"looks {'benign' if trials.truth[trial] else 'malignant'}"
        elif best[trial] > np.quantile(best, 0.98, method="lower"):
            found[key] = "looks like no other"
    return found


@dataclass(frozen=True, eq=False)
class FeatureMap:
    rows: Array
    points: Array
    """The first two principal components of the metric's space."""
    thinness: Array
    """From 0 to 1: the rank of the distance to the fifth-nearest lesion, in the whole space."""


def feature_map(search: Search) -> FeatureMap:
    pool = search.pool()
    rows = np.flatnonzero(pool.usable)
    rows = rows[:: len(rows) // _MAP_POINTS + 1]
    if len(rows) < 3:
        return FeatureMap(rows, np.zeros((len(rows), 2)), np.ones(len(rows)))
    vectors = pool.space().points[rows]
    vectors = vectors - vectors.mean(axis=0)
    squares, fifth = (vectors**2).sum(axis=1), min(5, len(rows) - 1)
    blocks = np.array_split(vectors, len(rows) // 256 + 1)
    reach = squares + np.concatenate([np.partition(squares - 2 * b @ vectors.T, fifth)[:, fifth] for b in blocks])
    return FeatureMap(
        rows, vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:2].T, reach.argsort().argsort() / len(rows)
    )

"""Segmenting and measuring every row of a lesion table."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from mammoview.batch.corrections import Corrections
from mammoview.batch.outcome import Outcome
from mammoview.batch.resuming import resumed
from mammoview.batch.rows import contour_of, image_of, masses_among, measure_record, remark_of, says_nothing_was_found
from mammoview.batch.running import Batch
from mammoview.detection.segment import mass_likeness
from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table
from mammoview.exchange.outputs import file_name, make_folder, refuse_to_overwrite, write_mask
from mammoview.exchange.tables import write_table
from mammoview.features.catalogue import KEYS
from mammoview.features.of_kind import measures_for
from mammoview.imaging.files import file_state
from mammoview.imaging.masks import fill


class TableJob:
    """A command's work on each row of a table, with the user's corrections and without the labels."""

    def __init__(self, table: Path | str, batch: Batch | None, *, as_written: bool, for_masses: str = "") -> None:
        """With `for_masses`, which says what only masses do, other findings are left out."""
        self._for_masses = for_masses
        self._table = Path(table)
        self._batch = batch or Batch()
        self._corrections = Corrections()
        if not as_written:
            self._corrections = Corrections.of(partial(self._as_written, labels=True), self._batch)
        self.outcome = Outcome(flagged=self._corrections.flagged, corrected=len(self._corrections))

    def rows(self) -> Iterator[Record | Skipped]:
        lesions = (row for row in self._as_written(labels=False) if not self._is_no_lesion(row))
        rows = self._corrections.applied(lesions, labels=False)
        return masses_among(rows, self._for_masses) if self._for_masses else rows

    def run(
        self,
        work: Callable[[Record], dict[str, Any]],
        out: Path,
        setting: str,
        is_still_there: Callable[[Any], bool] = lambda result: True,
    ) -> Iterator[dict[str, Any]]:
        """The results of the good rows. A result may hold a `remark`, with the `where` of its row."""
        refuse_to_overwrite(out, self._table)
        next(self.rows(), None)  # A table that cannot be read must leave nothing behind.
        make_folder(out.parent)
        return self._noted(resumed(self._batch, work, self.rows, out, setting, is_still_there))

    def _is_no_lesion(self, row: Record | Skipped) -> bool:
        """A row with labels, whose contour has been forgotten, is still a bad row."""
        return isinstance(row, Record) and says_nothing_was_found(row) and row.id in self._ids_of_empty_rows

    @cached_property
    def _ids_of_empty_rows(self) -> set[str]:
        rows = self._as_written(labels=True)
        return {row.id for row in rows if isinstance(row, Record) and says_nothing_was_found(row)}

    def _noted(self, results: Iterator[Any]) -> Iterator[dict[str, Any]]:
        for result in self.outcome.good(results):
            if result.get("remark"):
                self.outcome.flagged.append(Skipped(result["where"], result["remark"]))
            yield result

    def _as_written(self, *, labels: bool) -> Iterator[Record | Skipped]:
        """With full paths, which a worker needs."""
        for row in read_lesion_table(self._table, labels=labels):
            yield row.absolute() if isinstance(row, Record) else row


def segment_table(
    table: Path | str,
    out: Path | str,
    prompt: str = "",
    method: str = "network",
    batch: Batch | None = None,
    *,
    as_written: bool = False,
) -> Outcome:
    """Write `out/<id>.png`, an image-sized mask, for each row."""
    folder = Path(out).absolute()
    job = TableJob(table, batch, as_written=as_written)
    _refuse_to_overwrite_inputs(job, folder)
    make_folder(folder)

    def is_still_there(result: dict[str, Any]) -> bool:
        path = _mask_path(folder, result["id"])
        return path.is_file() and list(file_state(path)[:2]) == result["written"]

    work = partial(_write_mask, folder=folder, prompt=prompt, method=method)
    for _ in job.run(work, folder / "masks", f"segment {prompt} {method}", is_still_there):
        pass
    return job.outcome


def measure_table(
    table: Path | str,
    out: Path | str,
    prompt: str = "",
    method: str = "network",
    batch: Batch | None = None,
    *,
    as_written: bool = False,
) -> Outcome:
    """Write a CSV with `id` and a column for each feature. A finding that is no mass has only its size."""
    job = TableJob(table, batch, as_written=as_written)
    results = job.run(partial(_features, prompt=prompt, method=method), Path(out), f"features {prompt} {method}")
    write_table(Path(out), ("id", *KEYS), (result["cells"] for result in results))
    return job.outcome


def _refuse_to_overwrite_inputs(job: TableJob, folder: Path) -> None:
    inputs: set[Path] = set()
    targets = []
    for row in job.rows():
        if isinstance(row, Record):
            inputs.update(file.resolve() for file in (row.image, row.mask) if file)
            targets.append(_mask_path(folder, row.id))
    for target in targets:
        if target.resolve() in inputs:
            refuse_to_overwrite(target, target, picture=True)


def _mask_path(folder: Path, key: str) -> Path:
    return folder / f"{file_name(key)}.png"


def _write_mask(record: Record, folder: Path, prompt: str, method: str) -> dict[str, Any]:
    image = image_of(record)
    contour = contour_of(record, image, prompt, method)
    path = _mask_path(folder, record.id)
    write_mask(path, fill(contour, image.pixels.shape), image.header.turn)
    return {
        "where": record.where,
        "remark": remark_of(record, image, prompt, mass_likeness(image.tissue, contour)),
        "id": record.id,
        "written": file_state(path)[:2],
    }


def _features(record: Record, prompt: str, method: str) -> dict[str, Any]:
    lesion = measure_record(record, prompt, method)
    values = measures_for(record.kind, lesion.contour, lesion.measures).values
    cells = [float(f"{values[key]:.7g}") if key in values else None for key in KEYS]
    remark = remark_of(record, lesion.image, prompt, lesion.mass_likeness)
    return {"where": record.where, "remark": remark, "cells": [record.id, *cells]}

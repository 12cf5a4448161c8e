"""Segmenting, measuring and querying every row of a lesion table."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mammoview.batch.outcome import Outcome
from mammoview.batch.rows import contour_of, image_of, measure_record
from mammoview.batch.running import Batch
from mammoview.detection.segment import mass_likeness
from mammoview.exchange.lesion_table import Record, Skipped, read_lesion_table
from mammoview.exchange.outputs import file_name, make_folder, refuse_to_overwrite, write_png
from mammoview.exchange.tables import write_table
from mammoview.features.catalogue import KEYS
from mammoview.imaging.masks import fill
from mammoview.retrieval.measured import no_mass_remark


def segment_table(
    table: Path | str, out: Path | str, prompt: str = "", method: str = "network", batch: Batch | None = None
) -> Outcome:
    """Write `out/<id>.png`, an image-sized mask, for each row."""
    folder, outcome = Path(out).absolute(), Outcome()
    records = [(row.id, row.image, row.mask) for row in _rows(table) if isinstance(row, Record)]
    inputs = {file.resolve() for _, *files in records for file in files if file}
    for target in (_mask_path(folder, key) for key, *_ in records):
        refuse_to_overwrite(target, target if target.resolve() in inputs else None, picture=True)
    make_folder(folder)
    work = partial(_write_mask, folder=folder, prompt=prompt, method=method)
    for _ in outcome.noting_remarks(_run(work, table, folder / "masks", f"segment {prompt} {method}", batch)):
        pass
    return outcome


def measure_table(
    table: Path | str, out: Path | str, prompt: str = "", method: str = "network", batch: Batch | None = None
) -> Outcome:
    """Write a CSV with `id` and a column for each feature."""
    outcome = Outcome()
    results = _run(
        partial(_features, prompt=prompt, method=method), table, Path(out), f"features {prompt} {method}", batch
    )
    write_table(Path(out), ("id", *KEYS), outcome.noting_remarks(results))
    return outcome


def _rows(table: Path | str) -> Iterator[Record | Skipped]:
    """With full paths, which a worker needs."""
    for row in read_lesion_table(Path(table), labels=False):
        yield row.absolute() if isinstance(row, Record) else row


def _run(
    work: Callable[[Record], Any], table: Path | str, out: Path, setting: str, batch: Batch | None
) -> Iterator[Any]:
    refuse_to_overwrite(out, Path(table))
    total = sum(1 for _ in _rows(table))
    make_folder(out.parent)
    return (batch or Batch()).resumable(work, _rows(table), total, out, setting)


def _mask_path(folder: Path, key: str) -> Path:
    return folder / f"{file_name(key)}.png"


def _write_mask(record: Record, folder: Path, prompt: str, method: str) -> list[Any]:
    image = image_of(record)
    contour = contour_of(record, image, prompt, method)
    write_png(_mask_path(folder, record.id), fill(contour, image.pixels.shape))
    return [record.where, no_mass_remark(mass_likeness(image.tissue, contour)), record.id]


def _features(record: Record, prompt: str, method: str) -> list[Any]:
    lesion = measure_record(record, prompt, method)
    values = lesion.measures.values
    cells = [float(f"{values[key]:.7g}") if key in values else None for key in KEYS]
    return [record.where, no_mass_remark(lesion.mass_likeness), [record.id, *cells]]

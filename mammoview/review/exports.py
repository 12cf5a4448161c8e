"""Writing lesions out. Unless identity is asked for, nothing written names a patient or a source file."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from mammoview.batch.ahead import ahead
from mammoview.batch.corrections import blaming_the_store
from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress, silent
from mammoview.exchange.credit_file import write_credits
from mammoview.exchange.lesion_table import Skipped
from mammoview.exchange.settled_file import Settled, write_settled
from mammoview.imaging.blanking import blanking_remark
from mammoview.imaging.files import as_paths
from mammoview.imaging.outside import outside_of
from mammoview.library.snapshot import LibrarySnapshot
from mammoview.model.errors import FileError, MammoviewError
from mammoview.review.annotations import AnnotationSource
from mammoview.review.deidentifying import Deidentifier
from mammoview.review.export_folder import filling
from mammoview.review.export_formats import WRITERS, Destination, Writer
from mammoview.review.marked_images import Gatherer, MarkedImage
from mammoview.review.worklist import read_worklist
from mammoview.store.annotations import AnnotationStore
from mammoview.store.home import reader_name
from mammoview.store.library import Library

FORMATS = {kind: writer.title for kind, writer in WRITERS.items()}


def export(
    images: Iterable[MarkedImage | Skipped],
    kind: str,
    folder: Path | str,
    *,
    deidentifier: Deidentifier | None,
    library: LibrarySnapshot | None = None,
) -> Outcome:
    """Into a folder that is new or empty. `Outcome.done` counts images. With no `deidentifier`, identity is kept."""
    if kind not in WRITERS:
        raise MammoviewError(f"there is no format {kind!r}; use {', '.join(WRITERS)}")
    with filling(Path(folder)) as draft:
        outcome = _write(images, WRITERS[kind](Destination(draft, library)), deidentifier)
        if deidentifier and outcome.done:
            outcome.key = deidentifier.write_key(Path(folder))
    return outcome


def _write(images: Iterable[MarkedImage | Skipped], writer: Writer, deidentifier: Deidentifier | None) -> Outcome:
    outcome = Outcome()
    settled: dict[str, Settled] = {}
    if deidentifier and writer.writes_pictures:
        images = ahead(_with_outside_found, images, _pixels_of)

    def written() -> Iterator[list[object] | Skipped]:
        for marked in images:
            if isinstance(marked, MarkedImage) and marked.was_ever_settled and writer.goes_to_libraries:
                on_its_image = settled.setdefault(marked.image.identity, Settled())
                on_its_image.masses.extend(marked.settled_masses)
                on_its_image.dismissed.extend(marked.dismissed)
            if isinstance(marked, Skipped):
                yield marked
            elif writer.takes(marked):
                try:
                    leaving = deidentifier.cleaned(marked) if deidentifier else marked
                    parts = writer.write(leaving)
                    writer.datasets.add(leaving.dataset)
                    yield parts
                    if deidentifier and writer.writes_pictures and (remark := blanking_remark(marked.image)):
                        outcome.flagged.append(Skipped(str(marked.file.path), remark))
                except FileError as error:
                    yield Skipped(str(error.path), error.cause)

    writer.finish(itertools.chain.from_iterable(outcome.good(written())))
    write_credits(writer.folder, writer.datasets)
    write_settled(writer.folder, settled)
    if not outcome.done and not outcome.skipped:
        raise MammoviewError("these images have no lesions to export")
    return outcome


def _with_outside_found(marked: MarkedImage | Skipped) -> MarkedImage | Skipped:
    """That is the slow part of blanking. Names and files are still made in order, so that they never vary."""
    if isinstance(marked, MarkedImage) and marked.outlines:
        outside_of(marked.image)
    return marked


def _pixels_of(marked: MarkedImage | Skipped) -> int:
    return marked.image.pixels.size if isinstance(marked, MarkedImage) else 0


def export_paths(
    paths: Path | str | Iterable[Path | str],
    kind: str,
    folder: Path | str,
    library: Path | str | None = None,
    *,
    anonymous: bool = True,
    progress: Progress = silent,
    as_written: bool = False,
    every_reader: bool = False,
) -> Outcome:
    """`export` for lesion tables, and for images and folders with what the user has marked on them."""
    snapshot = LibrarySnapshot.read(Library(library)) if library else None

    with closing(AnnotationStore()) as store, blaming_the_store(store):
        worklist = read_worklist(as_paths(paths), {} if as_written else store.facts())
        if as_written:
            gatherer = Gatherer(None, "", every_reader=every_reader)
        else:
            gatherer = Gatherer(AnnotationSource(store), reader_name(), every_reader=every_reader)
        images = itertools.chain(worklist.skipped, gatherer.gather(worklist.cases, progress))
        deidentifier = Deidentifier(worklist.cases) if anonymous else None
        outcome = export(images, kind, folder, deidentifier=deidentifier, library=snapshot)
    return replace(outcome, corrected=gatherer.corrected, flagged=outcome.flagged + gatherer.flagged)

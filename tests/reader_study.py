"""A small reader study of phantoms."""

from dataclasses import replace

from mammoview.batch.running import Batch
from mammoview.store.library import Library
from mammoview.studies.readers.planning import plan_reader_study


def small_study(folder, table, demo, **options):
    """Four masses of two patients, two of them in two views, for Ann and Bo."""
    library = Library(folder / "library.mvlib", create=True)
    library.put(replace(entry, synthetic=False) for entry in Library(demo[1]))
    plan_reader_study(table, library.path, ["Ann", "Bo"], folder / "study", k=5, batch=Batch(jobs=1), **options)
    return folder / "study"

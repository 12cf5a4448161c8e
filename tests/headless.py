"""A review with no window, and ways to act while a worker has not answered."""

import queue
import threading
from pathlib import Path

import numpy as np

from mammoview.batch.background import Background
from mammoview.exchange.annotation_file import read_annotations
from mammoview.exchange.lesion_table import outline_text
from mammoview.library.open_library import OpenLibrary
from mammoview.model.edits import Records
from mammoview.review import merging
from mammoview.review.answers import Answers
from mammoview.review.sharing import save_annotations
from mammoview.review.state import Review
from mammoview.store.annotations import AnnotationStore
from mammoview.store.home import reader_name
from mammoview.store.readings import Reader, read_outlines
from tests.making import circle, dicom

PATIENCE = 120


class Program:
    """Answers reach it only in `settle` or `until`, so whatever is done before those is a race."""

    def __init__(self, reader="", store=None):
        self._posted = queue.SimpleQueue()
        self.background = Background(self._posted.put)
        self.review = Review(self.background, AnnotationStore(store), reader or reader_name())
        self.library = OpenLibrary(self.background, lambda: self.review.reader)
        self.answers = None
        self.said = []
        self.unexpected = []
        self.background.messages.posted.connect(lambda message: self.said.append(message.text))
        self.background.messages.failed.connect(self._failed)

    def _failed(self, error):
        self.said.append(str(error))
        if not type(error).__module__.startswith("mammoview"):
            self.unexpected.append(error)

    def with_answers(self, library=None):
        self.answers = Answers(self.review, self.library)
        if library:
            self.library.choose(library)
        return self.settle()

    def until(self, condition):
        while not condition():
            self._posted.get(timeout=PATIENCE)()
        if self.unexpected:
            raise self.unexpected[0]
        return self

    def settle(self):
        return self.until(lambda: not self.background.busy)

    def deliver(self):
        """Only the answers that are in."""
        return self.until(self._posted.empty)

    def close(self):
        self.library.close()
        self.review.annotations.finish()
        self.background.close()
        self.review.annotations.store.close()

    def open(self, *paths):
        self.review.open([Path(path) for path in paths])
        return self.settle()

    def case(self, title):
        """The patient's latest."""
        cases = [case for case in self.review.scanner.worklist.cases if case.title == title]
        return max(cases, key=lambda case: case.date)

    def go(self, title):
        self.review.open_case(self.case(title))
        return self.settle()

    def image(self, view="CC", *, prior=False):
        images = self.review.findings.images.values()
        return next(one.image for one in images if one.image.header.view == view and one.slot.is_prior == prior)

    def draw(self, radius=8, centre=(20, 20), view="CC", *, prior=False, **labels):
        self.review.draw(self.image(view, prior=prior), circle(radius, centre, 12))
        if labels:
            self.review.labelling.relabel(**labels)
        return self.review.selected

    @property
    def outlines(self):
        return self.review.findings.outlines

    def send_to(self, other, path, *, notes=True):
        save_annotations(self.review.annotations.source(), None, path, notes=notes)
        return other.merge(path)

    def merge(self, path):
        results = []
        merging.merge(self.review, read_annotations(path), results.append)
        self.settle()
        return results[0]

    @property
    def conflicts(self):
        self.review.annotations.load_conflicts(lambda: None)
        self.settle()
        return merging.open_conflicts(self.review)


class Hold:
    """Stops the next call of a function on a worker, before it runs or with `after` once it has, until `release`."""

    def __init__(self, monkeypatch, owner, name, *, after=False, only_if=lambda *arguments: True):
        self.reached = threading.Event()
        self._released = threading.Event()
        function = getattr(owner, name)

        def held(*arguments, **options):
            if self.reached.is_set() or not only_if(*arguments):
                return function(*arguments, **options)
            result = function(*arguments, **options) if after else None
            self.reached.set()
            assert self._released.wait(PATIENCE)
            return result if after else function(*arguments, **options)

        monkeypatch.setattr(owner, name, held)

    def wait(self, program=None):
        """Until the worker is held. A `program` goes on taking answers meanwhile."""
        for _ in range(PATIENCE * 100):
            if self.reached.wait(0.01):
                return
            if program:
                program.deliver()
        raise TimeoutError

    def release(self):
        self._released.set()


def small_image(path, seed, patient="A", view="CC", date="20240101", *, sized=True, size=64, **tags):
    """A tiny DICOM view, for tests in which only its identity matters."""
    pixels = np.random.default_rng(seed).integers(80, 160, (size, size)).astype("u1")
    study = f"1.2.{int.from_bytes(patient.encode())}.{date}"
    tags = {"StudyInstanceUID": study, "StudyDate": date, "ImageLaterality": "L", "ViewPosition": view} | tags
    if sized:
        tags["PixelSpacing"] = [0.5, 0.5]
    return dicom(path, pixels, PatientID=patient, **tags)


def small_cases(folder, patients="AB"):
    """A CC and an MLO for each, as A-CC.dcm and so on."""
    for number, patient in enumerate(patients):
        for seed, view in enumerate(("CC", "MLO"), 2 * number):
            small_image(folder / f"{patient}-{view}.dcm", seed, patient, view)
    return folder


def ring_row(key, image, radius=8, centre=(20, 20), **cells):
    return {"id": key, "image": image, "outline": outline_text(circle(radius, centre, 12)), **cells}


def stored_outlines(path=None, reader=""):
    """What a store holds, read without any review."""
    store = AnnotationStore(path)
    images = store.images()
    outlines = read_outlines(Records(store.edits_on(images)), images, [], Reader(reader or reader_name()))
    store.close()
    return [outline for outline in outlines if not outline.deleted]

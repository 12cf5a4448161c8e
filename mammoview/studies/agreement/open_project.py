"""The project of the open worklist, kept in step with its images and the annotations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from psygnal import Signal

from mammoview.batch.background import Job
from mammoview.batch.progress import Progress
from mammoview.batch.running import Batch
from mammoview.exchange.lesion_table import Skipped
from mammoview.review.annotations import AnnotationSource
from mammoview.review.state import Review
from mammoview.review.worklist import View
from mammoview.store.pixel_sizes import pixel_sizes_in
from mammoview.store.readings import Reader
from mammoview.studies.agreement.images import ReadImage, of_views, read_images, with_one_spelling
from mammoview.studies.agreement.project import Project, by_study, read_study


class OpenProject:
    changed = Signal()
    """The project, whether it is being read, or what may be shown of it."""

    def __init__(self, review: Review) -> None:
        self.project: Project | None = None
        """None until its images are read, and while it is hidden."""
        self.is_reading = False
        """If there is a project meanwhile, it is out of date."""
        self._review = review
        self._annotations = review.annotations
        self._all_read = False
        self._is_open = False
        self._is_writing = False
        self._images: list[ReadImage] | None = None
        self._job: Job | None = None
        self._pixel_sizes = pixel_sizes_in(self._annotations.facts)
        self._matching = review.background.queue()

        for signal in (review.scanner.started, review.scanner.ended, review.scanner.regrouped):
            signal.connect(self._forget_images)
        review.visibility.changed.connect(self.refresh)
        review.reader_changed.connect(self.refresh)
        self._annotations.facts_changed.connect(self._follow_pixel_sizes)
        self._annotations.changed.connect(self._follow_annotations)

    @property
    def is_hidden(self) -> bool:
        """Under blind reading and in teaching mode."""
        return not self._review.visibility.shows_results

    def open(self) -> None:
        self._is_open = True
        self.refresh()

    def close(self) -> None:
        """Nothing is worked out until it is opened again."""
        self._is_open = False
        self.refresh()

    def set_all_read(self, all_read: bool) -> None:
        self._all_read = all_read
        self.refresh()

    def refresh(self) -> None:
        """Read the annotations again, and the images if those have changed."""
        self._matching.drop()
        if not self._is_open or self.is_hidden:
            self._show(None)
        elif self._images is not None:
            source = self._annotations.source()
            work = partial(_read_project, self._images, source, self._reader, all_read=self._all_read)
            self._matching.submit(work, self._show, self._failed)
            self._set_reading(True)
        elif not self.is_reading:
            self._read_images()

    @contextmanager
    def writing(self) -> Iterator[set[str]]:
        """Gathers the images that are written on. One study is read again at once, so that the next key finds it so."""
        touched: set[str] = set()
        self._is_writing = True
        try:
            yield touched
        finally:
            self._is_writing = False
        if not (touched and self.project and self._images):
            return
        studies = [study for study in by_study(self._images) if any(one.identity in touched for one in study)]
        if len(studies) == 1 and not self.is_reading:
            self._show(self.project.with_study(read_study(studies[0], self._annotations.records, self._reader)))
        else:
            self.refresh()

    @property
    def _reader(self) -> Reader:
        return Reader(self._review.reader, rows_deleted_in_format_1=Reader.deleted_rows_in(self._annotations.facts))

    def _show(self, project: Project | None) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self.project = project
        self._set_reading(False)

    def _failed(self, error: BaseException) -> None:
        self._show(None)
        self._review.messages.report(error)

    def _set_reading(self, is_reading: bool) -> None:
        self.is_reading = is_reading
        self.changed.emit()

    def _forget_images(self) -> None:
        self._images = None
        self._show(None)
        self.refresh()

    def _follow_pixel_sizes(self) -> None:
        pixel_sizes = pixel_sizes_in(self._annotations.facts)
        if pixel_sizes != self._pixel_sizes:
            self._pixel_sizes = pixel_sizes
            self._forget_images()

    def _follow_annotations(self) -> None:
        if self._is_open and not self._is_writing:
            self.refresh()

    def _read_images(self) -> None:
        scanner = self._review.scanner
        self._set_reading(True)
        if scanner.is_scanning:  # Its end starts this again.
            return

        def ended() -> None:
            if job is self._job:
                self._set_reading(False)

        def done(result: tuple[list[ReadImage], list[Skipped]]) -> None:
            if job is not self._job:
                return
            self._set_reading(True)
            images, skipped = result
            if skipped:
                self._review.messages.warn(
                    f"Left out of the agreement: {len(skipped)} unusable rows or images.", skipped
                )
            self._annotations.load([image.identity for image in images], partial(loaded, images))

        def loaded(images: list[ReadImage]) -> None:
            if job is self._job:
                self._images = with_one_spelling(images)
                self.refresh()

        views = [view for case in scanner.worklist.cases for view in case.views]
        work = partial(_read_views, views, self._annotations.source())
        job = self._review.background.jobs.start("Reading the images", work, done, ended)
        self._job = job


def _read_views(
    views: Sequence[View], source: AnnotationSource, progress: Progress
) -> tuple[list[ReadImage], list[Skipped]]:
    return read_images(of_views(views), source.facts(), Batch(progress=progress))


def _read_project(images: Sequence[ReadImage], source: AnnotationSource, reader: Reader, *, all_read: bool) -> Project:
    records = source.records_on([image.identity for image in images])
    project = Project([one for study in by_study(images) for one in read_study(study, records, reader)], all_read)
    _ = project.in_the_queue  # So that the overlaps are worked out here, on the worker.
    return project

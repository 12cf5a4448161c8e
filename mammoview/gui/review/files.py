"""Findings leaving Review as exports and annotation files, and entering it from colleagues."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from mammoview.batch.background import Job
from mammoview.batch.outcome import Outcome
from mammoview.batch.progress import Progress
from mammoview.exchange.lesion_table import Skipped
from mammoview.gui.commands import Handlers
from mammoview.gui.review.conflicts import show_conflicts
from mammoview.gui.session import Session
from mammoview.gui.widgets import dialogs
from mammoview.gui.widgets.basic import choice
from mammoview.model.edits import Edit
from mammoview.model.wording import counted
from mammoview.review import exports, merging, sharing
from mammoview.review.deidentifying import Deidentifier
from mammoview.review.describing import shown_labels
from mammoview.review.lesion_page import public_set_of, write_pdf
from mammoview.review.marked_images import Gatherer
from mammoview.review.worklist import Case, View

_MERGEABLE = "Annotations and SEG (*.mvann *.dcm);;All files (*)"


class ReviewFiles:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._window = session.window
        self._review = session.review

    @property
    def handlers(self) -> Handlers:
        return {
            "export": self._ask_export,
            "pdf": self._ask_pdf,
            "share": self._ask_share,
            "merge": partial(dialogs.choose_files, self._window, "Merge", _MERGEABLE, self.merge),
            "conflicts": partial(show_conflicts, self._session),
        }

    def merge(self, paths: Sequence[Path]) -> None:
        def take(found: tuple[list[Edit], list[Skipped]]) -> None:
            edits, skipped = found
            merging.merge(self._review, edits, partial(self._report_merge, skipped))

        job = Job("Reading annotations", is_lost_if_stopped=True)
        self._session.jobs.start(job, partial(sharing.read_edits, paths, self._all_views()), take)

    def _report_merge(self, skipped: list[Skipped], merged: merging.Merged) -> None:
        text = f"Merged: {counted(merged.added, 'lesion')} added, {counted(merged.changed, 'other change')}"
        text += f", {len(skipped)} skipped"
        if merged.conflicts:
            text += f", {merged.conflicts} in conflict"
        text += ". They show when their images are open."
        if merged.reopened:
            text += f" No longer settled: {counted(merged.reopened, 'finding')}, now back in Window > Agreement."
        if skipped or merged.conflicts or merged.reopened:
            self._session.warn(text, skipped)
        else:
            self._session.tell(text)
        if merged.conflicts:
            show_conflicts(self._session)

    def _all_views(self) -> list[View]:
        return [view for case in self._review.scanner.worklist.cases for view in case.views]

    def _still_scanning(self) -> bool:
        """What is written of a list that is not whole would lack cases and rows, and nothing would show it."""
        if self._review.scanner.is_scanning:
            self._session.tell("The list is still being read. Try again when that has ended.")
        return self._review.scanner.is_scanning

    def _ask_export(self) -> None:
        if self._still_scanning():
            return
        kind = choice(exports.FORMATS, lambda: None)
        scope = choice({"case": "This case", "all": "Every open case"}, lambda: None)
        identity = QCheckBox("Keep names, ids, notes and the film's label")
        every_reader = QCheckBox("Also contours that an approved one was preferred to")

        def choose_folder() -> None:
            this_case = [self._review.case] if self._review.case else []
            cases = self._review.scanner.worklist.cases if scope.currentData() == "all" else this_case
            start = partial(
                self._export,
                kind.currentData(),
                [Case(case.key, list(case.views)) for case in cases],
                anonymous=not identity.isChecked(),
                every_reader=every_reader.isChecked(),
            )
            dialogs.choose_folder(self._window, "Export into a new folder inside", start)

        text = (
            "The export is de-identified, and blank outside the breast, unless you say otherwise. The key to its real "
            "names stays in your data folder."
        )
        fields = {"Format": kind, "Lesions of": scope, "": identity, " ": every_reader}
        dialogs.ask(self._window, "Export lesions", text, "Choose folder…", choose_folder, fields)

    def _export(self, kind: str, cases: list[Case], parent: Path, *, anonymous: bool, every_reader: bool) -> None:
        folder = parent / f"mammoview-{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
        library = self._session.answers.snapshot
        gatherer = Gatherer(
            self._review.annotations.source(),
            self._review.reader,
            only_own=not self._session.visibility.shows_others_work,
            every_reader=every_reader,
        )

        def work(progress: Progress) -> Outcome:
            deidentifier = Deidentifier(cases) if anonymous else None
            images = gatherer.gather(cases, progress)
            return exports.export(images, kind, folder, deidentifier=deidentifier, library=library)

        def done(outcome: Outcome) -> None:
            flagged = outcome.flagged + gatherer.flagged
            text = f"{counted(outcome.done, 'image')} exported to {folder}."
            if gatherer.corrected:
                text += f" {gatherer.corrected} rows of tables have your corrections."
            if flagged:
                text += f" {len(flagged)} need a look."
            if outcome.skipped:
                text += f" {len(outcome.skipped)} left out."
            if flagged or any(row.fault for row in outcome.skipped):
                self._session.warn(text, [*flagged, *outcome.skipped])
            else:
                self._session.tell(text, outcome.skipped)

        self._session.jobs.start(Job("Exporting", is_lost_if_stopped=True), work, done)

    def _ask_pdf(self) -> None:
        answers = self._session.answers
        selected = self._review.selected
        if not (selected and answers.measurements):
            self._session.tell("Select a finding first.")
            return
        library = answers.answering if self._session.visibility.shows_diagnoses(selected) else None
        dataset = public_set_of(self._review.case) if self._review.case else ""
        views = answers.measurements.views
        write = partial(write_pdf, views=views, library=library, options=answers.options, dataset=dataset)
        # In teaching mode its words are hidden until the reader has answered.
        write = partial(write, outline=replace(selected, labels=shown_labels(self._review, selected)))

        def start(path: Path) -> None:
            self._session.jobs.start(
                "Writing the PDF", lambda _: write(path, anonymous=True), lambda _: self._session.tell(f"Saved {path}")
            )

        dialogs.choose_new_file(self._window, "Save lesion as PDF", "lesion.pdf", start)

    def _ask_share(self) -> None:
        if self._still_scanning():
            return
        scope = choice({"open": "Every open case", "all": "Everything on this machine"}, lambda: None)
        notes = QCheckBox("Include notes and reports' free text, which may name a patient")

        def choose_file() -> None:
            views = self._all_views() if scope.currentData() == "open" else None
            start = partial(self._share, views, notes=notes.isChecked())
            dialogs.choose_new_file(self._window, "Save annotations", "annotations.mvann", start)

        text = (
            "The file holds contours, labels, assessments, rulers and marks. It knows each image only by a hash of its "
            "pixels, so your colleague needs the same images."
        )
        dialogs.ask(self._window, "Save annotations", text, "Choose file…", choose_file, {"Those of": scope, "": notes})

    def _share(self, views: list[View] | None, path: Path, *, notes: bool) -> None:
        work = partial(sharing.save_annotations, self._review.annotations.source(), views, path, notes=notes)
        self._session.jobs.start(
            "Saving annotations", work, lambda count: self._session.tell(f"{counted(count, 'lesion')} saved to {path}")
        )

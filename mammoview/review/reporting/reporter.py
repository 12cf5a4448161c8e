"""The reader's commands on the open study's report."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from psygnal import Signal

from mammoview.model.assessment import BREAST_NAMES, management_of
from mammoview.model.density import density_in_words
from mammoview.model.edits import Records
from mammoview.model.findings import Outline
from mammoview.review.outlining import Outlined
from mammoview.review.reporting.assessing import AssessedBreast, Assessment, Status, as_filed_by, assess
from mammoview.review.reporting.study_images import StudyImages
from mammoview.review.reporting.study_report import StudyReport, report_of
from mammoview.review.state import Review
from mammoview.store.assessments import assessment_values, assessors_of, of_breast, values_of
from mammoview.store.record_fields import Values

WITHHELD_IN_TEACHING = "Commit to an answer for each finding first. The report would give them away."
_DOUBLE_PRESS_SECONDS = 0.8


@dataclass(frozen=True)
class Finished:
    """A study that the reader has just finished and gone on from."""

    report: StudyReport
    edits: set[str]
    """Those that stood on its images. With any other, the report may be out of date."""
    at: float


class Reporter:
    changed = Signal()
    incomplete = Signal()
    """Finishing was refused, and the report says what is missing."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._messages = review.messages
        self.study = StudyImages(review)
        self._finished: Finished | None = None
        self._waiting = review.waiting_keys
        self._revision_of_history = 0
        """When the open case was opened."""
        self._final_for: str | None = None
        """The reader, for as long as their report of the open case is final."""
        self._warnings = review.background.queue()
        self._place_warned_of: Outlined | None = None

        review.case_opened.connect(self._case_opened)
        review.case_left.connect(self._case_left)
        review.findings_changed.connect(self._findings_changed)
        review.locations.changed.connect(self._go_on)
        self.study.changed.connect(self._go_on)

    @property
    def assessment(self) -> Assessment:
        """The reader's own, of the open study. It is whole only once the study's images are ready."""
        review = self._review
        return assess(review.annotations.records, self.study.images, review.findings.outlines, review.reader)

    @property
    def is_ready(self) -> bool:
        has_places = self._review.locations.are_ready or not self._review.findings.outlines
        return self.study.are_ready and has_places

    @property
    def is_withheld(self) -> bool:
        visibility = self._review.visibility
        return not all(visibility.shows_diagnoses(one.finding.outlines[0]) for one in self.assessment.findings)

    @property
    def report(self) -> StudyReport | None:
        """Of the open study, if it is ready and may be shown."""
        case = self._review.case
        if not case or not self.study.are_ready or self.is_withheld:
            return None
        return report_of(self._review, case, self.assessment)

    @property
    def just_finished(self) -> StudyReport | None:
        """The study that Finish has gone on from, until the reader does anything to the one that is open."""
        return self._finished.report if self._finished else None

    @property
    def colleagues(self) -> dict[str, Assessment]:
        """Other readers' assessments of the open study, as far as they may be shown."""
        review = self._review
        if not (review.visibility.shows_others_work and review.visibility.shows_assessments):
            return {}
        readers = assessors_of(review.annotations.records, [image.key for image in self.study.images])
        records = review.annotations.records
        assessments = {}
        for reader in sorted(readers - {review.reader}):
            images = [as_filed_by(records, image, reader) for image in self.study.images]
            assessments[reader] = assess(records, images, review.findings.outlines, reader)
        return {reader: one for reader, one in assessments.items() if one.status is not Status.UNREAD}

    def with_report(self, then: Callable[[StudyReport], object]) -> None:
        """The open study's, once it is ready."""

        def hand_over() -> None:
            if report := self.report:
                then(report)
            else:
                self._messages.tell(WITHHELD_IN_TEACHING)

        self._review.finish_clicks()
        self._when_ready(hand_over)

    # Assessing

    def set_composition(self, composition: str) -> None:
        def store() -> None:
            self._store("Breast composition", self._of_study(composition=composition))
            if composition:
                self._messages.tell(f"Breast composition: {density_in_words(composition)}.")

        self._when_ready(store)

    def set_category(self, side: str, category: str) -> None:
        """With no category, the breast follows its findings again."""
        if breast := self._breast(side):
            values = self._of_breast(breast, category=category, negative=None)
            self._store(f"Category of the {breast.name.lower()}", values)

    def set_recommendation(self, side: str, text: str) -> None:
        """With no text, it is the category's standard management again."""
        if breast := self._breast(side):
            is_standard = text == management_of(breast.category)
            value = {"text": "" if is_standard else text, "for": breast.category}
            self._store("Recommendation", self._of_breast(breast, recommendation=value), typing=True)

    def set_comment(self, text: str) -> None:
        self._when_ready(lambda: self._store("Comment", self._of_study(comment=text), typing=True))

    def set_finding_category(self, outline: Outline, category: str) -> None:
        self._review.reveal(outline)
        self._review.labelling.relabel(birads=category)

    def finish(self, go_on: Callable[[StudyReport], object]) -> None:
        """Call each breast with no finding negative. If that completes the report, make it final and `go_on`."""
        review = self._review
        if self._finished and time.monotonic() - self._finished.at < _DOUBLE_PRESS_SECONDS:
            return  # Nobody has read this case in that time.
        if not review.case:
            return
        if not self.study.are_ready:
            self.study.load_the_rest()
            self._messages.tell("Not finished: this study's images are still loading. Try again in a moment.")
        else:
            self.with_report(lambda _: self._finish(go_on))

    def _finish(self, go_on: Callable[[StudyReport], object]) -> None:
        review = self._review
        if review.no_mass and review.no_mass is not self._place_warned_of:
            self._place_warned_of = review.no_mass
            self._messages.warn("Not finished: the place that you clicked is no finding yet. Keep it, or finish again.")
            return
        clear = [one for one in self.assessment.breasts if one.is_whole and not one.findings and not one.category]
        values = self._filing()
        reasons = []
        for breast in clear:
            if self._shows_others_lesion(breast):
                reasons.append(
                    f"A table or a colleague has marked the {breast.name.lower()}: describe that finding, or set the "
                    "breast's category yourself."
                )
            else:
                values |= self._of_breast(breast, negative=True)
        assessment = self._assessment_with(values)
        if assessment.problems:
            self._messages.warn(f"Not finished. {' '.join([*assessment.problems, *reasons])}")
            self.incomplete.emit()
            return
        if unseen := [slot for breast in clear for slot in self.study.unseen(breast.side)]:
            review.images.bring_up(unseen[0], review.images.frame_of(unseen[0].view))
            self._messages.warn(f"Not finished: you had not seen {unseen[0].view.header.position or 'this image'} yet.")
            return
        review.case_editor.history.do("Finish", values | self._sealing(assessment))

        case = review.case
        report = self.report
        assert report
        go_on(report)
        if review.case is not case:
            self._finished = Finished(report, self._edits_on(report), time.monotonic())
            self.changed.emit()

    def _shows_others_lesion(self, breast: AssessedBreast) -> bool:
        images = {image.identity for image in breast.images}
        return any(one.image in images and one.labels.diagnosis != "normal" for one in self._review.findings.outlines)

    def _assessment_with(self, values: Values) -> Assessment:
        """As it would be, so that calling breasts negative and sealing the report can be one step of undo."""
        review = self._review
        images = self.study.images
        stored = review.annotations.records
        records = Records(edit for image in images for key in stored.on(image.identity) for edit in stored.edits(key))
        records.take(review.annotations.edits_to_set(values, review.reader))
        return assess(records, images, review.findings.outlines, review.reader)

    def _sealing(self, assessment: Assessment) -> Values:
        """An image that has joined the study gets its assessment too, so that it can stand for the others."""
        values = self._of_study(composition=assessment.composition, final=assessment.seal)
        records = self._review.annotations.records
        if set(values_of(records, assessment.keys, self._review.reader, "final")) - {assessment.seal}:
            values |= self._of_study(amended=True)
        for breast in assessment.breasts:
            if breast.chosen_category:
                values |= self._of_breast(breast, category=breast.chosen_category)
            elif not breast.findings:
                values |= self._of_breast(breast, negative=True)
        return values

    def _store(self, step: str, values: Values, *, typing: bool = False) -> None:
        self._review.case_editor.history.do(step, self._filing() | values, continues=typing)

    def _of_study(self, **fields: Any) -> Values:
        return assessment_values(self.assessment.keys, self._review.reader, **fields)

    def _of_breast(self, breast: AssessedBreast, **fields: Any) -> Values:
        named = {of_breast(field, breast.side): value for field, value in fields.items()}
        return assessment_values(breast.keys, self._review.reader, **named)

    def _filing(self) -> Values:
        """Each image notes its side and its study, and drops whatever it has brought along from another."""
        reader = self._review.reader
        images = self.assessment.images
        study = sorted(image.identity for image in images)
        values: Values = {}
        for image in images:
            brought = self._review.annotations.records.values(image.key.record(reader)) if image.has_moved else {}
            fields = dict.fromkeys(brought) | {"filed": {"side": image.header.side, "study": study}}
            values |= assessment_values([image.key], reader, **fields)
        return values

    def _breast(self, side: str) -> AssessedBreast | None:
        breasts = self.assessment.breasts if self.study.are_ready else ()
        breast = next((one for one in breasts if one.side == side and one.keys), None)
        if not breast:
            self._messages.tell(f"No image of the {BREAST_NAMES[side].lower()} has been read.")
        return breast

    # Waiting, and following the review

    def _when_ready(self, command: Callable[[], object]) -> None:
        """A key may come before the images do."""
        if self._review.case:
            self._waiting.add(command)
            self._go_on()

    def _go_on(self) -> None:
        self._waiting.run(lambda: self.is_ready)
        if self._waiting:
            self.study.load_the_rest()
        self._tell_if_reopened()
        self.changed.emit()

    def _tell_if_reopened(self) -> None:
        """One stray click on a finished study makes its report a draft, which the reader must not miss."""
        if not (self._review.case and self.study.are_ready):
            return
        reader = self._review.reader
        status = self.assessment.status
        if status is Status.DRAFT and self._final_for == reader:
            # Once the command is over, or its own message would cover this one.
            self._warnings.submit(lambda: None, self._warn_of_draft)
        self._final_for = reader if status is Status.FINAL else None

    def _warn_of_draft(self, _nothing: None) -> None:
        if not self._final_for:
            self._messages.warn("This study's report was final, and is a draft again.")

    def _case_left(self) -> None:
        self._warnings.drop()
        self._final_for = None

    def _case_opened(self) -> None:
        self._waiting.forget()
        self._finished = None
        self._revision_of_history = self._review.case_editor.history.revision
        self.changed.emit()

    def _findings_changed(self) -> None:
        finished = self._finished
        if not finished:
            return
        review = self._review
        has_worked_here = review.case_editor.history.revision != self._revision_of_history
        outlines = [outline for finding in finished.report.findings for _, outline in finding.views]
        is_withheld = not all(review.visibility.shows_diagnoses(outline) for outline in outlines)
        if has_worked_here or is_withheld or self._edits_on(finished.report) != finished.edits:
            self._finished = None
            self.changed.emit()

    def _edits_on(self, report: StudyReport) -> set[str]:
        records = self._review.annotations.records
        return records.standing_ids(record for key in report.assessment.keys for record in records.on(key.identity))

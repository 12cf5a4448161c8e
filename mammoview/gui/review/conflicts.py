"""Conflicts between two edits of a finding, in words."""

import time

from mammoview.gui.review.naming import outline_name
from mammoview.gui.session import Session
from mammoview.gui.widgets.conflicts import ConflictRow, ConflictsDialog
from mammoview.model.contour import Contour
from mammoview.model.edits import Conflict, Edit
from mammoview.model.labels import MASS
from mammoview.model.lexicon import LABEL_TITLES
from mammoview.model.wording import counted
from mammoview.review import merging
from mammoview.store.assessments import is_assessment, is_free_text, without_side

_FIELD_TITLES = LABEL_TITLES | {"finding": "Link between views", "mass": "Name of the mass", "deleted": "Deleted"}
_TEXT = (
    "Each of these was changed in two places, and neither change knew of the other. The value that you had is in use "
    "until you choose."
)


def show_conflicts(session: Session) -> None:
    review = session.review

    def settle(conflicts: list[Conflict], take_other: bool) -> None:
        for conflict in conflicts:
            merging.settle(review, conflict, take_other=take_other)

    def show() -> None:
        rows = [_row(session, conflict) for conflict in merging.open_conflicts(review)]
        if rows:
            ConflictsDialog(session.window, _TEXT, rows, settle).open()
        else:
            session.tell("There are no conflicts to settle.")

    review.annotations.load_conflicts(show)


def field_title(conflict: Conflict) -> str:
    field = conflict.kept.field
    return _FIELD_TITLES.get(field, field[:1].upper() + field[1:])


def _row(session: Session, conflict: Conflict) -> ConflictRow:
    review = session.review
    record = conflict.kept.record
    outline = next((one for one in review.findings.outlines if record in (one.id, one.finding)), None)
    lesion = outline_name(review, outline) if outline else f"Not in the open case (image {conflict.kept.image[:6]})"
    if is_assessment(record):
        lesion = _report_name(session, conflict.kept.image)
    kept = _wording(session, conflict.kept)
    return ConflictRow(conflict, lesion, field_title(conflict), kept, _wording(session, conflict.other))


def _report_name(session: Session, image: str) -> str:
    known = session.review.findings.images.get(image)
    if not known or known.slot.is_prior:
        return f"The report of another study (image {image[:6]})"
    return f"This study's report, {known.image.header.position}"


def _wording(session: Session, edit: Edit) -> str:
    value = edit.value
    if (edit.field == "notes" or is_free_text(edit)) and not session.visibility.shows_identity:
        word = "hidden"
    elif is_assessment(edit.record) and without_side(edit.field) == "recommendation" and value:
        word = value["text"] or "the standard one"
    elif edit.field in ("deleted", "approved", "prior"):
        word = "yes" if value else "no"
    elif edit.field == "kind":
        word = value or MASS
    elif edit.field == "contour" and value:
        word = f"{value['origin']}, {Contour(value['points']).area:,.0f} px"
    elif edit.field == "consensus" and value:
        word = ", ".join([value["how"] if value["is_finding"] else "no finding", *value["labels"].values()])
    elif edit.field == "references":
        word = counted(len(value or ()), "reference")
    elif isinstance(value, list):
        word = f"{len(value)} points"
    else:
        word = str(value or "none")
    return f"{word} ({edit.author}, {time.strftime('%d %b %H:%M', time.localtime(edit.time))})"

"""Several readers' contours of one mass, and the one that was approved. A consensus is approved as long as it holds."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from mammoview.imaging.polygons import overlap
from mammoview.model.edits import Records
from mammoview.model.findings import CONSENSUS, TABLE_AUTHOR, Outline
from mammoview.model.labels import PROVEN_BY, Labels, first_words

RIVAL_DICE = 0.2


def rivals_of(outline: Outline, others: Sequence[Outline]) -> list[Outline]:
    """Other authors' contours of the same place, and copies of those, the closest first."""
    on_its_slice = [other for other in others if (other.image, other.frame) == (outline.image, outline.frame)]
    dice = {other.id: overlap(outline.contour, other.contour) for other in on_its_slice if _may_rival(outline, other)}
    rivals = [other for other in on_its_slice if dice.get(other.id, 0) > RIVAL_DICE]
    return sorted(rivals, key=lambda other: -dice[other.id])


def preferred_to(outline: Outline, others: Sequence[Outline]) -> Outline | None:
    """The rival that was approved in its place, if any."""
    if outline.approved:
        return None
    if consensus := next((other for other in others if outline.id in other.stands_for), None):
        return consensus
    approved_rivals = rivals_of(outline, [other for other in others if other.approved])
    return next((approved for approved in approved_rivals if outline in displaced_by(approved, others)), None)


def displaced_by(approved: Outline, others: Sequence[Outline]) -> list[Outline]:
    if approved.is_consensus:
        return [other for other in others if other.id in approved.stands_for]
    return closest_rivals(approved, others)


def closest_rivals(approved: Outline, others: Sequence[Outline]) -> list[Outline]:
    """The closest rival of each reading or table. Their other contours are other masses, however near."""
    closest: dict[object, Outline] = {}
    for rival in rivals_of(approved, others):
        source = (rival.row.table, rival.row.author) if rival.row else (rival.reader, bool(rival.copy_of))
        closest.setdefault(source, rival)
    return list(closest.values())


def with_one_approval_each(outlines: Sequence[Outline], records: Records) -> list[Outline]:
    """After a merge, two rivals may both be approved. The latest approval made here holds, or else the first merged."""

    def precedence(outline: Outline) -> tuple[int, float]:
        edit = records.shown(outline.id, "approved")
        if not edit:  # Its table says so.
            return 2, 0.0
        return (1, edit.time) if edit.merged else (0, -edit.time)

    holding: list[Outline] = []
    overruled = set()
    for outline in sorted((one for one in outlines if one.approved and not one.deleted), key=precedence):
        if rivals_of(outline, holding):
            overruled.add(outline.id)
        else:
            holding.append(outline)
    return [replace(one, approved=False) if one.id in overruled else one for one in outlines]


def as_approved(outline: Outline, others: Sequence[Outline], reader: str) -> Outline:
    """That view of the mass as libraries and exports take it. If no contour of it is approved, it stays as it is.

    Approving chooses a contour. A table's row keeps its names and its labels, so that no reader's opinion takes the
    place of its pathology. Only the rows of the readers themselves give way to the labels of their consensus.
    """
    approved = outline if outline.approved else preferred_to(outline, others)
    if not approved:
        return outline
    own = [rival for rival in displaced_by(approved, others) if rival.reader == reader]
    relabelled = [_changed_words(one.labels, approved.labels) for one in own if one.copy_of == approved.id]
    rows = [one for one in (approved, *own) if one.row]
    if approved.is_consensus:  # So that all its views take their names from the same table and reader.
        rows.sort(key=lambda one: (not _is_given(one), one.row.author if one.row else ""))

    named = rows[0] if rows else approved
    if approved.is_consensus:
        given = list(filter(_is_given, rows))
        sources = [*map(_not_a_readers_words, given), approved.labels, *(one.labels for one in given)]
        labels = first_words([*relabelled, *sources, Labels(notes=named.labels.notes)]).for_kind(approved.kind)
        labels = replace(labels, proof=_proof_of(labels.diagnosis, [*relabelled, *sources]))
    else:
        labels = first_words([*relabelled, *(one.labels for one in (*rows, approved, *own))])
    # It only joins the reader's other views if those do not say the opposite.
    agreeing = [one for one in own if one.labels.diagnosis in ("", labels.diagnosis)]
    masses = [one.mass for one in (*rows, *agreeing, approved) if one.mass]
    return replace(approved, id=named.id, row=named.row, mass=masses[0] if masses else "", labels=labels)


def _proof_of(diagnosis: str, sources: Sequence[Labels]) -> str:
    """A proof only counts for the diagnosis that it came with. A given row that names none votes as it always did."""
    proofs = [labels.proof for labels in sources if labels.diagnosis == diagnosis]
    return next((proof for proof in proofs if proof in PROVEN_BY), proofs[0] if proofs else "")


def _may_rival(one: Outline, other: Outline) -> bool:
    if one.kind != other.kind:  # Calcifications in a mass are another finding, and no contour of that mass.
        return False
    return one.author != other.author or bool(one.copy_of) != bool(other.copy_of)


def _is_given(outline: Outline) -> bool:
    """Its row is no reader's."""
    return outline.row is not None and outline.row.author in (TABLE_AUTHOR, CONSENSUS)


def _not_a_readers_words(outline: Outline) -> Labels:
    """Those of its row that were left as they are written."""
    written = asdict(outline.row.labels) if outline.row else {}
    return Labels(**{name: word for name, word in written.items() if word == getattr(outline.labels, name)})


def _changed_words(copy: Labels, original: Labels) -> Labels:
    return Labels(**{name: word for name, word in asdict(copy).items() if word != getattr(original, name)})

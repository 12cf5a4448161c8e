"""Changing a consensus in Review. It is nobody's reading, so it is changed itself, and not copied."""

from collections.abc import Mapping
from dataclasses import replace

from mammoview.model.contour import Contour
from mammoview.model.edits import Records
from mammoview.model.findings import Outline
from mammoview.model.labels import OF_THE_FINDING
from mammoview.review.case_findings import CaseFindings
from mammoview.store.consensus import Consensus, stored_on
from mammoview.store.record_fields import Values


def consensus_to_label(findings: CaseFindings, outline: Outline, labels: Mapping[str, str]) -> Outline | None:
    """The consensus that these labels are meant for. A proof is the finding's, whoever's contour is selected."""
    if outline.is_consensus:
        return outline
    consensus = findings.consensus_for(outline)
    if consensus and labels.keys() == {"proof"} and outline.labels.diagnosis == consensus.labels.diagnosis:
        return consensus
    return None


def relabelled(
    findings: CaseFindings, records: Records, outline: Outline, labels: Mapping[str, str], *, every_view: bool
) -> Values:
    """Its other views take the labels that views share, and with `every_view` the others too."""
    shared = {name: word for name, word in labels.items() if every_view or name in OF_THE_FINDING}
    values: Values = {}
    for view in (*_other_views(findings, outline), outline):
        consensus = _stored(records, view)
        words = dict(labels if view is outline else shared)
        if "diagnosis" not in words and view.labels.diagnosis != outline.labels.diagnosis:
            words.pop("proof", None)
        values[consensus.place] = _with_a_readers_proof(findings, view, consensus.with_labels(words), words).value
    return values


def _with_a_readers_proof(
    findings: CaseFindings, outline: Outline, consensus: Consensus, words: Mapping[str, str]
) -> Consensus:
    """A diagnosis that is chosen again gets back the proof that a reader has for it."""
    if "diagnosis" not in words or "proof" in words or consensus.labels.is_proven:
        return consensus
    for member in filter(None, map(findings.outline, outline.stands_for)):
        if member.labels.is_proven and member.labels.diagnosis == consensus.labels.diagnosis:
            return replace(consensus, labels=replace(consensus.labels, proof=member.labels.proof))
    return consensus


def redrawn(records: Records, outline: Outline, contour: Contour, origin: str) -> Values:
    consensus = _stored(records, outline)
    return {consensus.place: replace(consensus, contour=contour, origin=origin, how="redrawn").value}


def _stored(records: Records, outline: Outline) -> Consensus:
    return next(one for one in stored_on(records, outline.image) if one.id == outline.id)


def _other_views(findings: CaseFindings, consensus: Outline) -> list[Outline]:
    """Those that are settled, of the views that any of its readers has linked."""
    members = [member for key in consensus.stands_for if (member := findings.outline(key))]
    linked = [view for one in (consensus, *members) for view in findings.other_views(one)]
    return list({settled.id: settled for view in linked if (settled := findings.consensus_for(view))}.values())

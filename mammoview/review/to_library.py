"""From a finding to the entries that it would add to the library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mammoview.library.entries import deidentified, entry_of
from mammoview.library.sameness import source_of_row
from mammoview.library.writer import LibraryWriter, Proposal
from mammoview.model.errors import MammoviewError
from mammoview.model.findings import TABLE_AUTHOR, Outline
from mammoview.model.lexicon import only_masses
from mammoview.retrieval.measured import Measured, no_mass_remark
from mammoview.review.case_findings import CaseFindings
from mammoview.store.approvals import as_approved
from mammoview.store.pseudonyms import patient_in_library


@dataclass(frozen=True)
class Addition:
    writer: LibraryWriter
    """Of the library that was asked, which may no longer be the open one."""
    proposals: list[Proposal]
    lacks_a_mass: bool

    @property
    def differences(self) -> list[str]:
        return list(dict.fromkeys(line for proposal in self.proposals for line in proposal.differences))

    @property
    def changes_nothing(self) -> bool:
        return not self.differences and not any(proposal.is_new for proposal in self.proposals)


def views_to_add(findings: CaseFindings, selected: Outline) -> list[Outline]:
    """Every view of the mass, each by the contour that was approved if there is one, and under one name."""
    if not selected.is_mass:
        raise MammoviewError(f"this finding {only_masses(selected.kind, 'go to a library')}")
    if selected.rejected:
        raise MammoviewError("the consensus is that there is no finding here; approve this contour to overrule that")
    named = as_approved(selected, findings.outlines, findings.reader)
    # A colleague's contour of a table's row may have no link to the row's other views.
    same_view = [selected, findings.outline(named.id), *map(findings.outline, named.stands_for)]
    linked = next(filter(None, (findings.other_views(one) for one in same_view if one)), [])
    views = [named, *(as_approved(view, findings.outlines, findings.reader) for view in linked if not view.rejected)]
    if not named.is_mass:
        raise MammoviewError(f"the consensus of this finding {only_masses(named.kind, 'go to a library')}")
    views = [view for view in views if view.is_mass]
    compared = views if named.is_consensus else [selected, *views]  # A consensus has settled that difference.
    diagnoses = sorted({view.labels.diagnosis for view in compared} - {""})
    if len(diagnoses) > 1:
        raise MammoviewError(
            f"this mass's views, its approved contour and its table's row do not agree: {' or '.join(diagnoses)}; "
            "select the one that is right, or relabel the other"
        )
    return [replace(view, mass=named.mass) for view in views]


def lacks_proof(outline: Outline) -> bool:
    """In a library it would vote, though nobody has said that it is more than an opinion."""
    return outline.labels.diagnosis in ("benign", "malignant") and not outline.labels.proof


def propose(writer: LibraryWriter, views: Sequence[tuple[Outline, Callable[[], Measured]]]) -> Addition:
    """Each outline comes with the work that measures it."""
    proposals = []
    lacks_a_mass = False
    for outline, measure in views:
        measured = measure()
        assert measured.image
        entry = entry_of(
            measured,
            outline.id,
            patient=patient_in_library(measured.image.header),
            labels=outline.labels,
            mass=outline.mass,
            author="" if outline.author == TABLE_AUTHOR else outline.author,
            origin=outline.origin,
            density=outline.row.density if outline.row else "",
            dataset=outline.row.dataset if outline.row else "",
            source=source_of_row(outline.row.table, outline.row.name) if outline.row else outline.id,
        )
        proposals.append(
            writer.propose(deidentified(entry, measured.image.header.identifiers), approved=outline.approved)
        )
        if outline.labels.diagnosis != "normal" and no_mass_remark(measured.mass_likeness):
            lacks_a_mass = True
    return Addition(writer, proposals, lacks_a_mass)

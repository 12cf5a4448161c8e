"""From a finding to the entries that it would add to the library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mammoview.library.entries import entry_of
from mammoview.library.writer import LibraryWriter, Proposal
from mammoview.model.findings import TABLE_AUTHOR, Outline
from mammoview.retrieval.measured import Measured, no_mass_remark
from mammoview.review.case_findings import CaseFindings
from mammoview.store.patient_key import patient_in_library
from mammoview.store.readings import preferred_to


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
    views = [selected, *findings.other_views(selected)]
    return [replace(preferred_to(view, findings.outlines) or view, mass=selected.mass) for view in views]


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
        )
        proposals.append(writer.propose(entry))
        if outline.labels.diagnosis != "normal" and no_mass_remark(measured.mass_likeness):
            lacks_a_mass = True
    return Addition(writer, proposals, lacks_a_mass)

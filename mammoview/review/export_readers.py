"""Who has read each image of an export, and which of their findings leave it unsettled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from mammoview.batch.rows import says_nothing_was_found
from mammoview.exchange.lesion_table import Skipped
from mammoview.model.edits import Records
from mammoview.model.findings import Outline
from mammoview.model.wording import counted
from mammoview.review.worklist import View
from mammoview.store.approvals import preferred_to
from mammoview.store.assessments import is_assessment
from mammoview.store.opinion_matching import matched
from mammoview.store.opinions import is_a_reader, opinions_in, reader_key, withdrawn_in

_HOW_TO_SETTLE = "settle it in Window > Agreement, or with agreement --settle"


@dataclass
class _Image:
    """Readers are held by `reader_key`."""

    where: str
    of_its_study: set[str]
    """Who has marked or assessed its study in the window. All the study's images share this set."""
    with_a_row: set[str] = field(default_factory=set)
    with_a_finding: set[str] = field(default_factory=set)
    unsettled: list[set[str]] = field(default_factory=list)
    """For each such finding, who marked it."""

    @property
    def read_by(self) -> set[str]:
        return self.of_its_study | self.with_a_row


class ExportReaders:
    """It is told of each image in turn. What it says of one holds once it has been told of that one's whole study."""

    def __init__(self) -> None:
        self.readers: set[str] = set()
        """By `reader_key`. An assessment alone makes nobody a reader."""
        self._names: dict[str, str] = {}
        self._images: dict[str, _Image] = {}
        self._studies: dict[str, set[str]] = {}
        self._has_a_consensus = False

    def expect(self, views: Iterable[View], authors_of_findings: Iterable[str]) -> None:
        """A reader may have found nothing on the first images."""
        authors = [*(record.author for view in views for record in view.records), *authors_of_findings]
        self.readers |= set(map(reader_key, filter(is_a_reader, authors)))

    def add(self, view: View, identity: str, outlines: Sequence[Outline], records: Records) -> None:
        """`outlines` are that image's, with the deleted ones."""
        opinions = opinions_in(outlines, records)
        ever_given = [*opinions, *withdrawn_in(outlines, records)]
        assessments = [record for record in records.on(identity) if is_assessment(record)]
        assessors = [edit.author for record in assessments for edit in records.edits(record) if edit.value]
        found_nothing = [record.author for record in view.records if says_nothing_was_found(record)]

        study = self._studies.setdefault(view.study_key, set())
        image = self._images.setdefault(identity, _Image(str(view.header.path), study))
        study |= self._keys([*assessors, *(one.reader for one in opinions if not one.name)])
        image.with_a_row |= self._keys([*found_nothing, *(one.reader for one in ever_given)])
        image.with_a_finding |= self._keys([one.reader for one in opinions])
        self.readers |= image.with_a_finding | self._keys(found_nothing)

        in_use = [outline for outline in outlines if not outline.deleted]
        self._has_a_consensus |= any(outline.is_consensus for outline in in_use)
        # A given row leaves as one lesion, whoever has corrected it.
        leaving = [
            one for one in opinions if one.outline and not one.given_row and _leaves_as_read(one.outline, in_use)
        ]
        groups = matched(leaving) if len(image.with_a_finding) > 1 else [[one] for one in leaving]
        image.unsettled = [self._keys([one.reader for one in group]) for group in groups]

    def found_nothing_on(self, identity: str) -> list[str]:
        """Those who have read it, and have no finding on it."""
        image = self._images[identity]
        return sorted(self._names[key] for key in (image.read_by & self.readers) - image.with_a_finding)

    def unsettled(self) -> Iterator[Skipped]:
        read_once = 0
        for image in self._images.values():
            for marked_by in image.unsettled:
                missed_by = (image.read_by & self.readers) - marked_by
                if len(marked_by) == 1 and not missed_by:
                    read_once += 1
                    continue
                names = " and ".join(sorted(self._names[key] for key in marked_by))
                yield Skipped(
                    image.where, f"a finding is not settled, so it leaves as {names} read it; {_HOW_TO_SETTLE}"
                )
        if read_once and self._has_a_consensus:
            why = "no consensus, since only one reader is known to have read the image; that reader's contour is used"
            yield Skipped(counted(read_once, "finding"), why)

    def _keys(self, names: Sequence[str]) -> set[str]:
        for name in names:
            self._names.setdefault(reader_key(name), name)
        return set(map(reader_key, names))


def _leaves_as_read(outline: Outline, in_use: Sequence[Outline]) -> bool:
    return not (outline.deleted or outline.approved or outline.rejected or preferred_to(outline, in_use))

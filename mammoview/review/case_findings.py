"""The findings of one case and its prior, as one reader may see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mammoview.imaging.mammogram import Mammogram
from mammoview.model.findings import Finding, Outline, TableRow, findings_of
from mammoview.model.labels import Labels, first_words
from mammoview.model.marks import Marks, Ruler
from mammoview.review.annotations import Annotations
from mammoview.review.hanging import Slot, is_same_position
from mammoview.review.visibility import Visibility
from mammoview.store.approvals import rivals_of
from mammoview.store.drawings import marks_on, rulers_on
from mammoview.store.readings import Reader, read_outlines


@dataclass(frozen=True, eq=False)
class CaseImage:
    slot: Slot
    image: Mammogram
    """Some slice of it."""


class CaseFindings:
    """Worked out from the annotations and the tables' rows when they have changed, not each time they are asked for."""

    def __init__(self, annotations: Annotations, visibility: Visibility, reader: str) -> None:
        self.reader = reader
        self.images: dict[str, CaseImage] = {}
        """By identity, those that have been decoded."""
        self._annotations = annotations
        self._visibility = visibility
        self._rows: dict[Path, Sequence[TableRow]] = {}
        self._read_at: tuple[int, bool, bool] | None = None
        self._all: list[Outline] = []
        self._shown: dict[str, Outline] = {}

    def add_image(self, slot: Slot, image: Mammogram) -> None:
        known = self.images.get(image.identity)
        if not (known and slot.is_prior and not known.slot.is_prior):  # A copy in an earlier study is not the prior.
            self.images[image.identity] = CaseImage(slot, image)
            self._read_at = None

    def set_rows(self, file: Path, rows: Sequence[TableRow]) -> None:
        self._rows[file] = rows
        self._read_at = None

    @property
    def outlines(self) -> list[Outline]:
        """Those that may be shown: the case's and then the prior's, the reader's own first."""
        self._refresh()
        return list(self._shown.values())

    def outline(self, key: str) -> Outline | None:
        self._refresh()
        return self._shown.get(key)

    def on_slice(self, image: Mammogram) -> list[Outline]:
        return [one for one in self.outlines if one.image == image.identity and one.frame == image.frame]

    def finding_of(self, outline: Outline) -> Finding:
        """With all its views, also those that blind reading hides."""
        self._refresh()
        views = [one for one in self._all if one.finding == outline.finding and not one.deleted]
        return findings_of(views)[outline.finding]

    def is_in_prior(self, outline: Outline) -> bool:
        return self.images[outline.image].slot.is_prior

    def image_of(self, outline: Outline) -> Mammogram:
        return self.images[outline.image].image

    def next_number(self, image: str) -> int:
        """For a new finding of the reader's in that image's study."""
        is_prior = self.images[image].slot.is_prior
        # Only those that are shown: a gap would tell a blind reader that a table has marked something.
        own = [one for one in self.outlines if one.reader == self.reader and self.is_in_prior(one) == is_prior]
        return max((one.number for one in own), default=0) + 1

    def labels_of(self, outline: Outline) -> Labels:
        """That view's, filled in from the finding's other views."""
        return first_words(view.labels for view in (outline, *self.other_views(outline)))

    def other_views(self, outline: Outline) -> list[Outline]:
        """The same mass on each of the study's other images: its own finding's outline, or one of the same name."""
        mates = [one for one in self._in_study_of(outline) if one.image != outline.image and _same_mass(one, outline)]
        mates.sort(key=lambda one: (one.finding == outline.finding, one.author == outline.author, one.approved))
        return list({one.image: one for one in mates}.values())

    def consensus_for(self, outline: Outline) -> Outline | None:
        """Itself, or the consensus that takes its place."""
        if outline.is_consensus:
            return outline
        return next((one for one in self.outlines if outline.id in one.stands_for), None)

    def rivals(self, outline: Outline) -> list[Outline]:
        return rivals_of(outline, self.outlines)

    def with_prior(self, outline: Outline) -> tuple[Outline, Outline] | None:
        """The current outline and its prior, given either."""
        earlier = [one for one in self.outlines if self.is_in_prior(one)]
        for now in (outline, *self.outlines):
            for before in earlier if now.prior else ():
                # Format 1 named a table's row by its key.
                is_its_prior = now.prior in (before.id, before.row and before.row.key)
                is_same_breast = self.image_of(now).header.side == self.image_of(before).header.side
                if is_its_prior and is_same_breast and outline.id in (now.id, before.id):
                    return now, before
        return None

    def other_view_candidates(self, outline: Outline) -> list[Outline]:
        """Outlines of the same breast on the study's other images."""
        side = self.image_of(outline).header.side
        others = [one for one in self._in_study_of(outline) if one.image != outline.image]
        return [one for one in others if self.image_of(one).header.side == side]

    def prior_candidates(self, outline: Outline) -> list[Outline]:
        """Outlines on the same view of the other study."""
        header = self.image_of(outline).header
        others = [one for one in self.outlines if self.is_in_prior(one) != self.is_in_prior(outline)]
        return [one for one in others if is_same_position(self.image_of(one).header, header)]

    def rulers(self, image: Mammogram) -> list[Ruler]:
        rulers = rulers_on(self._annotations.records, image.identity, self._visibility.only_author)
        return [ruler for ruler in rulers if ruler.frame == image.frame]

    def marks(self, image: Mammogram) -> Marks:
        by_slice = marks_on(self._annotations.records, image.identity, self._visibility.only_author)
        return by_slice.get(image.frame, Marks())

    def _in_study_of(self, outline: Outline) -> list[Outline]:
        return [one for one in self.outlines if self.is_in_prior(one) == self.is_in_prior(outline)]

    def _refresh(self) -> None:
        is_blind = not self._visibility.shows_others_work
        shows_consensus = self._visibility.shows_results
        if self._read_at == (self._annotations.revision, is_blind, shows_consensus):
            return
        self._read_at = (self._annotations.revision, is_blind, shows_consensus)

        reader = Reader(self.reader, is_blind, Reader.deleted_rows_in(self._annotations.facts))
        self._all = []
        for is_prior in (False, True):
            images = [key for key, one in self.images.items() if one.slot.is_prior == is_prior]
            rows = [row for rows in self._rows.values() for row in rows if row.image in images]
            outlines = read_outlines(self._annotations.records, images, rows, reader)
            if not shows_consensus:
                outlines = [replace(one, rejected=False) for one in outlines if not one.is_consensus]
            self._all += sorted(outlines, key=lambda one: (one.reader != self.reader, one.reader, one.number))
        self._shown = {one.id: one for one in self._all if self._visibility.shows(one)}


def _same_mass(one: Outline, other: Outline) -> bool:
    if one.finding == other.finding:
        return True
    if one.kind != other.kind:
        return False
    tables = {outline.row.table for outline in (one, other) if outline.row}
    return bool(one.mass) and (one.mass, one.reader) == (other.mass, other.reader) and len(tables) < 2

"""Saying which lesions are one mass: in two views, in two studies, or as two readers drew it."""

from functools import partial

from mammoview.gui.review.marking import Marking
from mammoview.model.lesion import Lesion
from mammoview.review.matches import diameter_mm, rivals


class Links:
    def __init__(self, marking: Marking) -> None:
        self._marking, self._session, self._desk = marking, marking.session, marking.session.desk

    def candidates(self, lesion: Lesion, *, across_studies: bool) -> list[Lesion]:
        """Lesions of the same breast: in another view of this study, or in this view of the other study."""
        marking, own = self._marking, self._marking.image_of(lesion).header

        def suits(other: Lesion) -> bool:
            header = marking.image_of(other).header
            same_study = marking.slot_of(other).is_prior == marking.slot_of(lesion).is_prior
            in_place = header.view == own.view and not same_study if across_studies else same_study
            return other.image != lesion.image and header.side == own.side and in_place

        return [other for other in marking.lesions() if suits(other)]

    def toggle_views(self) -> None:
        if not (lesion := self._chosen()):
            return
        if self._marking.other_views(lesion):
            self._desk.put("Unlink views", lesion.changed(mass=""))
        elif other := self._partner(lesion, across_studies=False):
            self._marking.attempt(partial(self._desk.join, lesion, other))
        self._session.edited()

    def toggle_prior(self) -> None:
        if not (lesion := self._chosen()):
            return
        if pair := self.with_prior(lesion):
            self._desk.put("Unlink prior", pair[0].changed(prior=""))
        elif other := self._partner(lesion, across_studies=True):
            now, before = (other, lesion) if self._marking.slot_of(lesion).is_prior else (lesion, other)
            self._desk.put("Link prior", now.changed(prior=before.id))
        self._session.edited()

    def with_prior(self, lesion: Lesion) -> tuple[Lesion, Lesion] | None:
        """The current lesion and its prior, given either."""
        by_id = {one.id: one for one in self._marking.lesions()}
        return next(
            (
                (now, by_id[now.prior])
                for now in by_id.values()
                if now.prior in by_id and lesion.id in (now.id, now.prior)
            ),
            None,
        )

    def change(self, lesion: Lesion) -> str:
        if not (pair := self.with_prior(lesion)):
            return ""
        spacings = [self._marking.image_of(one).spacing for one in pair]
        if not all(spacing.known for spacing in spacings):
            return "The change since the prior needs both pixel sizes."
        now, before = (diameter_mm(one, spacing) for one, spacing in zip(pair, spacings))
        return f"{now - before:+.1f} mm since the prior ({before:.1f} to {now:.1f} mm)"

    def rivals(self, lesion: Lesion) -> list[Lesion]:
        return rivals(lesion, [one for one in self._marking.lesions() if one.image == lesion.image])

    def approve(self) -> None:
        if lesion := self._chosen():
            self._desk.approve(lesion, self.rivals(lesion))
            self._session.edited()

    def approved(self, lesion: Lesion) -> Lesion:
        """The contour of this place that is meant for the library."""
        return next((rival for rival in self.rivals(lesion) if rival.approved and not lesion.approved), lesion)

    def _chosen(self) -> Lesion | None:
        if not self._marking.lesion:
            self._session.tell("Select a lesion first.")
        return self._marking.lesion

    def _partner(self, lesion: Lesion, *, across_studies: bool) -> Lesion | None:
        found = self.candidates(lesion, across_studies=across_studies)
        found = [one for one in found if one.id == self._marking.selected_before] or found
        if len(found) == 1:
            return found[0]
        place = "the same view of the other study" if across_studies else "another view of this breast"
        self._session.tell(
            f"Select the mass in {place}, then this one, and link them."
            if found
            else f"Outline the mass in {place} first."
        )
        return None

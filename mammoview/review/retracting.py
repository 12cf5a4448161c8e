"""A lesion that the reader has added to the library must not go on voting unnoticed once they take it back."""

from collections.abc import Callable
from functools import partial

from mammoview.library.open_library import OpenLibrary
from mammoview.model.findings import Outline
from mammoview.review.proven import Question
from mammoview.review.state import Review
from mammoview.store.entry import Entry


class Retractions:
    def __init__(
        self, review: Review, library: OpenLibrary, ask: Callable[[Question], object], key_of: Callable[[str], str]
    ) -> None:
        self._review = review
        self._library = library
        self._ask = ask
        self._key_of = key_of
        review.deleted.connect(self._deleted)
        review.no_longer_a_mass.connect(self._deleted)
        review.labelling.rediagnosed.connect(self._rediagnosed)

    def _deleted(self, outline: Outline) -> None:
        self._if_it_votes(outline, self._offer_to_exclude)

    def _rediagnosed(self, outline: Outline) -> None:
        self._if_it_votes(outline, partial(self._say_that_it_differs, outline))

    def _if_it_votes(self, outline: Outline, then: Callable[[Entry], object]) -> None:
        def found(entries: dict[str, Entry]) -> None:
            for entry in entries.values():
                if entry.labels.voting_diagnosis and not entry.excluded:
                    then(entry)

        self._library.read(lambda writer: writer.library.entries([outline.id], crops=False), found)

    def _offer_to_exclude(self, entry: Entry) -> None:
        exclude = partial(self._library.edit, lambda writer: writer.exclude([entry.id]))
        text = "You added this lesion to the library, where it still votes on other patients' masses."
        self._ask(Question(text, {"Exclude it there too": exclude}))

    def _say_that_it_differs(self, outline: Outline, entry: Entry) -> None:
        if entry.labels.diagnosis != outline.labels.diagnosis:
            key = self._key_of("library.add")
            self._review.messages.warn(f"The library still has this lesion's old diagnosis. Press {key} to update it.")

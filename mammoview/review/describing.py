"""The Describe palette: every word for the selected finding's kind, each with its key."""

from dataclasses import dataclass

from psygnal import Signal

from mammoview.model.findings import Outline
from mammoview.model.labels import (
    BENIGN_CALCIFICATIONS,
    DESCRIPTORS_OF,
    KINDS,
    SUSPICIOUS_CALCIFICATIONS,
    WORDS,
    Labels,
)
from mammoview.model.lexicon import KIND_NAMES, LABEL_TITLES, offered_words
from mammoview.review.state import Review

SHIFT = "Shift+"
# N and Y are given to no word: pressed from habit to leave the case, they must not change a finding.
_KEYS = {
    "kind": {"mass": "M", "calcifications": "K", "asymmetry": "T", "distortion": "D", "node": "X"},
    "birads": {"0": "0", "2": "2", "3": "3", "4": "4", "4A": "A", "4B": "B", "4C": "C", "5": "5", "6": "6"},
    "shape": {"round": "R", "oval": "O", "irregular": "I"},
    "margin": {"circumscribed": "W", "obscured": "V", "microlobulated": "U", "indistinct": "Z", "spiculated": "S"},
    "mass_density": {"high": "H", "equal": "E", "low": "L", "fat-containing": "F"},
    "morphology": {
        "amorphous": "Z",
        "coarse heterogeneous": "H",
        "fine pleomorphic": "P",
        "fine linear or branching": "F",
        "skin": "Q",
        "vascular": "V",
        "coarse": "E",
        "large rod-like": "J",
        "round": "O",
        "rim": "U",
        "dystrophic": "7",
        "milk of calcium": "8",
        "suture": "9",
    },
    "distribution": {"diffuse": "I", "regional": "R", "grouped": "G", "linear": "L", "segmental": "S"},
    "asymmetry": {"asymmetry": "O", "global": "G", "focal": "F", "developing": "V"},
    "node": {"intramammary": "I", "axillary adenopathy": "L"},
    "associated": {
        "skin retraction": "Shift+S",
        "nipple retraction": "Shift+N",
        "skin thickening": "Shift+T",
        "trabecular thickening": "Shift+B",
        "axillary adenopathy": "Shift+X",
        "architectural distortion": "Shift+D",
        "calcifications": "Shift+K",
    },
}
_TEXTS = {("asymmetry", "asymmetry"): "in one view only", ("morphology", "coarse"): "coarse (popcorn)"}


@dataclass(frozen=True)
class Term:
    label: str
    """`kind`, or the name of a label."""
    word: str

    @property
    def key(self) -> str:
        return _KEYS[self.label][self.word]

    @property
    def text(self) -> str:
        if self.label == "kind":
            return KIND_NAMES[self.word]
        return _TEXTS.get((self.label, self.word), self.word)


@dataclass(frozen=True)
class TermGroup:
    title: str
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, label: str, words: tuple[str, ...], title: str = "") -> "TermGroup":
        return cls(title or LABEL_TITLES[label], tuple(Term(label, word) for word in words))


KIND_TERMS = TermGroup.of("kind", KINDS)
CATEGORY_TERMS = TermGroup.of("birads", WORDS["birads"])


def descriptor_terms(kind: str) -> list[TermGroup]:
    groups = []
    for label in DESCRIPTORS_OF[kind]:
        if label == "morphology":
            groups.append(TermGroup.of(label, SUSPICIOUS_CALCIFICATIONS, "Suspicious"))
            groups.append(TermGroup.of(label, BENIGN_CALCIFICATIONS, "Typically benign"))
        else:
            groups.append(TermGroup.of(label, offered_words(label, kind)))
    return groups


def shown_labels(review: Review, outline: Outline) -> Labels:
    """The finding's, as seen from that view. None while they may not be shown."""
    if not review.visibility.shows_diagnoses(outline):
        return Labels()
    return review.findings.labels_of(outline)


class Describing:
    """Whether the palette is open, what it offers, and what its keys do."""

    changed = Signal()

    def __init__(self, review: Review) -> None:
        self._review = review
        self._is_choosing = False
        self.is_open = False
        review.selection_changed.connect(self._follow_selection)
        review.case_left.connect(self.close)
        review.findings_changed.connect(self._follow_findings)
        review.marked.connect(self.open)

    @property
    def described_kind(self) -> str:
        """Empty if only the kinds are offered: where no mass was found, and in teaching mode before the answer."""
        selected = self._review.selected
        return selected.kind if selected and self._review.visibility.shows_diagnoses(selected) else ""

    @property
    def terms(self) -> list[Term]:
        groups = [KIND_TERMS]
        if self.described_kind:
            groups += [*descriptor_terms(self.described_kind), CATEGORY_TERMS]
        return [term for group in groups for term in group.terms]

    @property
    def chosen(self) -> set[Term]:
        selected = self._review.selected
        if not selected:
            return set()
        labels = shown_labels(self._review, selected)
        return {Term("kind", selected.kind)} | {Term(name, word) for name in WORDS for word in labels.words_of(name)}

    def open(self) -> None:
        review = self._review
        review.finish_clicks()  # The key may come right after the click.
        if review.selected:
            review.reveal(review.selected)
        elif not review.no_mass:
            review.messages.tell("Select a finding first.")
            return
        self.is_open = True
        self.changed.emit()

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.changed.emit()

    def confirm(self) -> None:
        """Close it. A place that has been given no kind is kept as a mass, as Return does with no palette."""
        self._review.keep_no_mass()
        self.close()

    def press(self, key: str) -> bool:
        """Returns whether it is a word's key. Only an associated feature goes off again at a second press."""
        term = next((term for term in self.terms if term.key == key), None)
        if term:
            self._set(term, term.word)
        return term is not None

    def click(self, term: Term) -> None:
        """On a word that is set, it takes the word off."""
        is_set = term.label != "kind" and term in self.chosen
        self._set(term, "" if is_set else term.word)

    def clear(self) -> None:
        """The descriptors and the category."""
        if self.described_kind:
            self._describe(dict.fromkeys((*DESCRIPTORS_OF[self.described_kind], "birads"), ""))

    def _set(self, term: Term, word: str) -> None:
        selected = self._review.selected
        if term.label == "associated" and selected:
            word = shown_labels(self._review, selected).with_feature_switched(term.word)
        self._describe({term.label: word})

    def _describe(self, words: dict[str, str]) -> None:
        """The selection may move meanwhile, to the reader's own copy or to a place that is now kept."""
        self._is_choosing = True
        try:
            if "kind" in words:
                self._review.kinds.change_to(words["kind"])
            else:
                self._review.labelling.describe(words)
        finally:
            self._is_choosing = False
        self.changed.emit()

    def _follow_selection(self) -> None:
        if not self._is_choosing:
            self.close()

    def _follow_findings(self) -> None:
        if self.is_open:
            self.changed.emit()

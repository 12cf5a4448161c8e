"""What is known of a lesion, in BI-RADS words."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace

from mammoview.model.errors import MammoviewError

DIAGNOSES = ("benign", "malignant", "normal")
PROVEN_BY = ("biopsy", "follow-up")
PROOFS = (*PROVEN_BY, "opinion")
SHAPES = ("round", "oval", "lobulated", "irregular")
"""Those that the networks tell apart. The 5th edition has no lobulated, so a reader is not offered it."""
MARGINS = ("circumscribed", "obscured", "microlobulated", "indistinct", "spiculated")
CATEGORIES = ("0", "1", "2", "3", "4", "4A", "4B", "4C", "5", "6")
"""Those that may be stored. A reader is not offered 1 for a finding: it says that there is none."""
BENIGN_CALCIFICATIONS = (
    *("skin", "vascular", "coarse", "large rod-like", "round"),
    *("rim", "dystrophic", "milk of calcium", "suture"),
)
SUSPICIOUS_CALCIFICATIONS = ("amorphous", "coarse heterogeneous", "fine pleomorphic", "fine linear or branching")
ASSOCIATED_FEATURES = (
    *("skin retraction", "nipple retraction", "skin thickening", "trabecular thickening"),
    *("axillary adenopathy", "architectural distortion", "calcifications"),
)
WORDS = {
    "diagnosis": DIAGNOSES,
    "proof": PROOFS,
    "shape": ("round", "oval", "irregular"),
    "margin": MARGINS,
    "birads": tuple(category for category in CATEGORIES if category != "1"),
    "mass_density": ("high", "equal", "low", "fat-containing"),
    "morphology": (*SUSPICIOUS_CALCIFICATIONS, *BENIGN_CALCIFICATIONS),
    "distribution": ("diffuse", "regional", "grouped", "linear", "segmental"),
    "asymmetry": ("asymmetry", "global", "focal", "developing"),
    "node": ("intramammary", "axillary adenopathy"),
    "associated": ASSOCIATED_FEATURES,
}
"""The labels that a reader chooses from a list, with the words of BI-RADS mammography, 5th edition."""
MASS = "mass"
DESCRIPTORS_OF = {
    MASS: ("shape", "margin", "mass_density", "associated"),
    "calcifications": ("morphology", "distribution", "associated"),
    "asymmetry": ("asymmetry", "associated"),
    "distortion": ("associated",),
    "node": ("node", "associated"),
}
"""The kinds of finding, and the labels that describe each."""
KINDS = tuple(DESCRIPTORS_OF)
AS_A_FEATURE = {"calcifications": "calcifications", "distortion": "architectural distortion"}
"""The kinds that may also be an associated feature of another finding, though never of themselves."""
DESCRIPTORS = ("shape", "margin", "mass_density", "morphology", "distribution", "asymmetry", "node", "associated")
"""The labels that are kept as their source spelled them, since data sets have words of their own for these."""
ORIGINS = ("automatic", "corrected", "drawn")
MODALITIES = ("film", "digital")
DENSITIES = ("a", "b", "c", "d")
"""The composition of a breast, from almost entirely fatty to extremely dense. Older editions number them 1 to 4."""
MASS_FROM = 0.5
"""The mass likeness under which no mass was found."""
OF_THE_FINDING = ("diagnosis", "proof", "birads", *(name for name in DESCRIPTORS if name not in ("shape", "margin")))
"""The labels that its views share. A mass's shape and margin may look different in each."""


@dataclass(frozen=True)
class Labels:
    """Empty means not known."""

    diagnosis: str = ""
    proof: str = ""
    shape: str = ""
    margin: str = ""
    birads: str = ""
    notes: str = ""
    mass_density: str = ""
    morphology: str = ""
    """Of calcifications."""
    distribution: str = ""
    asymmetry: str = ""
    node: str = ""
    associated: str = ""
    """Any number of associated features, with commas between them."""

    def __post_init__(self) -> None:
        check_word("diagnosis", self.diagnosis, DIAGNOSES)
        check_word("proof", self.proof, PROOFS)
        check_word("birads", self.birads, CATEGORIES)

    @property
    def voting_diagnosis(self) -> str:
        """Empty for an opinion, which does not vote."""
        return "" if self.proof == "opinion" else self.diagnosis

    @property
    def is_proven(self) -> bool:
        """A biopsy or a follow-up has shown its diagnosis. With an empty `proof` it votes, but nobody has said why."""
        return bool(self.diagnosis) and self.proof in PROVEN_BY

    def with_words(self, words: Mapping[str, str]) -> "Labels":
        """A biopsy or a follow-up does not pass on to another diagnosis."""
        labels = replace(self, **words)
        if self.is_proven and labels.diagnosis != self.diagnosis and "proof" not in words:
            return replace(labels, proof="")
        return labels

    def in_lexicon(self, name: str) -> str:
        """A label in today's words, however its source spelled it."""
        return ", ".join(self.words_of(name))

    def words_of(self, name: str) -> list[str]:
        """A data set may give one label several words, as in OVAL-LOBULATED."""
        text = getattr(self, name)
        if name not in DESCRIPTORS:
            return [text] if text else []
        words: list[str] = []
        for part in re.split(r"[,;]", text.lower()):
            is_one_word = part.strip() in WORDS[name]  # Some have a hyphen of their own.
            words += [part.strip()] if is_one_word else descriptor_words(part)
        return words

    def for_kind(self, kind: str) -> "Labels":
        """Without the descriptors of other kinds of finding."""
        own = DESCRIPTORS_OF.get(kind, ())
        changes = {name: "" for name in DESCRIPTORS if name not in own and getattr(self, name)}
        features = self.words_of("associated") if self.associated else []
        if AS_A_FEATURE.get(kind) in features:
            changes["associated"] = ", ".join(word for word in features if word != AS_A_FEATURE[kind])
        return replace(self, **changes) if changes else self

    def with_feature_switched(self, feature: str) -> str:
        """The associated features with that one added or, if it is there, taken off."""
        features = self.words_of("associated")
        if feature in features:
            features.remove(feature)
        else:
            features.append(feature)
        return ", ".join(features)

    def word_after(self, name: str) -> str:
        """The next in that label's list. After the last it is empty again."""
        words = ("", *WORDS[name])
        word = self.in_lexicon(name)
        index = words.index(word) if word in words else 0
        return words[(index + 1) % len(words)]


def first_words(sources: Iterable[Labels]) -> Labels:
    """Each label from the first that has it. A proof only comes with the diagnosis that it proves."""
    sources = list(sources)

    def first(name: str, among: list[Labels]) -> str:
        return next((getattr(labels, name) for labels in among if getattr(labels, name)), "")

    words = {label.name: first(label.name, sources) for label in fields(Labels)}
    words["proof"] = first("proof", [labels for labels in sources if labels.diagnosis == words["diagnosis"]])
    return Labels(**words)


def check_word(name: str, word: str, allowed: tuple[str, ...]) -> None:
    if word and word not in allowed:
        raise MammoviewError(f"{name} is {word!r}; use {', '.join(allowed)} or leave it empty")


def descriptor_words(text: str) -> list[str]:
    """A shape or margin as today's lexicon has it: ILL_DEFINED-SPICULATED gives indistinct, spiculated."""
    text = re.sub(r"ill[-_ ]defined", "indistinct", text.lower())
    return [word.strip().replace("_", " ") for word in re.split(r"[-,;/]", text) if word.strip()]


def word_shares(text: str, lexicon: tuple[str, ...]) -> list[float]:
    """For each word of the lexicon, its share of those that a shape or margin names. All 0 if it names none."""
    named = set(descriptor_words(text)) & set(lexicon)
    return [1 / len(named) if word in named else 0.0 for word in lexicon]

"""What sets a view apart from the routine one of its position."""

import re
from enum import StrEnum


class Modifier(StrEnum):
    """Each is its own label. Of a view's modifiers, the first in this order gives its kind."""

    SUBTRACTED = "Contrast subtracted"
    HIGH_ENERGY = "High energy"
    SPECIMEN = "Specimen"
    STEREOTACTIC = "Stereotactic"
    PROJECTION = "Tomosynthesis projection"
    MAGNIFICATION = "Magnification"
    SPOT = "Spot compression"
    GENERATED = "Generated 2-D"
    IMPLANT_DISPLACED = "Implant displaced"
    ROLLED_LATERAL = "Rolled lateral"
    ROLLED_MEDIAL = "Rolled medial"
    ROLLED_INFERIOR = "Rolled inferior"
    ROLLED_SUPERIOR = "Rolled superior"
    CLEAVAGE = "Cleavage"
    AXILLARY_TAIL = "Axillary tail"
    AXILLARY_TISSUE = "Axillary tissue"
    TANGENTIAL = "Tangential"
    NIPPLE_IN_PROFILE = "Nipple in profile"
    ANTERIOR_COMPRESSION = "Anterior compression"
    INFRAMAMMARY_FOLD = "Infra-mammary fold"
    PARTIAL = "Partial view"
    OTHER = "Modified view"


_IN_NAMES = {
    Modifier.SUBTRACTED: r"[LR]_CM_(CC|MLO)|SUBTRACTED|RECOMBINED",  # CM is CDD-CESM's word.
    Modifier.MAGNIFICATION: r"MAG|MAGNIFIED|MAGNIFICATION",
    Modifier.SPOT: r"SPOT",
    Modifier.GENERATED: r"C-?VIEW|S2D",
    Modifier.CLEAVAGE: r"CLEAVAGE",
    Modifier.STEREOTACTIC: r"STEREO",
}


def modifiers_in_name(name: str) -> tuple[Modifier, ...]:
    """From tokens such as the last of RCC_spot."""
    return tuple(
        modifier
        for modifier, token in _IN_NAMES.items()
        if re.search(rf"(?<![A-Z])({token})(?![A-Z])", name, re.IGNORECASE)
    )


def without_modifiers(name: str) -> str:
    for token in _IN_NAMES.values():
        name = re.sub(rf"(?<![A-Z])({token})(?![A-Z])", "", name, flags=re.IGNORECASE)
    return name


def kind_of(modifiers: tuple[Modifier, ...]) -> str:
    """The kind of an image that is no slice of a volume."""
    return next((modifier.lower() for modifier in Modifier if modifier in modifiers), "mammogram")

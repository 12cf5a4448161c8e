"""Pixel sizes that the user has given, as facts of the annotation store."""

from mammoview.imaging.header import Header
from mammoview.imaging.mammogram import Mammogram
from mammoview.model.spacing import Spacing
from mammoview.store.annotations import Facts

_TOPIC = "spacing"


def supplied_spacing(facts: Facts, header: Header, identity: str) -> Spacing | None:
    """What the user gave for this image or, if its own is unknown, for its folder's images of the same dimensions."""
    keys = [identity]
    if not header.spacing.known:
        keys += [_folder_key(header), str(header.path.parent)]  # Format 1 knew a folder without dimensions.
    for key in keys:
        if sizes := facts.get((_TOPIC, key)):
            return Spacing(sizes[0], sizes[1])
    return None


def spacing_facts(image: Mammogram, spacing: Spacing, *, for_folder: bool) -> Facts:
    header = image.header
    value = [spacing.row_mm, spacing.column_mm, header.rows, header.columns]
    facts: Facts = {(_TOPIC, image.identity): value}
    if for_folder:
        facts[_TOPIC, _folder_key(header)] = value
        facts[_TOPIC, str(header.path.parent)] = None
    return facts


def pixel_sizes_in(facts: Facts) -> Facts:
    return {key: value for key, value in facts.items() if key[0] == _TOPIC and value}


def dimensions_with_a_spacing(facts: Facts) -> set[tuple[int, ...]]:
    """Rows and columns. An empty tuple stands for images of any dimensions."""
    return {tuple(value[2:]) for value in pixel_sizes_in(facts).values()}


def _folder_key(header: Header) -> str:
    return f"{header.path.resolve().parent}\n{header.rows}x{header.columns}"

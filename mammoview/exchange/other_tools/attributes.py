"""A shape's attributes as the fields of a lesion. The tools let users name them freely."""

import re
from collections.abc import Mapping
from dataclasses import replace

from mammoview.exchange.lesion_table import Record
from mammoview.exchange.other_tools.class_names import diagnosis_in
from mammoview.exchange.other_tools.shapes import Shape
from mammoview.model.datasets import dataset_named
from mammoview.model.density import density_from
from mammoview.model.errors import MammoviewError
from mammoview.model.findings import CONSENSUS
from mammoview.model.labels import CATEGORIES, DESCRIPTORS, KINDS, MASS, MODALITIES, ORIGINS, PROOFS, Labels
from mammoview.model.spacing import Spacing

_DIAGNOSIS_NAMES = ("diagnosis", "pathology", "class", "type", "label", "category")
_YES = ("true", "yes", "y", "1")
_SIDES = {"l": "L", "left": "L", "r": "R", "right": "R"}


def as_text(attributes: Mapping[str, object]) -> dict[str, str]:
    """By names in lower case with underscores."""
    return {
        re.sub(r"[\W_]+", "_", name.lower()).strip("_"): "" if value is None else str(value).strip()
        for name, value in attributes.items()
    }


def is_yes(text: str) -> bool:
    return text.lower() in _YES


def own_kind(shape: Shape) -> str:
    """The kind of finding, in an export of ours. The class counts, since that is what a tool lets one change."""
    return shape.class_name if shape.own_id and shape.class_name in KINDS else MASS


def described(record: Record, shape: Shape, frames: int) -> Record:
    """`frames` is how many slices its image has."""
    cells = as_text(shape.attributes)
    spacing = None
    if cells.get("row_mm") or cells.get("column_mm"):
        spacing = Spacing(float(cells["row_mm"]), float(cells["column_mm"]), "the annotation file")
    record = replace(
        record,
        frame=_frame(cells, frames),
        spacing=spacing,
        patient=cells.get("patient") or cells.get("patient_id", ""),
        side=_SIDES.get((cells.get("side") or cells.get("laterality", "")).lower(), ""),
        view=cells.get("view", "").upper(),
        labels=_labels(shape.class_name, cells),
        author=cells.get("author", ""),
    )
    if not shape.own_id:  # In another tool's file these names may mean anything.
        return record
    kind = own_kind(shape)
    descriptors = {name: cells.get(name, "") for name in DESCRIPTORS}
    return replace(
        record,
        kind=kind,
        labels=replace(record.labels, **descriptors).for_kind(kind),
        mass=cells.get("mass", ""),
        origin=_one_of(ORIGINS, cells.get("origin", "")),
        modality=_one_of(MODALITIES, cells.get("modality", "")),
        collection=cells.get("set", ""),
        density=density_from(cells.get("density", "")),
        dataset=dataset_named(cells.get("dataset", "")).name,
        synthetic=is_yes(cells.get("synthetic", "")),
        upside_down=is_yes(cells.get("upside_down", "")),
        approved=is_yes(cells.get("approved", "")) or record.author == CONSENSUS,
    )


def _frame(cells: dict[str, str], frames: int) -> int:
    if frames == 1:  # An exported slice is a picture by itself, whichever one it was.
        return 0
    if not cells.get("frame"):
        raise MammoviewError(f"its image has {frames} slices, and it has no frame attribute to say which it is on")
    return int(cells["frame"])


def _labels(class_name: str, cells: dict[str, str]) -> Labels:
    said = [class_name, *(cells.get(name, "") for name in _DIAGNOSIS_NAMES)]
    said += [name for name, value in cells.items() if is_yes(value) and name in ("benign", "malignant")]
    diagnoses = set(map(diagnosis_in, said)) - {""}
    if len(diagnoses) > 1:
        raise MammoviewError(f"its class and attributes say both {' and '.join(sorted(diagnoses))}")

    category = (cells.get("birads") or cells.get("bi_rads", "")).upper()
    if in_name := re.search(r"BI[-_ ]?RADS[-_ ]?(\d[ABC]?)(?![A-Z\d])", category or class_name.upper()):
        category = in_name[1]
    return Labels(
        diagnosis=diagnoses.pop() if diagnoses else "",
        proof=_one_of(PROOFS, cells.get("proof", "").lower()),
        shape=cells.get("shape", ""),
        margin=cells.get("margin", ""),
        birads=_one_of(CATEGORIES, category),
        notes=cells.get("notes", ""),
    )


def _one_of(words: tuple[str, ...], text: str) -> str:
    return text if text in words else ""

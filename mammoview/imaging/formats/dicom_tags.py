"""Lenient access to a data set, in which an empty or malformed element counts as absent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.errors import BytesLengthException


def values(dataset: Dataset, keyword: str) -> list[Any]:
    """The element's values, or the items of a sequence."""
    try:
        value = dataset.get(keyword)
    except (ValueError, AttributeError, OSError, NotImplementedError, BytesLengthException):
        return []
    if value is None or (isinstance(value, str | bytes) and not value):
        return []
    return list(value) if isinstance(value, Sequence) and not isinstance(value, str | bytes) else [value]


def text(dataset: Dataset, keyword: str) -> str:
    found = values(dataset, keyword)
    return str(found[0]).strip() if found else ""


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    try:
        found = [float(str(value).replace(",", ".")) for value in values(dataset, keyword)]
    except ValueError:
        return []
    return found if np.isfinite(found).all() else []


def number(dataset: Dataset, keyword: str, default: float) -> float:
    found = numbers(dataset, keyword)
    return found[0] if found else default


def functional_group(dataset: Dataset, keyword: str, frame: int = 0) -> Dataset:
    """Where a slice's attributes are: in its own functional group, in the shared one, or at the top level."""
    own = values(dataset, "PerFrameFunctionalGroupsSequence")[frame : frame + 1]
    for group in own + values(dataset, "SharedFunctionalGroupsSequence"):
        if items := values(group, keyword):
            return items[0]
    return dataset


def assign(dataset: Dataset, attributes: Mapping[str, Any]) -> None:
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)

"""Recognising a patient whom the likeness networks were trained on.

A network that has seen a patient knows her diagnosis. Her masses are therefore read only by the one network that was
trained without her, so that they are as new to it as anyone else's, as references and as queries.
"""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import resources

import cv2
import numpy as np

from mammoview.imaging.breast import Breast
from mammoview.model.arrays import Array

RESOURCE = "training_patients.csv"
_CBIS_ID = re.compile(r"P[_ -]?(\d{5})(?!\d)", re.IGNORECASE)
_THUMBNAIL = 64
_FREQUENCIES = slice(10, 26)
_BITS = 256
_MOST_DIFFERING_BITS = 60


@dataclass(frozen=True)
class _Roster:
    fold_by_number: dict[str, int]
    film_bits: Array
    """(film, bit), as -1 and 1."""
    film_folds: Array


def fold_of(breast: Breast, patient_ids: Iterable[str]) -> int | None:
    """The fold that held this patient out, by her film or else by her CBIS-DDSM id. None for anyone else.

    A false match is harmless: one network then reads the mass instead of all.
    """
    roster = _roster()
    thumbnail = _thumbnail(breast)
    poses = [np.rot90(side, turns) for side in (thumbnail, thumbnail.T) for turns in range(4)]
    agreement = (roster.film_bits @ np.array([_signs(pose) for pose in poses]).T).max(axis=1)
    differing_bits = (_BITS - agreement.max()) / 2
    if differing_bits <= _MOST_DIFFERING_BITS:
        return int(roster.film_folds[agreement.argmax()])
    return fold_by_id(patient_ids)


def fold_by_id(patient_ids: Iterable[str]) -> int | None:
    folds = _roster().fold_by_number
    for number in _CBIS_ID.findall(" ".join(patient_ids)):
        if number in folds:
            return folds[number]
    return None


def fingerprint(breast: Breast) -> str:
    """A perceptual hash in hexadecimal. It outlasts another pixel size, tone curve or compression."""
    return np.packbits(_signs(_thumbnail(breast)) > 0).tobytes().hex()


def _thumbnail(breast: Breast) -> Array:
    """The pattern of the tissue. The outline is left out, since a tone curve moves it and many breasts share one."""
    size = (_THUMBNAIL, _THUMBNAIL)
    inside = cv2.resize(breast.mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    levels = cv2.resize(breast.overview.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    detail = levels - cv2.GaussianBlur(levels, (0, 0), 1.0)
    detail *= cv2.erode(inside, np.ones((3, 3), np.uint8)) > 0.99
    return np.tanh(detail / (np.abs(detail).mean() + 1e-6) / 3)


def _signs(thumbnail: Array) -> Array:
    """Of the middle frequencies: the lowest only say that it is a breast."""
    return np.sign(cv2.dct(np.ascontiguousarray(thumbnail))[_FREQUENCIES, _FREQUENCIES].ravel())


@cache
def _roster() -> _Roster:
    with (resources.files("mammoview.resources") / RESOURCE).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    packed = np.frombuffer(bytes.fromhex("".join(row["film"] for row in rows)), np.uint8)
    return _Roster(
        fold_by_number={number: int(row["fold"]) for row in rows for number in _CBIS_ID.findall(row["patient"])},
        film_bits=np.unpackbits(packed).reshape(-1, _BITS).astype(np.float32) * 2 - 1,
        film_folds=np.array([int(row["fold"]) for row in rows]),
    )

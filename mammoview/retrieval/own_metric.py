"""A user's own function or ONNX model as the metric: it gives each lesion a vector, and near means alike."""

import hashlib
import runpy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mammoview.imaging.onnx import Network
from mammoview.model.arrays import Array, Mask
from mammoview.model.errors import FileError, MammoviewError, blaming
from mammoview.retrieval.lesion_crop import LesionCrop
from mammoview.retrieval.metrics import METRICS, OWN

MOST_DIMENSIONS = 8192
_USUAL_SIDE = 224
Embedding = Callable[[LesionCrop], ArrayLike]


class OwnMetric:
    """`embedding` is a function of a lesion's crop, the path of an ONNX model, or `file.py:function`.

    `transformer` is one of scikit-learn's, which is fitted on the vectors and diagnoses inside each fold.
    """

    def __init__(self, embedding: Embedding | Path | str, name: str = "", transformer: Any = None) -> None:
        self.function = embedding if callable(embedding) else _loaded(str(embedding))
        self.name = name or getattr(self.function, "__name__", type(self.function).__name__).strip("<>")
        self.transformer = transformer

    def __repr__(self) -> str:
        return f"OwnMetric({self.name!r})"

    @property
    def key(self) -> str:
        """What answers and summaries call it. It can be no built-in metric's."""
        return OWN + self.name

    @property
    def checksum(self) -> str:
        """Empty for a function: there is no telling what that depends on."""
        return self.function.checksum if isinstance(self.function, OnnxModel) else ""

    def vector_of(self, crop: LesionCrop, where: str, *, by_shape: bool) -> Array:
        """`by_shape` is for a library of shapes, in which a lesion that has pixels must be a silhouette too."""
        if by_shape:
            crop = crop.as_shape()
        try:
            vector = np.asarray(self.function(crop), np.float64).ravel()
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise MammoviewError(f"the metric {self.name} failed on {where} ({cause})") from error
        if not 1 <= len(vector) <= MOST_DIMENSIONS:
            raise MammoviewError(f"the metric {self.name} gives {len(vector):,} numbers; use 1 to {MOST_DIMENSIONS:,}")
        if not np.isfinite(vector).all():
            raise MammoviewError(f"the metric {self.name} gives something that is not a finite number for {where}")
        return vector


def as_metric(given: OwnMetric | Embedding | Path | str) -> OwnMetric | str:
    """The name of a built-in metric stays as it is."""
    if isinstance(given, OwnMetric) or (isinstance(given, str) and given in METRICS):
        return given
    return OwnMetric(given)


@dataclass(frozen=True)
class OnnxModel:
    """Its one input is (1, channels, side, side): the lesion's square, less `mean` and over `sd`, in each channel."""

    path: Path | str
    side: int = 0
    """For a model that takes any size; then 224 by default."""
    field_mm: float = 0
    mean: float | tuple[float, ...] = 0.0
    sd: float | tuple[float, ...] = 1.0
    checksum: str = field(init=False)

    def __post_init__(self) -> None:
        with blaming(self.path, "cannot be opened"), Path(self.path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        object.__setattr__(self, "path", Path(self.path).absolute())
        object.__setattr__(self, "checksum", digest.hexdigest())
        _ = self._planes_shape

    @property
    def __name__(self) -> str:
        return Path(self.path).stem

    def __call__(self, crop: LesionCrop) -> Array:
        channels, side = self._planes_shape
        planes = np.repeat(crop.square(side, self.field_mm)[None], channels, axis=0)
        planes = (planes - np.reshape(self.mean, (-1, 1, 1))) / np.reshape(self.sd, (-1, 1, 1))
        return _network(Path(self.path), self.checksum)(planes.astype(np.float32))

    @property
    def _planes_shape(self) -> tuple[int, int]:
        """Channels and side."""
        shape = _network(Path(self.path), self.checksum).input_shape
        if len(shape) != 4 or shape[1] not in (None, 1, 3) or shape[2] != shape[3]:
            given = " x ".join(str(size or "any") for size in shape) or "not one picture"
            raise FileError(self.path, f"its input is {given}, but must be 1 x channels (1 or 3) x side x side")
        return shape[1] or 3, shape[2] or self.side or _USUAL_SIDE


@lru_cache(maxsize=2)  # Kept apart from the model's settings, which then travel to workers cheaply.
def _network(path: Path, checksum: str) -> Network:
    with blaming(path, "is no ONNX model that OpenCV can run", cv2.error):
        return Network(path)


def _loaded(source: str) -> Embedding:
    if source.lower().endswith(".onnx"):
        return OnnxModel(source)
    file, _, name = source.rpartition(":")
    if not file.lower().endswith(".py"):
        raise MammoviewError(f"there is no metric {source!r}; use {', '.join(METRICS)}, model.onnx or file.py:function")
    with blaming(file, "cannot be run", Exception):
        function = runpy.run_path(file).get(name)
    if not callable(function):
        raise FileError(file, f"has no function {name!r}")
    return function


@dataclass(frozen=True, eq=False)
class OwnVectors:
    """What a metric makes of each row of one library."""

    metric: OwnMetric
    vectors: Array
    """(row, dimension). NaN for a row that it was not given."""

    def fit(self, rows: Array, positive: Mask) -> Callable[[Array], Array]:
        """From vectors to points, so that two of those rows, taken at random, lie about 1 apart."""
        transform = self._fitted_transformer(rows, positive) if self.metric.transformer is not None else np.asarray
        points = transform(self.vectors[rows]) if len(rows) else np.zeros((1, 1))
        centre = points.mean(axis=0)
        typical_distance = float(np.sqrt(2 * points.var(axis=0).sum())) or 1.0

        def place(vectors: Array) -> Array:
            if vectors.shape[1] != self.vectors.shape[1]:
                raise uneven_lengths(self.metric, vectors.shape[1], self.vectors.shape[1])
            return ((transform(np.nan_to_num(vectors)) - centre) / typical_distance).astype(np.float32)

        return place

    def _fitted_transformer(self, rows: Array, positive: Mask) -> Callable[[Array], Array]:
        from sklearn.base import clone

        try:
            fitted = clone(self.metric.transformer).fit(self.vectors[rows], positive[rows].astype(int))
            transform = fitted.transform
        except (AttributeError, TypeError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise MammoviewError(f"the transformer of {self.metric.name} cannot be fitted ({cause})") from error
        return lambda vectors: np.asarray(transform(vectors))


def uneven_lengths(metric: OwnMetric, one: int, other: int) -> MammoviewError:
    return MammoviewError(f"the metric {metric.name} gives {one} numbers for one lesion and {other} for another")

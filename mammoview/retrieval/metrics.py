"""Ways to place lesions in a space where near means alike. Each is fitted on rows of a library."""

from dataclasses import dataclass

import numpy as np

from mammoview.features.catalogue import columns_of, keys_of
from mammoview.model.arrays import Array

METRICS = {
    "learned": "Learned from this library",
    "paper": "The paper's 14 features",
    "shape": "Shape and fractal dimension",
}
SHAPE_KEYS = (*keys_of("shape"), "fd_ruler_1d", "fd_ruler_2d", "fd_box_1d", "fd_box_2d", "radial_sd")
_SIZE = columns_of(["area_mm2"])[0]


@dataclass(frozen=True, eq=False)
class Scaling:
    """Chosen features in SDs from the library's mean, cut off at `limit`. What is missing counts as average."""

    columns: list[int]
    mean: Array
    sd: Array
    limit: float

    @classmethod
    def fit(cls, features: Array, keys: tuple[str, ...] | list[str], limit: float) -> "Scaling":
        columns = columns_of(keys)
        values = np.ma.masked_invalid(_chosen(features, columns))
        mean, sd = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        return cls(columns, mean.astype(np.float32), np.where(sd > 1e-6, sd, 1).astype(np.float32), limit)

    def __call__(self, features: Array) -> Array:
        scaled = _chosen(features, self.columns)
        scaled -= self.mean
        scaled /= self.sd
        scaled[np.isnan(scaled)] = 0
        return np.clip(scaled, -self.limit, self.limit, out=scaled)


@dataclass(frozen=True, eq=False)
class Metric:
    scaling: Scaling
    projection: Array

    def __call__(self, features: Array) -> Array:
        return self.scaling(features) @ self.projection


def paper_metric(features: Array) -> Metric:
    """Each of the 14 features runs from 0 to 1 over the library's mean +- 2 SD."""
    scaling = Scaling.fit(features, keys_of("paper"), limit=2)
    return Metric(scaling, np.eye(len(scaling.columns), dtype=np.float32) / 4)


def shape_metric(features: Array) -> Metric:
    return Metric(Scaling.fit(features, SHAPE_KEYS, limit=4), np.eye(len(SHAPE_KEYS), dtype=np.float32))


def _chosen(features: Array, columns: list[int]) -> Array:
    values = features.take(columns, axis=-1)
    if _SIZE in columns:  # Sizes differ by ratios.
        values[..., columns.index(_SIZE)] = np.log(values[..., columns.index(_SIZE)])
    return values

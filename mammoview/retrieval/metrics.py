"""Ways to place lesions in a space where near means alike."""

from dataclasses import dataclass

import numpy as np

from mammoview.features.catalogue import MARGIN_CHANCES, SHAPE_CHANCES, VECTOR_KEYS, columns_of, keys_of
from mammoview.model.arrays import Array
from mammoview.model.labels import MARGINS, word_shares

METRICS = {
    "learned": "Learned likeness",
    "paper": "The paper's 14 features",
    "shape": "Shape and fractal dimension",
}
OWN = "own:"
"""What the name of a user's own metric starts with."""
SHAPE_KEYS = (*keys_of("shape"), "fd_ruler_1d", "fd_ruler_2d", "fd_box_1d", "fd_box_2d", "radial_sd")
_SIZE = columns_of(["area_mm2"])[0]
_USUAL_LOG_AREA = 5.2
# Scaled so that two masses of CBIS-DDSM, taken at random, lie 1 apart.
_LIKENESS_WEIGHTS = {
    **dict.fromkeys(VECTOR_KEYS, 0.6),
    **dict.fromkeys(MARGIN_CHANCES, 0.72),
    **dict.fromkeys(SHAPE_CHANCES, 0.18),
    "network_malignant": 0.06,
}
_SIZE_WEIGHT = 0.3
_DESCRIBED_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Scaling:
    """Chosen features in SDs from a mean, cut off at `limit`. What is missing counts as average."""

    columns: list[int]
    mean: Array
    sd: Array
    limit: float

    @classmethod
    def fit(cls, features: Array, keys: tuple[str, ...] | list[str], limit: float) -> "Scaling":
        columns = columns_of(keys)
        values = np.ma.masked_invalid(_chosen(features, columns))
        mean = values.mean(axis=0).filled(0)
        sd = values.std(axis=0).filled(0)
        sd = np.where(sd > 1e-6, sd, 1)  # A constant feature is left as it is.
        return cls(columns, mean.astype(np.float32), sd.astype(np.float32), limit)

    def __call__(self, features: Array) -> Array:
        scaled = _chosen(features, self.columns)
        scaled -= self.mean
        scaled /= self.sd
        scaled[np.isnan(scaled)] = 0
        return np.clip(scaled, -self.limit, self.limit, out=scaled)


@dataclass(frozen=True, eq=False)
class Metric:
    """Places lesions so that a distance of 1 is typical of two taken at random."""

    scaling: Scaling
    weights: Array

    def __call__(self, features: Array) -> Array:
        return self.scaling(features) * self.weights


def title_of(metric: str) -> str:
    return METRICS.get(metric, metric.removeprefix(OWN))


def likeness_metric(*, sized: bool) -> Metric:
    """The same for every library, so that a bar means the same in all. Without `sized`, size does not count."""
    weights = dict(_LIKENESS_WEIGHTS)
    if sized:
        weights["area_mm2"] = _SIZE_WEIGHT
    mean = np.array([_USUAL_LOG_AREA if key == "area_mm2" else 0 for key in weights], np.float32)
    unscaled = Scaling(columns_of(list(weights)), mean=mean, sd=np.ones_like(mean), limit=np.inf)
    return Metric(unscaled, np.array(list(weights.values()), np.float32))


def as_described(features: Array, margins: Array) -> Array:
    """References' features, with each margin moved some way from the networks' guess to its own label, if it has one.

    A radiologist's word for a reference is better than a guess at it. A query's labels are never read.
    """
    columns = columns_of(MARGIN_CHANCES)
    shares = {text: word_shares(text, MARGINS) for text in set(margins)}
    labelled = np.array([shares[text] for text in margins], np.float32)
    pull = _DESCRIBED_SHARE * labelled.sum(axis=1, keepdims=True)
    described = features.copy()
    described[:, columns] += pull * (labelled - features[:, columns])
    return described


def paper_metric(features: Array) -> Metric:
    """Each of the 14 features counts alike over the library's mean +- 2 SD."""
    return _standardised(features, keys_of("paper"), limit=2)


def shape_metric(features: Array) -> Metric:
    return _standardised(features, list(SHAPE_KEYS), limit=4)


def _standardised(features: Array, keys: list[str], limit: float) -> Metric:
    scaling = Scaling.fit(features, keys, limit)
    variance = float(scaling(features).var(axis=0).sum()) if len(features) else 0
    typical_distance = np.sqrt(2 * (variance or len(keys)))
    return Metric(scaling, np.full(len(keys), 1 / typical_distance, np.float32))


def _chosen(features: Array, columns: list[int]) -> Array:
    values = features.take(columns, axis=-1)
    if _SIZE in columns:  # Sizes differ by ratios.
        size = columns.index(_SIZE)
        values[..., size] = np.log(values[..., size])
    return values

"""How well the features of film agree with those of FFDM."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array
from mammoview.stats.by_subject import FEWEST_SUBJECTS
from mammoview.stats.intervals import Estimate
from mammoview.stats.paired import Agreement, correlation

PLOTTED = (
    "DFAV",
    "DFVR",
    "SMAV",
    "SMVR",
    "AREA",
    "INTAV",
    "INTSD",
    "SHAPE",
    "diameter_mm",
    "compactness",
    "fd_ruler_1d",
    "conspicuity",
)
_LONGEST_TITLE = 52
_COLUMNS = (
    "Feature",
    "Film",
    "Film SD",
    "FFDM",
    "FFDM SD",
    "Correlation",
    "Sign test p",
    "Film − FFDM",
    "95 % from",
    "95 % to",
    "Lower limit",
    "Upper limit",
)


@dataclass(frozen=True, eq=False)
class PairedFeatures:
    meanings: Mapping[str, str]
    """By each feature's key, in the order of the columns."""
    film: Array
    """(sample, feature), as is `ffdm`."""
    ffdm: Array
    pair_keys: Sequence[str]
    """Each sample's pair."""
    subjects: Array
    origins: Sequence[str] = ()
    """How each sample's two regions were paired, where that may differ."""


def agreement(paired: PairedFeatures, *, title: str, table_number: int, text: str) -> tuple[Section, dict[str, Any]]:
    rows = []
    charts = []
    by_feature = {}
    for key, film, ffdm in zip(paired.meanings, paired.film.T, paired.ffdm.T):
        found = Agreement.of(film, ffdm, paired.subjects)
        film_mean, ffdm_mean = found.means
        film_sd, ffdm_sd = found.sds
        described = (film_mean, film_sd, ffdm_mean, ffdm_sd, found.correlation)
        rows.append((key, *described, found.p, found.bias, *found.bias_interval, *found.limits))
        by_feature[key] = asdict(found)
        if key in PLOTTED:
            charts.append(_scatter(key, paired.meanings[key], film, ffdm, paired))
            charts.append(_bland_altman(key, found, film, ffdm, paired))

    together = correlation(_standardised(paired.film).ravel(), _standardised(paired.ffdm).ravel())
    subject_count = len(set(paired.subjects))
    text += f" Subjects: {subject_count}. Each counts once in the means, the sign test and the interval."
    if subject_count < FEWEST_SUBJECTS:
        text += " They are too few for an interval or limits of agreement."
    if np.isfinite(together):
        text += f" Taken together, the features correlate at {together:.3f}."
    text += " No significant difference is not equivalence: read the limits of agreement too."
    sheet = Sheet(title.lower(), f"Table {table_number}. {title}", _COLUMNS, rows)
    return Section(title, text, [sheet], charts), {"correlation": together, "features": by_feature}


def as_cell(estimate: Estimate) -> Estimate | float:
    """One with no interval is shown as its value alone."""
    return estimate.value if np.isnan(estimate.low) else estimate


def _points(x: Array, y: Array, paired: PairedFeatures) -> list[Series]:
    """A series for each way in which the regions were paired."""
    origins = np.array(paired.origins if len(set(paired.origins)) > 1 else [""] * len(x))
    series = []
    for origin in sorted(set(origins.tolist())):
        rows = np.flatnonzero(origins == origin).tolist()
        series.append(Series(origin, x[rows], y[rows], Style.POINTS, keys=[paired.pair_keys[row] for row in rows]))
    return series


def _standardised(values: Array) -> Array:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)


def _scatter(key: str, meaning: str, film: Array, ffdm: Array, paired: PairedFeatures) -> Chart:
    both = np.concatenate([film, ffdm])
    series = [*_points(film, ffdm, paired), diagonal(both.min(), both.max())]
    title = f"{key}: {meaning.lower()}"
    return Chart(f"scatter_{key}", title[:_LONGEST_TITLE], "Film", "FFDM", series)


def _bland_altman(key: str, found: Agreement, film: Array, ffdm: Array, paired: PairedFeatures) -> Chart:
    means = (film + ffdm) / 2
    series = _points(means, film - ffdm, paired)
    for level in filter(np.isfinite, (found.bias, *found.limits)):
        series.append(Series("", [means.min(), means.max()], [level, level], Style.GUIDE))
    return Chart(f"bland_altman_{key}", f"{key}: Bland-Altman", "Mean of the two", "Film − FFDM", series)

"""How well the features of film agree with those of FFDM."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, Style, diagonal
from mammoview.model.arrays import Array
from mammoview.stats.paired import Agreement, correlation

_PLOTTED = ("DFAV", "DFVR", "SMAV", "SMVR", "AREA", "INTAV", "INTSD", "SHAPE")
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


def agreement(paired: PairedFeatures, *, title: str, table_number: int, text: str) -> tuple[Section, dict[str, Any]]:
    rows = []
    charts = []
    by_feature = {}
    for key, film, ffdm in zip(paired.meanings, paired.film.T, paired.ffdm.T):
        found = Agreement.of(film, ffdm)
        film_mean, ffdm_mean = found.means
        film_sd, ffdm_sd = found.sds
        rows.append(
            (key, film_mean, film_sd, ffdm_mean, ffdm_sd, found.correlation, found.p, found.bias, *found.limits)
        )
        by_feature[key] = asdict(found)
        if key in _PLOTTED:
            charts.append(_scatter(key, paired.meanings[key], film, ffdm, paired.pair_keys))
            charts.append(_bland_altman(key, found, film, ffdm, paired.pair_keys))

    together = correlation(_standardised(paired.film).ravel(), _standardised(paired.ffdm).ravel())
    text += (
        f" Taken together, the features correlate at {together:.3f}. No significant difference is not equivalence: "
        "read the limits of agreement too."
    )
    sheet = Sheet(title.lower(), f"Table {table_number}. {title}", _COLUMNS, rows)
    return Section(title, text, [sheet], charts), {"correlation": together, "features": by_feature}


def _standardised(values: Array) -> Array:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)


def _scatter(key: str, meaning: str, film: Array, ffdm: Array, pair_keys: Sequence[str]) -> Chart:
    both = np.concatenate([film, ffdm])
    series = [Series("", film, ffdm, Style.POINTS, keys=pair_keys), diagonal(both.min(), both.max())]
    title = f"{key}: {meaning.lower()}"
    return Chart(f"scatter_{key}", title[:_LONGEST_TITLE], "Film", "FFDM", series)


def _bland_altman(key: str, found: Agreement, film: Array, ffdm: Array, pair_keys: Sequence[str]) -> Chart:
    means = (film + ffdm) / 2
    series = [Series("", means, film - ffdm, Style.POINTS, keys=pair_keys)]
    for level in (found.bias, *found.limits):
        series.append(Series("", [means.min(), means.max()], [level, level], Style.GUIDE))
    return Chart(f"bland_altman_{key}", f"{key}: Bland-Altman", "Mean of the two", "Film − FFDM", series)

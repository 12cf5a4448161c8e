"""How alike a lesion's neighbours are to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mammoview.exchange.report import Chart, Section, Series, Sheet, Style
from mammoview.model.arrays import Array, Mask
from mammoview.retrieval.metrics import title_of
from mammoview.retrieval.references import References
from mammoview.retrieval.reliability import HeldOutAnswers
from mammoview.stats.intervals import mean_of

_REPORTED_RANKS = (1, 5, 10)


@dataclass(frozen=True, eq=False)
class _AtEachRank:
    precision: Array
    """(query, rank), as is `recall`."""
    recall: Array
    chance: float
    """The precision of references drawn at random."""


def likeness(
    library: References, voters: Mask, answers: Mapping[str, HeldOutAnswers]
) -> tuple[Section, dict[str, Any]]:
    """Precision and recall at k, where a neighbour is relevant if it shares the query's diagnosis, or its margin."""
    rows = []
    charts = []
    summary: dict[str, Any] = {}
    for label, words in (("diagnosis", library.diagnosis), ("margin", library.first_words("margin"))):
        curves = []
        for metric, held_out in answers.items():
            labelled = held_out.where(words[held_out.rows] != "")
            if not len(labelled):
                continue
            found = _at_each_rank(library, voters, words, labelled)
            last_rank = labelled.neighbours.shape[1]
            ranks = np.arange(1, last_rank + 1)
            curves.append(Series(title_of(metric), ranks, found.precision.mean(axis=0), Style.LINE_AND_POINTS))

            by_rank = {}
            for k in [*(rank for rank in _REPORTED_RANKS if rank < last_rank), last_rank]:
                precision = mean_of(found.precision[:, k - 1], library.owner[labelled.rows])
                recall = float(found.recall[:, k - 1].mean())
                by_rank[k] = {"precision": precision, "recall": recall, "chance": found.chance}
                rows.append([label, title_of(metric), k, precision, recall, found.chance])
            summary.setdefault(label, {})[metric] = by_rank
        if curves:
            curves.append(Series("chance", [1, last_rank], [found.chance, found.chance], Style.GUIDE))
            charts.append(
                Chart(f"precision_{label}", f"Neighbours that share the {label}", "k", "Precision at k", curves)
            )
    columns = ("Shares the", "Metric", "k", "Precision", "Recall", "Chance")
    sheet = Sheet("precision_recall", "Precision and recall at k", columns, rows)
    text = "Do the references look alike? A margin counts as shared if its first word is the same."
    return Section("Likeness", text, [sheet], charts), summary


def _at_each_rank(library: References, voters: Mask, words: Array, held_out: HeldOutAnswers) -> _AtEachRank:
    """`words` has each library row's label."""
    distinct_words, word = np.unique(words, return_inverse=True)
    distinct_owners, owner = np.unique(library.owner, return_inverse=True)
    query_word = word[held_out.rows]
    query_owner = owner[held_out.rows]

    # A query could have found any voter but its own patient's.
    own_counts = np.zeros((len(distinct_owners), len(distinct_words)))
    np.add.at(own_counts, (owner[voters], word[voters]), 1)
    other_counts = own_counts.sum(axis=0) - own_counts
    relevant = other_counts[query_owner, query_word]
    available = other_counts.sum(axis=1)[query_owner]

    is_hit = (held_out.neighbours >= 0) & (word[held_out.neighbours] == query_word[:, None])
    hits = np.cumsum(is_hit, axis=1)
    return _AtEachRank(
        precision=hits / np.arange(1, hits.shape[1] + 1),
        recall=hits / np.maximum(relevant, 1)[:, None],
        chance=float((relevant / np.maximum(available, 1)).mean()),
    )

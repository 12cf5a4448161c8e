"""Tier 2 of Akakin and Gurcan's search: from several query images to ranked whole cases, be they masses or slides."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from mammoview.model.arrays import Array


def rank_cases(
    lists: Sequence[Array], case_of: Array, members: Mapping[str, Sequence[int]], subtype_of: Array | None = None
) -> list[tuple[str, float]]:
    """Cases with their relevance, best first. `lists` holds each query image's neighbours, nearest first.

    An image scores in every list that holds it, more the higher it stands, and a case takes the mean of its images.
    With subtypes, a case also gains if its subtype is rare, and if that subtype holds much of the whole score.
    """
    totals: dict[str, float] = defaultdict(float)
    for rows in lists:
        for rank, row in enumerate(rows):
            totals[case_of[row]] += 1 - rank / len(rows)
    relevance = {case: total / len(members[case]) / len(lists) for case, total in totals.items()}
    if subtype_of is not None:
        subtype = {case: subtype_of[rows[0]] for case, rows in members.items()}
        sizes = Counter(subtype.values())
        held: dict[str, float] = defaultdict(float)
        for case, total in totals.items():
            held[subtype[case]] += total / sum(totals.values())
        for case in relevance:
            relevance[case] *= math.log(1 + len(members) / sizes[subtype[case]]) * held[subtype[case]]
    return sorted(relevance.items(), key=lambda ranked: -ranked[1])

"""Tier 2 of Akakin and Gurcan's search: from several query images to ranked groups of images.

A group is the views of one mass, or the fields of one slide.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from mammoview.model.arrays import Array


def rank_groups(
    neighbour_lists: Sequence[Array],
    group_of: Array,
    members: Mapping[str, Sequence[int]],
    subtype_of: Array | None = None,
) -> list[tuple[str, float]]:
    """Groups with their relevance, best first. Each list holds one query image's neighbours, nearest first.

    An image scores in every list that holds it, more the higher it stands, and a group takes the mean of its images.
    With subtypes, a group also gains if its subtype is rare, and if that subtype holds much of the whole score.
    """
    totals: dict[str, float] = defaultdict(float)
    for rows in neighbour_lists:
        for rank, row in enumerate(rows):
            totals[group_of[row]] += 1 - rank / len(rows)
    relevance = {group: total / len(members[group]) / len(neighbour_lists) for group, total in totals.items()}

    if subtype_of is not None:
        subtype = {group: subtype_of[rows[0]] for group, rows in members.items()}
        group_counts = Counter(subtype.values())
        score_shares: dict[str, float] = defaultdict(float)
        for group, total in totals.items():
            score_shares[subtype[group]] += total / sum(totals.values())
        for group in relevance:
            rarity = math.log(1 + len(members) / group_counts[subtype[group]])
            relevance[group] *= rarity * score_shares[subtype[group]]
    return sorted(relevance.items(), key=lambda item: -item[1])

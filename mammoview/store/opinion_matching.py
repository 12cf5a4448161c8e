"""Which of several readers' opinions on one image are of the same finding."""

from collections.abc import Sequence
from itertools import combinations

from mammoview.imaging.polygons import overlap
from mammoview.store.opinions import Opinion, may_be_one

_SHARED_NAME = 0.3
"""What it adds to a pair's Dice. Readers may have numbered their rows in another order, so a clear overlap wins."""
_BOTH_NAMES = 0.35
_OTHER_KIND = 0.5
"""What it leaves of a pair's Dice."""
_LAST_RESORT = 1e-9


def matched(opinions: Sequence[Opinion]) -> list[list[Opinion]]:
    """Each opinion is in one group, and no group has two of one reader. The best pairs are joined first."""
    pairs = [(first, second) for first, second in combinations(opinions, 2) if first.reader != second.reader]
    scores = {pair: _score(*pair, opinions) for pair in pairs}
    groups = {opinion: [opinion] for opinion in opinions}
    for first, second in sorted((pair for pair in pairs if scores[pair]), key=lambda pair: -scores[pair]):
        joined = groups[first] + groups[second]
        if len({opinion.reader for opinion in joined}) == len(joined):
            groups.update(dict.fromkeys(joined, joined))
    return [sorted(group, key=lambda one: one.reader) for opinion, group in groups.items() if opinion is group[0]]


def _score(first: Opinion, second: Opinion, everybodys: Sequence[Opinion]) -> float:
    """0 if they cannot be one finding. Any overlap counts, so that the worst contours do not drop out of the mean."""
    if first.given_row and first.given_row == second.given_row:
        return 2.0
    named = _by_name(first, second)
    if not may_be_one(first.kind, second.kind):
        return named
    if first.contour and second.contour:
        dice = overlap(first.contour, second.contour) if first.frame == second.frame else 0.0
        return named + (dice if first.kind == second.kind else _OTHER_KIND * dice)
    # With no contour and no name, only readers who each describe one lesion can be taken to mean the same.
    are_alone = sum(one.reader in (first.reader, second.reader) for one in everybodys) == 2
    return named or (_LAST_RESORT if are_alone else 0.0)


def _by_name(first: Opinion, second: Opinion) -> float:
    if first.frame != second.frame:
        return 0.0
    same_id = bool(first.name) and first.name == second.name
    same_lesion = bool(first.lesion) and first.lesion == second.lesion
    if same_id and same_lesion:
        return _BOTH_NAMES
    return _SHARED_NAME if same_id or same_lesion else 0.0

"""A consensus is known by its place. Its id changes with each revision or further reader, but its lesion stays."""

from collections.abc import Collection, Sequence

from mammoview.exchange.settled_file import Settled, SettledOutline
from mammoview.imaging.polygons import overlap
from mammoview.library.voting import SAME_LESION_DICE
from mammoview.model.contour import Contour
from mammoview.model.findings import CONSENSUS
from mammoview.store.approvals import RIVAL_DICE
from mammoview.store.entry import Entry
from mammoview.store.library import Rows
from mammoview.store.record_fields import CONSENSUS_PREFIX


def earlier_consensus(rows: Rows, entry: Entry, spoken_for: Collection[str]) -> Entry | None:
    """The entry of which this one is a later settling. Those that are `spoken_for` are other rows' lesions."""
    if entry.author != CONSENSUS:
        return None
    others = [other for other in rows.on_its_slice(entry) if _is_a_consensus(other)]
    return _closest(entry.contour, [other for other in others if other.id not in spoken_for])


def ended_among(entries: Sequence[Entry], holding: Sequence[SettledOutline]) -> list[Entry]:
    """Of one image's entries, each consensus that none of those that hold today goes on with."""
    ended = [entry for entry in entries if _is_a_consensus(entry)]
    for frame, contour in holding:
        if continued := _closest(contour, [entry for entry in ended if entry.frame == frame]):
            ended.remove(continued)
    return ended


def dismissed_among(entries: Sequence[Entry], settled: Settled) -> list[Entry]:
    """Of one image's entries, the readers' contours of places that were settled as no mass."""

    def best_dice(entry: Entry, outlines: Sequence[SettledOutline]) -> float:
        return max((overlap(entry.contour, contour) for frame, contour in outlines if frame == entry.frame), default=0)

    def is_dismissed(entry: Entry) -> bool:
        return best_dice(entry, settled.dismissed) > max(RIVAL_DICE, best_dice(entry, settled.masses))

    return [entry for entry in entries if entry.author and is_dismissed(entry)]


def is_at_a_removed_place(rows: Rows, entry: Entry) -> bool:
    """Whether it is a reader's contour, or a consensus, of a lesion that was removed by hand."""
    dice = [
        (overlap(contour, entry.contour), {author, entry.author})
        for author, contour in rows.removed_from_its_slice(entry)
        if entry.author or author == CONSENSUS
    ]
    if not any(score > (RIVAL_DICE if CONSENSUS in authors else SAME_LESION_DICE) for score, authors in dice):
        return False
    # Whoever removes one of two contours, and leaves the other in use, has kept the lesion.
    in_use = [other for other in rows.on_its_slice(entry) if not other.excluded]
    return not any(overlap(other.contour, entry.contour) > SAME_LESION_DICE for other in in_use)


def _is_a_consensus(entry: Entry) -> bool:
    """A curator who redraws a contour becomes its author, so its id counts too."""
    return entry.author == CONSENSUS or entry.id.startswith(CONSENSUS_PREFIX)


def _closest(contour: Contour, entries: Sequence[Entry]) -> Entry | None:
    """Of two contours of one mass, the one in use."""

    def rank(entry: Entry) -> tuple[bool, float]:
        dice = overlap(entry.contour, contour)
        return dice > SAME_LESION_DICE and not entry.excluded, dice

    return max((one for one in entries if overlap(one.contour, contour) > RIVAL_DICE), key=rank, default=None)

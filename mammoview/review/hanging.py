"""Which images of a case are shown together, and in what order."""

from dataclasses import dataclass

from mammoview.review.worklist import Case, View

_KINDS = ("mammogram", "tomosynthesis", "magnification")
_PAIRED_VIEWS = ("CC", "MLO")


@dataclass(frozen=True)
class Slot:
    view: View
    is_prior: bool = False


@dataclass(frozen=True)
class Hanging:
    """Slots from left to right. A right breast comes before its left, so that their chest walls meet."""

    family: str
    name: str
    slots: tuple[Slot, ...]


FAMILIES = {
    "four": "Four views",
    "cc": "CC pair",
    "mlo": "MLO pair",
    "breast": "One breast",
    "prior": "Current against prior",
    "single": "One image",
}


def hangings(case: Case, prior: Case | None = None) -> list[Hanging]:
    """The steps of a reading, leaving out those for which the case has no images. Every image is in at least one."""
    now = _by_position(case)
    before = _by_position(prior) if prior else {}
    steps = []

    def step(family: str, name: str, positions: list[tuple[str, str]], fewest: int) -> None:
        slots = tuple(Slot(now[position]) for position in positions if position in now)
        if len(slots) >= fewest:
            steps.append(Hanging(family, name, slots))

    every = [(side, view) for view in _PAIRED_VIEWS for side in "RL"]
    present = [position for position in every if position in now]
    crossed = len({side for side, _ in present}) == len({view for _, view in present}) == 2
    step("four", FAMILIES["four"], every, 2 if crossed else 3)
    for view in _PAIRED_VIEWS:
        step(view.lower(), f"{view} pair", [("R", view), ("L", view)], 2)
    if ("R", "") in now:
        step("four", "Both breasts", [("R", ""), ("L", "")], 2)
    for side, name in (("R", "Right breast"), ("L", "Left breast")):
        step("breast", name, [(side, view) for view in _PAIRED_VIEWS], 2)
    for position in (position for position in now if position in before):
        earlier = Slot(before[position], is_prior=True)
        current = Slot(now[position])
        slots = (earlier, current) if position[0] == "R" else (current, earlier)  # The prior hangs on the outside.
        steps.append(Hanging("prior", f"{' '.join(position)} against prior", slots))
    order = {position: index for index, position in enumerate(every)}
    for one in sorted(case.views, key=lambda one: order.get((one.header.side, one.header.view), len(order))):
        kind = "" if one.header.kind == _KINDS[0] else f" {one.header.kind}"
        steps.append(Hanging("single", (one.header.position or "Image") + kind, (Slot(one),)))
    return steps


def _by_position(case: Case) -> dict[tuple[str, str], View]:
    """Of several images in one position, the ordinary one that is meant for reading; of repeats, the last."""
    ranked = sorted(case.views, key=lambda view: (-_KINDS.index(view.header.kind), not view.header.for_processing))
    return {(view.header.side, view.header.view): view for view in ranked if view.header.side}

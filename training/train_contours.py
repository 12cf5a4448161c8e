"""Train resources/contours.onnx and resources/mass.onnx. See docs/training.md."""

import argparse
import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mammoview.detection.network import ContourNetwork
from mammoview.detection.planes import PLANES, SIDE
from mammoview.imaging import affine
from mammoview.imaging.onnx import Network
from mammoview.model.contour import Box, Contour
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import PlantedMass, make_view
from training.contour_examples import Example, draw, draw_pair, mass_logit_of
from training.contour_net import ContourNet, Shipped
from training.films import Film, cbis_films, cdd_films, masked_patients
from training.fitting import export, fit, forward
from training.generated import body_of, grown_places, planted_places
from training.mass_net import train_mass_net
from training.places import Place, ellipse, normal_places, touches_any

Pools = dict[str, list[Place]]

BATCH = 32
FIRST_SHARES = {"planted": 0.34, "grown": 0.2, "film": 0.18, "digital": 0.03, "phantom": 0.02, "normal": 0.23}
SECOND_SHARES = {
    "planted": 0.18,
    "grown": 0.09,
    "film": 0.3,
    "digital": 0.05,
    "phantom": 0.015,
    "normal": 0.225,
    "hard normal": 0.14,
}
_WIDENINGS = {"film": 0.65, "digital": 0.2}
"""Published outlines are looser than the network's. Those of CDD-CESM also take in the spicules."""
_HARD_FROM = -1.1
_PHANTOMS = 100
_MASS_WEIGHT = 0.6
_STEADINESS_WEIGHT = 3.0
_STEADY_SHARE = 0.6
_GENERATED = ("planted", "grown")
_GENERATED_WEIGHT = 0.2
"""Generated masses teach outlines well, but little about what tells a real mass from tissue."""


def first_pools(rng: np.random.Generator, films: list[Film]) -> Pools:
    """Real masses are only known by their boxes as yet."""
    pools: Pools = {name: [] for name in FIRST_SHARES}
    for film in films:
        for box in film.boxes:
            rough = Place(film.tissue, ellipse(box.centre, 0.88 * box.size), is_mass=True, exact=False, box=box)
            pools["digital" if film.digital else "film"].append(rough)
        for _ in range(3 if film.digital else 1):
            pools["normal"] += normal_places(rng, film.tissue, film.view, film.boxes)
            pools["planted"] += planted_places(rng, film.tissue, film.boxes, 8)
        pools["grown"] += grown_places(rng, film.tissue, film.boxes, 12)
    for _ in range(_PHANTOMS):
        view = str(rng.choice(["CC", "MLO"]))
        findings = [PlantedMass.random(rng) for _ in range(3)]
        phantom = make_view(rng, Anatomy.random(rng), "L", view, findings, pixel_mm=0.25)
        tissue = phantom.image().tissue
        masses = [body_of(whole) if labels.margin == "spiculated" else whole for whole, labels in phantom.masses]
        boxes = [contour.box for contour in masses]
        pools["phantom"] += [Place(tissue, contour, is_mass=True) for contour in masses]
        pools["normal"] += normal_places(rng, tissue, view, boxes)
    return pools


def second_pools(first: Pools, films: list[Film], first_network: Path) -> Pools:
    """The first network outlines the real masses from their boxes, and the normal places from a click.

    Those outlines are model-labelled. Normal places that it took for masses get a pool of their own.
    """
    labeller = ContourNetwork(first_network)
    judge = Network(first_network)
    pools = first | {"film": [], "digital": [], "normal": [], "hard normal": []}
    for name, widening in _WIDENINGS.items():
        for place in first[name]:
            core = next(labeller.from_box(place.tissue, place.box))
            pools[name].append(replace(place, contour=_towards(core, place.box, widening), exact=True))

    masses = {id(film.tissue): film.boxes for film in films}
    for place in first["phantom"]:
        masses.setdefault(id(place.tissue), []).append(place.contour.box)
    for place in first["normal"]:
        core = next(labeller.from_click(place.tissue, tuple(place.click)))
        if not touches_any(place.tissue, core.box, masses[id(place.tissue)]):
            is_hard = mass_logit_of(judge, place.tissue, core) > _HARD_FROM
            pools["hard normal" if is_hard else "normal"].append(replace(place, contour=core))
    return pools


def _towards(contour: Contour, box: Box, share: float) -> Contour:
    """Stretched that share of the way to the sides of the box."""
    filling = box.low + (contour.points - contour.box.low) * box.size / contour.box.size
    return Contour(contour.points + share * (filling - contour.points))


def batch_loss(
    net: ContourNet, rng: np.random.Generator, pools: Pools, shares: dict[str, float], *, paired: bool = False
) -> Tensor:
    """If `paired`, every place comes twice, and the two answers are drawn together."""
    names = rng.choice(list(shares), BATCH // 2 if paired else BATCH, p=list(shares.values()))
    places = [pools[name][rng.integers(len(pools[name]))] for name in names]
    if paired:
        names = names.repeat(2)
        examples = [example for place in places for example in draw_pair(rng, place)]
    else:
        examples = [draw(rng, place) for place in places]
    planes, target, weight, is_mass = (
        torch.from_numpy(np.array([getattr(example, name) for example in examples], np.float32))
        for name in ("planes", "inside", "weight", "is_mass")
    )
    logits, mass_logit = forward(net, planes.contiguous(memory_format=torch.channels_last))

    by_pixel = functional.binary_cross_entropy_with_logits(logits, target, weight)
    inside = logits.sigmoid() * weight
    target = target * weight
    dice = (2 * (inside * target).sum((1, 2)) + 1) / ((inside + target).sum((1, 2)) + 1)
    is_generated = torch.from_numpy(np.isin(names, _GENERATED)) & (is_mass > 0)
    place_weight = torch.where(is_generated, _GENERATED_WEIGHT, 1.0)
    by_place = functional.binary_cross_entropy_with_logits(mass_logit, 0.01 + 0.98 * is_mass, place_weight)
    loss = 2 * by_pixel + (1 - dice).mean() + _MASS_WEIGHT * by_place
    if paired:
        loss += _STEADINESS_WEIGHT * (_disagreement(logits.sigmoid(), examples) * is_mass[::2]).mean()
        loss += (mass_logit[::2].sigmoid() - mass_logit[1::2].sigmoid()).square().mean()
    return loss


def _disagreement(inside: Tensor, examples: list[Example]) -> Tensor:
    """For each pair, the share of its two outlines that is not common to both."""
    to_patch = affine.scaling(np.full(2, SIDE / 2), np.full(2, (SIDE - 1) / 2))  # PyTorch's grids run from -1 to 1.
    to_stored = [affine.compose(example.matrix, to_patch) for example in examples]
    onto_second = [affine.compose(affine.invert(other), one) for one, other in zip(to_stored[::2], to_stored[1::2])]
    first = inside[::2, None]
    second = inside[1::2, None]
    grid = functional.affine_grid(torch.from_numpy(np.array(onto_second, np.float32)), first.shape, align_corners=False)
    second = functional.grid_sample(second, grid, padding_mode="border", align_corners=False)
    return (first - second).abs().sum((1, 2, 3)) / ((first + second).sum((1, 2, 3)) + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cbis, cbis_fine and cdd")
    parser.add_argument("out", type=Path, help="a folder for the networks")
    parser.add_argument("--steps", type=int, nargs=4, default=(4000, 9000, 3000, 3000), help="for each stage")
    options = parser.parse_args()
    first_steps, second_steps, steadying_steps, mass_steps = options.steps
    options.out.mkdir(exist_ok=True)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)

    held_out = masked_patients(options.data)
    films = [film for film in (*cbis_films(options.data), *cdd_films(options.data)) if film.patient not in held_out]
    print(f"training on {len({film.patient for film in films})} patients", flush=True)
    net = ContourNet()
    example = torch.zeros(1, PLANES, SIDE, SIDE)

    pools = first_pools(rng, films)
    fit(net, partial(batch_loss, net, rng, pools, FIRST_SHARES), first_steps, rate=3e-3, encoder_rate=8e-4)
    export(Shipped(net), example, options.out / "first.onnx")

    pools = second_pools(pools, films, options.out / "first.onnx")
    print({name: len(pool) for name, pool in pools.items()}, flush=True)
    fit(net, partial(batch_loss, net, rng, pools, SECOND_SHARES), second_steps, rate=2e-3, encoder_rate=6e-4)
    accurate = copy.deepcopy(net.state_dict())
    steadying = partial(batch_loss, net, rng, pools, SECOND_SHARES, paired=True)
    fit(net, steadying, steadying_steps, rate=4e-4, encoder_rate=1.5e-4)
    # Steadiness costs some overlap. Weights part of the way between the two keep most of both.
    steady = net.state_dict()
    net.load_state_dict({key: accurate[key].float().lerp(steady[key].float(), _STEADY_SHARE) for key in steady})
    export(Shipped(net), example, options.out / "contours.onnx")

    export(train_mass_net(rng, pools, mass_steps), example, options.out / "mass.onnx")


if __name__ == "__main__":
    main()

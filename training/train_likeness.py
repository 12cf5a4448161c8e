"""Train resources/likeness-*.onnx, and write the roster of their patients. See docs/training.md."""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.linalg import orthogonal_procrustes
from torch import Tensor
from torch.nn import functional

from mammoview.exchange.tables import write_table
from mammoview.features import training_patients
from mammoview.features.likeness_planes import NETWORKS, PLANES, SIDE
from mammoview.model.arrays import Array
from training.films import likeness_fold, records_of
from training.fitting import export, fit, forward
from training.likeness_examples import View, draw, targets, view_of
from training.likeness_net import HEADS, LikenessNet, Shipped

_PAIRS = 24
_OTHER_VIEW = 0.9
_TEMPERATURE = 0.1
_WEIGHTS = {"malignant": 1.0, "margin": 1.2, "shape": 0.3, "category": 0.5, "alike": 0.5}


def batch_loss(net: LikenessNet, rng: np.random.Generator, masses: list[list[View]]) -> Tensor:
    """Each mass comes twice: as its two views, or as two versions of one. Their vectors are drawn together."""
    views = []
    for index in rng.choice(len(masses), _PAIRS, replace=False):
        own = masses[index]
        first = rng.integers(len(own))
        second = (first + 1) % len(own) if rng.random() < _OTHER_VIEW else first
        views += [own[first], own[second]]
    planes = torch.from_numpy(np.stack([draw(rng, view) for view in views]))
    outputs, vectors = forward(net, planes)
    predicted = dict(zip(HEADS, outputs.split(list(HEADS.values()), 1)))
    wanted = [targets(view.labels) for view in views]
    truth = {head: torch.from_numpy(np.array([one[head] for one in wanted], np.float32)) for head in HEADS}

    proven = truth["malignant"].isfinite()
    rated = truth["category"].isfinite()
    similarities = (vectors @ vectors.T / _TEMPERATURE).fill_diagonal_(-1e4)
    partners = torch.arange(len(views)) ^ 1  # Swaps 0 with 1, 2 with 3, and so on.
    losses = {
        "malignant": functional.binary_cross_entropy_with_logits(
            predicted["malignant"][proven], 0.05 + 0.9 * truth["malignant"][proven]
        ),
        "margin": functional.cross_entropy(predicted["margin"], truth["margin"], label_smoothing=0.1),
        "shape": functional.cross_entropy(predicted["shape"], truth["shape"], label_smoothing=0.1),
        "category": functional.mse_loss(predicted["category"][rated], truth["category"][rated]),
        "alike": functional.cross_entropy(similarities, partners),
    }
    return sum(_WEIGHTS[name] * loss for name, loss in losses.items())


def train(views: list[View], seed: int, steps: int, rate: float = 3e-4) -> LikenessNet:
    torch.manual_seed(seed)
    masses = defaultdict(list)
    for view in views:
        masses[view.patient, view.mass].append(view)
    net = LikenessNet()
    loss = partial(batch_loss, net, np.random.default_rng(seed), list(masses.values()))
    fit(net, loss, steps, rate=1e-3, encoder_rate=rate)
    return net


def rotations_to_one_space(nets: list[LikenessNet], views: list[View]) -> list[Array]:
    """For each network, the rotation that best lays its vectors on the others', so that they can be averaged.

    Each is fitted on the network's own training patients alone.
    """
    rng = np.random.default_rng(0)
    planes = torch.from_numpy(np.stack([draw(rng, view) for view in views]))
    with torch.no_grad():
        vectors = [torch.cat([forward(net, part)[1] for part in planes.split(64)]).numpy() for net in nets]
    folds = np.array([likeness_fold(view.patient) for view in views])
    common = vectors[0]
    for _ in range(10):
        rotations = [
            orthogonal_procrustes(own[folds != fold], common[folds != fold])[0] for fold, own in enumerate(vectors)
        ]
        common = np.mean([own @ rotation for own, rotation in zip(vectors, rotations)], axis=0)
    return rotations


def write_networks(nets: list[LikenessNet], views: list[View], out: Path) -> None:
    for fold, (net, rotation) in enumerate(zip(nets, rotations_to_one_space(nets, views))):
        export(Shipped(net, rotation), torch.zeros(1, PLANES, SIDE, SIDE), out / f"likeness-{fold}.onnx")
    roster = {
        (view.patient, likeness_fold(view.patient), training_patients.fingerprint(view.crop.breast)) for view in views
    }
    write_table(out / training_patients.RESOURCE, ("patient", "fold", "film"), sorted(roster))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a lesion table of CBIS-DDSM masses at full detail")
    parser.add_argument("out", type=Path, help="a folder for the networks and the roster")
    parser.add_argument("--steps", type=int, default=600, help="for each network")
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    views = [view_of(record) for record in records_of(options.table)]
    nets = [
        train([view for view in views if likeness_fold(view.patient) != fold], fold, options.steps)
        for fold in range(NETWORKS)
    ]
    write_networks(nets, views, options.out)


if __name__ == "__main__":
    main()

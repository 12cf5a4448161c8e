"""Train resources/contours.onnx. See docs/training.md.

Patients who have a published mask are left out altogether, as backgrounds too, so their masks are a fair test.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from contour_examples import Example, draw, grown_examples, planted_examples, real_example
from polar_net import PolarNet, export, fit, forward
from torch import Tensor, nn
from torch.nn import functional

from mammoview.detection.network import ContourNetwork
from mammoview.detection.polar import ANGLES, CHANNELS, RADII
from mammoview.exchange.lesion_table import Record, read_lesion_table
from mammoview.phantoms.breast import Anatomy
from mammoview.phantoms.cases import make_view

BATCH = 32


def batch_loss(net: nn.Module, rng: np.random.Generator, pools: list[list[Example]], shares: list[float]) -> Tensor:
    chosen = [pools[index] for index in rng.choice(len(pools), BATCH, p=shares)]
    drawn = [draw(rng, pool[rng.integers(len(pool))]) for pool in chosen]
    planes, target, area = (torch.from_numpy(np.stack(part)) for part in zip(*drawn))
    logits, area = forward(net, planes), area[:, None]
    inside = logits.sigmoid()
    dice = 2 * (inside * target * area).sum((1, 2)) / ((inside + target) * area).sum((1, 2)).clamp(min=1)
    return 2 * functional.binary_cross_entropy_with_logits(logits, target) + 0.6 * (1 - dice).mean()


def planted_pool(rng: np.random.Generator, records: list[Record]) -> list[Example]:
    boxes = defaultdict(list)
    for record in records:
        boxes[record.image].append(record.box)
    pool = []
    for record in {record.image: record for record in records}.values():
        tissue = record.open().read().tissue
        for _ in range(2):
            pool += planted_examples(rng, tissue, boxes[record.image], 8)
    for _ in range(120):
        phantom = make_view(rng, Anatomy.random(rng), "L", str(rng.choice(["CC", "MLO"])), pixel_mm=0.25)
        pool += planted_examples(rng, phantom.image().tissue, [], 10)
    return pool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a lesion table of CBIS-DDSM masses, with a box in every row")
    parser.add_argument("out", type=Path, help="a folder for the networks")
    parser.add_argument("--steps", type=int, nargs=2, default=(14000, 4000), help="for each of the two stages")
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)

    records = [record for record in read_lesion_table(options.table) if isinstance(record, Record)]
    held_out = {record.patient for record in records if record.mask}
    records = [record for record in records if record.patient not in held_out]
    print(f"training on {len({record.patient for record in records})} patients", flush=True)
    net, example = PolarNet(CHANNELS), torch.zeros(1, CHANNELS, ANGLES, RADII)
    compiled = torch.compile(net.to(memory_format=torch.channels_last))

    grown = []
    for record in records:
        others = [other.box for other in records if other.image == record.image]
        grown += grown_examples(rng, record.open().read().tissue, others, 14)
    generated = [planted_pool(rng, records), grown]
    print(*map(len, generated), "planted and grown masses", flush=True)

    first = options.out / "first.pt"
    if not first.exists():
        fit(compiled, partial(batch_loss, rng=rng, pools=generated, shares=[0.7, 0.3]), options.steps[0], 4e-3)
        torch.save(net.state_dict(), first)
    net.load_state_dict(torch.load(first))
    export(net, example, first.with_suffix(".onnx"))

    # The first network outlines the real masses from their boxes. From those model-labelled contours the second
    # learns what a real mass looks like, which it needs most when it has only a click.
    labeller, real = ContourNetwork(first.with_suffix(".onnx")), []
    for record in records:
        tissue = record.open().read().tissue
        box = record.box.grown(-0.06 * record.box.size)  # The set's boxes are loose.
        real.append(real_example(tissue, next(labeller.from_box(tissue, box))))
    second = partial(batch_loss, rng=rng, pools=[*generated, real], shares=[0.55, 0.25, 0.2])
    fit(compiled, second, options.steps[1], 1.5e-3)
    export(net, example, options.out / "contours.onnx")
    torch.save(net.state_dict(), options.out / "contours.pt")


if __name__ == "__main__":
    main()

"""The network that only tells a mass from normal tissue, and its training."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoview.detection.planes import SIDE, context_field, diameter_of, input_planes
from mammoview.imaging.patch import Patch
from mammoview.model.arrays import Array
from training.augmenting import calcified, random_axes, retoned
from training.fitting import fit, forward, pretrained_encoder, widened_stem
from training.places import Place

_BATCH = 48
_SHARES = {"film": 0.35, "digital": 0.05, "phantom": 0.02, "planted": 0.05, "normal": 0.26, "hard normal": 0.27}
_UNPROMPTED_PLANES = 4
_WIDTH = 320
_ENLARGED = 0.1
_CALCIFIED = 0.12
_RETONED = 0.7


class MassNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = pretrained_encoder(drop_path=0.15)
        self.encoder.stem[0] = widened_stem(self.encoder.stem[0], _UNPROMPTED_PLANES)
        self.is_mass = nn.Linear(2 * _WIDTH, 1)
        nn.init.zeros_(self.is_mass.weight)

    def forward(self, planes: Tensor) -> Tensor:
        """(example, 1): the logit that the patch's middle is a mass."""
        features = self.encoder.forward_features(planes[:, :_UNPROMPTED_PLANES])
        whole = self.encoder.head.norm(features.mean((2, 3), keepdim=True))
        middle = self.encoder.head.norm(features[:, :, 1:2, 1:2])
        return self.is_mass(torch.cat([whole, middle], 1).flatten(1))


def train_mass_net(rng: np.random.Generator, pools: dict[str, list[Place]], steps: int) -> MassNet:
    net = MassNet()
    fit(net, partial(_batch_loss, net, rng, pools), steps, rate=1e-3, encoder_rate=3e-4)
    return net


def _batch_loss(net: MassNet, rng: np.random.Generator, pools: dict[str, list[Place]]) -> Tensor:
    names = rng.choice(list(_SHARES), _BATCH, p=list(_SHARES.values()))
    places = [pools[name][rng.integers(len(pools[name]))] for name in names]
    planes = torch.from_numpy(np.stack([_draw(rng, place) for place in places]))
    is_mass = torch.tensor([float(place.is_mass) for place in places])
    (logits,) = forward(lambda batch: [net(batch)], planes)
    return functional.binary_cross_entropy_with_logits(logits[:, 0], 0.01 + 0.98 * is_mass)


def _draw(rng: np.random.Generator, place: Place) -> Array:
    xy = place.tissue.spacing.xy
    diameter_mm = diameter_of(place.contour.area * xy.prod())
    zoom = rng.uniform(1.3, 2.5) if rng.random() < _ENLARGED else rng.lognormal(0, 0.15)
    field_mm = context_field(zoom * diameter_mm * rng.lognormal(0, 0.18))
    centre = place.contour.centroid + rng.normal(0, 0.06 * diameter_mm, 2) / xy
    values = Patch.of(place.tissue, centre, field_mm / zoom, SIDE, random_axes(rng, 0.06)).values
    pixel_mm = field_mm / SIDE
    if rng.random() < _CALCIFIED:
        values = calcified(rng, values, np.full(2, SIDE / 2), pixel_mm)
    if rng.random() < _RETONED:
        values = retoned(rng, values, pixel_mm)
    return input_planes(values, pixel_mm)

"""The pretrained encoder with heads for a mass's labels, and for a vector in which near means alike."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoview.features.likeness_planes import VECTOR_SIZE
from mammoview.model.arrays import Array
from mammoview.model.labels import MARGINS, SHAPES
from training.fitting import pretrained_encoder

_WIDTH = 320
HEADS = {"malignant": 1, "margin": len(MARGINS), "shape": len(SHAPES), "category": 1}


class LikenessNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = pretrained_encoder(drop_path=0.1)
        grey_stem = self.encoder.stem[0]
        stem = nn.Conv2d(2, grey_stem.out_channels, 4, stride=4)
        with torch.no_grad():
            stem.weight[:] = torch.cat([0.7 * grey_stem.weight, 0.15 * grey_stem.weight], 1)
            stem.bias[:] = grey_stem.bias
        self.encoder.stem[0] = stem
        self.labels = nn.Sequential(nn.Dropout(0.2), nn.Linear(_WIDTH + 1, sum(HEADS.values())))
        self.hidden = nn.Sequential(nn.Linear(_WIDTH + 1, 256), nn.GELU())
        self.vector = nn.Linear(256, VECTOR_SIZE)
        nn.init.zeros_(self.labels[1].weight)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The heads' outputs in the order of `HEADS`, and the vector, of unit length."""
        log_size = planes[:, 2, :1, 0]
        features = torch.cat([self.encoder(planes[:, :2]), 8 * log_size], 1)
        return self.labels(features), functional.normalize(self.vector(self.hidden(features)).float(), dim=1)


class Shipped(nn.Module):
    """One row of outputs, in the order of `catalogue.LIKENESS_KEYS`, with the vector turned into the common space."""

    def __init__(self, net: LikenessNet, rotation: Array) -> None:
        super().__init__()
        self.net = net
        self.register_buffer("rotation", torch.from_numpy(rotation).float())

    def forward(self, planes: Tensor) -> Tensor:
        outputs, vector = self.net(planes)
        malignant, margin, shape, category = outputs.split(list(HEADS.values()), 1)
        return torch.cat([malignant, category, margin.softmax(1), shape.softmax(1), vector @ self.rotation], 1)

"""A U-Net on the first three stages of the pretrained encoder, with a head that says whether there is a mass."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoview.detection.planes import PLANES
from training.fitting import pretrained_encoder, widened_stem

_ENCODER_WIDTHS = (40, 80, 160)
_DECODER_WIDTHS = (24, 48, 64)


def _convolution(inputs: int, outputs: int, size: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class ContourNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pretrained = pretrained_encoder(drop_path=0.1)
        grey_stem, stem_norm = pretrained.stem
        self.stem = widened_stem(grey_stem, PLANES)
        self.encoder = nn.ModuleList([nn.Sequential(stem_norm, pretrained.stages[0]), *pretrained.stages[1:3]])
        # The prompt also enters the deeper stages, so that it need not be carried through weights made for pictures.
        self.prompts = nn.ModuleList(nn.Conv2d(PLANES, width, 1) for width in _ENCODER_WIDTHS[:2])

        fine, middle, coarse = _DECODER_WIDTHS
        self.coarse = _convolution(_ENCODER_WIDTHS[2], coarse, 1)
        self.middle = nn.Sequential(
            _convolution(coarse + _ENCODER_WIDTHS[1], middle, 1), _convolution(middle, middle, 3)
        )
        self.fine = nn.Sequential(_convolution(middle + _ENCODER_WIDTHS[0], fine, 1), _convolution(fine, fine, 3))
        self.inside = nn.Conv2d(fine, 4, 3, padding=1)
        self.mass_features = _convolution(_ENCODER_WIDTHS[2], 96, 1)
        self.is_mass = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * 96, 1))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits: that each pixel, at half the input's size, is in the mass, and that there is one."""
        first = self.encoder[0](self.stem(planes))
        second = self.encoder[1](first + self.prompts[0](functional.avg_pool2d(planes, 4)))
        third = self.encoder[2](second + self.prompts[1](functional.avg_pool2d(planes, 8)))

        decoded = self.middle(torch.cat([_doubled(self.coarse(third)), second], 1))
        decoded = self.fine(torch.cat([_doubled(decoded), first], 1))
        inside = functional.pixel_shuffle(self.inside(decoded), 2)[:, 0]

        features = self.mass_features(third)
        pooled = torch.cat([features.mean((2, 3)), features[:, :, 2:4, 2:4].mean((2, 3))], 1)
        return inside, self.is_mass(pooled)[:, 0]


class Shipped(nn.Module):
    """One row of outputs: the pixels, and last the mass."""

    def __init__(self, net: ContourNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, planes: Tensor) -> Tensor:
        inside, is_mass = self.net(planes)
        return torch.cat([inside.flatten(1), is_mass[:, None]], 1)


def _doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2.0, mode="bilinear")

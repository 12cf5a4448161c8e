"""A small U-Net over (angle, radius) that wraps round in angle, and the loop that fits it."""

import copy
import itertools
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, 3, stride, padding=(0, 1), bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
        )

    def forward(self, planes: Tensor) -> Tensor:
        return super().forward(torch.cat([planes[:, :, -1:], planes, planes[:, :, :1]], 2))


class PolarNet(nn.Module):
    def __init__(self, channels: int, widths: tuple[int, ...] = (16, 48, 96, 128)) -> None:
        super().__init__()
        self.first = Conv(channels, widths[0])
        pairs = list(itertools.pairwise(widths))
        self.down = nn.ModuleList(nn.Sequential(Conv(a, b, 2), Conv(b, b)) for a, b in pairs)
        self.ring = nn.Sequential(nn.Conv2d(widths[-1], widths[-1], (1, 5), padding=(0, 2)), nn.ReLU(True))
        self.whole = nn.Conv2d(widths[-1], widths[-1], 1)
        self.middle = Conv(widths[-1], widths[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(pairs))
        self.up = nn.ModuleList(Conv(a, a) for a, _ in reversed(pairs))
        self.last = nn.Conv2d(widths[0], 1, 1)

    def forward(self, planes: Tensor) -> Tensor:
        skips = [self.first(planes)]
        for down in self.down:
            skips.append(down(skips[-1]))
        deep = skips.pop()
        # Each ray learns what the others see at the same radius, which is what settles the size.
        ring = self.ring(deep.mean(2, keepdim=True))
        # Repeated, not broadcast: OpenCV cannot broadcast onto the output of a convolution.
        ring = ring + self.whole(ring.mean(3, keepdim=True).repeat(1, 1, 1, 8))
        deep = deep + self.middle(deep + ring.repeat(1, 1, 8, 1))
        for narrow, up in zip(self.narrow, self.up):
            deep = up(functional.interpolate(narrow(deep), scale_factor=2.0) + skips.pop())
        return self.last(deep)[:, 0]


def fit(net: nn.Module, batch_loss: Callable[[nn.Module], Tensor], steps: int, rate: float) -> None:
    net.train().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(net.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.08)
    started, recent = time.monotonic(), 0.0
    for step in range(1, steps + 1):
        loss = batch_loss(net)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        recent += loss.item()
        if step % 250 == 0:
            print(f"step {step}/{steps}  loss {recent / 250:.4f}  {time.monotonic() - started:.0f} s", flush=True)
            recent = 0.0


def forward(net: nn.Module, planes: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        return net(planes.contiguous(memory_format=torch.channels_last)).float()


def export(net: nn.Module, example: Tensor, path: Path) -> None:
    plain = copy.deepcopy(net).eval().to(memory_format=torch.contiguous_format)
    torch.onnx.export(plain, (example,), path, input_names=["planes"], opset_version=17, dynamo=False)

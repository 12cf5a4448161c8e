"""The pretrained encoder, the loop that fits a network, and its export."""

import copy
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import timm
import torch
from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn

ENCODER = "convnext_atto.d2_in1k"
"""ConvNeXt (Liu and others 2022), as trained on ImageNet by Ross Wightman for timm; Apache 2.0."""
_REPORT_EVERY = 250
_SMALLEST_PACKED = 1024


def pretrained_encoder(drop_path: float) -> nn.Module:
    """For grey pictures, without its classifier."""
    return timm.create_model(ENCODER, pretrained=True, in_chans=1, num_classes=0, drop_path_rate=drop_path)


def widened_stem(grey_stem: nn.Conv2d, planes: int) -> nn.Conv2d:
    """For more planes than the grey one. The others start faint, so that the pretrained features survive."""
    stem = nn.Conv2d(planes, grey_stem.out_channels, 4, stride=4)
    with torch.no_grad():
        stem.weight *= 0.1
        stem.weight[:, :1] = grey_stem.weight
        stem.bias[:] = grey_stem.bias
    return stem


def fit(net: nn.Module, batch_loss: Callable[[], Tensor], steps: int, rate: float, encoder_rate: float) -> None:
    """`net.encoder` is pretrained, and learns at a rate of its own."""
    net.train().to(memory_format=torch.channels_last)
    groups = []
    for name, parameter in net.named_parameters():
        own_rate = encoder_rate if name.startswith("encoder.") else rate
        groups.append({"params": [parameter], "lr": own_rate, "weight_decay": 0.05 if parameter.ndim > 1 else 0.0})
    optimiser = torch.optim.AdamW(groups, fused=True)
    peaks = [group["lr"] for group in groups]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peaks, steps, pct_start=0.1, cycle_momentum=False)
    started = time.monotonic()
    losses = []
    for step in range(1, steps + 1):
        loss = batch_loss()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % _REPORT_EVERY == 0:
            recent = np.mean(losses[-_REPORT_EVERY:])
            print(f"step {step}/{steps}  loss {recent:.4f}  {time.monotonic() - started:.0f} s", flush=True)
    net.eval()


def forward(net: nn.Module, *inputs: Tensor) -> list[Tensor]:
    """In bfloat16, which is about twice as fast on processors that have it."""
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return [output.float() for output in net(*inputs)]


class _BlockOfProducts(nn.Module):
    """A ConvNeXt block whose 1x1 convolutions are matrix products. OpenCV runs that a third faster."""

    def __init__(self, block: ConvNeXtBlock) -> None:
        super().__init__()
        widen = block.mlp.fc1
        narrow = block.mlp.fc2
        self.depthwise = block.conv_dw
        self.norm = nn.LayerNorm(widen.in_channels, block.norm.eps)
        self.norm.load_state_dict(block.norm.state_dict())
        self.widen = nn.Linear(widen.in_channels, widen.out_channels)
        self.widen.load_state_dict({"weight": widen.weight.flatten(1), "bias": widen.bias})
        self.narrow = nn.Linear(narrow.in_channels, narrow.out_channels)
        scaled = {"weight": narrow.weight.flatten(1) * block.gamma[:, None], "bias": narrow.bias * block.gamma}
        self.narrow.load_state_dict(scaled)

    def forward(self, planes: Tensor) -> Tensor:
        by_pixel = self.norm(self.depthwise(planes).permute(0, 2, 3, 1))
        return planes + self.narrow(nn.functional.gelu(self.widen(by_pixel))).permute(0, 3, 1, 2)


def export(net: nn.Module, example: Tensor, path: Path) -> None:
    """As ONNX with one input and one output. The large weights are stored in 16 bits.

    OpenCV widens them as it loads. Strict ONNX wants a Cast after each, but OpenCV would then widen them on every run.
    """
    plain = copy.deepcopy(net).eval().to(memory_format=torch.contiguous_format)
    for name, module in list(plain.named_modules()):
        if isinstance(module, ConvNeXtBlock):
            plain.set_submodule(name, _BlockOfProducts(module))
    torch.onnx.export(plain, (example,), path, input_names=["planes"], opset_version=17, dynamo=False)
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        weights = onnx.numpy_helper.to_array(tensor)
        if weights.dtype == np.float32 and weights.size >= _SMALLEST_PACKED:
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights.astype(np.float16), tensor.name))
    onnx.save(model, path)

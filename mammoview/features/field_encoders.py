"""What turns a microscopy field into a vector: the built-in measures, or a pretrained network."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from mammoview.features import histology
from mammoview.features.vision_transformer import VisionTransformer
from mammoview.model.arrays import Array
from mammoview.model.errors import FileError, blaming

_RECIPE = 1
"""Raise it when the same weights would give a field another vector."""


class FieldEncoder(Protocol):
    """Two vectors can be compared only if both the name and the version of their encoders agree."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    def vector(self, picture: Array) -> Array:
        """Of an 8-bit RGB field that has been shrunk."""


@dataclass(frozen=True)
class BuiltInEncoder:
    name: str = "built-in"
    version: str = str(histology.VERSION)

    def vector(self, picture: Array) -> Array:
        return histology.field_vector(picture)


@dataclass(frozen=True)
class HubModel:
    """One file of weights at one commit of a repository on the Hugging Face hub."""

    name: str
    title: str
    repository: str
    revision: str
    file: str
    size: int
    sha256: str
    licence: str
    citation: str
    heads: int


BUILT_IN = BuiltInEncoder()
PRETRAINED = HubModel(
    name="dinov2-small",
    title="DINOv2-small",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    file="model.safetensors",
    size=88_249_960,
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    licence="Apache License 2.0",
    citation="Oquab and others 2023, Meta AI",
    heads=6,
)


@dataclass(frozen=True)
class PretrainedEncoder:
    """It is light to send to a worker process, which reads the weights when it first needs them."""

    model: HubModel
    weights: Path

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def version(self) -> str:
        return f"{self.model.sha256[:12]}.{_RECIPE}"

    def load(self) -> VisionTransformer:
        return _network(self.model, self.weights)

    def vector(self, picture: Array) -> Array:
        return self.load().vector(picture)


@lru_cache(maxsize=1)
def _network(model: HubModel, weights: Path) -> VisionTransformer:
    from safetensors.numpy import load

    with blaming(weights, "cannot be read"):
        content = weights.read_bytes()
    if hashlib.sha256(content).hexdigest() != model.sha256:
        raise FileError(weights, "is damaged; get the encoder again")
    return VisionTransformer(load(content), model.heads)

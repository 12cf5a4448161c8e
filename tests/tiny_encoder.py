"""A made-up encoder with DINOv2's layout, and a hub on loopback that has it."""

import hashlib
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from safetensors.numpy import save

from mammoview.features import field_encoders
from tests import servers

WIDTH = 8
HEADS = 2


def weights(seed=0):
    """Two layers, patches of 56 pixels, and positions learned on a grid of 7 by 7."""
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 50, WIDTH),
        "embeddings.patch_embeddings.projection.weight": (WIDTH, 3, 56, 56),
        "embeddings.patch_embeddings.projection.bias": (WIDTH,),
        "layernorm.weight": (WIDTH,),
        "layernorm.bias": (WIDTH,),
    }
    square = ("attention.attention.query", "attention.attention.key", "attention.attention.value")
    parts = dict.fromkeys((*square, "attention.output.dense"), (WIDTH, WIDTH))
    parts |= {"norm1": (WIDTH,), "norm2": (WIDTH,), "mlp.fc1": (4 * WIDTH, WIDTH), "mlp.fc2": (WIDTH, 4 * WIDTH)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part, shape in parts.items():
            shapes |= {f"{layer}.{part}.weight": shape, f"{layer}.{part}.bias": shape[:1]}
        shapes |= {f"{layer}.layer_scale{number}.lambda1": (WIDTH,) for number in (1, 2)}
    rng = np.random.RandomState(seed)  # Its numbers are the same in every release of NumPy.
    made = {name: rng.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    made["embeddings.patch_embeddings.projection.weight"] /= 50
    return made


def picture():
    """Waves in three colours, which show any slip in cropping, resizing or the order of pixels."""
    y, x = np.mgrid[:230, :350]
    waves = [np.sin(x / 9 + y / 31), np.cos(x * y / 4000), np.sin(y / 5) * np.cos(x / 40)]
    return (127.5 + 127 * np.dstack(waves)).astype(np.uint8)


def pin(monkeypatch, seed=0):
    """Make it the model that the program wants. Returns its file's bytes."""
    content = save(weights(seed))
    checksum = hashlib.sha256(content).hexdigest()
    model = replace(field_encoders.PRETRAINED, size=len(content), sha256=checksum, heads=HEADS)
    monkeypatch.setattr(field_encoders, "PRETRAINED", model)
    return content


@contextmanager
def hub(content, requests, *, break_at=None, ranges=True):
    """Notes each request's path and headers. The first answer breaks off after `break_at` bytes."""

    def reply(request):
        requests.append((request.path, dict(request.headers)))
        asked = request.headers["Range"] if ranges else None
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
        end = break_at if len(requests) == 1 else None
        request.send(content[start:end], 206 if asked else 200, length=len(content) - start)

    with servers.serving(reply, path="") as served:
        yield served

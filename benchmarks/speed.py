"""Times mammoview beside its peers, and exits non-zero if a target is missed. Run it on idle cores."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import cv2
import numpy as np

from benchmarks import holds, inputs, throughput
from benchmarks.asking import ask, stall
from benchmarks.scoring import Figure, against, run, seconds
from mammoview.features import texture
from mammoview.imaging.files import ImageFile, read_image
from mammoview.imaging.masks import fill
from mammoview.model.contour import Contour
from mammoview.model.errors import FileError
from mammoview.phantoms.cases import Phantom
from mammoview.retrieval.measured import measure_on

_PEERS = [".venv-peers/bin/python", "benchmarks/peers.py"]
_PROBES = [sys.executable, "-m", "benchmarks.probes"]


def decoding(scratch: Path) -> Iterator[Figure]:
    for name, title, target in (
        ("jpeg-7", "Lossless JPEG, 7 MP", 3),
        ("j2k-6", "JPEG 2000, 6 MP", 1.7),
        ("j2k-26", "JPEG 2000, 26 MP", 1.7),
    ):
        path = inputs.image_file(scratch, name)
        plugin, theirs = min(ask(_PEERS, "decode", path).items(), key=lambda pair: pair[1])
        yield against(
            f"{title}: file to displayable",
            seconds(lambda path=path: read_image(path).render()),
            theirs,
            f"pydicom+{plugin}",
            target,
        )
        if name.startswith("j2k"):
            yield against(
                f"{title}: first picture",
                seconds(lambda path=path: ImageFile(path).read_reduced().render()),
                theirs,
                f"pydicom+{plugin}",
                5,
            )
    (scratch / "absurd.pgm").write_bytes(b"P5 900000 900000 255 ")

    def refuse() -> None:
        with suppress(FileError):
            read_image(scratch / "absurd.pgm")

    yield Figure("Refusing an absurd header", 1000 * seconds(refuse), "ms", at_most=50)


def drawing(scratch: Path) -> Iterator[Figure]:
    path = inputs.image_file(scratch, "j2k-26")
    np.save(scratch / "image.npy", read_image(path).pixels)
    theirs, ours = ask(_PEERS, "napari", scratch / "image.npy", "frames"), ask(_PROBES, "frames", path)
    launches = [
        median(ask(*how)["shown"] for _ in range(3))
        for how in ((_PROBES, "command", path), (_PEERS, "napari", scratch / "image.npy"))
    ]
    yield against("Launch to first picture, 26 MP", *launches, "napari", 3)
    for gesture in ("window", "pan", "zoom"):
        yield against(f"A frame of {gesture}, 26 MP in 1600x1200", ours[gesture], theirs[gesture], "napari", 3)
    for tool, title in (("brush", "Brushing"), ("select", "Dragging")):
        yield Figure(f"{title} a contour of 2,000 points, a frame", 1000 * ours[tool], "ms", at_most=33)
    yield Figure("The demo's first run", ask(_PROBES, "command", "demo")["shown"], "s", at_most=15)


def clicking(scratch: Path) -> Iterator[Figure]:
    for title, library, digital in (
        ("film", inputs.library(scratch), False),
        ("13 MP", inputs.library(scratch), True),
        ("10,000 references", inputs.large_library(scratch, 10_000), False),
    ):
        result = ask(_PROBES, "clicks", library, json.dumps(inputs.clicks(scratch, digital=digital)))
        yield Figure(
            f"Click to contour, measures and tiles, {title}", 1000 * median(result["times"]), "ms", at_most=130
        )
        yield Figure("  fitting the library in the background, before it", result["ready"], "s")
        yield Figure("  the first click", 1000 * result["times"][0], "ms", at_most=200)
        yield stall("clicking", result)


def reading(scratch: Path) -> Iterator[Figure]:
    for name, title, pause in (("jpeg-7", "lossless JPEG", 1), ("j2k-6", "JPEG 2000", 3)):
        result = ask(_PROBES, "reading", inputs.linked_cases(scratch, name, 12), 8, pause)
        yield Figure(
            f"Next four-view case, {title}, after {pause} s", 1000 * median(result["times"]), "ms", at_most=100
        )
        yield stall(f"reading {title}", result)
    memory = ask(_PROBES, "reading", inputs.linked_cases(scratch, "jpeg-7", 201), 200, 0)["memory"]
    yield Figure(
        "Peak memory over 200 four-view cases", memory[-1], "MB", at_most=1500, note=f"{memory[49]:.0f} MB after 50"
    )


def measuring(scratch: Path) -> Iterator[Figure]:
    one = inputs.phantom(3.52)
    mass = max((contour for contour, _ in one.masses), key=lambda contour: contour.area)
    pixels = cv2.getRectSubPix(one.pixels.astype(np.float32), (512, 512), tuple(mass.centroid)).astype(np.uint16)
    contour = Contour((mass.points - mass.centroid) * 250 / mass.box.size.max() + 255.5)
    np.save(scratch / "region.npy", np.stack([pixels, fill(contour, pixels.shape)]))
    ours = seconds(lambda: measure_on(Phantom(pixels, 0.1, "L", "CC", []).image(), contour), 15)
    yield against(
        "All measures of a 25 mm mass in 512x512",
        ours,
        ask(_PEERS, "radiomics", scratch / "region.npy")["all"],
        "pyradiomics",
        2,
    )

    grey = texture.Cooccurrence().quantised(texture.normalised(pixels.astype(np.float32))[0])
    np.save(scratch / "grey.npy", grey)
    ours = seconds(
        lambda: [
            texture.texture_features(texture.Cooccurrence(angle=angle).matrix(grey)) for angle in texture.DIRECTIONS
        ],
        21,
    )
    yield against(
        "12 co-occurrence features, 512x512, four directions",
        ours,
        ask(_PEERS, "mahotas", scratch / "grey.npy")["all"],
        "mahotas",
        2,
    )


if __name__ == "__main__":
    own = (decoding, drawing, clicking, reading, measuring)
    run({group.__name__: group for group in (*own, *holds.GROUPS, *throughput.GROUPS)})

"""A mass's measures and texture, beside pyradiomics and mahotas."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import inputs
from benchmarks.asking import PEERS, ask
from benchmarks.scoring import Figure, against, seconds
from mammoview.features import texture
from mammoview.imaging.masks import fill
from mammoview.model.contour import Contour
from mammoview.phantoms.cases import Phantom
from mammoview.retrieval.measured import measure_on


def measuring(scratch: Path) -> Iterator[Figure]:
    one = inputs.phantom(3.52)
    mass = max((contour for contour, _ in one.masses), key=lambda contour: contour.area)
    pixels = cv2.getRectSubPix(one.pixels.astype(np.float32), (512, 512), tuple(mass.centroid)).astype(np.uint16)
    contour = Contour((mass.points - mass.centroid) * 250 / mass.box.size.max() + 255.5)
    np.save(scratch / "region.npy", np.stack([pixels, fill(contour, pixels.shape)]))
    # Both sides have the image made beforehand. Each of ours is a fresh copy, with nothing worked out on it.
    image = Phantom(pixels, 0.1, "L", "CC", []).image()
    ours = seconds(lambda: measure_on(replace(image), Contour(contour.points)), 15)
    yield against(
        "All measures of a 25 mm mass in 512x512",
        ours,
        ask(PEERS, "radiomics", scratch / "region.npy")["all"],
        "pyradiomics",
        5,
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
        ask(PEERS, "mahotas", scratch / "grey.npy")["all"],
        "mahotas",
        2,
    )


GROUPS = (measuring,)

"""Clicks where there is no mass, on images that no network saw."""

from dataclasses import replace

import cv2
import numpy as np

from benchmarks.public import DATA
from mammoview.batch.rows import image_of
from mammoview.exchange.datasets import inbreast
from mammoview.exchange.lesion_table import Record
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.model.arrays import Array
from mammoview.model.spacing import Spacing
from training.films import records_of
from training.places import normal_regions

_MARKED_ON_AIR = ("mdb212", "mdb214")
_UNDER_SKIN = np.ones((13, 13), np.uint8)
_CLICKS_AN_IMAGE = {"anywhere": 6, "dense tissue": 3, "muscle": 2, "nipple": 1}


def normal_clicks() -> dict[str, list[Record]]:
    """By source and kind of place. The places are found by rule, not by a reader."""
    digital = records_of(DATA / "digital" / "normal.csv")
    template = replace(digital[0], spacing=Spacing(0.2, 0.2), view="MLO")
    lines = [line.split() for line in (DATA / "mias" / "Info.txt").read_text().splitlines() if line.startswith("mdb")]
    films = {path.stem: path for path in (DATA / "mias" / "images").iterdir()}
    lines = [line for line in lines if line[0] in films]
    normal = [replace(template, image=films[line[0]], patient=line[0]) for line in lines if line[2] == "NORM"]

    clicks = {"digital, the set's own clicks": digital}
    rng = np.random.default_rng(0)
    for source, records in (("film", normal), ("digital", digital)):
        for record in records:
            for kind, points in _places(rng, record).items():
                clicks.setdefault(f"{source}, {kind}", []).extend(replace(record, click=tuple(at)) for at in points)

    # MIAS measures y from the bottom of its 1,024 rows.
    calcified = [
        replace(template, image=films[name], patient=name, click=(float(rest[3]), 1023 - float(rest[4])))
        for name, *rest in lines
        if rest[1] == "CALC" and len(rest) == 6 and rest[3].isdigit() and name not in _MARKED_ON_AIR
    ]
    for path in sorted((DATA / "inbreast").glob("2*")):
        rois = inbreast.read_rois(DATA / "inbreast" / "AllXML" / f"{path.name[:8]}.xml")
        on_image = replace(template, image=path, patient=path.name[:8], spacing=inbreast.SPACING)
        masses = [roi.points.mean(axis=0) for roi in rois if roi.name == "mass"]
        specks = [roi.points.mean(axis=0) for roi in rois if roi.name == "calcification"]
        clear = [at for at in specks if all(np.hypot(*(at - mass)) * inbreast.SPACING.row_mm > 35 for mass in masses)]
        calcified += [replace(on_image, click=tuple(at)) for at in clear]
    return dict(sorted(clicks.items())) | {"calcifications": calcified}


def _places(rng: np.random.Generator, record: Record) -> dict[str, Array]:
    image = image_of(record)
    regions = normal_regions(image.breast, "CC" if image.header.view == "CC" else "MLO")
    well_inside = cv2.erode(image.breast.mask.view(np.uint8), _UNDER_SKIN, borderValue=0) > 0
    places = {}
    for kind, region in regions.items():
        cells = np.argwhere(region if kind == "nipple" else region & well_inside)[:, ::-1]
        if len(cells):
            places[kind] = (rng.choice(cells, _CLICKS_AN_IMAGE[kind]) + 0.5) * OVERVIEW_MM / image.spacing.xy
    return places

"""One registered pair, and what is measured on it. Positions are stored pixels of the FFDM image."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammoview.exchange.pair_table import Pair
from mammoview.features import texture
from mammoview.features.measure import Measures
from mammoview.features.texture import Cooccurrence
from mammoview.imaging import affine
from mammoview.imaging.breast import OVERVIEW_MM
from mammoview.imaging.files import read_image
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.registration import Fit, from_landmarks, register
from mammoview.imaging.tissue import Tissue
from mammoview.imaging.warped import positive, seen_on
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing
from mammoview.retrieval.measured import measure_on

_LONGEST_REGION_MM = 400


@dataclass(frozen=True, eq=False)
class Registered:
    film: Mammogram
    """The film with dense tissue bright and, if it had none, the pixel size that the fit implies."""
    ffdm: Mammogram
    fit: Fit
    overlaid: Mammogram
    """The film on the FFDM's grid."""

    @classmethod
    def of(cls, scanned: Mammogram, ffdm: Mammogram, fit: Fit | None = None) -> "Registered":
        fit = fit or register(scanned, ffdm)
        film = positive(scanned) if fit.negative else scanned
        if fit.matched and film.spacing.known != ffdm.spacing.known:
            ratio = float(np.sqrt(abs(np.linalg.det(fit.matrix[:, :2]))))
            if ffdm.spacing.known:
                film = _sized(film, float(np.sqrt(ffdm.spacing.xy.prod())) * ratio)
            else:
                ffdm = _sized(ffdm, float(np.sqrt(film.spacing.xy.prod())) / ratio)
        return cls(film, ffdm, fit, seen_on(film, ffdm, fit.matrix))

    @classmethod
    def open(cls, pair: Pair) -> "Registered":
        film, ffdm = read_image(pair.film, 0, pair.film_spacing), read_image(pair.ffdm, 0, pair.ffdm_spacing)
        fit = register(film, ffdm)
        return cls.of(film, ffdm, from_landmarks(film, ffdm, *pair.landmarks, fit) if pair.landmarks else fit)

    @property
    def tissues(self) -> tuple[Tissue, Tissue]:
        """Both on one grid, each in its own tones."""
        return self.overlaid.tissue, self.ffdm.tissue

    def on_film(self, points: Array) -> Array:
        return affine.apply(affine.invert(self.fit.matrix), points)

    def measures(self, film: Contour, ffdm: Contour) -> tuple[Measures, Measures]:
        """Each on its own image's pixels."""
        return measure_on(self.film, Contour(self.on_film(film.points))).measures, measure_on(self.ffdm, ffdm).measures

    def usual_region(self, marks: Array | None = None) -> Box:
        """The paper's 512 x 512 at 0.1 mm: round the marks, or else where the tissue that both show is deepest."""
        shared = self.overlaid.tissue.breast.mask & self.ffdm.breast.mask
        depth = cv2.distanceTransform(np.pad(shared, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1] * OVERVIEW_MM
        xy, half = self.ffdm.spacing.xy, min((texture.SIDE - 1) * texture.PIXEL_MM / 2, max(float(depth.max()) - 1, 3))
        room = np.argwhere(depth >= min(half + 1, depth.max()))[:, ::-1]
        wanted = np.median(marks, axis=0) * xy / OVERVIEW_MM if marks is not None and len(marks) else room.mean(axis=0)
        centre = (room[np.hypot(*(room - wanted).T).argmin()] + 0.5) * OVERVIEW_MM
        return Box.around([(centre - half) / xy, (centre + half - 1e-6) / xy])


@dataclass(frozen=True, eq=False)
class Texture:
    normalised: Array
    unit: float
    matrix: Array
    features: dict[str, float]

    @classmethod
    def of(cls, tissue: Tissue, box: Box, setting: Cooccurrence) -> "Texture":
        if (box.size * tissue.spacing.xy).max() > _LONGEST_REGION_MM:
            raise MammoviewError(f"the region is longer than {_LONGEST_REGION_MM} mm")
        region = tissue.region(box, texture.PIXEL_MM)
        if region.valid.mean() < 0.5:
            raise MammoviewError("most of the region lies outside the image or its breast")
        values, unit = texture.normalised(region.values)
        matrix = setting.matrix(setting.quantised(values))
        return cls(values, unit, matrix, texture.texture_features(matrix))


def profile(tissue: Tissue, ends: Array) -> tuple[Array, Array]:
    """Millimetres along a line, and the grey there, from the breast's darkest (0) to its densest (1)."""
    length = float(np.hypot(*((ends[1] - ends[0]) * tissue.spacing.xy)))
    region = tissue.region(Box.around(ends), max(texture.PIXEL_MM, length / 1000), 0.5)
    share = np.linspace(0, 1, int(length / region.pixel_mm) + 2)
    return share * length, region.at(region.from_stored(ends[0] + share[:, None] * (ends[1] - ends[0])))


def _sized(image: Mammogram, pixel_mm: float) -> Mammogram:
    return image.with_header(replace(image.header, spacing=Spacing(pixel_mm, pixel_mm, "from the registration")))

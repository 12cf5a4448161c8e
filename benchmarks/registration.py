"""Registration of simulated films to the real digital images that they were made from, against the known truth."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.public import DATA
from benchmarks.scoring import Figure, run
from mammoview.exchange.datasets import inbreast
from mammoview.exchange.tables import read_table
from mammoview.imaging import affine
from mammoview.imaging.displacement import Lattice
from mammoview.imaging.files import read_image
from mammoview.imaging.grey import Grey
from mammoview.imaging.mammogram import Mammogram
from mammoview.imaging.registration import Fit, register
from mammoview.model.arrays import Array
from mammoview.model.spacing import Spacing
from mammoview.phantoms.film import FILM_PIXEL_MM, Film
from mammoview.phantoms.warps import WARPS, random_warp

_WARP_MM = 8.0
_FOREIGN_MM = 30.0
_WOMEN = 6


@dataclass(frozen=True, eq=False)
class _Made:
    film: Mammogram
    ffdm: Mammogram
    how: Film
    matrix: Array

    def truly_at(self, on_film: Array) -> Array:
        points = affine.apply(self.matrix, on_film)
        return self.how.warp.moved(points) if self.how.warp else points

    def errors_mm(self, fit: Fit) -> Array:
        """At each point of the fit's grid."""
        if not fit.matched:
            return np.array([np.inf])
        on_film, on_ffdm = np.hsplit(fit.grid(), 2)
        return np.linalg.norm((self.truly_at(on_film) - on_ffdm) * self.ffdm.spacing.xy, axis=1)


def registration(scratch: Path) -> Iterator[Figure]:
    rng = np.random.default_rng(1)
    four_views = [read_image(path) for path in sorted((DATA / "dicom" / "four_view").glob("*.dcm"))]
    two_views = _two_views_of_each_woman()
    tuned_on = [read_image(path, 0, inbreast.SPACING) for path in sorted((DATA / "inbreast").glob("2*"))]
    others = [read_image(path) for path in (DATA / "dicom").glob("monochrome1_*")]
    images = [*four_views, *others, *(first for first, _ in two_views)]

    yield from _warped(rng, images)
    yield from _with_foreign_tissue(rng, images)
    yield from _rigid(rng, tuned_on + images)
    same_woman = [(one, other) for one in four_views for other in four_views if one is not other]
    other_women = list(zip(images[3:], [*images[4:], images[0]]))
    yield _refused(rng, "Her other breast or view", same_woman + two_views)
    yield _refused(rng, "Other women's breasts", other_women)


def _two_views_of_each_woman() -> list[tuple[Mammogram, Mammogram]]:
    """Not the women of `inbreast`, on whose images the settings were chosen."""
    tuned_on = {path.name.split("_")[1] for path in (DATA / "inbreast").glob("2*")}
    files: dict[str, set[Path]] = {}
    for row in read_table(DATA / "digital" / "lesions.csv", ["image", "patient"]):
        if row.text("patient") not in tuned_on:
            files.setdefault(row.text("patient"), set()).add(DATA / "digital" / row.text("image"))
    views = [sorted(paths)[:2] for paths in files.values() if len(paths) > 1][:_WOMEN]
    return [(read_image(one, 0, inbreast.SPACING), read_image(other, 0, inbreast.SPACING)) for one, other in views]


def _made(rng: np.random.Generator, ffdm: Mammogram, kind: str = "", **changes: object) -> _Made:
    """One film in four is a negative."""
    how = replace(Film.random(rng), warp=random_warp(rng, ffdm, kind, _WARP_MM) if kind else None, **changes)
    pixels, matrix = how.expose(rng, ffdm)
    if rng.random() < 0.25:
        pixels = 4096 - pixels
    spacing = Spacing(FILM_PIXEL_MM, FILM_PIXEL_MM)
    header = replace(ffdm.header, rows=len(pixels), columns=pixels.shape[1], spacing=spacing)
    return _Made(replace(ffdm, header=header, pixels=pixels, grey=Grey.plain(pixels)), ffdm, how, matrix)


def _warped(rng: np.random.Generator, images: list[Mammogram]) -> Iterator[Figure]:
    seconds = []
    every_error = []
    for kind in WARPS:
        errors = []
        shares = []
        for image in images:
            made = _made(rng, image, kind)
            unread = replace(image)  # Its pyramid and its breast count towards the time.
            started = time.process_time()
            fit = register(made.film, unread)
            seconds.append(time.process_time() - started)
            errors.append(made.errors_mm(fit))
            shares.append(fit.trust.share if fit.trust else 0)
        means = [one.mean() for one in errors]
        note = f"worst pair {max(means):.3f}; trusted {np.mean(shares):.2f}, at least {min(shares):.2f}"
        yield Figure(f"Mean error, {len(images)} films warped by {kind}", np.mean(means), "mm", at_most=0.3, note=note)
        every_error += errors
    pooled = np.concatenate(every_error)
    note = f"of {len(pooled)}; 99 % are within {np.percentile(pooled, 99):.2f} mm, and all within {pooled.max():.2f}"
    yield Figure("Trusted points that are over 1 mm out", 100 * (pooled > 1).mean(), "%", note=note)
    yield Figure("Slowest warped pair, CPU time", max(seconds), "s", at_most=3, note=f"median {np.median(seconds):.2f}")


def _with_foreign_tissue(rng: np.random.Generator, images: list[Mammogram]) -> Iterator[Figure]:
    """A square in the middle of each film is turned upside down, so the FFDM has nothing like it."""
    errors = []
    trusted = []
    for image in images:
        made = _made(rng, image, str(rng.choice(list(WARPS))))
        depth = image.breast.depth_mm()
        deepest = Lattice.of_overview(image.tissue).points[np.unravel_index(depth.argmax(), depth.shape)]
        half = round(_FOREIGN_MM / 2 / FILM_PIXEL_MM)
        x, y = np.maximum(affine.apply(affine.invert(made.matrix), deepest), half).astype(int)
        square = made.film.pixels[y - half : y + half, x - half : x + half]
        square[:] = square[::-1, ::-1].copy()
        fit = register(made.film, image)
        errors.append(made.errors_mm(fit).mean())
        inside = (x, y) + rng.uniform(-0.8 * half, 0.8 * half, (500, 2))
        trusted.append(fit.trusts(made.truly_at(inside)).mean())
    yield Figure("Mean error with 30 mm of foreign tissue", np.mean(errors), "mm", at_most=0.3)
    yield Figure("Of that tissue, 3 mm in from its edge, trusted", 100 * np.mean(trusted), "%", at_most=5)


def _rigid(rng: np.random.Generator, images: list[Mammogram]) -> Iterator[Figure]:
    errors = []
    shares = []
    for number, image in enumerate(images):
        extreme = {"degrees": rng.choice([-10, 10]), "shift_mm": tuple(rng.choice([-20, 20], 2))} if number % 2 else {}
        made = _made(rng, image, **extreme)
        fit = register(made.film, image)
        errors.append(made.errors_mm(fit).max())
        shares.append(fit.trust.share if fit.trust else 0)
    note = f"trusted {np.mean(shares):.2f}, at least {min(shares):.2f}"
    yield Figure(f"Worst error, {len(images)} rigid films", max(errors), "mm", at_most=0.1, note=note)


def _refused(rng: np.random.Generator, what: str, pairs: list[tuple[Mammogram, Mammogram]]) -> Figure:
    """Each film is tried mirrored and not, as any film is."""
    wrong = sum(register(_made(rng, one).film, other).matched for one, other in pairs)
    return Figure(f"{what} called a match, of {len(pairs)}", wrong, at_most=0)


if __name__ == "__main__":
    run({"registration": registration})

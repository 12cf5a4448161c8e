"""Contours from the log-polar network: a few looks at a mass, averaged, and then drawn to the nearest edge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mammoview.detection.onnx import Network
from mammoview.detection.paths import cheapest_path
from mammoview.detection.polar import ANGLES, CLICK_REACH_MM, Fan, Scales, cell_sizes, network_input
from mammoview.imaging.masks import dice, isoline
from mammoview.imaging.tissue import Region, Tissue
from mammoview.model.arrays import Array, Point
from mammoview.model.contour import Box, Contour, smoothed

_PIXEL_MM = 0.2
_CANVAS = 128
_TURNS = (0.0, (ANGLES / 8 + 0.5) * 2 * np.pi / ANGLES)
_OTHER_SIZES = (0.35, 0.5, 0.7, 1.4, 2.0, 2.8)
_SAME_DICE = 0.9
_RAY_ANGLES = np.linspace(-np.pi, np.pi, 96, endpoint=False)
_RAY_STEPS = np.exp(np.linspace(-0.7, 0.45, 48))
_SURENESS, _EDGE_WEIGHT, _STIFFNESS, _LAP = 0.48, 6.0, 0.1, 16


@dataclass(frozen=True, eq=False)
class _Look:
    fan: Fan
    inside: Array
    """The probability that each cell of the fan is in the mass."""

    @property
    def reach(self) -> float:
        """How far out any ray may still be in the mass."""
        rings = np.flatnonzero(self.inside.max(axis=0) > 0.3)
        return 1.12 * float(self.fan.radii[max(rings.max(initial=0), 8)])


class _Scene:
    """The tissue round one prompt. Contours here are in the region's pixels."""

    def __init__(self, network: Network, region: Region) -> None:
        self._network, self.region = network, region
        self._scales = Scales(region.values, region.valid)

    def look(self, fan: Fan) -> _Look:
        values, valid = self._scales.read(fan.points, cell_sizes(fan))
        logits = self._network(network_input(fan, values, valid, self.region.pixel_mm))
        return _Look(fan, 0.5 + 0.5 * np.tanh(logits / 2))

    def focus(self, centre: Array, radius: float, box: Box | None = None) -> list[_Look]:
        return [self.look(Fan.around(centre, radius, turn, box)) for turn in _TURNS]

    def rough(self, looks: Sequence[_Look], within: Box | None = None, sureness: float = 0.5) -> Contour:
        """Where the looks are at least that sure. A mass that they doubt altogether still gets its likeliest part."""
        box = Box.around([look.fan.centre + sign * look.reach for look in looks for sign in (-1, 1)])
        inside, step = self.average(looks, box, within)
        inside = cv2.GaussianBlur(inside, (0, 0), 0.7)
        level = min(sureness, 0.7 * float(inside.max()))
        return Contour(isoline(np.clip(inside * (0.5 / max(level, 1e-30)), 0, 1)).points * step + box.low)

    def contour(self, looks: Sequence[_Look], within: Box | None = None) -> Contour:
        """The closed path that best parts inside from outside and, where the looks are unsure, takes the steepest
        edge.
        """
        rough = self.rough(looks, within)
        spots = (rough.resampled(400) - rough.centroid) @ [1, 1j]
        reach = smoothed(np.interp(_RAY_ANGLES, np.angle(spots), np.abs(spots), period=2 * np.pi), 4)
        rays = np.column_stack([np.cos(_RAY_ANGLES), np.sin(_RAY_ANGLES)]) * reach[:, None]
        points = (rough.centroid + rays[:, None] * _RAY_STEPS[:, None]).astype(np.float32)
        inside = _mean(looks, points[..., 0], points[..., 1], within)
        values, _ = self._scales.read(points, np.full(len(_RAY_STEPS), 0.12 * _radius(rough)))
        fall = -np.gradient(cv2.GaussianBlur(values, (0, 0), 1.2, sigmaY=0.7), axis=1)
        edge = np.tanh(0.7 * fall / (np.percentile(np.abs(fall), 90) + 1e-9))
        cost = np.cumsum(_SURENESS - inside, axis=1) - _EDGE_WEIGHT * edge
        # Run on past both ends, so that the path closes.
        steps = cheapest_path(np.vstack([cost[-_LAP:], cost, cost[:_LAP]]), _STIFFNESS)[_LAP:-_LAP]
        found = np.interp(smoothed(steps.astype(float), 0.8), np.arange(len(_RAY_STEPS)), _RAY_STEPS)
        return Contour(smoothed(Contour(rough.centroid + rays * found[:, None]).resampled(192), 0.8))

    def average(self, looks: Sequence[_Look], box: Box, within: Box | None = None) -> tuple[Array, float]:
        """The looks' mean probability on a square grid over `box`, and the grid's step."""
        step = float(box.size.max()) / _CANVAS
        x, y = np.meshgrid(*((low + step * np.arange(_CANVAS + 1)).astype(np.float32) for low in box.low))
        return _mean(looks, x, y, within), step

    def other_sizes(self, best: Contour, looks: list[_Look], anchor: Array, box: Box | None) -> list[Contour]:
        """Distinct smaller and larger outlines that hold `anchor`, by how well they agree with `looks`."""
        found = []
        for size in _OTHER_SIZES:
            centre, radius = anchor + min(size, 1) * (best.centroid - anchor), size * _radius(best)
            # A tight box holds the network to the size asked for; it would otherwise return to the best one.
            frame = Box.around([centre - 1.25 * radius, centre + 1.25 * radius])
            if radius * self.region.pixel_mm > 1.2 and not (box and frame.size.prod() > 2 * box.size.prod()):
                found.append(self.contour(self.focus(centre, radius, frame), box))
        found = [best, *(contour for contour in found if contour.contains(anchor))]
        bounds = Box.around(np.vstack([contour.points for contour in found]))
        inside, step = self.average(looks, bounds)
        grid = Region(inside, inside >= 0, 0, bounds.low, np.array([step, step]))
        masks = [grid.mask_of(contour) for contour in found]
        agreement = [inside[mask].sum() / (inside.sum() + mask.sum()) for mask in masks]
        kept = [0]
        for index in sorted(range(1, len(found)), key=lambda index: -agreement[index]):
            if all(dice(masks[index], masks[other]) < _SAME_DICE for other in kept):
                kept.append(index)
        return [found[index] for index in kept[1:]]


class ContourNetwork:
    """Each method yields contours in stored pixels, best first. Those after the first cost nothing until asked for."""

    def __init__(self, source: Path | str = "contours.onnx") -> None:
        self._network = Network(source)

    def from_click(self, tissue: Tissue, click: Point) -> Iterator[Contour]:
        region = tissue.region(Box(*click, *click), _PIXEL_MM, CLICK_REACH_MM[1] + 6).cut(tissue.exposed)
        scene, anchor = _Scene(self._network, region), region.from_stored(np.array(click))
        looks = [scene.look(Fan.at_click(anchor, _PIXEL_MM, turn)) for turn in _TURNS]
        rough = scene.rough(looks, sureness=0.55)
        best = scene.contour([*looks, *scene.focus(rough.centroid, _radius(rough))])
        yield _stored(region, best)
        yield from (_stored(region, other) for other in scene.other_sizes(best, looks, anchor, None))

    def from_box(self, tissue: Tissue, box: Box) -> Iterator[Contour]:
        box = box.grown(0.5)
        longest_mm = float((box.size * tissue.spacing.xy).max())
        region = tissue.region(box, float(np.clip(_PIXEL_MM, longest_mm / 400, longest_mm / 50)), 0.8 * longest_mm)
        region = region.cut(tissue.exposed)
        scene, frame = _Scene(self._network, region), Box.around(region.from_stored(np.array([box.low, box.high])))
        radius = float(np.sqrt(frame.size.prod())) / 2.4
        looks = scene.focus(frame.centre, radius, frame)
        rough = scene.rough(looks, frame)
        if np.hypot(*(rough.centroid - frame.centre)) > 0.3 * _radius(rough):  # A loose box, with the mass to one side.
            looks = scene.focus(rough.centroid, radius, frame)
        best = scene.contour(looks, frame)
        yield _stored(region, best)
        yield from (_stored(region, other) for other in scene.other_sizes(best, looks, best.centroid, frame))


def _mean(looks: Sequence[_Look], x: Array, y: Array, within: Box | None) -> Array:
    inside = np.mean([look.fan.unfolded(look.inside, x, y) for look in looks], axis=0)
    return inside * ((x >= within.x0) & (x <= within.x1) & (y >= within.y0) & (y <= within.y1)) if within else inside


def _radius(contour: Contour) -> float:
    return float(np.sqrt(contour.area / np.pi))


def _stored(region: Region, contour: Contour) -> Contour:
    return Contour(region.to_stored(contour.points))

"""Corrections by hand. Contours and points are in stored pixels; sizes are in millimetres."""

import numpy as np
import shapely

from mammoview.detection.paths import cheapest_path
from mammoview.detection.spicules import with_spicules
from mammoview.features.core import core_of
from mammoview.imaging.polygons import area_of, contour_of, hausdorff, overlap, simple
from mammoview.imaging.tissue import Tissue
from mammoview.model.arrays import Array
from mammoview.model.contour import Box, Contour, smoothed
from mammoview.model.errors import MammoviewError
from mammoview.model.spacing import Spacing

_STATIONS = 41
_OFFSETS = 41
_SPICULE_STATIONS = 8
_SPICULE_ROOT_MM = 0.7
_SPICULE_GRAB_MM = 1.5
_FLUSH_MM = 0.2
"""What stands out from the core by less than this is no spicule."""


def brushed(contour: Contour, stroke: Array, radius_mm: float, spacing: Spacing, *, add: bool) -> Contour:
    """Push the outline outwards (`add`) or inwards with a round brush drawn along `stroke`."""
    path = shapely.LineString(np.vstack([stroke, stroke[-1:]]) * spacing.xy)
    brush = shapely.transform(path.buffer(radius_mm), lambda points: points / spacing.xy)
    area = area_of(contour.points)
    if add and not area.intersects(brush):
        return contour
    return contour_of(area | brush if add else area - brush)


def redrawn(contour: Contour, stroke: Array, spacing: Spacing) -> Contour:
    """Replace the stretch of outline between the ends of `stroke` with it."""
    ring = Contour(shapely.segmentize(shapely.LinearRing(contour.points), contour.perimeter / 200).coords).points
    first, last = (int(np.hypot(*((ring - end) * spacing.xy).T).argmin()) for end in stroke[[0, -1]])
    if len(stroke) < 2 or first == last:
        raise MammoviewError("start the new stretch on the contour and end it further along")
    # With the ring starting where the stroke ends, there are two ways round to where the stroke begins.
    ring = np.roll(ring, -last, axis=0)
    first = (first - last) % len(ring)
    forwards = ring[: first + 1]
    backwards = np.vstack([ring[:1], ring[: first - 1 : -1]])
    areas = [area_of(np.vstack([stroke, stretch])) for stretch in (forwards, backwards)]
    options = [contour_of(area) for area in areas if area.area]
    return max(options, key=lambda option: overlap(option, contour), default=contour)


def dragged(contour: Contour, vertex: int, to: Array, reach_mm: float, spacing: Spacing) -> Contour:
    """Move a vertex. Those within `reach_mm` along the outline follow it, less the farther they are."""
    arc = contour.scaled(spacing.xy).arc
    apart = np.abs(arc[:-1] - arc[vertex])
    share = np.clip(1 - np.minimum(apart, arc[-1] - apart) / max(reach_mm, 1e-9), 0, 1)
    eased = share**2 * (3 - 2 * share)
    return Contour(contour.points + eased[:, None] * (to - contour.points[vertex]))


def smoother(contour: Contour, spacing: Spacing) -> Contour:
    """Take off the finest wiggles, keeping the area."""
    soft = Contour(smoothed(contour.scaled(spacing.xy).resampled(256), 3.5) / spacing.xy)
    return simple(Contour(soft.centroid + (soft.points - soft.centroid) * np.sqrt(contour.area / soft.area)))


def with_spicule(contour: Contour, stroke: Array, spacing: Spacing) -> Contour:
    """Add a spicule that tapers along `stroke`, which may be drawn from either end and need not touch the contour."""
    area = area_of(contour.points * spacing.xy)
    path = stroke * spacing.xy
    if area.distance(shapely.Point(path[0])) > area.distance(shapely.Point(path[-1])):
        path = path[::-1]
    inside = shapely.contains_xy(area, *path.T)
    if inside[-1]:
        raise MammoviewError("drag from the contour outwards, to the spicule's tip")
    if inside.any():  # The spicule starts where the stroke last leaves the mass.
        path = path[np.flatnonzero(inside)[-1] + 1 :]
    root = shapely.shortest_line(area, shapely.Point(path[0])).coords[0]
    along = np.linspace(0, 1, _SPICULE_STATIONS)
    spine = shapely.line_interpolate_point(shapely.LineString([root, *path]), along, normalized=True)
    root_radius_mm = min(_SPICULE_ROOT_MM, 0.15 * np.sqrt(area.area / np.pi))
    discs = shapely.buffer(spine, root_radius_mm * (1.05 - along), quad_segs=3)
    spicule = shapely.union_all(shapely.convex_hull(shapely.union(discs[:-1], discs[1:])))
    return contour_of(area | spicule).scaled(1 / spacing.xy)


def without_spicule(contour: Contour, point: Array, spacing: Spacing) -> Contour:
    """Take off the spicule at or next to `point`."""
    area = area_of(contour.points * spacing.xy)
    core = area_of(core_of(contour, spacing).points * spacing.xy)
    spicules = shapely.get_parts(area - core.buffer(_FLUSH_MM))
    gaps = shapely.distance(spicules, shapely.Point(point * spacing.xy))
    if not (gaps < _SPICULE_GRAB_MM).any():
        raise MammoviewError("there is no spicule here; click one to remove it, or drag outwards to add one")
    return contour_of(area - spicules[gaps.argmin()].buffer(_FLUSH_MM / 2)).scaled(1 / spacing.xy)


def spicules_toggled(tissue: Tissue, contour: Contour) -> Contour:
    """The bare core or, if the contour is that already, the core with the spicules that the image shows."""
    core = core_of(contour, tissue.spacing)
    if hausdorff(contour.scaled(tissue.spacing.xy), core.scaled(tissue.spacing.xy)) > _FLUSH_MM:
        return core
    traced = simple(with_spicules(tissue, contour, dip=0))
    if hausdorff(contour.scaled(tissue.spacing.xy), traced.scaled(tissue.spacing.xy)) <= _FLUSH_MM:
        raise MammoviewError("the contour has no spicules, and the image shows none to trace")
    return traced


def toggled(tissue: Tissue, contour: Contour, point: Array) -> Contour:
    """Take in a point that lies outside, or leave out one that lies inside, along the best edge just beyond it."""
    xy = tissue.spacing.xy
    add = not contour.contains(point)
    ring = shapely.LinearRing(contour.points * xy)
    target = point * xy
    at = ring.project(shapely.Point(target))
    nearest = np.array(ring.interpolate(at).coords[0])
    gap = max(float(np.hypot(*(target - nearest))), 1e-3)
    direction = (target - nearest) / gap
    beyond = gap + max(0.25, 0.75 * float(xy.max()))

    # A stretch of the outline round the nearest point is to move. Each station on it chooses how far.
    half_length = min(1.4 * gap + 1.5, ring.length / 4)
    along = np.linspace(-1, 1, _STATIONS)
    stretch = shapely.get_coordinates(shapely.line_interpolate_point(ring, (at + half_length * along) % ring.length))
    offsets = np.linspace(0, beyond + min(0.6 * gap + 0.8, 3), _OFFSETS)
    points = (stretch[:, None] + offsets[:, None] * direction) / xy

    # It is cheap to lie where the grey falls away from the mass, and near a smooth bulge that just passes the point.
    region = tissue.region(Box.around(points.reshape(-1, 2)), max(0.3, gap / 30), 1.0)
    rise = np.gradient(region.at(region.from_stored(points)), axis=1)
    fall = -rise if add else rise
    bulge = beyond * np.abs(np.cos(along * np.pi / 2))[:, None] ** 1.3
    cost = 5 * ((offsets - bulge) / offsets[-1]) ** 2 - fall / (np.abs(fall).max() + 1e-9)
    cost[_STATIONS // 2, offsets < beyond] = np.inf  # The middle must pass the point.
    cost[[0, -1], 1:] = np.inf  # The ends stay on the outline.
    edge = stretch + offsets[cheapest_path(cost, 0.03)][:, None] * direction

    patch = area_of(np.vstack([edge, stretch[::-1] - 0.05 * direction]))
    patch |= shapely.LineString([nearest, target]).buffer(beyond - gap)
    patch = shapely.transform(patch, lambda points: points / xy)
    area = area_of(contour.points)
    return contour_of(area | patch if add else area - patch)

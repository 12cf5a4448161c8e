"""Exact nearest-neighbour indexes. Each returns rows nearest first, and breaks ties in favour of the earlier row."""

import heapq
import itertools
from dataclasses import dataclass, field

import numpy as np

from mammoview.model.arrays import Array

_SLACK = 1e-9


def _closest(points: Array, rows: Array, query: Array, k: int) -> tuple[Array, Array]:
    distances = np.linalg.norm(points[rows] - query, axis=1)
    order = np.lexsort((rows, distances))[:k]
    return rows[order], distances[order]


class BruteForce:
    """The default, being the fastest in as many dimensions as slides have: see docs/performance.md."""

    def __init__(self, points: Array) -> None:
        self.points = np.asarray(points, float)
        self._squares = (self.points**2).sum(axis=1)

    def nearest(self, query: Array, k: int) -> tuple[Array, Array]:
        # One product shortlists, allowing for its rounding; the shortlist is then measured exactly.
        rough = self._squares - 2 * (self.points @ query)
        limit = np.partition(rough, k - 1)[k - 1] if len(rough) > k else np.inf
        rounding = _SLACK * (self._squares.max(initial=0) + query @ query + 1)
        return _closest(self.points, np.flatnonzero(rough <= limit + rounding), query, k)


@dataclass(eq=False)
class _Sphere:
    """`members` are rows in a leaf, and spheres above it."""

    leaf: bool
    members: list = field(default_factory=list)
    centres: Array = field(default_factory=lambda: np.zeros((0, 0)))
    radii: Array = field(default_factory=lambda: np.zeros(0))
    counts: Array = field(default_factory=lambda: np.zeros(0))

    def summary(self) -> tuple[Array, float, float]:
        """The centroid of all its points, a radius that holds them, and their number."""
        centre = self.counts @ self.centres / self.counts.sum()
        return (
            centre,
            float((np.linalg.norm(self.centres - centre, axis=1) + self.radii).max()),
            float(self.counts.sum()),
        )

    def add(self, member: "int | _Sphere", centre: Array, radius: float, count: float) -> None:
        self.members.append(member)
        self.centres = np.vstack([self.centres.reshape(-1, len(centre)), centre])
        self.radii, self.counts = np.append(self.radii, radius), np.append(self.counts, count)

    def split(self) -> "_Sphere":
        """Give up the upper half along the axis of most variance."""
        order = np.argsort(self.centres[:, self.centres.var(axis=0).argmax()], kind="stable")
        halves = [
            ([self.members[i] for i in h], self.centres[h], self.radii[h], self.counts[h])
            for h in np.array_split(order, 2)
        ]
        self.members, self.centres, self.radii, self.counts = halves[0]
        return _Sphere(self.leaf, *halves[1])


class SSTree:
    """White and Jain's tree of bounding spheres, built by insertion."""

    def __init__(self, points: Array | None = None, capacity: int = 48) -> None:
        self._root, self._capacity, self._size = _Sphere(leaf=True), max(capacity, 3), 0
        for point in () if points is None else points:
            self.insert(point)

    def __len__(self) -> int:
        return self._size

    def insert(self, point: Array) -> int:
        """Returns the point's row."""
        if sibling := self._insert(self._root, np.asarray(point, float)):
            old, self._root = self._root, _Sphere(leaf=False)
            for child in (old, sibling):
                self._root.add(child, *child.summary())
        self._size += 1
        return self._size - 1

    def nearest(self, query: Array, k: int) -> tuple[Array, Array]:
        rows, distances = np.zeros(0, int), np.zeros(0)
        order = itertools.count()
        waiting = [(0.0, next(order), self._root)] if self._size else []
        while waiting:
            bound, _, sphere = heapq.heappop(waiting)
            if len(rows) == k and bound > distances[-1]:
                break
            apart = np.linalg.norm(sphere.centres - query, axis=1)
            if sphere.leaf:
                rows, distances = np.append(rows, sphere.members), np.append(distances, apart)
                best = np.lexsort((rows, distances))[:k]
                rows, distances = rows[best], distances[best]
            else:
                for child, gap in zip(sphere.members, (apart - sphere.radii - _SLACK * (apart + 1)).tolist()):
                    heapq.heappush(waiting, (gap, next(order), child))
        return rows, distances

    def _insert(self, sphere: _Sphere, point: Array) -> _Sphere | None:
        if sphere.leaf:
            sphere.add(self._size, point, 0.0, 1)
        else:
            at = int(((sphere.centres - point) ** 2).sum(axis=1).argmin())
            sibling = self._insert(sphere.members[at], point)
            sphere.centres[at], sphere.radii[at], sphere.counts[at] = sphere.members[at].summary()
            if sibling:
                sphere.add(sibling, *sibling.summary())
        return sphere.split() if len(sphere.members) > self._capacity else None

"""Exact nearest-neighbour indexes. Each returns rows nearest first, and breaks ties in favour of the earlier row."""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from mammoview.model.arrays import Array

_SLACK = 1e-9
"""The relative error that is allowed for, so that rounding never loses a neighbour."""


class Index(Protocol):
    def nearest(self, query: Array, k: int) -> tuple[Array, Array]:
        """The rows of the k nearest points, and their distances."""


def _k_nearest(rows: Array, distances: Array, k: int) -> tuple[Array, Array]:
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
        shortlist = np.flatnonzero(rough <= limit + rounding)
        distances = np.linalg.norm(self.points[shortlist] - query, axis=1)
        return _k_nearest(shortlist, distances, k)


class _Sphere(NamedTuple):
    centre: Array
    radius: float
    points_inside: float


@dataclass(eq=False)
class _Node:
    """`members` are rows in a leaf, and nodes above it. The arrays hold each member's bounding sphere."""

    is_leaf: bool
    members: list
    centres: Array
    radii: Array
    counts: Array

    @classmethod
    def empty(cls, *, is_leaf: bool) -> "_Node":
        return cls(is_leaf, members=[], centres=np.zeros((0, 0)), radii=np.zeros(0), counts=np.zeros(0))

    def bounds(self) -> _Sphere:
        """Round the centroid of all its points."""
        centre = self.counts @ self.centres / self.counts.sum()
        reaches = np.linalg.norm(self.centres - centre, axis=1) + self.radii
        return _Sphere(centre, radius=float(reaches.max()), points_inside=float(self.counts.sum()))

    def add(self, member: "int | _Node", sphere: _Sphere) -> None:
        self.members.append(member)
        self.centres = np.vstack([self.centres.reshape(-1, len(sphere.centre)), sphere.centre])
        self.radii = np.append(self.radii, sphere.radius)
        self.counts = np.append(self.counts, sphere.points_inside)

    def refresh(self, index: int) -> None:
        """After that member has changed."""
        sphere = self.members[index].bounds()
        self.centres[index] = sphere.centre
        self.radii[index] = sphere.radius
        self.counts[index] = sphere.points_inside

    def split(self) -> "_Node":
        """Give up the upper half along the axis of most variance."""
        axis = self.centres.var(axis=0).argmax()
        lower, upper = np.array_split(np.argsort(self.centres[:, axis], kind="stable"), 2)
        sibling = _Node(
            self.is_leaf,
            members=[self.members[index] for index in upper],
            centres=self.centres[upper],
            radii=self.radii[upper],
            counts=self.counts[upper],
        )
        self.members = [self.members[index] for index in lower]
        self.centres = self.centres[lower]
        self.radii = self.radii[lower]
        self.counts = self.counts[lower]
        return sibling


class SSTree:
    """White and Jain's tree of bounding spheres, built by insertion."""

    def __init__(self, points: Array, capacity: int = 48) -> None:
        self._root = _Node.empty(is_leaf=True)
        self._capacity = max(capacity, 3)
        self._size = 0
        for point in points:
            self.insert(point)

    def insert(self, point: Array) -> int:
        """Returns the point's row."""
        row = self._size
        sibling = self._insert(self._root, row, np.asarray(point, float))
        if sibling:  # The root has split, so the tree grows by a level.
            root = _Node.empty(is_leaf=False)
            for child in (self._root, sibling):
                root.add(child, child.bounds())
            self._root = root
        self._size += 1
        return row

    def nearest(self, query: Array, k: int) -> tuple[Array, Array]:
        """Visits the nodes in order of the least distance that a point in them could have."""
        rows = np.zeros(0, int)
        distances = np.zeros(0)
        if not self._size:
            return rows, distances
        tie_breaker = itertools.count()  # Nodes cannot be compared.
        queue = [(0.0, next(tie_breaker), self._root)]
        while queue:
            least_distance, _, node = heapq.heappop(queue)
            if len(rows) == k and least_distance > distances[-1]:
                break
            to_centres = np.linalg.norm(node.centres - query, axis=1)
            if node.is_leaf:
                rows, distances = _k_nearest(np.append(rows, node.members), np.append(distances, to_centres), k)
            else:
                to_surfaces = to_centres - node.radii - _SLACK * (to_centres + 1)
                for child, distance in zip(node.members, to_surfaces.tolist()):
                    heapq.heappush(queue, (distance, next(tie_breaker), child))
        return rows, distances

    def _insert(self, node: _Node, row: int, point: Array) -> _Node | None:
        """Returns the node's new sibling, if it had to split."""
        if node.is_leaf:
            node.add(row, _Sphere(point, radius=0.0, points_inside=1))
        else:
            closest = int(((node.centres - point) ** 2).sum(axis=1).argmin())
            sibling = self._insert(node.members[closest], row, point)
            node.refresh(closest)
            if sibling:
                node.add(sibling, sibling.bounds())
        return node.split() if len(node.members) > self._capacity else None


DEFAULT_INDEX = "brute-force"
INDEXES: dict[str, Callable[[Array], Index]] = {DEFAULT_INDEX: BruteForce, "ss-tree": SSTree}

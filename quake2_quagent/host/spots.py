"""Where things come to rest: items on the floor, and bodies at the nearest free spot."""

from collections.abc import Iterator, Sequence

import numpy as np

from quake2_quagent.host.world import HALF_WIDTH, MAX_DEPTH, MAX_STEP_DOWN, Floats, HostedWorld
from quake2_quagent.level import REST_HEIGHT, Point

# (spacing, steps each way): fine nearby, then as tight as bodies pack.
_LATTICES = (11, 12), (33, 32)


def settle(world: HostedWorld, points: Sequence[Point]) -> list[Point | None]:
    """Lets points fall to a body's height above the floor; None for those inside a wall."""
    at = np.array(points, float).reshape(-1, 3)
    at[:, 2] = REST_HEIGHT if world.flat else at[:, 2] + 1  # a point on the floor is not in it
    depth = world.depth(at)
    at[:, 2] += REST_HEIGHT - depth
    rests = (depth > 0) & (depth < MAX_DEPTH)
    return [(x, y, z) if ok else None for (x, y, z), ok in zip(at.tolist(), rests, strict=True)]


class Spots:
    """The places round a point where a body can stand."""

    def __init__(self, world: HostedWorld, wanted: Point) -> None:
        self._world = world
        x, y, _ = wanted
        self._wanted = wanted
        self._middle = (x, y, REST_HEIGHT) if world.flat else settle(world, [wanted])[0] or wanted
        self._surveyed: dict[tuple[int, int], tuple[Floats, Floats]] = {}

    def nearest_free(self, newcomer: int = 0) -> Point | None:
        """The best spot that no body but the `newcomer` is in the way of."""
        others = [body.at for number, body in self._world.bodies.items() if number != newcomer]
        bodies = np.array(others).reshape(-1, 3)
        for spots in self._candidates(newcomer):
            for some in np.split(spots, range(256, len(spots), 256)):
                gaps = np.maximum(*(abs(some[:, i, None] - bodies[:, i]) for i in (0, 1)))
                for x, y, z in some[(gaps > 2 * HALF_WIDTH + 0.5).all(axis=1)].tolist():
                    return x, y, z
        return None

    def _candidates(self, newcomer: int) -> Iterator[Floats]:
        """Prefers what can be seen from the point: the nearest of all may be behind a wall."""
        if not self._world.flat:
            self._surveyed.clear()  # doors and lifts have moved since
            below = self._world.stand(np.array([self._wanted], float), newcomer)
            yield below[np.isfinite(below[:, 2])]
        for hidden in False, True:
            for lattice in _LATTICES:
                if lattice not in self._surveyed:
                    self._surveyed[lattice] = self._survey(*lattice, newcomer)
                yield self._surveyed[lattice][hidden]

    def _survey(self, spacing: int, steps: int, newcomer: int) -> tuple[Floats, Floats]:
        """The spots in sight of the point and those out of it, nearest first."""
        side = np.arange(-steps, steps + 1.0) * spacing
        ways = np.dstack(np.meshgrid(side, side)).reshape(-1, 2)
        ways = ways[np.argsort(np.hypot(*ways.T), kind="stable")]
        spots = np.pad(ways, ((0, 0), (0, 1))) + self._middle
        depth = self._world.safe_depth(spots)
        floored = (depth > 0) & (depth <= REST_HEIGHT + MAX_STEP_DOWN)
        ways, spots = ways[floored], spots[floored]
        spots[:, 2] += REST_HEIGHT - depth[floored]
        spots = self._world.stand(spots, newcomer)
        fits = np.isfinite(spots[:, 2])
        ways, spots = ways[fits], spots[fits]
        sight = self._world.sweep(np.tile(self._middle, (len(ways), 1)), ways, None, wide=False)
        return spots[sight.fraction == 1], spots[sight.fraction < 1]

"""What a bot's rays hit. They run level, and rise over the stairs and banks that it could climb."""

from collections.abc import Iterator, Sequence

import numpy as np

from quake2_quagent import protocol
from quake2_quagent.host.world import Floats, Hits, HostedWorld, Ints
from quake2_quagent.level import REST_HEIGHT

RANGE = 100_000.0  # across the largest plan

_MOST_RISES = 64
_LEAST_GAIN = 1.0
_BANK = 20  # how far above his middle a player can climb out of water


def cast_rays(
    world: HostedWorld, bodies: Sequence[int], counts: Sequence[int], yaws: Sequence[float]
) -> Iterator[tuple[str, float, float, float]]:
    """Casts so many rays from each body, at these yaws. Gives each hit's name, dx, dy and dz."""
    starts = np.repeat([world.bodies[body].at for body in bodies], counts, axis=0)
    skip, angles = np.repeat(bodies, counts), np.radians(yaws)
    ways = np.column_stack([np.cos(angles), np.sin(angles)]) * RANGE
    hits = world.sweep(starts, ways, skip, wide=False)
    offsets: Floats = np.zeros(starts.shape)
    offsets[:, :2] = ways * hits.fraction[:, None]
    if not world.flat:
        hits = _climb(world, starts, ways, skip, offsets, hits)

    def name(body: int, mover: int) -> str:
        if found := world.bodies.get(body):
            return "player" if found.human else "quagent"
        return world.movers.get(mover, protocol.WORLD)

    dx, dy, dz = offsets.T.tolist()
    return zip(map(name, hits.body.tolist(), hits.mover.tolist()), dx, dy, dz, strict=True)


def _climb(
    world: HostedWorld, starts: Floats, ways: Floats, skip: Ints, offsets: Floats, first: Hits
) -> Hits:
    """Casts each ray on from a body's height above where it ended, and extends its offset."""
    bodies, movers = first.body.copy(), first.mover.copy()
    rays = np.flatnonzero(~first.steep)
    for _ in range(_MOST_RISES):
        ends = starts[rays] + offsets[rays]
        rises = np.maximum(REST_HEIGHT - world.depth(ends), _BANK * world.under_water(ends))
        rays, rises = rays[rises > _LEAST_GAIN], rises[rises > _LEAST_GAIN]
        if not len(rays):
            break
        raised = offsets[rays] + np.outer(rises, (0, 0, 1))
        hits = world.sweep(starts[rays] + raised, ways[rays], skip[rays], wide=False)
        raised[:, :2] += ways[rays] * hits.fraction[:, None]
        gained = hits.fraction * RANGE > _LEAST_GAIN
        rays = rays[gained]
        offsets[rays] = raised[gained]
        bodies[rays], movers[rays] = hits.body[gained], hits.mover[gained]
        rays = rays[~hits.steep[gained]]
    return first._replace(body=bodies, mover=movers)

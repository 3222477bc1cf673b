"""What a bot's rays hit. They run level, and rise over stairs and slopes as the bot would."""

import numpy as np

from quake2_quagent import protocol
from quake2_quagent.host.world import Floats, HostedWorld, Ints
from quake2_quagent.level import REST_HEIGHT

RANGE = 100_000.0  # across the largest plan

_MOST_RISES = 64
_LEAST_GAIN = 1.0


def cast_rays(
    world: HostedWorld, bodies: Ints, yaws: Floats
) -> list[tuple[str, float, float, float]]:
    """For a ray from each body at each yaw, the name of what it hits and the offset to there."""
    starts = np.array([world.bodies[body].at for body in bodies.tolist()]).reshape(-1, 3)
    angles = np.radians(yaws)
    ways = np.column_stack([np.cos(angles), np.sin(angles)]) * RANGE
    hits = world.sweep(starts, ways, bodies, wide=False)
    offsets = np.pad(ways * hits.fraction[:, None], ((0, 0), (0, 1)))
    hit_bodies, hit_movers = hits.body.copy(), hits.mover.copy()

    rays = np.flatnonzero(~hits.steep)
    for _ in range(0 if world.flat else _MOST_RISES):
        rises = REST_HEIGHT - world.depth(starts[rays] + offsets[rays])
        rays, rises = rays[rises > _LEAST_GAIN], rises[rises > _LEAST_GAIN]
        if not len(rays):
            break
        raised = offsets[rays] + np.outer(rises, (0, 0, 1))
        hits = world.sweep(starts[rays] + raised, ways[rays], bodies[rays], wide=False)
        raised[:, :2] += ways[rays] * hits.fraction[:, None]
        gained = hits.fraction * RANGE > _LEAST_GAIN
        rays = rays[gained]
        offsets[rays] = raised[gained]
        hit_bodies[rays], hit_movers[rays] = hits.body[gained], hits.mover[gained]
        rays = rays[~hits.steep[gained]]

    names = {number: "player" if body.human else "quagent" for number, body in world.bodies.items()}
    found = zip(hit_bodies.tolist(), hit_movers.tolist(), offsets.tolist(), strict=True)
    return [
        (names.get(body) or world.movers.get(mover, protocol.WORLD), dx, dy, dz)
        for body, mover, (dx, dy, dz) in found
    ]

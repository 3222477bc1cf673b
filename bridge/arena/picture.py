"""An arena from above."""

import math

from bridge.arena.rules import Arena
from bridge.dodge.score import Tally
from bridge.env import Image, drawing


def picture(arena: Arena, game: int, tally: Tally) -> Image:
    """The attacker in the middle, the circle on which the learner sidesteps, and the rockets."""
    scene, units = arena.physics.scenes[game], arena.physics.units
    distance = arena.experiment.range * units.range_scale
    attacker, learner = (scene["muzzle_x"], scene["muzzle_y"]), (scene["x"], scene["y"])
    reach = 1.2 * max(distance, math.hypot(*learner))
    view = drawing.TopDown((-reach, -reach), (reach, reach))
    view.disc((0, 0), distance, "#39414c", hollow=True)
    for place, colour, name in (
        (attacker, drawing.OPPONENT, "attacker"),
        (learner, drawing.LEARNER, "learner"),
    ):
        view.disc(place, reach / 36, colour)
        view.label((place[0], place[1] - reach / 12), name, colour)
    rockets = arena.physics.rockets[game]
    colour = drawing.GOOD if arena.time > arena.heal_after else drawing.PROJECTILE
    for x, y, vx, vy in rockets[rockets["flying"] > 0][["x", "y", "vx", "vy"]].tolist():
        view.line((x, y), (x - vx / 10, y - vy / 10), colour)
        view.disc((x, y), reach / 64, colour)
    return view.finish(
        f"{arena.experiment.name}   {arena.time:.1f} s   "
        f"shots {tally.shots:.0f}   hits {tally.hits:.0f}   damage {tally.damage:.0f}"
    )

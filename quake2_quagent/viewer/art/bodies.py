"""The robot that every player wears. It fills the game's box, from z = -24 to 32."""

import functools
import math

from PIL import Image

from quake2_quagent.server import ATTACKER_SKIN, BOT_SKIN
from quake2_quagent.viewer.art.images import Files, picture
from quake2_quagent.viewer.art.mesh import SKIN, Mesh, Paint, Y, Z, block, lathe, md2, skin, union

WRECK_MODEL = "models/wreck.md2"
"""A fallen robot, which lies on z = 0."""

# The game chooses among these frames by number.
_FRAMES = 198
_RUNNING, _FLINCHING, _JUMPING = range(40, 46), range(54, 66), range(66, 72)
_CROUCHING, _DYING = range(135, 173), range(173, _FRAMES)
_DEATHS = range(173, 178), range(178, 184), range(184, 190), range(190, _FRAMES)
_SHOULDER = 4, -14.5, 19

_REMAINS = "sm_meat", "skull", "head2"


def files() -> Files:
    """The robot in each of the game's poses, its two colours, and its scrap."""
    pose = functools.cache(_robot)
    frames = [pose()] * _FRAMES
    for step, frame in enumerate(_RUNNING):
        frames[frame] = pose(stride=35 * math.sin(math.tau * step / len(_RUNNING)), lean=6)
    for numbers, mesh in (
        (_FLINCHING, pose(lean=-14)),
        (_JUMPING, pose(stride=25, shadow=0)),
        (_CROUCHING, pose().moved(z=24).scaled((1, 1, 0.5)).moved(z=-24)),
    ):
        frames[numbers.start : numbers.stop] = [mesh] * len(numbers)
    for death in _DEATHS:
        for step, frame in enumerate(death, 1):
            fallen = min(1, step / 4)
            frames[frame] = pose(shadow=0).turned(Y, -90 * fallen).moved(z=-14 * fallen)
    # The client shows no player who lacks a weapon or an icon.
    nothing = md2([block(Paint.DARK, 0, 0, 0)] * _FRAMES)
    found = {"players/male/tris.md2": md2(frames), "players/male/weapon.md2": nothing}
    for name, accent in (BOT_SKIN, Paint.ACCENT), (ATTACKER_SKIN, Paint.ORANGE):
        found |= skin(f"players/{name}", {Paint.ACCENT: accent.value})
        found |= picture(f"players/{name}_i", Image.new("RGB", (32, 32), accent.value), detail=1)
    scrap = md2([block(Paint.STEEL, 7, 5, 4, bevel=1)])
    found |= {f"models/objects/gibs/{name}/tris.md2": scrap for name in _REMAINS}
    found[WRECK_MODEL] = md2([_wreck()])
    return found | skin(SKIN)


def carried(weapon: Mesh) -> bytes:
    """The model of a weapon on the robot's shoulder, with a frame for each of the robot's."""
    upright = weapon.moved(*_SHOULDER)
    poses = dict.fromkeys(_CROUCHING, upright.moved(z=-21))
    poses |= dict.fromkeys(_DYING, upright.scaled(0))
    return md2([poses.get(frame, upright) for frame in range(_FRAMES)])


def head() -> Mesh:
    """The robot's head, round the origin."""
    return union(
        [
            block(Paint.SHELL, 16, 20, 14, bevel=3),
            block(Paint.DARK, 2, 15, 8).moved(x=7.6),
            block(Paint.ACCENT, 7, 23, 6),
            *(block(Paint.EYE, 2, 3.4, 4).moved(8.2, side) for side in (-3.8, 3.8)),
        ]
    )


def _wreck() -> Mesh:
    body = _robot(stride=20, shadow=0).turned(Y, -90).moved(z=8)
    scraps = (block(Paint.STEEL, 7, 5, 4).moved(30, z=2).turned(Z, yaw) for yaw in (60, 130, 280))
    return union([body, lathe(Paint.SHADOW, [(0.3, 36), (0.5, 36)], sides=9), *scraps])


def _robot(stride: float = 0, lean: float = 0, shadow: float = 1) -> Mesh:
    leg = block(Paint.STEEL, 6, 6, 14).moved(z=-7) + block(Paint.SHELL, 12, 8, 5).moved(1.5, z=-15)
    arm = block(Paint.ACCENT, 9, 6, 7, bevel=1.5) + block(Paint.SHELL, 5, 4.5, 13).moved(z=-9)
    upper_body = union(
        [
            block(Paint.DARK, 9, 14, 28).moved(z=12),
            block(Paint.SHELL, 15, 21, 19, bevel=3).moved(z=12.5),
            block(Paint.ACCENT, 17, 9, 7).moved(z=14),
            head().moved(z=30.5),
            *(arm.turned(Y, -side * stride).moved(0, 13.5 * side, 18) for side in (-1, 1)),
        ]
    )
    legs = (leg.turned(Y, side * stride).moved(y=5.5 * side) for side in (-1, 1))
    # Clear of the floor, since the game tilts a player who runs sideways.
    disc = lathe(Paint.SHADOW, [(0, 18), (0.2, 18)], sides=16).scaled(shadow).moved(z=-23)
    return union([upper_body.turned(Y, lean), *legs]).moved(z=-6) + disc

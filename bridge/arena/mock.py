"""A deterministic stand-in for UT2004's physics: one pawn, one attacker, rockets and a floor."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import astuple, dataclass, fields, replace

import numpy as np
from typing_extensions import override

from bridge.arena import physics
from bridge.arena.experiment import Experiment
from bridge.arena.physics import BACK, DUCK, FIRE, FORWARD, JUMP, LEFT, RIGHT, ROCKET_SLOTS
from bridge.arena.rules import facing
from bridge.env.engines import Launch
from controllers.jit import kernel
from controllers.problem import Floats, Integers, Record, Records

FRAME = 1 / 80
UNITS = physics.Units(FRAME, max_damage=100.0)


@dataclass(frozen=True)
class Constants:
    """UT2004's, in its units and game seconds."""

    radius: float = 25.0
    half_height: float = 44.0
    crouched_half_height: float = 29.0
    eye_height: float = 38.0
    """Above the centre."""
    speed: float = 440.0
    crouched_speed: float = 176.0
    acceleration: float = 2048.0
    friction: float = 8.0
    air_control: float = 0.35
    jump_speed: float = 340.0
    gravity: float = 950.0
    rocket_speed: float = 1350.0
    rocket_life: float = 8.0
    damage: float = 90.0
    blast_radius: float = 220.0
    refire: float = 0.9
    push: float = 0.0
    """The speed that a full hit adds. Without knock-back, none."""


UT2004 = Constants()
UT2004_WITH_KNOCK_BACK = replace(UT2004, push=500.0)


def constants_for(experiment: Experiment) -> Constants:
    """UT2004's constants, with knock-back if the experiment has it."""
    return UT2004_WITH_KNOCK_BACK if experiment.knock_back else UT2004


_CONSTANTS = np.dtype([(field.name, np.float64) for field in fields(Constants)])
_PAWN = np.dtype([(name, np.float64) for name in ("vx", "vy", "feet", "reload")])
_ROCKET = np.dtype([*physics.ROCKET.descr, ("life", np.float64), ("damage", np.float64)])


def check(experiment: Experiment) -> None:
    """The mock can play any experiment."""


def open_physics(
    experiment: Experiment, seeds: Sequence[int], launch: Launch
) -> AbstractContextManager["MockPhysics"]:
    """The physics of an arena for each seed."""
    return nullcontext(MockPhysics(len(seeds), constants_for(experiment)))


class MockPhysics(physics.Physics):
    """The mock's arenas. A rocket that has stopped with `life` left has exploded where it lies."""

    units = UNITS

    def __init__(self, arenas: int = 1, constants: Constants = UT2004) -> None:
        self.constants = constants
        self.scenes: Records = np.zeros(arenas, physics.SCENE)
        self.rockets: Records = np.zeros((arenas, ROCKET_SLOTS), _ROCKET)
        self.pawns: Records = np.zeros(arenas, _PAWN)
        self._constants = np.array([astuple(constants)], _CONSTANTS)

    @override
    def reset(self, distance: float) -> None:
        eyes = self.constants.half_height + self.constants.eye_height
        place = ["x", "y", "z", "vz", "crouching", "jumping", "muzzle_z"]
        self.scenes[place] = (distance, 0, eyes, 0, 0, 0, eyes)
        self.pawns[["vx", "vy", "feet"]] = (0, 0, 0)

    @override
    def fire(self, arenas: Integers, targets: Floats) -> None:
        _fire(self._constants, self.scenes, self.rockets, arenas, targets)

    @override
    def advance(self, actions: Integers, frames: int) -> None:
        _advance(self._constants, self.scenes, self.pawns, self.rockets, actions, frames)


Point = tuple[float, float, float]


@kernel
def _launch(world: Record, rockets: Records, shot: int, start: Point, target: Point) -> None:
    """Takes the first free slot, or else that of the oldest rocket."""
    slot = 0
    for other in range(len(rockets)):
        if not rockets[other].flying:
            slot = other
            break
        if rockets[other].life < rockets[slot].life:
            slot = other
    x, y, z = target[0] - start[0], target[1] - start[1], target[2] - start[2]
    scale = world.rocket_speed / max(1e-9, math.sqrt(x * x + y * y + z * z))
    rocket = rockets[slot]
    rocket.x, rocket.y, rocket.z = start
    rocket.vx, rocket.vy, rocket.vz = x * scale, y * scale, z * scale
    rocket.shot, rocket.flying, rocket.life, rocket.damage = shot, 1, world.rocket_life, 0.0


@kernel
def _fire(
    constants: Records, scenes: Records, rockets: Records, arenas: Integers, targets: Floats
) -> None:
    for i in range(len(arenas)):
        scene = scenes[arenas[i]]
        scene.shots += 1
        muzzle = (scene.muzzle_x, scene.muzzle_y, scene.muzzle_z)
        target = (targets[i, 0], targets[i, 1], targets[i, 2])
        _launch(constants[0], rockets[arenas[i]], scene.shots, muzzle, target)


@kernel
def _walk(world: Record, scene: Record, pawn: Record, action: int) -> None:
    """Changes the level velocity. Sideways is round the attacker, whom the learner faces."""
    vx, vy = pawn.vx, pawn.vy
    ahead = int(action == FORWARD) - int(action == BACK)
    side = int(action == RIGHT) - int(action == LEFT)
    if ahead or side:
        ahead_x, ahead_y = facing(scene)
        x, y = ahead * ahead_x + side * ahead_y, ahead * ahead_y - side * ahead_x
        gain = world.acceleration * FRAME
        if scene.jumping:
            gain *= world.air_control
        else:  # friction turns the velocity towards the acceleration
            speed, turn = math.sqrt(vx * vx + vy * vy), world.friction * FRAME
            vx, vy = vx - (vx - x * speed) * turn, vy - (vy - y * speed) * turn
        vx, vy = vx + x * gain, vy + y * gain
    elif not scene.jumping:
        kept = max(0.0, 1 - 2 * world.friction * FRAME) if vx * vx + vy * vy > 1 else 0.0
        vx, vy = vx * kept, vy * kept
    speed = math.sqrt(vx * vx + vy * vy)
    top = world.crouched_speed if scene.crouching else world.speed
    before = math.sqrt(pawn.vx * pawn.vx + pawn.vy * pawn.vy)
    if scene.jumping and before > world.speed + 1:  # thrown by a blast, faster than it can run
        top = before
    scale = top / speed if speed > top else 1.0
    pawn.vx, pawn.vy = vx * scale, vy * scale


@kernel
def _move(world: Record, scene: Record, pawn: Record, action: int) -> float:
    """Moves the learner for a frame, and returns half its height."""
    if action == JUMP and not scene.jumping:
        scene.jumping, scene.vz = 1.0, world.jump_speed
    scene.crouching = 1.0 * (action == DUCK and not scene.jumping)
    if action or pawn.vx or pawn.vy:
        _walk(world, scene, pawn, action)
        x, y = scene.x + pawn.vx * FRAME, scene.y + pawn.vy * FRAME
        if (x - scene.muzzle_x) ** 2 + (y - scene.muzzle_y) ** 2 > (2 * world.radius) ** 2:
            scene.x, scene.y = x, y
        else:
            pawn.vx = pawn.vy = 0.0
    if scene.jumping:
        pawn.feet += (scene.vz - world.gravity * FRAME / 2) * FRAME
        scene.vz -= world.gravity * FRAME
        if pawn.feet <= 0:
            pawn.feet = scene.vz = scene.jumping = 0.0
    half = world.crouched_half_height if scene.crouching else world.half_height
    # The eyes keep their distance from the top of the head.
    scene.z = pawn.feet + 2 * half - (world.half_height - world.eye_height)
    return float(half)


@kernel
def _strikes(rocket: Record, centre: Point, radius: float, half: float) -> float:
    """In how many seconds a rocket enters an upright cylinder; infinite if it never does."""
    x, y, z = rocket.x - centre[0], rocket.y - centre[1], rocket.z - centre[2]
    vx, vy, vz = rocket.vx, rocket.vy, rocket.vz
    a, b = vx * vx + vy * vy, x * vx + y * vy
    discriminant = b * b - a * (x * x + y * y - radius * radius)
    if discriminant <= 0 or (not vz and abs(z) > half):
        return math.inf
    enters, leaves = (-b - math.sqrt(discriminant)) / a, (-b + math.sqrt(discriminant)) / a
    if vz:
        enters = max(enters, -z / vz - half / abs(vz))
        leaves = min(leaves, -z / vz + half / abs(vz))
    return float(max(0.0, enters)) if leaves >= max(0.0, enters) else math.inf


@kernel
def _push(scene: Record, pawn: Record, away: Point, speed: float) -> None:
    """Throws the learner from a blast. One that stands is always lifted off the floor."""
    scale = speed / max(1.0, math.sqrt(away[0] ** 2 + away[1] ** 2 + away[2] ** 2))
    up = away[2] * scale if scene.jumping else max(away[2] * scale, 0.4 * speed)
    pawn.vx += away[0] * scale
    pawn.vy += away[1] * scale
    scene.vz += up / 2 if scene.vz > 380 and up > 0 else up
    scene.jumping = 1.0


@kernel
def _fly(world: Record, scene: Record, pawn: Record, rocket: Record, half: float) -> None:
    radius = world.radius
    learner = (scene.x, scene.y, pawn.feet + half)
    if rocket.shot:
        impact = _strikes(rocket, learner, radius, half)
    else:
        attacker = (scene.muzzle_x, scene.muzzle_y, world.half_height)
        impact = _strikes(rocket, attacker, radius, world.half_height)
    if rocket.vz < 0:
        impact = min(impact, -rocket.z / rocket.vz)
    seconds = min(impact, FRAME)
    rocket.x += rocket.vx * seconds
    rocket.y += rocket.vy * seconds
    rocket.z += rocket.vz * seconds
    rocket.life -= seconds
    if impact <= FRAME:
        x, y, z = rocket.x - learner[0], rocket.y - learner[1], rocket.z - learner[2]
        distance = math.sqrt(x * x + y * y + z * z)
        if distance < world.blast_radius + radius:
            falloff = max(0.0, distance - radius) / world.blast_radius
            rocket.damage = world.damage * (1 - falloff)
            scene.damage += rocket.damage
            if world.push:
                share = 1.0 if rocket.shot else 0.6  # one's own rocket pushes less
                _push(scene, pawn, (-x, -y, -z), world.push * (1 - falloff) * share)
    if impact <= FRAME or rocket.life <= 0:
        rocket.flying = 0


@kernel
def _advance(
    constants: Records,
    scenes: Records,
    pawns: Records,
    all_rockets: Records,
    actions: Integers,
    frames: int,
) -> None:
    world = constants[0]
    for arena in range(len(scenes)):
        scene, pawn, rockets = scenes[arena], pawns[arena], all_rockets[arena]
        slots = len(rockets)
        while slots and not rockets[slots - 1].flying:
            slots -= 1
        for _ in range(frames):
            half = _move(world, scene, pawn, actions[arena])
            pawn.reload = max(0.0, pawn.reload - FRAME)
            if actions[arena] == FIRE and not pawn.reload:
                pawn.reload, slots = world.refire, len(rockets)
                attacker = (scene.muzzle_x, scene.muzzle_y, scene.muzzle_z)
                _launch(world, rockets, 0, (scene.x, scene.y, scene.z), attacker)
            for slot in range(slots):
                if rockets[slot].flying:
                    _fly(world, scene, pawn, rockets[slot], half)

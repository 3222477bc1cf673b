"""A level that runs the package frame by frame. The learner and the rockets move as in the mock.

Unreal's axes are left-handed and the mock's right-handed, so y changes its sign between them.
"""

import math
import random
import time
from dataclasses import dataclass

import numpy as np

from bridge.arena import physics
from bridge.arena.mock import FRAME, UT2004, UT2004_WITH_KNOCK_BACK, Constants, MockPhysics
from bridge.arena.rules import facing
from bridge.ut2004.package import PACKAGE
from tests.unrealscript.evaluator.actors import ORIGIN, TcpLink
from tests.unrealscript.evaluator.values import Vector, f32, parse, vector

TICK_RATE = 120
STEP_DOWN = 3.0  # a pawn this close to the floor stands on it


@dataclass(frozen=True)
class Map:
    """An empty cube round the origin. The first path node is too near a wall for an arena."""

    half_size: float = 8000.0
    low_gravity_below: float = -math.inf
    """The top of a volume in which gravity is a third of the usual."""
    pane: float = math.inf
    """The x of a pane that stops only thin traces and rockets."""

    @property
    def nodes(self):
        ground = 44 - self.half_size
        return [vector(self.half_size - 100, 0, ground), vector(-300.5, 700.25, ground)]


@dataclass
class Build:
    """How one installation's engine behaves. By default, as the package assumes."""

    frames_a_second: float = TICK_RATE
    constants: Constants = UT2004
    dedicated: bool = True
    joined_early: bool = False
    """A human has come before the match starts."""
    floor_carries: bool = True
    floor_stops_rockets: bool = True
    broken: frozenset | set = frozenset()
    """The functions and events of TcpLink that fail or never come."""


class World:
    def __init__(
        self, classes, options="", ini=None, level=None, log=None, build=None, game="OPDMGame"
    ):
        self.classes, self.ini, self.map = classes, ini, level or Map()
        self.build = build or Build()
        self.waits = True
        """Whether time passes as the wall clock's while a link is idle."""
        self.real_time = False
        """Whether time passes as the wall clock's at all times."""
        self.logged, self.sent, self.actors, self.rockets = [], [], [], {}
        self.log = log or self.logged.append
        self.running, self.time, self.last_sent = True, 0.0, 0.0
        self.lag = 0.0
        """The game seconds by which everything from the daemon is late."""
        self.bytes_a_frame = 1000
        self.chance = random.Random(0)
        self.mock = MockPhysics(1, self.build.constants)
        self.scene, self.floor, self.learner = self.mock.scenes[0], None, None

        game = self.game = self.new(classes[game])
        game.Level = self.level = self.new(classes["LevelInfo"])
        self.level.TimeDilation, self.level.EngineVersion = f32(1.1), "3374"
        self.level.NetMode = "NM_DedicatedServer" if self.build.dedicated else "NM_Standalone"
        for location in reversed(self.map.nodes):
            node = self.new(classes["NavigationPoint"])
            node.Location, node.nextNavigationPoint = location, self.level.NavigationPointList
            self.level.NavigationPointList = node
        game.InitGame(options, "")
        assert game.bQuickStart, "the server would wait for a human"
        if self.build.joined_early:
            game.Login("", "?Name=Player", "")
        game.StartMatch()

    def new(self, cls):
        assert "abstract" not in cls.flags or cls.__name__ == "Pawn"  # it has no subclass here
        instance = cls()
        instance.world = self
        for name, type_ in cls.config.items() if self.ini else ():
            for text in self.ini.values(f"{PACKAGE}.{cls.__name__}", name):
                setattr(instance, name, parse(type_, text))
        return instance

    def volume_at(self, location):
        volume = self.new(self.classes["PhysicsVolume"])
        share = 1 / 3 if self.map.low_gravity_below > location.Z else 1
        volume.Gravity = vector(0, 0, -UT2004.gravity * share)
        return volume

    def run(self, seconds=math.inf):
        """Until the game exits or the time has passed. A frame is a whole number of the mock's."""
        end = self.time + seconds
        while self.running and self.time < end - 1e-9:
            frames = max(1, round(self.level.TimeDilation / self.build.frames_a_second / FRAME))
            self.game.Tick(f32(frames * FRAME))
            self.time += frames * FRAME
            if self.learner:
                self._advance(frames)
            for link in self.links:
                link.run_frame(frames * FRAME)
            idle = self.links and self.time - self.last_sent > 0.5
            if self.real_time or (self.waits and idle):
                time.sleep(frames * FRAME / self.level.TimeDilation)

    def close(self):
        for link in self.links:
            link.release()

    @property
    def links(self):
        return [actor for actor in self.actors if isinstance(actor, TcpLink)]

    def note_sent(self, line):
        self.sent.append(line)
        self.last_sent = self.time

    def join(self):
        player, _ = self.game.Login("", "?Name=Player", "")
        self.game.PostLogin(player)
        if not player.PlayerReplicationInfo.bOnlySpectator:
            self.game.RestartPlayer(player)
        return player

    def leave(self, player):
        if player.Pawn:
            assert not self.game.PreventDeath(player.Pawn, player, None, ORIGIN)
            player.Pawn.Destroy()
        self.game.Logout(player)
        player.Destroy()

    def shoot(self, player, target, aimed_for=0):
        assert aimed_for < player.Pawn.Weapon.LockRequiredTime, "the rocket would home in"
        eye = player.Pawn.Location + Vector(Z=UT2004.eye_height)
        player.Pawn.Weapon.ammo -= 1
        assert player.Pawn.Weapon.ammo >= 0
        player.Pawn.Spawn(self.classes["RocketProj"], None, None, eye, (target - eye).rotator())

    def trace(self, start, end, extent):
        if max(map(abs, end)) + max(extent) > self.map.half_size:
            return self.level
        if extent == ORIGIN and (self.map.pane > start.X) != (self.map.pane > end.X):
            return self.level
        for actor in self.actors:
            if actor.bWorldGeometry and actor.bCollideActors and actor.bBlockActors:
                top = actor.Location.Z + actor.CollisionHeight
                if (
                    end.Z <= top <= start.Z
                    and math.dist(end[:2], actor.Location[:2]) < actor.radius
                ):
                    self.floor = top
                    return actor
        return None

    def place(self, pawn, location):
        feet = location.Z - pawn.CollisionHeight - self.floor
        assert 0 <= feet < STEP_DOWN, "a pawn in the floor or in the air"
        pawn.Location = location - Vector(Z=feet)
        for other in pawn.DynamicActors(self.classes["Pawn"]):
            if other is not pawn and math.dist(other.Location, pawn.Location) < 2 * UT2004.radius:
                assert self.game.PreventDeath(other, None, None, ORIGIN), "killed by a reset"
        eye = self._to_mock(pawn.Location + Vector(Z=UT2004.eye_height))
        if isinstance(pawn.Controller, self.classes["OPBot"]):
            self.learner, self.falling_since = pawn, self.time
            self.mock.scenes[["x", "y", "z", "vz", "jumping"]] = (*eye, 0, 0)
            self.mock.pawns[["vx", "vy", "feet"]] = (pawn.Velocity.X, -pawn.Velocity.Y, 0)
        else:
            self.mock.scenes[["muzzle_x", "muzzle_y", "muzzle_z"]] = eye
        return True

    def launch(self, rocket, direction):
        """The mock fires from the attacker's muzzle, so that is lent to the rocket."""
        muzzle = self.mock.scenes[["muzzle_x", "muzzle_y", "muzzle_z"]]
        kept, start = muzzle.copy(), self._to_mock(rocket.Location)
        muzzle[:] = start
        self.mock.fire(np.zeros(1, np.int64), np.array([start]) + np.array(direction) * (1, -1, 1))
        muzzle[:] = kept
        slot = self.mock.rockets[0]["shot"].tolist().index(self.scene["shots"])
        if rocket.Instigator is self.learner:
            self.mock.rockets[0, slot]["shot"] = 0
        if slot in self.rockets:
            self.rockets[slot].Destroy()
        self.rockets[slot], rocket.Velocity = rocket, direction * self.build.constants.rocket_speed

    def _to_mock(self, point):
        return point.X, -point.Y, point.Z - self.floor

    def _from_mock(self, x, y, z):
        return vector(x, -y, z + self.floor)

    def _action(self):
        """What the pawn has been told to do, as one of the mock's actions."""
        pawn = self.learner
        if pawn.wants_jump:
            pawn.wants_jump = False
            return physics.JUMP
        if pawn.Acceleration == ORIGIN:
            return physics.DUCK if pawn.wants_crouch else physics.IDLE
        assert pawn.DesiredSpeed == 1
        x, y = facing(self.scene)
        ways = {physics.FORWARD: (x, y), physics.BACK: (-x, -y),
                physics.RIGHT: (y, -x), physics.LEFT: (-y, x)}  # fmt: skip
        told = pawn.Acceleration.X / UT2004.acceleration, -pawn.Acceleration.Y / UT2004.acceleration
        (action,) = (action for action, way in ways.items() if math.dist(way, told) < 0.02)
        return action

    def _advance(self, frames):
        self.mock.advance(np.array([self._action()]), frames)
        pawn, (x, y, _, vz, crouching, jumping, *_) = self.learner, self.scene.item()
        vx, vy, feet, _ = self.mock.pawns[0].item()
        pawn.Velocity, pawn.bIsCrouched = vector(vx, -vy, vz), bool(crouching)
        pawn.CollisionHeight = UT2004.crouched_half_height if crouching else UT2004.half_height
        pawn.Location = self._from_mock(x, y, feet + pawn.CollisionHeight)
        pawn.Physics = "PHYS_Falling" if jumping else "PHYS_Walking"
        if not self.build.floor_carries:
            pawn.Location -= Vector(Z=UT2004.gravity / 2 * (self.time - self.falling_since) ** 2)
        for slot, rocket in list(self.rockets.items()):
            state = self.mock.rockets[0, slot]
            rocket.Location = self._from_mock(*state.item()[:3])
            if state["z"] < 1e-6 and not self.build.floor_stops_rockets:
                self.rockets.pop(slot).Location += rocket.Velocity
            elif not state["flying"]:
                self.rockets.pop(slot).Destroy()
                if state["damage"]:
                    speed = UT2004_WITH_KNOCK_BACK.push * state["damage"] / UT2004.damage
                    push = pawn.Normal(pawn.Location - rocket.Location) * speed
                    pawn.take_damage(int(state["damage"]), rocket.Instigator, push)

    def throw(self, push):
        """Adds to the learner's velocity. The mock itself is left without knock-back."""
        pawn = self.learner
        pawn.Velocity, pawn.Physics = pawn.Velocity + push, "PHYS_Falling"
        self.mock.pawns[["vx", "vy"]] = pawn.Velocity.X, -pawn.Velocity.Y
        self.mock.scenes[["vz", "jumping"]] = pawn.Velocity.Z, 1

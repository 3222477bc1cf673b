"""The arena's physics in the real Quake II: its players, its rocket launcher and its damage."""

import contextlib
import math
from collections.abc import Iterator, Sequence

import numpy as np
from typing_extensions import override

from bridge.arena import physics
from bridge.arena.experiment import Experiment
from bridge.arena.physics import BACK, DUCK, FIRE, FORWARD, JUMP, LEFT, RIGHT, ROCKET_SLOTS
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from controllers.problem import Floats, Integers, Records
from quake2_quagent.engine.install import build_shim, find_engine
from quake2_quagent.frame import Frame, Player
from quake2_quagent.level import REST_HEIGHT, arena
from quake2_quagent.server import ATTACKER_SKIN, FRAME_SECONDS, Server

# Scaled so that a rocket flies for a second and half of yd's shots hit a bot that stands still.
UNITS = physics.Units(
    FRAME_SECONDS,
    max_damage=120.0,
    range_scale=650 / 1350,
    spread_scale=32 / 50,
    short_scale=60 / 120,
)
REFIRE = 0.9
RUN = 300
MUZZLE, CROUCHED_MUZZLE = 14, -14
"""Heights above a player's origin."""
HEALTH = 1000
"""The game reports health in 16 bits, so each loss is noted and made good at once."""
DRAW_FRAMES = 20
"""Putting away the blaster and raising the launcher takes less than this."""
STRAY = 1.5
"""A human's opponent is brought back from beyond this many times the experiment's range."""

_KEYS = {FORWARD: (RUN, 0, 0), BACK: (-RUN, 0, 0), RIGHT: (0, RUN, 0), LEFT: (0, -RUN, 0)}
_KEYS |= {JUMP: (0, 0, RUN), DUCK: (0, 0, -RUN)}
_RELEASED = (0, 0, 0)


def check_installed(launch: Launch) -> None:
    """Raises unless the engine is there and the shim compiles."""
    find_engine(launch.quake2_folder)
    build_shim()


@contextlib.contextmanager
def open_physics(
    experiment: Experiment, seeds: Sequence[int], launch: Launch
) -> Iterator["Quake2Physics"]:
    """Starts a server for one arena."""
    (seed,) = seeds
    folder = launch.quake2_folder
    with Server(arena(), seed=seed, real_time=launch.real_time, folder=folder) as server:
        yield Quake2Physics(server)


def check(experiment: Experiment) -> None:
    """Raises if the experiment asks for what the game cannot do."""
    if experiment.knock_back:
        raise BridgeError(
            "Quake II keeps its own knock-back, in which only a near miss pushes; "
            f"take knock_back out of {experiment.name}, or use another engine."
        )
    if experiment.interval - experiment.jitter < REFIRE - 1e-9:
        raise BridgeError(
            f"Quake II's launcher needs {REFIRE} s between shots; "
            f"make {experiment.name}'s interval at least that much longer than its jitter."
        )


class Quake2Physics(physics.Physics):
    """One arena, on a server that the caller starts and stops."""

    units = UNITS

    def __init__(self, server: Server) -> None:
        self.server = server
        self.scenes: Records = np.zeros(1, physics.SCENE)
        self.rockets: Records = np.zeros((1, ROCKET_SLOTS), physics.ROCKET)
        self.attacker = server.join("attacker", (0, 0, REST_HEIGHT), skin=ATTACKER_SKIN)
        self.learner = server.join("learner", (100, 0, REST_HEIGHT), yaw=180)
        self._shots: dict[int, int] = {}  # the numbers of the rockets in flight, by the game's ids
        self._fired = 0
        self._trigger_held = False
        for bot in self.attacker, self.learner:
            server.arm(bot)
            server.command(bot, f"give health {HEALTH}")
        for _ in range(DRAW_FRAMES):
            self.frame = server.step(wait=False)

    @override
    def reset(self, distance: float) -> None:
        self.server.place(self.attacker, (0, 0, REST_HEIGHT))
        self.server.place(self.learner, (distance, 0, REST_HEIGHT), yaw=180)
        self._note(self.server.look(), damage=0)

    @override
    def fire(self, arenas: Integers, targets: Floats) -> None:
        attacker = self.frame.players[self.attacker]
        self.server.move(self.attacker, *_angles(attacker, *targets[0].tolist()), attack=True)
        self._trigger_held = True

    @override
    def advance(self, actions: Integers, frames: int) -> None:
        server, action = self.server, actions.item()
        for _ in range(frames):
            learner, opponent = self.frame.players[self.learner], self.opponent(self.frame)
            # The game takes a new jump only once the key has been let go.
            keys = (
                _RELEASED
                if action == JUMP and not learner.on_ground
                else _KEYS.get(action, _RELEASED)
            )
            angles = _angles(learner, opponent.x, opponent.y, opponent.z + MUZZLE)
            server.move(self.learner, *angles, *keys, action == FIRE)
            frame = server.step(wait=False)
            self._attend_attacker(frame)
            self._note(frame, damage=self._heal(frame.players[self.learner]))

    def opponent(self, frame: Frame) -> Player:
        """Whom the learner faces."""
        return frame.players[self.attacker]

    def _attend_attacker(self, frame: Frame) -> None:
        attacker = frame.players[self.attacker]
        if self._trigger_held:
            self.server.move(self.attacker, attacker.pitch, attacker.yaw)
            self._trigger_held = False
            # At point-blank range a rocket explodes before it is ever seen.
            self._fired += not any(
                rocket.owner == self.attacker and rocket.id not in self._shots
                for rocket in frame.rockets
            )
        self._heal(attacker)

    def _heal(self, bot: Player) -> int:
        if loss := HEALTH - bot.health:
            self.server.command(bot.slot, f"give health {HEALTH}")
        return loss

    def _note(self, frame: Frame, damage: int) -> None:
        self.frame = frame
        if frame.rockets or self._shots:
            self._note_rockets(frame)
        learner, opponent = frame.players[self.learner], self.opponent(frame)
        self.scenes[0] = (
            *(learner.x, learner.y, _muzzle_height(learner)),
            *(learner.vz, learner.crouched, not learner.on_ground),
            *(opponent.x, opponent.y, _muzzle_height(opponent)),
            self.scenes.item()[-2] + damage,
            self._fired,
        )

    def _note_rockets(self, frame: Frame) -> None:
        known, self._shots = self._shots, {}
        hostile = sorted(rocket for rocket in frame.rockets if rocket.owner != self.learner)
        for slot, rocket in enumerate(hostile[-ROCKET_SLOTS:]):
            self._fired += rocket.id not in known
            shot = self._shots[rocket.id] = known.get(rocket.id, self._fired)
            self.rockets[0, slot] = (*rocket[2:], shot, 1)
        if len(hostile) < len(known):
            self.rockets["flying"][0, len(hostile) :] = 0


class HumanPhysics(Quake2Physics):
    """The first human to join takes the attacker's place, and is armed and healed like him."""

    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self._opponent = self.frame.players[self.attacker]
        self._range = 0.0
        server.leave(self.attacker)

    @override
    def reset(self, distance: float) -> None:
        """Never moves the human. A learner that is far off comes closer, staying in his sights."""
        self._range = distance
        human, learner = self._opponent, self.frame.players[self.learner]
        x, y = learner.x - human.x, learner.y - human.y
        if not human.human:
            super().reset(distance)
        elif (gap := math.hypot(x, y) / distance) > STRAY:
            at = human.x + x / gap, human.y + y / gap, REST_HEIGHT
            self.server.place(self.learner, at, learner.yaw)

    @override
    def opponent(self, frame: Frame) -> Player:
        return self._opponent

    def _attend_attacker(self, frame: Frame) -> None:
        present = (p for p in frame.players.values() if p.human and not (p.dead or p.spectator))
        if human := next(present, None):
            if human.life != self._opponent.life:
                self.attacker = human.slot
                self.server.arm(human.slot)
                self.server.place(human.slot, (0, 0, REST_HEIGHT))
                self.server.place(self.learner, (self._range, 0, REST_HEIGHT), yaw=180)
                human = human._replace(x=0, y=0)
            self._opponent = human
            self._heal(human)
        if frame.players[self.learner].health < HEALTH:
            # Harm with no rocket gone: one exploded at point-blank range, before it was ever seen.
            flying = {rocket.id for rocket in frame.rockets}
            self._fired += all(rocket.id in flying for rocket in self.frame.rockets)


def _muzzle_height(player: Player) -> float:
    return player.z + (CROUCHED_MUZZLE if player.crouched else MUZZLE)


def _angles(player: Player, x: float, y: float, z: float) -> tuple[float, float]:
    """The pitch and yaw that point a player's muzzle at a place."""
    x, y, z = x - player.x, y - player.y, z - _muzzle_height(player)
    return -math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))

"""A task with opponents in the real Quake II client: a human takes a player's place, or watches."""

import contextlib
import gc
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bridge.env.engines import Launch
from bridge.env.loop import interact, seeds_of
from bridge.lab.executor import explain
from bridge.play.fight_hud import FightHud, Standing
from bridge.play.lineup import Lineup
from bridge.tasks.environment import TaskEnvironment
from bridge.tasks.game import Avatar
from controllers.seeds import fresh_seed
from quake2_quagent.level import REST_HEIGHT
from quake2_quagent.server import FRAME_SECONDS, WALLS
from quake2_quagent.viewer import client
from quake2_quagent.viewer.art.bodies import WRECK_MODEL
from quake2_quagent.viewer.client import LEAVING, MOVING, Client

COUNTDOWN = 3
"""The seconds in which a human can find his keys before the first round."""
WRECK_SECONDS = 2.5
CAMERA_DISTANCE = 110

_KEYS = *MOVING, ("1-4", "weapon"), *LEAVING
_CONSOLE = (
    "set fov 90",
    'bind 1 "use Blaster"',
    'bind 2 "use Machinegun"',
    'bind 3 "use Railgun"',
    'bind 4 "use Rocket Launcher"',
    "bind MWHEELUP weapnext",
    "bind MWHEELDOWN weapprev",
)


def fight(
    lineup: Lineup, *, seed: int | None, frozen: bool, folder: Path | None
) -> dict[str, Standing]:
    """Plays episode after episode until the window closes or Ctrl+C, and gives the total scores."""
    try:
        return _fight(lineup, fresh_seed() if seed is None else seed, frozen, folder)
    except Exception as error:
        raise explain(error) from error


def _fight(lineup: Lineup, seed: int, frozen: bool, folder: Path | None) -> dict[str, Standing]:
    with lineup.task.open(1, Launch(folder, real_time=True)) as environment:
        seeds = seeds_of(seed, environment.rows)
        ours, theirs = lineup.frozen_sides(frozen)
        controller = lineup.controller.build(environment.problem, seeds, frozen=ours)
        client.check(folder)
        steps = interact(environment, controller, [seed])
        next(steps)  # this starts the server
        if theirs and environment.opponent:
            environment.opponent.frozen = True
        window = FightWindow(environment, lineup)
        gc.freeze()  # a full collection would stall the game while it walks the compiler
        with contextlib.suppress(KeyboardInterrupt):  # an ordinary way to leave
            window.admit_human()
            for _ in frame_clock():
                if not window.is_attended():
                    break
                next(steps)
                window.show_step()
        return dict(zip(lineup.names(), window.totals, strict=True))


class FightWindow:
    """The client on an environment's one game, with the score that it shows."""

    def __init__(self, environment: TaskEnvironment, lineup: Lineup) -> None:
        self._environment, self._lineup = environment, lineup
        self._server, self._game = environment.servers[0], environment.game()
        self._hud = FightHud(lineup.names(), lineup.viewer, human=lineup.human)
        self._client = Client(
            self._server,
            _KEYS if lineup.human else LEAVING,
            spectator=not lineup.human,
            files=self._hud.pictures(),
            console=_CONSOLE,
        )
        self._slot: int | None = None
        self._was_dead = False
        self._wrecks: dict[int, float] = {}  # when each player's is cleared away
        self.totals = [Standing()] * len(self._game.players)
        """Each player's score in all rounds so far."""

    def admit_human(self) -> None:
        """Waits for the client to join, while the bots stand still, and has the fight start."""
        while not (human := self._client.arrival(self._server.step())):
            if not self._client.is_open():
                return
        self._slot = human.slot
        if not self._lineup.human:
            self._server.follow(human.slot, self._game.player.slot, CAMERA_DISTANCE)
            return
        for seconds in range(COUNTDOWN, 0, -1):
            self._hud.count_down(seconds)
            self._draw()
            for _ in range(round(1 / FRAME_SECONDS)):
                self._server.step()
        self._hud.count_down(0)
        if self.is_attended():
            self._environment.hand_over(self._lineup.viewer, human.slot)

    def is_attended(self) -> bool:
        """False once the human has closed the window, or left the server through its menu."""
        return self._client.is_open() and self._slot in self._server.frame().players

    def show_step(self) -> None:
        """Counts and shows what the environment's latest step has brought."""
        viewer = self._game.players[self._lineup.viewer]
        if self._lineup.human and (self._was_dead or not self._game.frames) and not viewer.dead:
            self._face_the_room(viewer)
        self._was_dead = viewer.dead
        for player in self._game.players:
            self.totals[player.index] += Standing(player.scored, player.died)
            if player.died:
                killer = player.index if player.attacker < 0 else player.attacker
                self._hud.note_death(player.index, killer)
                self._leave_wreck(player)
        for index, until in list(self._wrecks.items()):
            if time.monotonic() > until:
                self._server.show_prop(index, None)
                del self._wrecks[index]
        if self._environment.metrics():
            self._hud.note_round(self._standings())
        self._draw()

    def _standings(self) -> list[Standing]:
        return [Standing(player.frags, player.deaths) for player in self._game.players]

    def _draw(self) -> None:
        seconds_left = self._lineup.task.seconds - self._game.time
        self._client.show(self._hud.layout(self._standings(), seconds_left))

    def _face_the_room(self, human: Avatar) -> None:
        """Players spawn facing any way. A bot senses all round, but he might see only a wall."""
        x, y, _ = np.mean(self._game.spawn_points, axis=0)
        human.place(human.position, math.degrees(math.atan2(y - human.y, x - human.x)))

    def _leave_wreck(self, player: Avatar) -> None:
        """Tasks revive the dead at once. A wreck shows the death, and no sense or shot meets it."""
        x, y, z = start = self._game.room.in_engine(player.position)
        depth = 10 * REST_HEIGHT
        (below,) = self._server.trace([start], [(x, y, z - depth)], mask=WALLS)
        self._server.show_prop(player.index, WRECK_MODEL, (x, y, z - depth * below["fraction"]))
        self._wrecks[player.index] = time.monotonic() + WRECK_SECONDS


def frame_clock() -> Iterator[None]:
    """Yields each time a frame is due. After a stall it does not catch up."""
    due = time.monotonic()
    while True:
        now = time.monotonic()
        due = max(due + FRAME_SECONDS, now)
        time.sleep(due - now)
        yield

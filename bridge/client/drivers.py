"""Runs one arena against a daemon, in lockstep or in real time."""

import time
from collections import Counter

import numpy as np

from bridge.arena.physics import IDLE
from bridge.arena.rules import Arena
from bridge.client.link import Link
from bridge.dodge.task import TICK
from bridge.protocol import engine_side
from bridge.protocol.messages import Action, Result, Tick

MAX_LAG = 0.25
"""After a stall of more seconds than this, a real-time game goes on without catching up."""


class Driver:
    def __init__(self, arena: Arena, link: Link) -> None:
        self.arena = arena
        self.link = link
        self.n = -1
        """The last tick sent."""
        self.last_n = arena.ticks(link.welcome.period) - 1
        self.action = np.zeros(1, np.int64)
        self._frames = arena.frames_per_tick(link.welcome.period)
        self._ticks = np.zeros(1, TICK)

    def step(self) -> None:
        """Moves the game on by a little."""
        raise NotImplementedError

    def finish(self) -> Result:
        self.link.send(engine_side.BYE_LINE)
        while not isinstance(reply := self.link.expect(), Result):
            pass
        return reply

    def run(self) -> Result:
        while self.n < self.last_n:
            self.step()
        return self.finish()

    def _send_tick(self, did: int) -> None:
        self.n += 1
        self.arena.sense(self._ticks, self.action)
        _, now, shots, health, _, p, t, y, z, vz, crouching, jumping = self._ticks.item()
        self.tick = Tick(
            self.n, now, shots, health, did, p > 0, t, y, z, vz, crouching > 0, jumping > 0
        )
        self.link.send(engine_side.tick_line(self.tick))


class Lockstep(Driver):
    """Waits for each reply, and so runs as fast as the two sides can. A step is a tick."""

    def step(self) -> None:
        if self.n >= 0:
            self.arena.advance(self.action, self._frames)
        self._send_tick(self.action.item())
        while not (isinstance(reply := self.link.expect(), Action) and reply.n == self.n):
            pass
        self.action[0] = reply.do


class RealTime(Driver):
    """Keeps to the wall clock, and applies each reply as it comes. A step is a frame."""

    def __init__(self, arena: Arena, link: Link) -> None:
        super().__init__(arena, link)
        self._held: Counter[int] = Counter()
        self._answered = True
        self._frame_end = time.monotonic()
        self._send_tick(IDLE)

    def step(self) -> None:
        now = time.monotonic()
        if now - self._frame_end > MAX_LAG:
            self._frame_end = now
        self._frame_end += self.arena.physics.units.frame
        while True:
            left = self._frame_end - time.monotonic()
            if isinstance(reply := self.link.receive(max(0.0, left)), Action):
                self.action[0], self._answered = reply.do, True
            elif left <= 0:
                break
        self.arena.advance(self.action, 1)
        self._held[self.action.item()] += 1
        if self._held.total() == self._frames:
            ((did, _),) = self._held.most_common(1)
            self._held.clear()
            if not self._answered:
                self.action[0] = IDLE
            self._send_tick(did)

    def _send_tick(self, did: int) -> None:
        self._answered = False
        super()._send_tick(did)

"""Runs one arena against a daemon by the wall clock, without waiting for replies."""

import time
from collections import Counter

import numpy as np
import structlog

from bridge.arena.physics import IDLE
from bridge.arena.rules import Arena
from bridge.client.link import Link
from bridge.client.proxies import tick_of
from bridge.dodge import wire
from bridge.dodge.task import TICK
from bridge.protocol.messages import Answer, Result

log = structlog.get_logger()

MAX_LAG = 0.25
"""After a stall of more seconds than this, a real-time game goes on without catching up."""
LATE_BEFORE_WARNING = 3


class RealTime:
    """Keeps to the wall clock, and applies each reply as it comes."""

    def __init__(self, arena: Arena, link: Link) -> None:
        self.arena = arena
        self.link = link
        self.n = -1
        """The last tick sent."""
        self.last_n = arena.ticks(link.welcome.period) - 1
        self.action = np.zeros(1, np.int64)
        self.late = 0
        """The ticks that had no reply from the learner when the next was due."""
        self._frames = arena.frames_per_tick(link.welcome.period)
        self._sensed = np.zeros(1, TICK)
        self._held: Counter[int] = Counter()
        self._frame_end = time.monotonic()
        self._send_tick(IDLE)

    def step(self) -> None:
        """Plays one frame, which takes as long on the wall clock."""
        now = time.monotonic()
        if now - self._frame_end > MAX_LAG:
            self._frame_end = now
        self._frame_end += self.arena.physics.units.frame
        while True:
            left = self._frame_end - time.monotonic()
            if isinstance(reply := self.link.receive(max(0.0, left)), Answer):
                self.action[0], self._heard = wire.action_named("do", reply.text), True
                self._in_time |= reply.n == self.n and not reply.skipped
            elif left <= 0:
                break
        self.arena.advance(self.action, 1)
        self._held[self.action.item()] += 1
        if self._held.total() == self._frames:
            self._end_period()

    def finish(self) -> Result:
        """Says bye, and gives the daemon's result."""
        if self.late >= LATE_BEFORE_WARNING:
            log.warning("replies came too late to be performed", late=self.late, ticks=self.n + 1)
        return self.link.finish()

    def run(self) -> Result:
        """Plays the experiment to its end."""
        while self.n < self.last_n:
            self.step()
        return self.finish()

    def _end_period(self) -> None:
        ((did, _),) = self._held.most_common(1)
        self._held.clear()
        if not self._heard:
            self.action[0] = IDLE
        if not self._in_time:
            self.late += 1
            if self.late == LATE_BEFORE_WARNING:
                log.warning("the learner is falling behind; use a faster one, or play in lockstep")
        self._send_tick(did)

    def _send_tick(self, did: int) -> None:
        self.n += 1
        self._heard = self._in_time = False
        self.arena.sense(self._sensed, np.array([did]))
        self.tick = tick_of(self.n, self._sensed)
        if not self.arena.automatic:  # a human may have several rockets in the air
            self.tick = self.tick._replace(flying=self.arena.incoming(0))
        self.link.send(wire.tick_line(self.tick))

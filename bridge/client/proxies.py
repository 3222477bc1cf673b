"""Controllers that stand in for a daemon's, so that the one loop can play against it."""

from collections.abc import Callable

import numpy as np
from typing_extensions import override

from bridge.client.link import Link
from bridge.dodge import wire
from bridge.dodge.wire import Tick
from bridge.env import Environment
from bridge.protocol import daemon_side, engine_side
from bridge.protocol.messages import Ticks
from controllers import BatchController, Problem, Status
from controllers.problem import Actions, Floats, Integers, Records


class VectorProxy(BatchController):
    """Sends any environment's steps as `<ticks>`, and waits for each reply."""

    def __init__(self, environment: Environment, link: Link) -> None:
        super().__init__(environment.problem, range(environment.rows))
        self.period = link.welcome.period
        self._environment, self._link = environment, link
        self._n = -1

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        self._n += 1
        ticks = Ticks(self._n, rewards, observations)
        if np.count_nonzero(did != self.actions):
            ticks = ticks._replace(did=did)
        if max(status.tolist()) >= Status.TERMINATED:
            episodes = self._environment.metrics()
            ticks = ticks._replace(
                terminated=status == Status.TERMINATED,
                truncated=status == Status.TRUNCATED,
                metrics=tuple(pair for each in episodes for pair in each.metrics.items()),
            )
        answer = self._link.ask(self._n, engine_side.ticks_line(ticks))
        self.actions = daemon_side.read_actions("<actions>", answer.text, self.problem, self.agents)
        return self.actions


class DodgeProxy(BatchController):
    """Sends what one arena has sensed as `<tick>`, and waits for each reply."""

    tick: Tick
    """The last one sent."""

    def __init__(self, problem: Problem, sensed: Callable[[], Records], link: Link) -> None:
        super().__init__(problem, [0])
        self.period = link.welcome.period
        self._sensed, self._link = sensed, link
        self._n = -1

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        self._n += 1
        self.tick = tick_of(self._n, self._sensed())
        answer = self._link.ask(self._n, wire.tick_line(self.tick))
        self.actions[0] = wire.action_named("do", answer.text)
        return self.actions


def tick_of(n: int, sensed: Records) -> Tick:
    """The tick for the one row that an arena has filled in."""
    _, time, shots, health, did, p, t, y, z, vz, crouching, jumping, _ = sensed.item()
    return Tick(n, time, shots, health, did, p > 0, t, y, z, vz, crouching > 0, jumping > 0)

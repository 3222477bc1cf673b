"""What went on inside a SARN learner, found by replaying its recording."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bridge.daemon.replay import Replayed, replay
from bridge.daemon.session import Session
from bridge.dodge.codec import DodgeCodec
from bridge.errors import BridgeError
from bridge.papers.analysis.regression import Regression
from controllers import Spec, Status
from controllers.loading import catalogue
from controllers.problem import Floats
from controllers.thesis.sarn import Sarn
from controllers.thesis.stimulants import EchoStateNetwork

CLOSE_UP = 200
"""The ticks whose stimuli are kept: 20 s at SARN's usual period."""
_AFTERMATH = 30
_MOST_SNAPSHOTS = 1024


class Moment(NamedTuple):
    """One tick, as SARN saw and answered it."""

    time: float
    action: int
    """Its first part."""
    inputs: Floats
    """Scaled to [-1, 1], as an echo state network gets them."""
    stimuli: Floats


class Trace:
    """One agent of one session. Times are game seconds, or ticks in a vector session."""

    def __init__(self, session: Session, agent: int) -> None:
        self.session = session
        self.agent = agent
        self.dodging = isinstance(session.codec, DodgeCodec)
        problem, weights = session.setup.problem, self._learner.weights[agent]
        self.inputs = problem.names or tuple(f"input {i}" for i in range(problem.inputs))
        names = session.codec.choice_names()
        self.actions = [f"action {name}" if name.isdigit() else name for name in names]
        self.regression = Regression(problem.inputs, weights.shape[1])
        self.ticks = 0
        self.time = 0.0
        self.hits: list[float] = []
        """When health changed."""
        self.close_up: list[Moment] = []
        """The latest stretch in which a rocket flew."""
        self._snapshots: list[tuple[float, Floats]] = [(0.0, weights.copy())]
        self._stride = 1
        self._recent: deque[Moment] = deque(maxlen=CLOSE_UP)
        self._last_rocket = -_AFTERMATH
        self._clock = self._health = 0.0
        low, high = np.array(problem.low), np.array(problem.high)
        self._centre, self._reach = (high + low) / 2, np.where(high > low, (high - low) / 2, 1)

    @property
    def _learner(self) -> Sarn:
        assert isinstance(self.session.controller, Sarn)
        return self.session.controller

    @property
    def weights(self) -> Floats:
        """At the end: a row for each action, a column for each stimulus."""
        return np.array(self._learner.weights[self.agent])

    @property
    def change(self) -> Floats:
        """Of each weight since the start. Its size is the thesis's measure of importance."""
        return self.weights - self._snapshots[0][1]

    def history(self) -> tuple[Floats, Floats]:
        """Times, and the weights at each. A long session is thinned out evenly."""
        times, weights = zip(*self._snapshots, (self.time, self.weights), strict=True)
        return np.array(times), np.array(weights)

    def input_weights(self) -> Floats | None:
        """The echo state network's, if the stimuli come from one."""
        stimulant = self._learner.stimulant
        if isinstance(stimulant, EchoStateNetwork):
            return stimulant.input_weights(self.agent)
        return None

    def add(self, message: bytes) -> None:
        """Takes the tick that the session has just answered."""
        self.ticks += 1
        observation, learner = self._observe(message), self._learner
        inputs = (observation - self._centre) / self._reach
        stimuli = learner.stimulant.stimuli[self.agent].copy()
        self.regression.add(np.concatenate((inputs, stimuli)))
        action = np.ravel(learner.actions[self.agent]).item(0)
        self._recent.append(Moment(self.time, action, inputs, stimuli))
        if self.dodging and observation[0]:
            self._last_rocket = self.ticks
        elif self.ticks == self._last_rocket + _AFTERMATH:
            self.close_up = list(self._recent)
        if self.ticks % self._stride == 0:
            self._snapshots.append((self.time, self.weights))
            if len(self._snapshots) > _MOST_SNAPSHOTS:
                del self._snapshots[1::2]
                self._stride *= 2

    def finish(self) -> None:
        """Settles `close_up`, after the last tick."""
        if len(self.close_up) < CLOSE_UP or self.ticks < self._last_rocket + _AFTERMATH:
            self.close_up = list(self._recent)

    def _observe(self, message: bytes) -> Floats:
        task = self.session.codec
        if not isinstance(task, DodgeCodec):
            self.time += 1
            return np.asarray(task.read(message, lambda _: None).observations[self.agent])
        clock, health = task.ticks["time"].item(), task.ticks["health"].item()
        if self.ticks > 1 and task.status.item() != Status.FIRST:
            self.time += max(0.0, clock - self._clock)
            if health != self._health:
                self.hits.append(self.time)
        self._clock, self._health = clock, health
        return np.asarray(task.observations[0])


def is_sarn(controller: str) -> bool:
    """Whether a recording's controller is one that can be traced. This runs none of its code."""
    built_in = catalogue.find(Spec.parse(controller).name)
    return built_in is not None and built_in.learner == f"{Sarn.__module__}:{Sarn.__name__}"


def trace(
    path: Path,
    controller: Spec | None = None,
    agent: int = 0,
    advance: Callable[[float], None] = lambda _: None,
) -> Trace:
    """That of the file's last session, which must be a SARN's and have that agent.

    `advance` is told of the bytes that have been replayed.
    """
    latest: Trace | None = None
    ticks = 0
    for step in replay(path, controller):
        if not isinstance(step, Replayed):
            if latest and latest.session.setup.id == step.setup.id:
                latest.session = step
            else:
                usable = isinstance(step.controller, Sarn) and agent < step.setup.hello.agents
                latest = Trace(step, agent) if usable else None
            session, ticks = step, step.ticks
        elif latest and step.differs:
            raise BridgeError(
                f"The replay of {path} differs from it at line {step.recorded.line_number}, so it "
                "would explain another run; use the tickbridge and plug-in that recorded it."
            )
        elif latest and session.ticks != ticks:  # neither a repeat nor the bye
            latest.add(step.recorded.message)
            ticks = session.ticks
            advance(len(step.recorded.message) + len(step.reply))
    assert latest
    latest.finish()
    return latest

"""Makes the calling program the controller of a daemon that runs on another thread."""

import contextlib
import queue
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bridge.daemon.server import serve_in_background
from bridge.daemon.session import Session
from bridge.daemon.settings import Settings
from bridge.dodge.score import Score
from bridge.env import Step
from bridge.errors import BridgeError
from controllers import BatchController, ControllerError, Problem, Spec
from controllers.problem import Floats, Integers

_BREATH = 0.25
"""On Windows, Ctrl+C is noticed only between waits."""


class Farewell(NamedTuple):
    score: Score | None


class Relay:
    """Serves one engine at a time. All must bring the same problem as the first."""

    def __init__(self, settings: Settings, agents: int, period: float, patience: float) -> None:
        self._agents = agents
        self._period = period
        self._patience = patience
        self._problem: Problem | None = None
        self._refusal = ""
        self._closed = False
        self._events: queue.SimpleQueue[Problem | Step | Farewell] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Integers] = queue.SimpleQueue()
        self._serving = contextlib.ExitStack()
        controller, limits = (
            _RelaySpec("gymnasium", relay=self),
            replace(settings.limits, sessions=1),
        )
        self._daemon = self._serving.enter_context(
            serve_in_background(replace(settings, controller=controller, limits=limits))
        )
        self._daemon.sessions.on_release.append(self._released)
        self.address = self._daemon.address

    def problem(self) -> Problem:
        """Waits for the first engine."""
        if self._problem is None:
            self._wait()
        assert self._problem is not None
        return self._problem

    def receive(self) -> Step | Farewell:
        while isinstance(event := self._wait(), Problem):
            pass
        return event

    def answer(self, actions: Integers) -> None:
        self._answers.put(actions)

    def close(self) -> None:
        self._closed = True
        self.answer(np.zeros(self._agents, np.int64))
        self._serving.close()

    def _wait(self) -> Problem | Step | Farewell:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                return self._events.get(timeout=_BREATH)
        if self._daemon.sessions.seats:
            raise BridgeError(
                f"The engine sent no good tick within {self._patience:g} s; "
                "look at its log, or raise patience=."
            )
        raise BridgeError(
            self._refusal
            or f"No engine connected to {self.address} within {self._patience:g} s; "
            "start one, or raise patience=."
        )

    # The daemon calls the rest, on its own threads.

    def admit(self, problem: Problem, seeds: Sequence[int]) -> BatchController:
        if len(seeds) != self._agents:
            self._refusal = (
                f"The engine has {len(seeds)} agent(s) and the environment {self._agents}; "
                f"use make_vec with num_envs={len(seeds)}."
            )
        elif self._problem not in (None, problem):
            self._refusal = (
                "The engine's inputs, actions or rewards differ from those of the engine before; "
                "make another environment for it."
            )
        else:
            self._refusal, self._problem = "", problem
            self._events.put(problem)
            return _Relayed(problem, seeds, self, self._period)
        raise ControllerError(self._refusal)

    def ask(self, rows: Step) -> Integers:
        """Holds the daemon up, as a slow controller would. It has no other engine to serve."""
        if self._closed:
            return np.zeros(self._agents, np.int64)
        self._daemon.connections.flush()  # or the last tick's answer would wait for this one's
        self._events.put(rows)
        return self._answers.get()

    def _released(self, session: Session) -> None:
        if session.finished:  # otherwise the link dropped, and the engine may resume
            self._events.put(Farewell(session.score()))


class _Relayed(BatchController):
    def __init__(self, problem: Problem, seeds: Sequence[int], relay: Relay, period: float) -> None:
        super().__init__(problem, seeds)
        self._relay = relay
        self.period = period

    def act(
        self, observations: Floats, rewards: Floats, did: Integers, status: Integers
    ) -> Integers:
        return self._relay.ask(Step(observations.copy(), rewards.copy(), did.copy(), status.copy()))


@dataclass(frozen=True)
class _RelaySpec(Spec):
    relay: Relay = field(kw_only=True, compare=False)

    def check(self) -> None:
        """There is no code to load."""

    def build(
        self, problem: Problem, seeds: Sequence[int], *, frozen: bool = False
    ) -> BatchController:
        return self.relay.admit(problem, seeds)

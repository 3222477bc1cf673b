"""Whatever engine connects to a port, with the dodge task or a problem of its own."""

import logging
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray
from typing_extensions import override

from bridge import logs
from bridge.address import LOOPBACK
from bridge.daemon.limits import Limits
from bridge.daemon.settings import Settings
from bridge.dodge.task import BASIC_ACTIONS, dodge_bounds, dodge_problem
from bridge.env import Environment, Episode, Image, Step, drawing
from bridge.gym.adapters import Adapter, SingleAdapter, VectorAdapter
from bridge.gym.relay import Farewell, TickRelay
from bridge.gym.stepper import Stepper
from bridge.secret import read_token
from controllers import Controller, Problem, Status
from controllers.loading.spec import PERIODS
from controllers.parameters import number, whole
from controllers.problem import Actions, Floats
from controllers.seeds import MAX_SEED, fresh_seed

MOST_BARS = 32


class RemoteEnvironment(Environment):
    """Listens at once. The problem is the engine's, so asking for it waits for a hello."""

    def __init__(
        self,
        games: int,
        *,
        host: str = LOOPBACK,
        port: int = 3400,
        token_file: str | os.PathLike[str] | None = None,
        actions: int = BASIC_ACTIONS,
        period: float = Controller.period,
        seed: int | None = None,
        patience: float = 120.0,
    ) -> None:
        if not structlog.is_configured():  # left alone, it would write to standard output
            logs.configure(level=logging.WARNING)
        settings = Settings(
            actions=dodge_problem(actions).choices("dodge"),
            seed=fresh_seed() if seed is None else whole("seed", seed, 0, MAX_SEED),
            host=host,
            port=whole("port", port, 0, 65535),
            token=read_token(None if token_file is None else Path(token_file)),
            limits=Limits(agents=max(Limits.agents, games)),
        )
        self.games, self.period = games, number("period", period, *PERIODS)
        self._relay = TickRelay(
            settings, games, self.period, number("patience", patience, 0.1, 1e9)
        )
        self.address = self._relay.address
        self._unanswered: Step | None = None
        self._shown: Step
        self._ended: list[Episode] = []
        self._over = True
        """Whether every agent's episode has ended."""

    @cached_property
    def problem(self) -> Problem:  # type: ignore[override]
        """The first engine's."""
        return self._relay.problem()

    @property
    @override
    def bounds(self) -> tuple[Floats, Floats]:
        return dodge_bounds(self.problem) if self.problem.is_dodge else super().bounds

    @override
    def reset(self, seeds: Sequence[int]) -> Step:
        """The engine cannot be reset, so an episode that is under way carries on as the new one."""
        if self._unanswered and (self._unanswered.status >= Status.TERMINATED).all():
            self._answer(self.problem.idle_actions(self.games))
        while not self._unanswered:
            self._receive()
        self._shown, self._over, self._ended = self._unanswered, False, []
        return self._without_reward(Status.FIRST)

    @override
    def step(self, actions: Actions) -> Step:
        if self._over:
            return self.reset([])
        self._answer(actions)
        event = self._receive()
        if isinstance(event, Farewell) and event.score:
            self._ended = [Episode(0, event.score.metrics)]
        # With every row first, ticks were lost or this is another engine.
        if isinstance(event, Farewell) or (event.status == Status.FIRST).all():
            self._over = True
            return self._without_reward(Status.TRUNCATED)
        self._shown, self._over = event, bool((event.status >= Status.TERMINATED).all())
        return event

    @override
    def end_episodes(self, games: Sequence[int]) -> None:
        self._over |= len(games) == self.games  # the engine's own episodes go on

    @override
    def metrics(self) -> list[Episode]:
        return self._ended

    @override
    def info(self) -> dict[str, NDArray[Any]]:
        return {"did": self._shown.did.copy()}

    @override
    def render(self, game: int = 0) -> Image:
        """The game itself is out of sight, so each input is a bar within its usual range."""
        problem, shown = self.problem, self._shown
        shares = (shown.observations[game] - problem.low) / np.subtract(problem.high, problem.low)
        count = min(problem.inputs, MOST_BARS)
        view = drawing.TopDown((0, -count), (2 * count, 0))
        for i, share in enumerate(shares[:count].clip(0, 1).tolist()):
            view.box((0, -i - 0.9), (2 * count * share, -i - 0.1), drawing.LEARNER)
            name = problem.names[i] if problem.names else f"input {i}"
            view.label((count, -i - 0.5), f"{name} {shown.observations[game, i]:.3g}")
        return view.finish(f"reward {shown.rewards[game]:.3g}")

    @override
    def close(self) -> None:
        self._relay.close()

    def _without_reward(self, status: Status) -> Step:
        return self._shown._replace(
            rewards=np.zeros(self.games), status=np.full(self.games, status.value)
        )

    def _answer(self, actions: Actions) -> None:
        if self._unanswered:  # not so in a step that is tried again after a time-out
            self._unanswered = None
            self._relay.answer(actions)

    def _receive(self) -> Step | Farewell:
        event = self._relay.receive()
        if not isinstance(event, Farewell):
            self._unanswered = event
        return event


class _UncutStepper(Stepper):
    """An engine's own bounds are only its usual range, so what lies beyond them is passed on."""

    @cached_property
    @override
    def limits(self) -> Floats:
        limits = np.array(self.environment.bounds)
        if not self.environment.problem.is_dodge:
            limits[0], limits[1] = -np.inf, np.inf
        return limits


class _AnyRemote(Adapter):
    @override
    def open(self, rows: int, render_mode: str | None, **settings: Any) -> Stepper:
        environment = RemoteEnvironment(rows, **settings)
        self.address = environment.address
        return _UncutStepper(environment, render_mode)


class RemoteEnv(_AnyRemote, SingleAdapter):
    """An engine of one agent."""


class RemoteVectorEnv(_AnyRemote, VectorAdapter):
    """An engine with the agents of a vector session."""

"""Whatever engine connects to a port, with the dodge task or a problem of its own."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import structlog

from bridge import logs
from bridge.address import LOOPBACK, Address
from bridge.daemon.limits import Limits
from bridge.daemon.settings import Settings
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.gym.base import Array, Batch, Info, Single, Spaces, Steps, spaces_of
from bridge.gym.relay import Farewell, Relay, Rows
from bridge.secret import read_token
from controllers import Controller, Problem, Status
from controllers.loading.spec import PERIODS
from controllers.parameters import number, whole
from controllers.problem import Integers
from controllers.seeds import MAX_SEED, fresh_seed


class RemoteBatch(Batch):
    """Listens at once. The spaces are the engine's, so asking for them waits for its hello."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        host: str = LOOPBACK,
        port: int = 3400,
        token_file: str | os.PathLike[str] | None = None,
        actions: int = BASIC_ACTIONS,
        period: float = Controller.period,
        seed: int | None = None,
        patience: float = 120.0,
    ) -> None:
        super().__init__(num_envs)
        if not structlog.is_configured():  # left alone, it would write to standard output
            logs.configure(level=logging.WARNING)
        settings = Settings(
            actions=dodge_problem(actions).choices("dodge"),
            seed=fresh_seed() if seed is None else whole("seed", seed, 0, MAX_SEED),
            host=host,
            port=whole("port", port, 0, 65535),
            token=read_token(None if token_file is None else Path(token_file)),
            limits=Limits(agents=max(Limits.agents, num_envs)),
        )
        period = number("period", period, *PERIODS)
        patience = number("patience", patience, 0.1, 1e9)
        self._relay = Relay(settings, num_envs, period, patience)
        self._engines.callback(self._relay.close)
        self.address = self._relay.address
        self._unanswered: Rows | None = None
        self._shown: Rows
        self._over = True
        """Whether every agent's episode has ended."""

    @property
    def problem(self) -> Problem:
        return self._relay.problem()

    def _spaces(self) -> Spaces:
        return spaces_of(self.problem)

    def _start(self, seeds: Sequence[int] | None) -> Array:
        """The engine cannot be reset, so an episode that is under way carries on as the new one."""
        if self._unanswered and (self._unanswered.status >= Status.TERMINATED).all():
            self._answer(np.zeros(self.num_envs, np.int64))
        while not self._unanswered:
            self._receive()
        self._shown, self._over = self._unanswered, False
        return self._observations()

    def _advance(self, actions: Integers) -> Steps:
        if self._over:
            self._start(None)
            return self._empty_step(truncated=False, info={})
        self._answer(actions)
        event = self._receive()
        if isinstance(event, Farewell):
            scores = [event.score] if event.score else []
            return self._empty_step(truncated=True, info=self._fitness(scores))
        if (event.status == Status.FIRST).all():  # ticks were lost, or this is another engine
            return self._empty_step(truncated=True, info={})
        self._shown = event
        terminated, truncated = event.status == Status.TERMINATED, event.status == Status.TRUNCATED
        self._over = bool((terminated | truncated).all())
        info = {"did": event.did, "_did": self._flags(True)}
        return self._observations(), event.rewards, terminated, truncated, info

    def _empty_step(self, truncated: bool, info: Info) -> Steps:
        self._over = truncated
        rewards = np.zeros(self.num_envs)
        return self._observations(), rewards, self._flags(False), self._flags(truncated), info

    def _observations(self) -> Array:
        return self._shown.observations.astype(np.float32)

    def _answer(self, actions: Integers) -> None:
        if self._unanswered:  # not so in a step that is tried again after a time-out
            self._unanswered = None
            self._relay.answer(actions)

    def _receive(self) -> Rows | Farewell:
        event = self._relay.receive()
        if isinstance(event, Rows):
            self._unanswered = event
        return event


class RemoteEnv(Single):
    batch_type = RemoteBatch
    batch: RemoteBatch

    @property
    def address(self) -> Address:
        return self.batch.address

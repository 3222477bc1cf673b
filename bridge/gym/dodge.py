"""The dodge task on the arenas that run in process: the mock and the real Quake II."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bridge.arena.engines import open_arena
from bridge.arena.environment import DodgeEnvironment
from bridge.arena.experiment import Experiment, load
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.env.engines import ARENAS as GAMES
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.gym.base import Array, Batch, Single, Spaces, Steps, spaces_of
from controllers import Controller
from controllers.loading.spec import PERIODS
from controllers.parameters import number
from controllers.problem import Integers
from controllers.seeds import derive


class DodgeBatch(Batch):
    """An episode is one experiment, so all arenas are truncated, and start anew, together."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        engine: str = "mock",
        experiment: str | os.PathLike[str] | Experiment = "yzd",
        actions: int = BASIC_ACTIONS,
        period: float = Controller.period,
        quake2_folder: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(num_envs)
        if engine not in GAMES:
            raise BridgeError(
                f"There is no arena {engine!r}; use {' or '.join(GAMES)}, "
                "or tickbridge/Remote-v0 for an engine that connects."
            )
        self.engine = engine
        self.experiment = (
            experiment if isinstance(experiment, Experiment) else load(str(experiment))
        )
        self.problem = dodge_problem(actions)
        self.period = number("period", period, *PERIODS)
        if self.experiment.duration < 2 * self.period:
            raise BridgeError("The experiment must last two periods; make it longer.")
        self._folder = None if quake2_folder is None else Path(quake2_folder)
        self._arena_seeds: Sequence[int] = ()
        self._runs: list[DodgeEnvironment] = []

    def _spaces(self) -> Spaces:
        return spaces_of(self.problem)

    def _start(self, seeds: Sequence[int] | None) -> Array:
        # Quake II starts afresh too, or an episode would depend on more than its seed.
        self._engines.close()
        seeds = self._arena_seeds = seeds or [derive(old, "episode") for old in self._arena_seeds]
        with contextlib.ExitStack() as engines:
            self._runs = []
            for some in [seeds] if self.engine == "mock" else [[seed] for seed in seeds]:
                arena = open_arena(self.engine, self.experiment, some, Launch(self._folder))
                self._runs.append(
                    DodgeEnvironment.around(engines.enter_context(arena), self.problem, self.period)
                )
            self._engines = engines.pop_all()
        return self._observations()

    def _advance(self, actions: Integers) -> Steps:
        runs = self._runs
        if not runs[0].steps_left:
            rewards = np.zeros(self.num_envs)
            return self._start(None), rewards, self._flags(False), self._flags(False), {}
        for run, own in zip(runs, actions.reshape(len(runs), -1), strict=True):
            run.step(own)
        rewards, over = (
            np.concatenate([run.observer.rewards for run in runs]),
            not runs[0].steps_left,
        )
        scores = (
            run.observer.score(agent) for run in runs for agent in range(len(run.observer.rewards))
        )
        info = self._fitness(scores) if over else {}
        return self._observations(), rewards, self._flags(False), self._flags(over), info

    def _observations(self) -> Array:
        return np.concatenate([run.observer.observations for run in self._runs], dtype=np.float32)


class DodgeEnv(Single):
    batch_type = DodgeBatch

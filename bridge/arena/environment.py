"""The dodge task as an environment, with no socket between arena and learner."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray
from typing_extensions import override

from bridge.arena.engines import open_arena
from bridge.arena.experiment import Experiment, load
from bridge.arena.rules import Arena
from bridge.dodge.score import Score
from bridge.dodge.task import BASIC_ACTIONS, Observer, dodge_bounds, dodge_problem
from bridge.env import Environment, Episode, Image, Step
from bridge.env.engines import Launch, find_engine
from bridge.env.joined import Joined
from bridge.env.loop import play_episodes
from controllers import BatchController, Controller, Problem, Status
from controllers.problem import Actions, Floats
from controllers.seeds import derive

Opener = Callable[[Sequence[int]], contextlib.AbstractContextManager[Arena]]


class Dodge:
    """Step out of the way of rockets, moving as little as you can."""

    def __init__(
        self,
        *,
        experiment: str | os.PathLike[str] | Experiment = "yzd",
        engine: str = "mock",
        actions: int = BASIC_ACTIONS,
    ) -> None:
        self.experiment = (
            experiment if isinstance(experiment, Experiment) else load(str(experiment))
        )
        self.engine = find_engine(engine).name
        self.problem = dodge_problem(actions)

    def open(self, games: int, launch: Launch) -> Environment:
        """An environment of that many arenas."""
        engine = find_engine(self.engine)
        engine.load_arena().check(self.experiment)
        opener = functools.partial(open_arena, self.engine, self.experiment, launch=launch)
        if engine.batches or games == 1:
            return DodgeEnvironment(opener, games, self.problem)
        return Joined([DodgeEnvironment(opener, 1, self.problem) for _ in range(games)])


@dataclass(frozen=True)
class DodgeEpisode(Episode):
    """An experiment that has been played through."""

    score: Score


class DodgeEnvironment(Environment):
    """An episode is one experiment, so all arenas are truncated, and start anew, together."""

    arena: Arena
    observer: Observer

    def __init__(self, opener: Opener, games: int, problem: Problem) -> None:
        self.problem, self.games, self.period = problem, games, Controller.period
        self._open = opener
        self._engine = contextlib.ExitStack()
        self.steps_left = -1

    @classmethod
    def around(cls, arena: Arena, problem: Problem, period: float = Controller.period) -> Self:
        """One episode in an arena that the caller has made, at its first tick."""
        environment = cls(
            lambda _: contextlib.nullcontext(arena), len(arena.physics.scenes), problem
        )
        environment.settle_period(period)
        environment.reset([])
        return environment

    @property
    @override
    def bounds(self) -> tuple[Floats, Floats]:
        return dodge_bounds(self.problem)

    @override
    def settle_period(self, wanted: float) -> float:
        self.period = wanted
        return wanted

    @override
    def reset(self, seeds: Sequence[int]) -> Step:
        # Quake II starts afresh too, or an episode would depend on more than its seed.
        self.close()
        arena = self.arena = self._engine.enter_context(self._open(seeds))
        self._seeds, self._frames = seeds, arena.frames_per_tick(self.period)
        self.steps_left = max(1, arena.ticks(self.period) - 1)
        worst = arena.physics.units.max_damage
        self.observer = Observer(self.problem, self.games, worst, arena.experiment.duration)
        arena.sense(self.observer.ticks, self.problem.idle_actions(self.games))
        return self.observer.observe(follows=False)

    @override
    def step(self, actions: Actions) -> Step:
        if not self.steps_left:
            return self.reset([derive(seed, "episode") for seed in self._seeds])
        self.arena.advance(actions, self._frames)
        self.arena.sense(self.observer.ticks, actions)
        step = self.observer.observe(follows=True)
        self.steps_left -= 1
        if not self.steps_left:
            step.status[:] = Status.TRUNCATED
        return step

    @override
    def end_episodes(self, games: Sequence[int]) -> None:
        self.steps_left = 0  # all arenas keep one schedule

    @override
    def metrics(self) -> list[Episode]:
        if self.steps_left:
            return []
        scores = map(self.observer.score, range(self.games))
        return [DodgeEpisode(row, score.metrics, score) for row, score in enumerate(scores)]

    @override
    def info(self) -> dict[str, NDArray[Any]]:
        return self.observer.info()

    @override
    def render(self, game: int = 0) -> Image:
        from bridge.arena.picture import picture  # Pillow would slow the start of every command

        return picture(self.arena, game, self.observer.overall(game))

    @override
    def close(self) -> None:
        self._engine.close()


def scores_in(
    environment: Environment, controller: BatchController, seeds: Sequence[int], steps: int = 0
) -> list[Score]:
    """Plays a dodge environment's experiment in each game, as often as it takes to make `steps`."""
    episodes = play_episodes(environment, controller, seeds, steps)
    return [episode.score for episode in episodes if isinstance(episode, DodgeEpisode)]

"""Each environment is written once, as a batch. A single one is a batch of one."""

import contextlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from bridge.dodge.score import Score
from bridge.protocol.daemon_side import HUGE
from controllers.parameters import whole
from controllers.problem import Floats, Integers, Problem
from controllers.seeds import MAX_SEED, nth_seed

MAX_ENVS = 1_000_000

Array = NDArray[Any]
Flags = NDArray[np.bool_]
Info = dict[str, Any]
Spaces = tuple[spaces.Space[Any], "spaces.Discrete[np.int64]"]  # not generic in Gymnasium 1.1
Steps = tuple[Array, Floats, Flags, Flags, Info]
"""Observations, rewards, terminated, truncated and info."""


class Batch(VectorEnv[Array, ArrayLike, Array]):
    """Checks what the caller gives, and settles the seeds."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, num_envs: int) -> None:
        self._engines = contextlib.ExitStack()
        self._running = False
        self.num_envs = whole("num_envs", num_envs, 1, MAX_ENVS)

    def _spaces(self) -> Spaces:
        """One agent's observations and actions. Not asked for until they are needed."""
        raise NotImplementedError

    def _start(self, seeds: Sequence[int] | None) -> Array:
        """Starts an episode for each agent. Without seeds, it carries on from the last ones."""
        raise NotImplementedError

    def _advance(self, actions: Integers) -> Steps:
        raise NotImplementedError

    @cached_property
    def single_observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return self._spaces()[0]

    @cached_property
    def single_action_space(self) -> "spaces.Discrete[np.int64]":  # type: ignore[override]
        return self._spaces()[1]

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """A list gives each agent its seed. From one number they follow as in `tickbridge run`."""
        if self.closed:
            raise gymnasium.error.ClosedEnvironmentError("The environment is closed; make another.")
        if options and "reset_mask" in options:
            raise ValueError('reset_mask needs make_vec(..., vectorization_mode="sync").')
        if seed is None and not self._running:
            seed = int(self.np_random.integers(MAX_SEED))
        seeds = None if seed is None else self._seeds(seed)
        self._running = False
        observations = self._start(seeds)
        self._running = True
        return observations, {}

    def step(self, actions: ArrayLike) -> Steps:
        if not self._running or self.closed:
            raise ResetNeeded("Call reset() before step(), and neither after close().")
        chosen, count = np.asarray(actions), self.single_action_space.n
        if chosen.shape == (self.num_envs,) and chosen.dtype.kind in "biu":
            chosen = chosen.astype(np.int64)
            if chosen.view(np.uint64).max() < count:  # unsigned, so that negative ones are huge
                return self._advance(chosen)
        raise InvalidAction(
            f"Give {self.num_envs} whole number(s) from 0 to {count - 1}, not {actions!r:.80}."
        )

    def close_extras(self, **_: Any) -> None:
        self._engines.close()

    def _seeds(self, seed: int | Sequence[int | None]) -> list[int]:
        if isinstance(seed, Iterable):
            if len(seed) != self.num_envs:
                raise ValueError(f"Give one seed or {self.num_envs}, not {len(seed)}.")
            draw = self.np_random.integers
            return [int(draw(MAX_SEED) if own is None else own) for own in seed]
        super().reset(seed=int(seed))
        return [nth_seed(int(seed), agent) for agent in range(self.num_envs)]

    def _flags(self, value: bool) -> Flags:
        return np.full(self.num_envs, value)

    def _fitness(self, scores: Iterable[Score]) -> Info:
        """The info that ends an episode of the dodge task."""
        info: Info = {}
        for agent, score in enumerate(scores):
            figures = {"overall": score.overall.fitness, "final": score.final.fitness}
            self._add_info(info, {k: v for k, v in figures.items() if v is not None}, agent)
        return info


class Single(gymnasium.Env[Any, Any]):
    batch_type: type[Batch]

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        """`render_mode` is taken because libraries pass it unasked. Nothing is drawn."""
        self.batch = self.batch_type(1, **settings)
        self._over = False

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return self.batch.single_observation_space

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return self.batch.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        observations, _ = self.batch.reset(seed=seed)
        self._over = False
        return observations[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if self._over:
            raise ResetNeeded("The episode is over; call reset().")
        observations, rewards, terminated, truncated, info = self.batch.step(np.ravel(action))
        ends = terminated.item(), truncated.item()
        self._over = any(ends)
        own = {key: values.item() for key, values in info.items() if key[0] != "_"}
        return observations[0], rewards.item(), *ends, own

    def close(self) -> None:
        self.batch.close()


def spaces_of(problem: Problem) -> Spaces:
    """A problem's `low` and `high` are only its usual range, so they cannot bound the box."""
    return spaces.Box(-HUGE, HUGE, (problem.inputs,), np.float32), spaces.Discrete(
        problem.discrete[0]
    )

"""Any environment as Gymnasium's `Env`, or as its `VectorEnv`."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from typing_extensions import override

from bridge.env.loop import seeds_of
from bridge.gym.spaces import parts_of
from bridge.gym.stepper import RENDER_MODES, Array, Flags, Info, Stepper
from controllers.parameters import whole
from controllers.problem import Floats
from controllers.seeds import MAX_SEED

MAX_ENVS = 1_000_000


class Adapter:
    """What both kinds share. A subclass says which environment it is."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 10}  # noqa: RUF012
    render_mode: str | None

    def __init__(self, rows: int, render_mode: str | None, settings: dict[str, Any]) -> None:
        self.stepper = self.open(rows, render_mode, **settings)
        self.environment, self.render_mode = self.stepper.environment, render_mode
        self.metadata = self.metadata | {"render_fps": max(1, round(1 / self.environment.period))}

    def open(self, rows: int, render_mode: str | None, **settings: Any) -> Stepper:
        """The environment, with that many rows."""
        raise NotImplementedError


class SingleAdapter(Adapter, gymnasium.Env[Any, Any]):
    """One player in one game."""

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(1, render_mode, settings)
        self._over = False

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The inputs, with their bounds."""
        return self.stepper.observation_space

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """The action's parts."""
        return self.stepper.action_space

    @override
    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        seed = None if seed is None else whole("seed", seed, 0, MAX_SEED)
        super().reset(seed=seed)
        observations = self.stepper.reset(None if seed is None else [seed])
        self._over = False
        return observations[0], self.stepper.infos()[0]

    @override
    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if self._over:
            raise ResetNeeded("The episode is over; call reset().")
        problem = self.environment.problem
        if problem.one_choice:
            actions: Any = np.ravel(action)
        else:
            actions = action[None] if type(action) is np.ndarray else [parts_of(problem, action)]
        observations, rewards, terminated, truncated = self.stepper.step(actions)
        ends = terminated.item(), truncated.item()
        self._over = any(ends)
        return observations[0], rewards.item(), *ends, self.stepper.infos()[0]

    @override
    def render(self) -> Any:
        return self.stepper.render()

    @override
    def close(self) -> None:
        self.stepper.close()


class VectorAdapter(Adapter, VectorEnv[Array, Any, Array]):
    """A sub-environment for each player of each game."""

    metadata = Adapter.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.closed = True  # Gymnasium closes even one that was never made
        self.num_envs = whole("num_envs", num_envs, 1, MAX_ENVS)
        self._limit = max_episode_steps
        if max_episode_steps is not None:
            self._limit = whole("max_episode_steps", max_episode_steps, 1, MAX_SEED)
        super().__init__(self.num_envs, render_mode, settings)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self.closed = False

    @cached_property
    def single_observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """One row's inputs, with their bounds."""
        return self.stepper.observation_space

    @cached_property
    def single_action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """One row's action."""
        return self.stepper.action_space

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """All rows' inputs."""
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        """All rows' actions."""
        return batch_space(self.single_action_space, self.num_envs)

    @override
    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """A list gives each game its seed. From one number they follow as in `tickbridge run`."""
        if options and "reset_mask" in options:
            raise ValueError('reset_mask needs make_vec(..., vectorization_mode="sync").')
        self._lengths[:] = 0
        return self.stepper.reset(None if seed is None else self._seeds(seed)), self._info()

    @override
    def step(self, actions: Any) -> tuple[Array, Floats, Flags, Flags, Info]:
        parts = parts_of(self.environment.problem, actions)
        observations, rewards, terminated, truncated = self.stepper.step(parts)
        if self._limit:
            self._cut_short(terminated, truncated, self._limit)
        return observations, rewards, terminated, truncated, self._info()

    @override
    def render(self) -> Any:
        if not self.render_mode:
            return None
        pictures = map(self.stepper.render, range(self.environment.games))
        return tuple(picture for picture in pictures for _ in range(self.environment.players))

    @override
    def close_extras(self, **_: Any) -> None:
        self.stepper.close()

    def _seeds(self, seed: int | Sequence[int | None]) -> list[int]:
        games = self.environment.games
        if isinstance(seed, Iterable):
            if len(seed) != games:
                raise ValueError(f"Give one seed or {games}, not {len(seed)}.")
            seeds = (self.np_random.integers(MAX_SEED) if own is None else own for own in seed)
            return [whole("seed", own, 0, MAX_SEED) for own in seeds]
        seed = whole("seed", seed, 0, MAX_SEED)
        super().reset(seed=seed)
        return seeds_of(seed, games)

    def _cut_short(self, terminated: Flags, truncated: Flags, limit: int) -> None:
        self._lengths += 1
        if (due := self._lengths >= limit).any():
            truncated |= due
            games = np.flatnonzero(due[:: self.environment.players])
            self.environment.end_episodes(games.tolist())
        self._lengths[terminated | truncated] = -1  # the next step is the reset

    def _info(self) -> Info:
        info: Info = self.environment.info()
        if info:
            everyone = np.ones(self.num_envs, bool)
            info |= {f"_{name}": everyone for name in info}
        for episode in self.environment.metrics():
            self._add_info(info, episode.metrics, episode.row)
        return info

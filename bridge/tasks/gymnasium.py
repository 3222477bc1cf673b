"""`gym:ID`: any Gymnasium environment with numeric observations, as a task."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import override

from bridge.env import Environment, Episode, Image, Step
from bridge.env.engines import Launch
from bridge.env.metrics import Returns
from bridge.errors import BridgeError
from controllers import Problem, Status
from controllers.loading import plugins
from controllers.problem import Actions, Floats

try:
    import gymnasium
    from gymnasium import spaces
    from gymnasium.envs.registration import EnvSpec, load_env_creator
except ImportError:
    raise BridgeError(
        "A gym: task needs Gymnasium; in the checkout, run: pip install '.[gym]'"
    ) from None

UNBOUNDED = 1e6
"""A bound of this size says nothing of an input's usual range, which is then taken as -1 to 1."""
LONGEST_EPISODE = 100_000
"""Steps, for an environment that has no limit of its own: a run must end."""


class GymnasiumTask:
    """A registered Gymnasium environment. The parameters go to `gymnasium.make`."""

    engine = "gymnasium"
    registration: EnvSpec | None = None
    """Stands in for the registry's entry, in a process that has not registered the environment."""

    def __init__(self, name: str, /, **parameters: Any) -> None:
        self.name, self._parameters = name, parameters
        with contextlib.closing(self.make()) as sample:
            self.observation_space = sample.observation_space
            self.action_space = sample.action_space
            self.period = 1 / float(sample.metadata.get("render_fps") or 10)
        self.problem = self._problem()

    def open(self, games: int, launch: Launch) -> Environment:
        """An environment of that many copies."""
        return GymnasiumEnvironment(self, games)

    def make(self) -> gymnasium.Env[Any, Any]:
        """One copy, which can be drawn if the environment can."""
        if ":" in self.name:  # gym:MODULE:ID, where the module may be the user's own
            plugins.allow_imports_from(Path.cwd())
        try:
            wanted = self.registration or self.name
            env = gymnasium.make(wanted, disable_env_checker=True, **self._parameters)
        except Exception as error:  # each environment refuses a parameter in its own way
            raise BridgeError(
                f"Gymnasium cannot make {self.name!r} ({type(error).__name__}: {error}); "
                "check its name and its parameters."
            ) from error
        if "rgb_array" in env.metadata.get("render_modes", ()):
            env.unwrapped.render_mode = "rgb_array"
        limited = env.spec and env.spec.max_episode_steps
        return env if limited else gymnasium.wrappers.TimeLimit(env, LONGEST_EPISODE)

    def portable_class(self) -> type[Any] | None:
        """A class that brings the environment's code to a worker, unless it is Gymnasium's own."""
        entry = gymnasium.registry.get(self.name.rpartition(":")[2])
        if entry is None or str(entry.entry_point).startswith("gymnasium."):
            return None
        if isinstance(entry.entry_point, str):
            creator: Any = load_env_creator(entry.entry_point)
            entry = replace(entry, entry_point=creator)
        return type("RegisteredTask", (GymnasiumTask,), {"registration": entry})

    def _problem(self) -> Problem:
        if not self.observation_space.is_np_flattenable or any(
            isinstance(leaf, spaces.Text) for leaf in _leaves(self.observation_space)
        ):
            raise BridgeError(f"{self.name}'s observations are not a fixed count of numbers.")
        box: Any = spaces.flatten_space(self.observation_space)
        low, high = box.low.astype(float), box.high.astype(float)
        low = np.where(low > -UNBOUNDED, low, np.where(high < UNBOUNDED, high - 2, -1))
        high = np.where((high < UNBOUNDED) & (high > low), high, low + 2)
        sizes, continuous = [], 0
        for leaf in _leaves(self.action_space):
            if _is_continuous(leaf):
                continuous += math.prod(leaf.shape)
            else:
                sizes += _index_range(leaf)[1].ravel().tolist()
        return Problem(tuple(low), tuple(high), tuple(sizes), continuous=continuous)


class GymnasiumEnvironment(Environment):
    """A copy of a Gymnasium environment for each game."""

    def __init__(self, task: GymnasiumTask, games: int) -> None:
        self.problem, self.games, self.period = task.problem, games, task.period
        self._task = task
        self._flat = isinstance(task.observation_space, spaces.Box)
        self._plain = task.action_space == spaces.Discrete(max(task.problem.discrete, default=1))
        self._copies: list[gymnasium.Env[Any, Any]] = []
        observations, status = np.zeros((games, task.problem.inputs)), np.zeros(games, np.int64)
        self._step = Step(observations, np.zeros(games), task.problem.idle_actions(games), status)
        self._returns = Returns(games)
        self._ended: list[Episode] = []

    @property
    @override
    def bounds(self) -> tuple[Floats, Floats]:
        box: Any = spaces.flatten_space(self._task.observation_space)
        return box.low.astype(float), box.high.astype(float)

    @override
    def reset(self, seeds: Sequence[int]) -> Step:
        self._copies = self._copies or [self._task.make() for _ in range(self.games)]
        for game, (copy, seed) in enumerate(zip(self._copies, seeds, strict=True)):
            self._note(game, copy.reset(seed=int(seed))[0], 0.0, Status.FIRST)
        self._step.did[:] = 0
        return self._finish_step()

    @override
    def step(self, actions: Actions) -> Step:
        rows = zip(self._copies, actions.tolist(), self._step.status.tolist(), strict=True)
        for game, (copy, action, status) in enumerate(rows):
            if status >= Status.TERMINATED:
                self._note(game, copy.reset()[0], 0.0, Status.FIRST)
                continue
            observation, reward, terminated, truncated, _ = copy.step(self._translated(action))
            status = Status.TRUNCATED if truncated else Status.STEP
            self._note(game, observation, reward, Status.TERMINATED if terminated else status)
        self._step.did[:] = actions
        return self._finish_step()

    @override
    def end_episodes(self, games: Sequence[int]) -> None:
        self._step.status[list(games)] = Status.TRUNCATED

    @override
    def metrics(self) -> list[Episode]:
        return self._ended

    @override
    def render(self, game: int = 0) -> Image:
        env = self._copies[game].unwrapped
        try:
            if env.render_mode == "rgb_array":
                return np.asarray(env.render(), np.uint8)
        except gymnasium.error.DependencyNotInstalled as error:
            raise BridgeError(f"{self._task.name} cannot be drawn: {error}") from error
        raise BridgeError(f"{self._task.name} cannot be drawn, as it has no rgb_array mode.")

    @override
    def close(self) -> None:
        while self._copies:
            self._copies.pop().close()

    def _note(self, game: int, observation: Any, reward: Any, status: int) -> None:
        step, space = self._step, self._task.observation_space
        flat: Any = np.ravel(observation) if self._flat else spaces.flatten(space, observation)
        step.observations[game], step.rewards[game], step.status[game] = flat, reward, status

    def _finish_step(self) -> Step:
        step = self._step
        if not math.isfinite(step.observations.sum() + step.rewards.sum()):
            raise BridgeError(f"{self._task.name} gave a reward or input that is not finite.")
        self._ended = self._returns.add(step)
        return step

    def _translated(self, action: Any) -> Any:
        if self._plain:
            return action
        parts, count = np.ravel(action), len(self.problem.discrete)
        return _assemble(self._task.action_space, iter(parts[:count]), iter(parts[count:]))


def _leaves(space: Any) -> Iterator[Any]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for inner in space.values() if isinstance(space, spaces.Dict) else space:
            yield from _leaves(inner)
    else:
        yield space


def _is_continuous(space: Any) -> bool:
    return isinstance(space, spaces.Box) and space.dtype.kind == "f"


def _index_range(space: Any) -> tuple[Any, Any]:
    """The first value, and the number of values, of each discrete part."""
    match space:
        case spaces.Discrete():
            return space.start, np.array(space.n)
        case spaces.MultiDiscrete():
            return space.start, space.nvec
        case spaces.MultiBinary():
            return 0, np.full(space.shape, 2)
        case spaces.Box():
            return space.low, space.high.astype(np.int64) - space.low + 1
    raise BridgeError(f"Actions of the kind {type(space).__name__} are not supported.")


def _assemble(space: Any, indices: Iterator[float], reals: Iterator[float]) -> Any:
    """An action of a Gymnasium space, from our discrete and continuous parts."""
    if isinstance(space, spaces.Dict):
        return {name: _assemble(inner, indices, reals) for name, inner in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_assemble(inner, indices, reals) for inner in space)
    source = reals if _is_continuous(space) else indices
    parts = np.fromiter(source, float, math.prod(space.shape)).reshape(space.shape)
    if not _is_continuous(space):
        return (_index_range(space)[0] + parts).astype(space.dtype)[()]
    if space.is_bounded():
        parts = space.low + (parts + 1) / 2 * (space.high - space.low)
    return parts.astype(space.dtype).clip(space.low, space.high)

"""What the Gymnasium and PettingZoo adapters have in common."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ClosedEnvironmentError, InvalidAction, ResetNeeded
from numpy.typing import NDArray

from bridge.env import Environment, Image, Step
from bridge.errors import BridgeError
from bridge.gym.spaces import action_space, observation_space
from controllers import Status
from controllers.jit import kernel
from controllers.problem import Floats, Integers
from controllers.seeds import fresh_seed

Array = NDArray[Any]
Flags = NDArray[np.bool_]
Info = dict[str, Any]
Transition = tuple[Array, Floats, Flags, Flags]
"""Observations, rewards, terminated and truncated, all of them the caller's to keep."""

RENDER_MODES = ["rgb_array"]


class Stepper:
    """An environment in a library's hands: its calls are checked, and answered in its types."""

    def __init__(self, environment: Environment, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise BridgeError(f'render_mode must be "rgb_array" or None, not {render_mode!r}.')
        self.environment = environment
        self.render_mode = render_mode
        self._running = self._closed = False

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:
        """One row's. It is worked out when first needed, as a remote engine's is not yet known."""
        return observation_space(self.environment)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:
        """One row's."""
        return action_space(self.environment.problem)

    @cached_property
    def limits(self) -> Floats:
        """The least and the most of each input, to which observations are cut."""
        return np.array(self.environment.bounds)

    def reset(self, seeds: Sequence[int] | None) -> Array:
        """Starts an episode in each game. Without seeds, they follow from those before."""
        if self._closed:
            raise ClosedEnvironmentError("The environment is closed; make another.")
        environment, was_running, self._running = self.environment, self._running, False
        if seeds is None and was_running:
            environment.end_episodes(range(environment.games))
            step = environment.step(environment.problem.idle_actions(environment.rows))
        else:
            step = environment.reset(seeds or [fresh_seed() for _ in range(environment.games)])
        self._running = True
        return self.transition(step)[0]

    def step(self, actions: object) -> Transition:
        """Performs an action for each row."""
        self._require_running()
        problem, rows = self.environment.problem, self.environment.rows
        if (proper := problem.read_actions(actions, rows)) is None:
            raise InvalidAction(
                f"Give {rows} action(s), each {problem.describe_action()}, not {actions!r:.80}."
            )
        try:
            return self.transition(self.environment.step(proper))
        except KeyboardInterrupt:
            self._running = False  # the engine may be halfway through the step
            raise

    def transition(self, step: Step) -> Transition:
        """A step in the library's types."""
        observations = np.empty(step.observations.shape, np.float32)
        terminated, truncated = np.empty(len(observations), bool), np.empty(len(observations), bool)
        _convert(step.observations, step.status, self.limits, observations, terminated, truncated)
        return observations, step.rewards.copy(), terminated, truncated

    def infos(self) -> list[Info]:
        """For each row, the environment's facts, and its metrics if its episode has just ended."""
        infos: list[Info] = [{} for _ in range(self.environment.rows)]
        for name, values in self.environment.info().items():
            for info, value in zip(infos, values.tolist(), strict=True):
                info[name] = value
        for episode in self.environment.metrics():
            infos[episode.row] |= episode.metrics
        return infos

    def render(self, game: int = 0) -> Image | None:
        """A game from above, if pictures were asked for."""
        if not self.render_mode:
            return None
        self._require_running()
        return self.environment.render(game)

    def close(self) -> None:
        """Stops the engine for good."""
        self._running, self._closed = False, True
        self.environment.close()

    def _require_running(self) -> None:
        if not self._running:
            raise ResetNeeded("Call reset() first, and again after a step that was interrupted.")


@kernel
def _convert(
    inputs: Floats,
    status: Integers,
    limits: Floats,
    observations: Array,
    terminated: Flags,
    truncated: Flags,
) -> None:
    for row in range(len(inputs)):
        for i in range(inputs.shape[1]):
            observations[row, i] = min(limits[1, i], max(limits[0, i], inputs[row, i]))
        terminated[row] = status[row] == Status.TERMINATED.value
        truncated[row] = status[row] == Status.TRUNCATED.value

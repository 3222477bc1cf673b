"""A task with several learners as a PettingZoo environment."""

from typing import Any

from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from pettingzoo import ParallelEnv
from typing_extensions import override

from bridge.env import Image
from bridge.gym.spaces import action_space, parts_of
from bridge.gym.stepper import RENDER_MODES, Array, Info, Stepper
from bridge.gym.tasks import Folder, launch_from
from bridge.tasks.catalogue import TaskSpec
from controllers.parameters import whole
from controllers.seeds import MAX_SEED


def parallel_env(
    task: str | type[Any],
    *,
    render_mode: str | None = None,
    quake2_folder: Folder = None,
    **parameters: Any,
) -> "TaskParallelEnv":
    """One game of a task for PettingZoo. Other keywords are the task's parameters.

    Every player is an agent, unless an `opponent` is named.
    """
    spec = TaskSpec.of(task, **parameters).without_opponents().settled()
    return TaskParallelEnv(
        Stepper(spec.open(1, launch_from(quake2_folder)), render_mode), spec.name
    )


class TaskParallelEnv(ParallelEnv[str, Array, Any]):  # type: ignore[misc]
    """The agents are `player_0`, `player_1` and so on. They stay in the game until its end."""

    def __init__(self, stepper: Stepper, name: str) -> None:
        self._stepper, self.environment = stepper, stepper.environment
        rate = max(1, round(1 / self.environment.period))
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "render_fps": rate}
        self.render_mode = stepper.render_mode
        self.possible_agents = [f"player_{row}" for row in range(self.environment.rows)]
        self.agents: list[str] = []
        # One for each, since a space has its own random generator.
        self._actions = {
            name: action_space(self.environment.problem) for name in self.possible_agents
        }

    @override
    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._stepper.observation_space

    @override
    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._actions[agent]

    @override
    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[Info, Info]:
        seeds = None if seed is None else [whole("seed", seed, 0, MAX_SEED)]
        observations, self.agents = self._stepper.reset(seeds), [*self.possible_agents]
        return self._named(observations), self._named(self._stepper.infos())

    @override
    def step(self, actions: dict[str, Any]) -> tuple[Info, Info, Info, Info, Info]:
        if not self.agents:
            raise ResetNeeded("No episode is under way; call reset().")
        if actions.keys() != set(self.agents):
            raise InvalidAction(f"Give an action for each of {self.agents}, not {list(actions)}.")
        parts = [parts_of(self.environment.problem, actions[name]) for name in self.agents]
        observations, rewards, terminated, truncated = self._stepper.step(parts)
        if terminated[0] or truncated[0]:
            self.agents = []
        return (
            self._named(observations),
            self._named(rewards.tolist()),
            self._named(terminated.tolist()),
            self._named(truncated.tolist()),
            self._named(self._stepper.infos()),
        )

    @override
    def render(self) -> Image | None:
        return self._stepper.render()

    @override
    def close(self) -> None:
        self._stepper.close()

    def _named(self, rows: Any) -> Info:
        return dict(zip(self.possible_agents, rows, strict=True))

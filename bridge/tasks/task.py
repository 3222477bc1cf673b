"""The class that a task on the real Quake II derives from."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bridge.env.engines import Launch
from bridge.tasks.controls import Control
from bridge.tasks.game import Avatar, Game
from bridge.tasks.senses import Sense
from controllers.problem import Problem
from quake2_quagent.level import Level
from quake2_quagent.plan import Plan

if TYPE_CHECKING:
    from bridge.tasks.environment import TaskEnvironment

LevelLike = str | os.PathLike[str] | Plan | Level
"""A floor plan's text, the name of a shipped plan, the path of a plan or a .bsp, or one as read."""
PerPlayer = float | Sequence[float]
"""One number for all the learners, or one for each player in turn."""


class Task:
    """The rules of something to learn. Set `level`, `senses` and `controls`, and define `reward`.

    Each game has a copy of its own, so what a method keeps in `self` belongs to that game. The
    parameters are those of `__init__` or, without one, the numbers and texts in the class's body.
    """

    engine = "quake2"

    level: LevelLike | Sequence[LevelLike]
    """Where it is played. From a list of floor plans, each episode draws one."""
    senses: Sequence[Sense]
    """What each player observes, in this order."""
    controls: Sequence[Control]
    """The parts of each player's action."""
    players: int = 1
    learners: int | None = None
    """The first so many players are the controller's: by default all, or one against `opponent`."""
    opponent: Any = None
    """The controller or brain that plays the others. Without one, `step` steers them.

    With "self" all players are learners, except in `train`, which pits them against earlier copies.
    """
    seconds: float = 30
    """The game time after which an episode is cut short."""
    respawn_seconds: float = 0
    """How long the dead stay dead; `math.inf` for good."""
    spawn_points: Sequence[Sequence[float]] | None = None
    """Where players start, in place of the level's own points."""
    substeps: int = 1
    """The pieces of a frame's movement. With 1 a player is at full speed at once; with 4 he gathers
    it much as a human's does, and the engine takes longer."""
    reward_scale: float = 1
    """The size of a large reward."""

    def reset(self, game: Game, rng: np.random.Generator) -> None:
        """Starts an episode. The players have spawned, and the items are as the level has them."""

    def spawn(self, game: Game, player: Avatar) -> None:
        """Equips a player who has just been put on a spawn point, with 100 health and a blaster."""

    def step(self, game: Game) -> None:
        """Acts before each frame of a tenth of a second."""

    def reward(self, game: Game) -> PerPlayer:
        """What the frame that has just ended was worth."""
        raise NotImplementedError

    def terminated(self, game: Game) -> bool:
        """Whether the episode has come to its end."""
        return False

    def metrics(self, game: Game) -> Mapping[str, PerPlayer]:
        """Named numbers for the episode that has ended, besides its `return` and `length`."""
        return {}

    @property
    def problem(self) -> Problem:
        """What a controller is told. Raises if the task's attributes make no sense."""
        from bridge.tasks.rulebook import Rulebook

        return Rulebook(self).problem

    def open(
        self,
        games: int = 1,
        launch: Launch | None = None,
        files: Mapping[str, bytes] | None = None,
    ) -> "TaskEnvironment":
        """An environment of that many games. `files` go into the engine's data folder."""
        from bridge.tasks.environment import TaskEnvironment

        return TaskEnvironment(self, games, launch or Launch(), files or {})

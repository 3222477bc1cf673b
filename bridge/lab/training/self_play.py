"""`opponent=self`: training against the learner's own earlier copies."""

from collections import deque
from dataclasses import replace

import numpy as np

from bridge.errors import BridgeError
from bridge.tasks.catalogue import TaskSpec
from controllers import BatchController, Spec
from controllers.problem import State
from controllers.seeds import derive
from controllers.state import of_agent, restore_but_generators

COPIES = 10
COPY_STEPS = 50_000
"""The steps of training between one copy and the next."""
SWAP_STEPS = 10_000
"""The steps for which one copy is the opponent."""
LATEST_SHARE = 0.5
"""How often that is the latest. The others keep the learner from forgetting how it beat them."""


class SelfPlay:
    """The learner's recent copies, of which one at a time plays all the opponents."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(derive(seed, "self-play"))
        self._copies: deque[State] = deque(maxlen=COPIES)
        self._playing: State | None = None
        self._opponents: list[BatchController] = []
        self._next_copy = self._next_swap = 0

    def cast(self, task: TaskSpec, learner: Spec) -> TaskSpec:
        """The task with these copies in the place of `opponent=self`, if it has that."""
        parameters = dict(task.parameters)
        if parameters.get("opponent") != "self":
            return task
        if inner := [key for key in parameters if key.startswith("opponent.")]:
            raise BridgeError(f"opponent=self has the learner's parameters; leave {inner[0]} out.")
        return task.with_parameters({"opponent": replace(learner, brain=self, alias=None)})

    def start(self, controller: BatchController) -> None:
        """Takes charge of an opponent that the task has built."""
        controller.frozen = True
        self._opponents.append(controller)
        if self._playing is not None:
            restore_but_generators(controller, self._playing)

    def advance(self, learner: BatchController, steps: int) -> None:
        """Copies the learner, and changes the opponent, when `steps` say that it is time."""
        if steps >= self._next_copy:
            state = learner.state()
            self._copies.append(state if learner.shared else of_agent(state, 0, learner.agents))
            self._next_copy = steps + COPY_STEPS
        if steps >= self._next_swap:
            latest = self._random.random() < LATEST_SHARE
            self._playing = self._copies[-1 if latest else self._random.integers(len(self._copies))]
            for opponent in self._opponents:
                restore_but_generators(opponent, self._playing)
            self._next_swap = steps + SWAP_STEPS

"""Adaptive dynamic programming: count the transitions, and solve the model that they make."""

from collections.abc import Mapping

from typing_extensions import override

from controllers.mdp.experience import EXPLORE, CountingLearner
from controllers.mdp.learner import MDPTask
from controllers.mdp.model import MDP, NoFiniteAnswer
from controllers.mdp.solvers import modified_policy_iteration

_SHORTEST_PAUSE = 8


class AdaptiveDynamicProgramming(CountingLearner):
    """Reports the exact solution of its model, worked out when asked.

    To act it keeps values of its own, in which untried actions look good. Each step updates one
    state. The whole model is solved again only after as many steps as it has actions, or later,
    so the cost of a step does not grow with the world.
    """

    def __init__(
        self, task: MDPTask, seed: int = 0, *, greedy: bool = False, explore: float = EXPLORE
    ) -> None:
        super().__init__(task, seed, greedy, explore)
        self._steps = 0
        self._next_solve = _SHORTEST_PAUSE
        self._solution: tuple[dict[int, float], dict[int, int]] | None = None

    @override
    def learn(self, previous: int | None, state: int) -> None:
        self._solution = None
        if previous is None or self.task.policy is not None:
            return
        self._steps += 1
        self.values[previous] = self.rewards[previous] + self.task.gamma * max(
            self.prospects(previous)
        )
        if self._steps >= self._next_solve:
            self.values.update(self._solve(hopeful=True)[0])
            pause = max(_SHORTEST_PAUSE, len(self.rewards) * self.task.actions, self._steps // 16)
            self._next_solve = self._steps + pause

    @override
    def utilities(self) -> Mapping[int, float]:
        return self._solved()[0]

    @override
    def policy(self) -> Mapping[int, int]:
        return self._solved()[1]

    def _solved(self) -> tuple[dict[int, float], dict[int, int]]:
        if self._solution is None:
            self._solution = self._solve(hopeful=False)
        return self._solution

    def _solve(self, hopeful: bool) -> tuple[dict[int, float], dict[int, int]]:
        states = list(self.rewards)
        while True:
            try:
                solution = modified_policy_iteration(self._model(states, hopeful))
                break
            except NoFiniteAnswer as error:
                # No way on from these has been seen yet, so they have no estimate.
                stuck = set(error.states.tolist())
                states = [state for number, state in enumerate(states) if number not in stuck]
        actions = zip(states, solution.policy.tolist(), strict=False)
        return (
            dict(zip(states, solution.utilities.tolist(), strict=False)),
            {state: action for state, action in actions if action >= 0},
        )

    def _model(self, states: list[int], hopeful: bool) -> MDP:
        """The MDP over `states`, in that order, and one more where untried actions may lead."""
        numbers = {state: number for number, state in enumerate(states)}
        transitions: list[int] = []
        for state, number in numbers.items():
            before = len(transitions)
            for action, outcomes in enumerate(self.outcomes[state]):
                for successor, count in outcomes.items():
                    if successor in numbers:
                        transitions += number, action, numbers[successor], count
                if hopeful and not outcomes:
                    transitions += number, action, len(states), 1
            if len(transitions) == before:  # never left: for all we know, it holds the agent
                transitions += number, 0, number, 1
        return MDP.from_transitions(
            [self.rewards[state] for state in states] + [self.unknown],
            [state in self.terminal for state in states] + [True],
            transitions,
            actions=self.task.actions,
            gamma=self.task.gamma,
        )

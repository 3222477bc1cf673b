"""Continuous policy iteration: act optimally in the world's own model, however that changes."""

from collections.abc import Mapping

from typing_extensions import override

from controllers.errors import ControllerError
from controllers.mdp import kernels
from controllers.mdp.learner import Learner, MDPTask
from controllers.mdp.model import MDP, NoFiniteAnswer
from controllers.mdp.solvers import Solution, modified_policy_iteration

_FIRST_SIZE = 32


class ContinuousPolicyIteration(Learner):
    """Plans again whenever the model has changed, over no more of it than the decision needs.

    It solves the states round the agent as if all beyond them were as good as anything can be.
    If the best policy still stays inside, it is the best in the whole model too. If not, it
    looks further.
    """

    def __init__(self, task: MDPTask, seed: int = 0) -> None:
        if task.policy is not None:
            raise ControllerError("cpi makes its own policy, so it cannot be passive; use adp.")
        super().__init__(task, seed)
        self._planned_on: MDP | None = None
        self._plan: dict[int, int] = {}
        self._solved_on: MDP | None = None
        self._solution: Solution

    @override
    def act(self, state: int, reward: float) -> int:
        mdp = self.task.model()
        if mdp is not self._planned_on:
            self._planned_on, self._plan = mdp, _plan_nearby(mdp, state)
        if state in self._plan:
            return self._plan[state]
        return int(self._solved().policy[state])

    @override
    def utilities(self) -> Mapping[int, float]:
        return dict(enumerate(self._solved().utilities.tolist()))

    @override
    def policy(self) -> Mapping[int, int]:
        actions = enumerate(self._solved().policy.tolist())
        return {state: action for state, action in actions if action >= 0}

    def _solved(self) -> Solution:
        if (mdp := self.task.model()) is not self._solved_on:
            self._solved_on, self._solution = mdp, modified_policy_iteration(mdp)
        return self._solution


def _plan_nearby(mdp: MDP, state: int) -> dict[int, int]:
    """The best action in each state that can follow `state`; nothing if that takes the lot."""
    if ((mdp.rewards > 0) & ~mdp.terminal).any():
        return {}  # such rewards add up, so nothing bounds what lies beyond
    best = max(float(mdp.rewards.max()), 0.0)
    size = _FIRST_SIZE
    while size < mdp.states / 2:
        members, nearby = kernels.surroundings(mdp, state, size, best)
        try:
            policy = modified_policy_iteration(nearby).policy.tolist()
        except NoFiniteAnswer:
            break  # the whole model fails too, and names the state by its real number
        reached = _reached(nearby, policy)
        if len(members) not in reached:
            return {int(members[s]): policy[s] for s in reached if policy[s] >= 0}
        size *= 4
    return {}


def _reached(mdp: MDP, policy: list[int]) -> set[int]:
    """The states to which `policy` can lead from state 0."""
    reached, waiting = {0}, [0]
    while waiting:
        if policy[state := waiting.pop()] >= 0:
            onward = {successor for successor, _ in mdp.outcomes(state, policy[state])} - reached
            reached |= onward
            waiting += onward
    return reached

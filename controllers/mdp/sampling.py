"""The two learners that move a state's utility towards samples of it."""

from collections import Counter
from functools import cached_property

from controllers.mdp.experience import EXPLORE, CountingLearner
from controllers.mdp.learner import Task
from controllers.mdp.rates import AVERAGE, SLOW_DECAY, Rate, learning_rate


class _SamplingLearner(CountingLearner):
    passive_rate = active_rate = SLOW_DECAY

    def __init__(
        self,
        task: Task,
        seed: int = 0,
        *,
        rate: str | float | Rate | None = None,
        greedy: bool = False,
        explore: float = EXPLORE,
    ) -> None:
        super().__init__(task, seed, greedy, explore)
        if rate is None:
            rate = self.active_rate if task.policy is None else self.passive_rate
        self._rate = learning_rate(rate)
        self._samples: Counter[int] = Counter()

    def sample(self, state: int, utility: float) -> None:
        n = self._samples[state] = self._samples[state] + 1
        old = self.values.get(state, self.unknown)
        self.values[state] = old + self._rate(n) * (utility - old)


class TemporalDifference(_SamplingLearner):
    """After each step, samples the reward plus the discounted utility of the next state."""

    def learn(self, previous: int | None, state: int) -> None:
        # A step taken to explore says nothing about the worth of the best action.
        if previous is not None and not self.exploring:
            onward = self.values.get(state, self.unknown)
            self.sample(previous, self.rewards[previous] + self.task.gamma * onward)


class DirectEstimation(_SamplingLearner):
    """After each trial, samples the rewards that followed the first visit to each state.

    A passive learner averages them. An active one by default forgets those of its early policies.
    """

    passive_rate = AVERAGE
    active_rate = "5/(4+n)"  # whole trials are too noisy for SLOW_DECAY

    @cached_property
    def _steps(self) -> list[tuple[int, float, bool]]:
        """This trial's states, each with its reward and whether the step from it explored."""
        return []

    def learn(self, previous: int | None, state: int) -> None:
        if previous is not None:
            self._steps.append((previous, self.rewards[previous], self.exploring))

    def end_trial(self, state: int, reward: float, terminal: bool) -> None:
        super().end_trial(state, reward, terminal)
        # Where the policy was not followed to an end, the estimate so far stands for the rest.
        total = self.values.get(state, reward)
        returns = {}
        while self._steps:
            visited, received, explored = self._steps.pop()
            if explored and visited in self.values:
                total = self.values[visited]
            else:
                total = returns[visited] = received + self.task.gamma * total
        for visited, total in returns.items():
            self.sample(visited, total)

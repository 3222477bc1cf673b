"""The two learners that move a state's utility towards samples of it."""

from collections import Counter
from functools import cached_property

from typing_extensions import override

from controllers.mdp.experience import EXPLORE, CountingLearner
from controllers.mdp.learner import MDPTask
from controllers.mdp.rates import AVERAGE, SLOW_DECAY, Rate, learning_rate

_CIRCLING_VISITS = 4


class _SamplingLearner(CountingLearner):
    passive_rate = active_rate = SLOW_DECAY

    def __init__(
        self,
        task: MDPTask,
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

    @override
    def learn(self, previous: int | None, state: int) -> None:
        # A step taken to explore says nothing about the worth of the best action.
        if previous is not None and not self.exploring:
            onward = self.values.get(state, self.unknown)
            self.sample(previous, self.rewards[previous] + self.task.gamma * onward)


class DirectEstimation(_SamplingLearner):
    """After each trial, samples the rewards that followed the first visit to each state.

    A passive learner averages them. An active one by default forgets those of its early policies.
    Unless greedy, it also samples when it finds itself going in circles.
    """

    passive_rate = AVERAGE
    active_rate = "5/(4+n)"  # whole trials are too noisy for SLOW_DECAY

    @cached_property
    def _steps(self) -> list[tuple[int, float, bool]]:
        """Those not yet sampled: the state, its reward, and whether the step explored."""
        return []

    @cached_property
    def _visits(self) -> Counter[int]:
        return Counter()

    @override
    def learn(self, previous: int | None, state: int) -> None:
        if previous is None:
            return
        self._steps.append((previous, self.rewards[previous], self.exploring))
        self._visits[state] += 1
        # With utilities that stood still until the trial's end, it would circle until then.
        if self._visits[state] == _CIRCLING_VISITS and self.task.policy is None and not self.greedy:
            self._sample_steps(state)

    @override
    def end_trial(self, state: int, reward: float, terminal: bool) -> None:
        super().end_trial(state, reward, terminal)
        self._sample_steps(state)

    def _sample_steps(self, last: int) -> None:
        self._visits.clear()
        # Where the policy was not followed to an end, the estimate so far stands for the rest.
        total = self.values.get(last, self.rewards[last])
        returns = {}
        while self._steps:
            visited, received, explored = self._steps.pop()
            if explored and visited in self.values:
                total = self.values[visited]
            else:
                total = returns[visited] = received + self.task.gamma * total
        for visited, total in returns.items():
            self.sample(visited, total)

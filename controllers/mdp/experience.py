"""What the paper's three learners share: counted transitions, and choosing actions from them."""

import itertools
import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping

from typing_extensions import override

from controllers.mdp.learner import Learner, MDPTask
from controllers.parameters import flag, number

EXPLORE = 0.5


class CountingLearner(Learner):
    """Follows the task's policy if it has one. If not, looks one step ahead on its own counts.

    An active learner explores in three ways, none of which ever quite stops. It thinks well of
    the untried. It tries each action in a state at least `explore` times the root of the visits
    there. And at the start of some trials, or when going in circles, it wanders to where it has not
    been for longest, or one bad experience could rule a region off for good. With `greedy` it does
    none of this, like the paper's.
    """

    def __init__(self, task: MDPTask, seed: int, greedy: bool, explore: float) -> None:
        super().__init__(task, seed)
        self.greedy = flag("greedy", greedy)
        self.explore = number("explore", explore, 0, 100)
        self.values: dict[int, float] = {}
        self.rewards: dict[int, float] = {}
        self.terminal: set[int] = set()
        self.tries: dict[int, list[int]] = defaultdict(lambda: [0] * task.actions)
        self.outcomes: dict[int, list[dict[int, int]]] = defaultdict(
            lambda: [{} for _ in range(task.actions)]
        )
        self.unknown = 0.0 if greedy or task.policy is not None else 1.0
        """What an untried action is taken to be worth: at least the best reward seen."""
        self.exploring = False
        """Whether the last action was not the one that looked best."""
        self._last: tuple[int, int] | None = None
        self._trials = 0
        self._clock = itertools.count()
        self._last_seen: dict[int, int] = {}
        self._steps_in_trial = 0
        self._steps_to_wander = 0

    @abstractmethod
    def learn(self, previous: int | None, state: int) -> None:
        """Takes a step that has been counted. `previous` is None at the start of a trial."""

    @override
    def act(self, state: int, reward: float) -> int:
        self._perceive(state, reward, terminal=False)
        action = self._choose(state) if self.task.policy is None else self.task.policy[state]
        self._last = state, action
        return action

    @override
    def end_trial(self, state: int, reward: float, terminal: bool) -> None:
        self._perceive(state, reward, terminal)
        self._last = None
        self._trials += 1
        self._steps_in_trial = 0
        share = 0 if self.greedy else min(0.5, 8 * self.explore / math.sqrt(self._trials))
        wanders = self.random.random() < share
        self._steps_to_wander = self.random.randint(0, len(self.rewards)) if wanders else 0

    @override
    def utilities(self) -> Mapping[int, float]:
        return self.values

    @override
    def policy(self) -> Mapping[int, int]:
        left = [s for s, tries in self.tries.items() if any(tries) and s not in self.terminal]
        return {state: self._best_tried(state) for state in left}

    def prospects(self, state: int) -> list[float]:
        """For each action, the expected utility of the state that it leads to."""
        values, unknown = self.values, self.unknown
        prospects = []
        for outcomes, tries in zip(self.outcomes[state], self.tries[state], strict=False):
            total = 0.0
            for successor, count in outcomes.items():
                total += count * values.get(successor, unknown)
            prospects.append(total / tries if tries else unknown)
        return prospects

    def _perceive(self, state: int, reward: float, terminal: bool) -> None:
        self.rewards[state] = reward
        self._last_seen[state] = next(self._clock)
        if terminal:
            self.terminal.add(state)
            self.values[state] = reward
        else:
            self.terminal.discard(state)
        if reward > self.unknown > 0:
            self.unknown = reward
        previous = None
        if self._last is not None:
            previous, action = self._last
            self.tries[previous][action] += 1
            outcomes = self.outcomes[previous][action]
            outcomes[state] = outcomes.get(state, 0) + 1
        self.learn(previous, state)

    def _choose(self, state: int) -> int:
        prospects, tries = self.prospects(state), self.tries[state]
        best, fewest = max(prospects), min(tries)
        self._steps_in_trial += 1
        if self._steps_in_trial > 3 * len(self.rewards) + 20 and not self.greedy:
            self._steps_in_trial, self._steps_to_wander = 0, len(self.rewards)
        if self._steps_to_wander:
            self._steps_to_wander -= 1
            familiarity = [self._familiarity(outcomes) for outcomes in self.outcomes[state]]
            action = self._one_of(familiarity, min(familiarity))
        elif not self.greedy and fewest < self.explore * math.sqrt(sum(tries)):
            action = self._one_of(tries, fewest)
        else:
            action = self._one_of(prospects, best)
        self.exploring = prospects[action] < best
        return action

    def _familiarity(self, outcomes: dict[int, int]) -> float:
        """How lately the state that an action mostly leads to was seen."""
        if not outcomes:
            return -1
        successor = max(outcomes, key=outcomes.__getitem__)
        return math.inf if successor in self.terminal else self._last_seen[successor]

    def _one_of(self, scores: list[float] | list[int], wanted: float) -> int:
        return self.random.choice([a for a, score in enumerate(scores) if score == wanted])

    def _best_tried(self, state: int) -> int:
        if self.task.policy is not None:
            return self.task.policy[state]
        prospects, tries = self.prospects(state), self.tries[state]
        return max(range(self.task.actions), key=lambda a: (tries[a] > 0, prospects[a]))

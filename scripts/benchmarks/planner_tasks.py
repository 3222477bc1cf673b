"""Small tasks that have nothing to do with rockets, for a batch of agents."""

from collections.abc import Sequence

import numpy as np
from typing_extensions import override

from controllers import Problem, Spec
from controllers.problem import Floats, Integers, Status


class ToyTask:
    """`state` has a row for each agent, and is also what the agent sees."""

    problem: Problem
    limit = 10**9
    """The steps after which an episode is cut short."""

    def __init__(self, agents: int, seed: int) -> None:
        self.agents, self.random = agents, np.random.default_rng(seed)
        self.state = self.start()

    def start(self) -> Floats:
        """A first state for every agent."""
        return np.zeros((self.agents, self.problem.inputs))

    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        """Changes `state`. Returns the rewards, and 1 where an episode has ended."""
        raise NotImplementedError


class Bandit(ToyTask):
    """Of four arms, the one with the largest input pays 1. Chance earns 0.25 a step."""

    problem = Problem((-1.0,) * 4, (1.0,) * 4, 4)

    @override
    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        rewards = 1.0 * (actions == self.state.argmax(axis=1))
        self.state = self.random.uniform(-1, 1, self.state.shape)
        return rewards, 0 * rewards


class Catch(ToyTask):
    """A paddle under a falling ball, on 7 columns: 1 for a catch and -1 for a miss, in 9 steps."""

    problem = Problem((0.0, 0.0, 0.0), (6.0, 9.0, 6.0), 3)

    @override
    def start(self) -> Floats:
        state = np.full((self.agents, 3), (0.0, 9.0, 3.0))
        state[:, 0] = self.random.integers(7, size=self.agents)
        return state

    @override
    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        ball, height, paddle = self.state.T
        height -= 1
        paddle[:] = np.clip(paddle + actions - 1, 0, 6)
        return (height == 0) * np.where(ball == paddle, 1.0, -1.0), 1.0 * (height == 0)


class Corridor(ToyTask):
    """Left or right; the only reward is 1 at the far end, 11 steps away."""

    problem = Problem((0.0,), (11.0,), 2)
    limit = 100

    @override
    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        self.state[:, 0] = np.maximum(0, self.state[:, 0] + 2 * actions - 1)
        arrived = 1.0 * (self.state[:, 0] == 11)
        return arrived, arrived


class Answer(ToyTask):
    """Answering a cue with its own number pays 1, on the last of 5 steps: a countdown misleads."""

    problem = Problem((0.0, 0.0), (2.0, 5.0), 3)

    @override
    def start(self) -> Floats:
        return np.column_stack([self.random.integers(3, size=self.agents), [5.0] * self.agents])

    @override
    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        self.state[:, 1] -= 1
        over = 1.0 * (self.state[:, 1] == 0)
        return over * (actions == self.state[:, 0]), over


class Pole(ToyTask):
    """Push a cart to keep its pole up (Barto, Sutton and Anderson 1983); a fall costs 1."""

    problem = Problem((-2.4, -3.0, -0.21, -3.0), (2.4, 3.0, 0.21, 3.0), 2)
    limit = 500

    @override
    def start(self) -> Floats:
        return self.random.uniform(-0.05, 0.05, (self.agents, 4))

    @override
    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        place, speed, angle, spin = self.state.T
        push = (20.0 * actions - 10 + 0.05 * spin**2 * np.sin(angle)) / 1.1
        turn = (9.8 * np.sin(angle) - np.cos(angle) * push) / (2 / 3 - np.cos(angle) ** 2 / 22)
        self.state += 0.02 * np.column_stack([speed, push - turn * np.cos(angle) / 22, spin, turn])
        fallen = 1.0 * ((abs(place) > 2.4) | (abs(angle) > 0.21))
        return -fallen, fallen


class Walk(ToyTask):
    """Turn left, turn right or walk to a goal, for 1. To spin makes the bearing count down."""

    problem = Problem((-180.0, 0.0), (180.0, 800.0), 3)
    turn = 30.0
    costs: tuple[float, ...] = (0.0, 0.0, 0.0)
    """One for each action. Those past the third do nothing."""
    facing = 0.0
    """The reward for looking at the goal."""

    @override
    def start(self) -> Floats:
        return self.random.uniform((-180, 50), (180, 400), (self.agents, 2))

    @override
    def step(self, actions: Integers) -> tuple[Floats, Floats]:
        bearing, before = self.state.T
        bearing = np.radians(bearing - self.turn * (actions == 0) + self.turn * (actions == 1))
        goal = before * np.exp(1j * bearing) - 20 * (actions == 2)
        reached, faces = abs(goal) < 32, abs(np.angle(goal, deg=True)) < 15
        rewards = (before - abs(goal)) / 200 + reached + self.facing * faces
        self.state = np.column_stack([np.angle(goal, deg=True), abs(goal)])
        self.state[reached] = self.start()[reached]
        return rewards - np.take(self.costs, actions), 0 * rewards


TASKS = {task.__name__.lower(): task for task in (Bandit, Catch, Corridor, Answer, Pole, Walk)}


def earnings(controller: Spec, kind: type[ToyTask], seeds: Sequence[int], ticks: int) -> Floats:
    """The reward of each tick and agent, under the conventions of a vector session."""
    task, learner = kind(len(seeds), seeds[0]), controller.build(kind.problem, seeds)
    rewards, status = np.zeros((ticks + 1, len(seeds))), np.full(len(seeds), Status.FIRST.value)
    actions, steps = np.zeros((2, len(seeds)), np.int64)
    for tick in range(ticks):
        actions = learner.act(task.state, rewards[tick], actions, status).copy()
        over = status >= Status.TERMINATED
        paid, ended = task.step(actions)
        task.state[over], rewards[tick + 1] = task.start()[over], paid * ~over
        steps = (steps + 1) * ~over
        cases = [over, ended > 0, steps >= task.limit]
        status = np.select(cases, [Status.FIRST, Status.TERMINATED, Status.TRUNCATED])
    return rewards[1:]

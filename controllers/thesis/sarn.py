"""The Stimulus → Action ↔ Reward Network (Pacovský 2005, chapter 4)."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from typing_extensions import override

from controllers.base import BatchController
from controllers.errors import ControllerError
from controllers.jit import kernel
from controllers.parameters import flag, number, whole
from controllers.problem import Actions, Floats, Integers, Problem, State, Status
from controllers.state import Saveable

# Where each constant stands in the array that the kernel gets.
_ALPHA, _GAMMA, _AGING, _ABSOLUTE, _STEEPNESS, _FLOOR, _CEILING, _NEUTRAL, _SCALE = range(9)


class StimulusSource(Saveable, Protocol):
    """What turns observations into stimuli, a row for each agent."""

    stimuli: Floats

    def update(self, observations: Floats, status: Integers) -> None:
        """Works out `stimuli` for the next tick."""


class Sarn(BatchController):
    """The learner that performs the most active action, and adapts its weights to feedback."""

    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        stimulant: StimulusSource,
        *,
        alpha: float = 0.1,
        gamma: float = 0.7,
        history: int = 10,
        winner_strength: bool = True,
        omega_a: float = 0.02,
        omega_m: float = 10.0,
        aging: float = 0.0,
        initial_weight: float = 0.5,
        clip: bool = True,
        reward_neutral: float | None = None,
        reward_scale: float | None = None,
    ) -> None:
        super().__init__(problem, seeds)
        self.stimulant = stimulant
        self.keep_part("stimulant", stimulant)

        constants = self._constants = np.empty(9)
        constants[_ALPHA] = number("alpha", alpha, 0, 1)
        constants[_GAMMA] = number("gamma", gamma, 0, 1)
        constants[_AGING] = number("aging", aging, 0, 1)
        constants[_ABSOLUTE] = number("omega_a", omega_a, 0, 1e6)
        constants[_STEEPNESS] = number("omega_m", omega_m, 0, 1e6)
        if not flag("winner_strength", winner_strength):
            constants[[_ABSOLUTE, _STEEPNESS]] = math.inf, 0
        constants[[_FLOOR, _CEILING]] = (0, 1) if flag("clip", clip) else (-math.inf, math.inf)
        constants[[_NEUTRAL, _SCALE]] = problem.reward_neutral, problem.reward_scale
        if reward_neutral is not None:
            constants[_NEUTRAL] = number("reward_neutral", reward_neutral, -1e9, 1e9)
        if reward_scale is not None:
            constants[_SCALE] = number("reward_scale", reward_scale, 1e-9, 1e9)

        agents, size = stimulant.stimuli.shape
        steps = whole("history", history, 1, 1000)
        initial = number("initial_weight", initial_weight, 0, 1)
        if problem.continuous:
            raise ControllerError("SARN takes no continuous actions; use ppo or a plug-in.")
        # Each discrete part has weights and a history of its own, and so its own winner (7.2.6).
        self._networks = []
        for part, actions in enumerate(problem.discrete):
            name = "" if problem.one_choice else f"{part}."
            weights = np.full((agents, actions, size), initial)
            # A ring of each step's stimuli, then its plasticity: 1 - winner strength.
            trace = np.zeros((agents, steps, size + 1))
            taken, newest = np.zeros((agents, steps), np.int64), np.zeros(agents, np.int64)
            network = (
                self.keep(f"{name}weights", weights),
                self.keep(f"{name}trace", trace),
                self.keep(f"{name}taken", taken, below=actions),
                self.keep(f"{name}newest", newest, below=steps),
            )
            self._networks.append(network)

    @property
    def weights(self) -> Floats:
        """For each agent, a row for each action of each part in turn, and a column a stimulus."""
        parts = [weights for weights, *_ in self._networks]
        return parts[0] if self.problem.one_choice else np.concatenate(parts, axis=1)

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        self.stimulant.update(observations, status)
        common = self.stimulant.stimuli, rewards, status, self._constants, self.frozen
        if self.problem.one_choice:
            _step(*common, *self._networks[0], did, self.actions)
            return self.actions
        for part, network in enumerate(self._networks):
            winners = np.empty(self.agents, np.int64)
            _step(*common, *network, did[:, part].astype(np.int64), winners)
            self.actions[:, part] = winners
        return self.actions

    @override
    def insight(self, agent: int = 0) -> State:
        weights, stimuli = self.weights[agent].copy(), self.stimulant.stimuli[agent].copy()
        return {"activities": weights @ stimuli, "weights": weights, "stimuli": stimuli}


@kernel
def _adapt(
    reward: float, constants: Floats, weights: Floats, trace: Floats, taken: Integers, step: int
) -> None:
    feedback = min(1.0, max(-1.0, (reward - constants[_NEUTRAL]) / constants[_SCALE]))
    aging, floor, ceiling = constants[_AGING], constants[_FLOOR], constants[_CEILING]
    actions, size = weights.shape
    if aging:
        for action in range(actions):
            for i in range(size):
                weights[action, i] = max(0.0, weights[action, i] - aging)
    strength = constants[_ALPHA] * feedback
    for _ in range(len(taken)):
        strength *= constants[_GAMMA]
        change = strength * trace[step, size]
        if change:
            row, stimuli = weights[taken[step]], trace[step]
            for i in range(size):
                row[i] = min(ceiling, max(floor, row[i] + change * stimuli[i]))
        step = (step or len(taken)) - 1


@kernel
def _choose(
    stimuli: Floats, constants: Floats, weights: Floats, activities: Floats
) -> tuple[int, float]:
    """The most active action, and how strongly it won."""
    actions, size = weights.shape
    winner = 0
    for action in range(actions):
        activity = 0.0
        for i in range(size):
            activity += weights[action, i] * stimuli[i]
        activities[action] = activity / size
        if activities[action] > activities[winner]:
            winner = action
    narrowest, squares = math.inf, 0.0
    for action in range(actions):
        if action != winner:
            margin = activities[winner] - activities[action]
            narrowest = min(narrowest, margin)
            squares += margin * margin
    if narrowest > constants[_ABSOLUTE]:
        return winner, 1.0
    return winner, min(1.0, constants[_STEEPNESS] * math.sqrt(squares))


@kernel
def _step(
    stimuli: Floats,
    rewards: Floats,
    status: Integers,
    constants: Floats,
    frozen: bool,
    weights: Floats,
    traces: Floats,
    takens: Integers,
    newest: Integers,
    did: Integers,
    actions: Integers,
) -> None:
    size, steps = stimuli.shape[1], takens.shape[1]
    activities = np.empty(weights.shape[1])
    for agent in range(len(actions)):
        trace, taken, step = traces[agent], takens[agent], newest[agent]
        if status[agent] == Status.FIRST.value:
            for forgotten in range(steps):
                trace[forgotten, size] = 0.0
        elif not frozen:
            if did[agent] != taken[step]:  # what was performed did not win at all
                taken[step], trace[step, size] = did[agent], 1.0
            _adapt(rewards[agent], constants, weights[agent], trace, taken, step)

        action, strength = _choose(stimuli[agent], constants, weights[agent], activities)
        step = newest[agent] = (step + 1) % steps
        for i in range(size):
            trace[step, i] = stimuli[agent, i]
        trace[step, size] = 1.0 - strength
        taken[step] = actions[agent] = action

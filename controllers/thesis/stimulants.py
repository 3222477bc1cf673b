"""SARN's built-in sources of stimuli: the thesis's hand-made four, and an echo state network."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from controllers.jit import kernel, long_kernel
from controllers.parameters import number, whole
from controllers.problem import Floats, Integers, Problem, Status
from controllers.seeds import derive
from controllers.state import Stateful

MAX_NODES = 4000
SETTLING_STEPS, MEASURED_STEPS = 400, 1200

Links = tuple[Integers, Integers, Floats]
"""Targets, sources and weights."""


class HandStimuli(Stateful):
    """Is there a rocket? Is it urgent? Does it aim right? Does it aim left?"""

    def __init__(self, problem: Problem, seeds: Sequence[int], *, y_scale: float = 100.0) -> None:
        problem.require_dodge_inputs("sarn-hand")
        super().__init__()
        self._y_scale = number("y_scale", y_scale, 1e-6, 1e6)
        self.stimuli = np.zeros((len(seeds), 4))

    def update(self, observations: Floats, status: Integers) -> None:
        """Works out `stimuli` for the next tick."""
        _hand_made(observations, self._y_scale, self.stimuli)


@kernel
def _hand_made(observations: Floats, y_scale: float, stimuli: Floats) -> None:
    for agent in range(len(observations)):
        present, time = observations[agent, 0], observations[agent, 1]
        side = min(1.0, max(-1.0, observations[agent, 2] / y_scale))
        stimuli[agent, 0] = present
        stimuli[agent, 1] = present * min(1.0, max(-1.0, 1.0 - time))
        stimuli[agent, 2] = side
        stimuli[agent, 3] = -side


class EchoStateNetwork(Stateful):
    """A fixed random recurrent network for each agent, whose nodes are the stimuli.

    Its connections are one sparse list. A link leads to a node from a source, and the sources
    are the nodes, then the inputs scaled to [-1, 1], then a constant 1 for the bias.
    """

    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        nodes: int,
        *,
        spectral_radius: float = 0.7,
        density: float = 0.05,
        input_density: float = 0.2,
        bias_density: float = 0.2,
    ) -> None:
        super().__init__()
        whole("The number of nodes", nodes, 1, MAX_NODES)
        radius = number("spectral_radius", spectral_radius, 0, 10)
        # With fewer links than nodes, a small network would seldom have a cycle to echo in.
        recurrent = max(nodes, round(number("density", density, 0, 1) * nodes**2))
        inputs = math.ceil(number("input_density", input_density, 0, 1) * nodes * problem.inputs)
        biases = round(number("bias_density", bias_density, 0, 1) * nodes)

        shape = (len(seeds), recurrent + inputs + biases)
        self._width = nodes + problem.inputs + 1
        self._targets = self.keep("targets", np.empty(shape, np.uint16), below=nodes)
        self._sources = self.keep("sources", np.empty(shape, np.uint16), below=self._width)
        self._weights = self.keep("weights", np.empty(shape))
        self.stimuli = self.keep("nodes", np.zeros((len(seeds), nodes)))
        low, high = np.array(problem.low), np.array(problem.high)
        self._ranges = np.array([(high + low) / 2, (high - low) / 2])

        for agent, seed in enumerate(seeds):
            random = np.random.default_rng(derive(seed, "reservoir"))
            parts = [
                _echoing(random, nodes, recurrent, radius),
                _sparse(random, nodes, range(nodes, self._width - 1), inputs),
                _sparse(random, nodes, range(self._width - 1, self._width), biases),
            ]
            links = (np.concatenate(column) for column in zip(*parts, strict=True))
            self._targets[agent], self._sources[agent], self._weights[agent] = links

    def update(self, observations: Floats, status: Integers) -> None:
        """Works out `stimuli` for the next tick."""
        _echo(
            observations,
            status,
            self._ranges,
            self._targets,
            self._sources,
            self._weights,
            self.stimuli,
        )

    def input_weights(self, agent: int = 0) -> Floats:
        """The weight of each scaled input on each node, a row a node."""
        nodes = self.stimuli.shape[1]
        matrix = np.zeros((nodes, self._width))
        matrix[self._targets[agent], self._sources[agent]] = self._weights[agent]
        return matrix[:, nodes:-1]


def _sparse(random: np.random.Generator, nodes: int, sources: range, count: int) -> Links:
    # In order of source, so that neighbouring links do not wait on the same node's sum.
    places = np.sort(random.choice(len(sources) * nodes, count, replace=False, shuffle=False))
    return places % nodes, sources.start + places // nodes, random.uniform(-1, 1, count)


def _echoing(random: np.random.Generator, nodes: int, count: int, radius: float) -> Links:
    while True:
        targets, sources, weights = _sparse(random, nodes, range(nodes), count)
        drawn = _spectral_radius(targets, sources, weights, random.uniform(-1, 1, nodes))
        if drawn > 0.01:
            return targets, sources, weights * (radius / drawn)


@long_kernel
def _spectral_radius(
    targets: Integers, sources: Integers, weights: Floats, vector: Floats
) -> float:
    """The rate at which a vector grows in the long run, which is right to a few thousandths.

    Finding eigenvalues would take time cubic in the nodes, and depend on the machine's library.
    """
    growth, product = 0.0, np.empty(len(vector))
    for step in range(-SETTLING_STEPS, MEASURED_STEPS):
        for node in range(len(vector)):
            product[node] = 0.0
        for link in range(len(weights)):
            product[targets[link]] += weights[link] * vector[sources[link]]
        squares = 0.0
        for node in range(len(vector)):
            squares += product[node] ** 2
        if not squares:
            return 0.0
        scale = 1 / math.sqrt(squares)
        for node in range(len(vector)):
            vector[node] = product[node] * scale
        if step >= 0:
            growth -= math.log(scale)
    return math.exp(growth / MEASURED_STEPS)


@kernel
def _echo(
    observations: Floats,
    status: Integers,
    ranges: Floats,
    targets: NDArray[np.uint16],
    sources: NDArray[np.uint16],
    weights: Floats,
    stimuli: Floats,
) -> None:
    nodes, inputs = stimuli.shape[1], ranges.shape[1]
    values = np.empty(nodes + inputs + 1)
    values[-1] = 1.0
    for agent in range(len(stimuli)):
        sums = stimuli[agent]
        memory = 0.0 if status[agent] == Status.FIRST.value else 1.0
        for node in range(nodes):
            values[node] = memory * sums[node]
            sums[node] = 0.0
        for i in range(inputs):
            values[nodes + i] = (observations[agent, i] - ranges[0, i]) / ranges[1, i]
        for link in range(weights.shape[1]):
            sums[targets[agent, link]] += weights[agent, link] * values[sources[agent, link]]
        for node in range(nodes):
            sums[node] = 1.0 - 2.0 / (math.exp(2.0 * sums[node]) + 1.0)  # tanh, at half the cost

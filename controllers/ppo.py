"""Proximal policy optimisation (Schulman et al. 2017), with generalised advantage estimation.

The usual PPO stops after each rollout for a long update, which a running game cannot wait for.
This one does the same work as a stream. Every row keeps its last `n_steps` transitions, and the
rows take turns to hand theirs, with advantages, to a window of the latest `batch_size`. Whenever
`minibatch_size / n_epochs` have come in, one minibatch is drawn from the window. So each tick does
an even share of the work, which depends on counts alone.
"""

import math
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from itertools import pairwise
from operator import call
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from controllers import mlp, rng
from controllers.base import BatchController
from controllers.jit import kernel, long_kernel
from controllers.mlp import Singles
from controllers.parameters import number, whole
from controllers.problem import Actions, Floats, Integers, Problem, State, Status
from controllers.seeds import derive
from controllers.state import GENERATOR

DIAGNOSTICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
VF_COEF = 0.5
MAX_GRAD_NORM = 0.5
LOG_STD_RANGE = (-4.0, 0.0)
MAX_LOG_RATIO = 2.0
"""An action that the engine imposed may have been most unlikely, and must not swamp a batch."""
ADVANTAGE_FLOOR = 0.01
"""Added to the spread of advantages, so that mere noise is not blown up once all goes well."""
CLIP_INPUT, CLIP_REWARD = 5.0, 10.0
"""In standard deviations: the input's own, and the discounted return's."""
OUTLIER = 100.0
"""No value counts as more standard deviations than this, or one could swamp the statistics."""
TICKS, TRANSITIONS, UPDATES = range(3)
"""The places in `LearnerState.counts`."""


class Hyperparameters(NamedTuple):
    """The hyperparameters that the kernels need."""

    learning_rate: float
    anneal_steps: float
    """The rate falls with the root of 1 + steps / this, as no last step is known to aim at."""
    gamma: float
    gae_lambda: float
    clip_coef: float
    ent_coef: float
    n_epochs: int
    minibatch_size: int


class Networks(NamedTuple):
    """The weights, or a gradient of them: `flat`, and views of its parts."""

    flat: Singles
    actor: mlp.Layers
    """Gives the logits of each discrete part in turn, then the mean of each continuous one."""
    critic: mlp.Layers
    log_std: Singles


class Rollouts(NamedTuple):
    """Each row's last `n_steps` + 1 ticks in a ring, each with the step that led to it."""

    observations: Singles
    actions: Singles
    log_probs: Singles
    rewards: Floats
    status: NDArray[np.int8]
    outputs: Singles
    """The actor's at the last tick, after `_softmax`."""
    log_std: Singles
    """Likewise."""
    chosen: Singles
    """The last action drawn, before its continuous parts were cut to their range."""
    discounted: Floats
    """The running discounted return, whose spread scales the rewards."""


class Transitions(NamedTuple):
    """Steps that are ready to learn from: the window, or a minibatch."""

    observations: Singles
    actions: Singles
    log_probs: Singles
    advantages: Singles
    returns: Singles


class LearnerState(NamedTuple):
    """All that the rows share, apart from the networks and the window."""

    sizes: Integers
    """Of the discrete parts."""
    input_moments: Floats
    return_moments: Floats
    """For each quantity, its count, mean and variance."""
    adam: Singles
    counts: Integers
    diagnostics: Floats


class Ppo(BatchController):
    """A general learner: one policy network and one value network, trained by all rows."""

    shared = True
    executor: Executor | None = None
    """Given one, a tick's learning runs there while the engine steps, with the same result.
    Whoever gives it holds BLAS to one thread meanwhile."""

    def __init__(
        self,
        problem: Problem,
        seeds: Sequence[int],
        *,
        hidden: int = 96,
        learning_rate: float = 0.0015,
        anneal_steps: int = 200_000,
        gamma: float = 0.98,
        gae_lambda: float = 0.9,
        clip_coef: float = 0.25,
        ent_coef: float = 0.01,
        n_steps: int = 32,
        n_epochs: int = 6,
        batch_size: int = 4096,
        minibatch_size: int = 512,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(problem, seeds)
        batch_size = whole("batch_size", batch_size, 2, 1 << 20)
        self._settings = Hyperparameters(
            number("learning_rate", learning_rate, 0, 1),
            number("anneal_steps", anneal_steps, 1, 1e15),
            number("gamma", gamma, 0, 1),
            number("gae_lambda", gae_lambda, 0, 1),
            number("clip_coef", clip_coef, 0, 10),
            number("ent_coef", ent_coef, 0, 10),
            whole("n_epochs", n_epochs, 1, 100),
            whole("minibatch_size", minibatch_size, 2, batch_size),
        )
        self._temperature = number("temperature", temperature, 0, 1)
        self._streams = self.keep(GENERATOR, rng.streams(seeds, "ppo"))
        self._networks = _new_networks(problem, whole("hidden", hidden, 1, 1024), sum(seeds))
        self._gradient = _new_networks(problem, hidden)
        self._rollouts = _new_rollouts(problem, self.agents, whole("n_steps", n_steps, 1, 4096))
        self._window = _new_transitions(problem, batch_size)
        self._learner = _new_learner(problem, self.keep("weights", self._networks.flat).size)
        self._keep_all("learner", self._learner._asdict())
        self._keep_all("rollouts", self._rollouts._asdict())
        self._keep_all("window", self._window._asdict())
        self._learning: Future[None] | None = None
        self._load_kernels()

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        self._finish_learning()
        agent = self._learner, self._networks, self._rollouts
        with mlp.one_thread():
            if self.frozen:
                self._rollouts.status.fill(Status.TRUNCATED)  # no later tick follows from these
                chosen = _choose(*agent, self._streams, observations, self._temperature)
            else:
                performed = did.reshape(self._rollouts.chosen.shape).astype(np.float32)
                earned = rewards - self.problem.reward_neutral
                _record(*agent, self._settings.gamma, observations, earned, performed, status)
                chosen = _choose(*agent, self._streams, observations, 1.0)
                work = *agent, self._gradient, self._window, self._settings, self._streams
                self._learning = (self.executor.submit if self.executor else call)(_learn, *work)
        self.actions[...] = chosen.reshape(self.actions.shape)
        return self.actions

    @override
    def insight(self, agent: int = 0) -> State:
        self._finish_learning()
        insight = dict(zip(DIAGNOSTICS, map(np.array, self._learner.diagnostics), strict=True))
        log_probs = self._rollouts.outputs[agent, : sum(self.problem.discrete)]
        return insight | {"activities": np.exp(log_probs, dtype=np.float64)}

    @override
    def state(self) -> State:
        self._finish_learning()
        return super().state()

    @override
    def restore(self, state: State) -> None:
        self._finish_learning()
        super().restore(state)

    def _keep_all(self, group: str, arrays: State) -> None:
        for name, array in arrays.items():
            if name != "sizes":  # which the problem decides
                self.keep(f"{group}.{name}", array, below=1 << 50 if name == "counts" else None)

    def _load_kernels(self) -> None:
        """Plays a tick and takes it back, so that no real one waits for numba."""
        state, zeros = self.state(), np.zeros(self.agents)
        observations = np.zeros((self.agents, self.problem.inputs))
        self.act(observations, zeros, self.actions, zeros.astype(np.int64))
        self.restore(state)

    def _finish_learning(self) -> None:
        if self._learning:
            self._learning.result()
            self._learning = None


def _new_networks(problem: Problem, hidden: int, seed: int | None = None) -> Networks:
    """Without a seed, all zeros."""
    outputs = sum(problem.discrete) + problem.continuous
    shapes = [
        (inputs + 1, width)
        for last in (outputs, 1)
        for inputs, width in pairwise((problem.inputs, hidden, hidden, last))
    ]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    flat = np.zeros(ends[-1] + problem.continuous, np.float32)
    *parts, log_std = np.split(flat, ends)
    layers = tuple(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True))
    networks = Networks(flat, layers[:3], layers[3:], log_std)
    if seed is not None:
        random = np.random.default_rng(derive(seed, "weights"))
        mlp.initialise(networks.actor, 0.01, random)  # so that all actions start equally likely
        mlp.initialise(networks.critic, 1.0, random)
        log_std[:] = -0.5
    return networks


def _new_rollouts(problem: Problem, rows: int, n_steps: int) -> Rollouts:
    ring = rows, n_steps + 1
    return Rollouts(
        np.zeros((*ring, problem.inputs), np.float32),
        np.zeros((*ring, problem.parts), np.float32),
        np.zeros(ring, np.float32),
        np.zeros(ring),
        np.full(ring, Status.TRUNCATED, np.int8),
        np.zeros((rows, sum(problem.discrete) + problem.continuous), np.float32),
        np.zeros((rows, problem.continuous), np.float32),
        np.zeros((rows, problem.parts), np.float32),
        np.zeros(rows),
    )


def _new_transitions(problem: Problem, size: int) -> Transitions:
    shapes = (size, problem.inputs), (size, problem.parts), size, size, size
    return Transitions(*(np.zeros(shape, np.float32) for shape in shapes))


def _new_learner(problem: Problem, weights: int) -> LearnerState:
    low, high = np.array(problem.low), np.array(problem.high)
    spread = np.clip((high - low) / 2, 1e-9, 1e30)
    return LearnerState(
        np.array(problem.discrete, np.int64),
        np.column_stack([np.ones_like(low), low / 2 + high / 2, spread**2]),
        np.array([[1.0, 0.0, np.clip(problem.reward_scale, 1e-9, 1e30) ** 2]]),
        np.zeros((2, weights), np.float32),
        np.zeros(3, np.int64),
        np.zeros(len(DIAGNOSTICS)),
    )


# Acting


@kernel
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@kernel
def _update_moments(moments: Floats, index: int, value: float) -> None:
    """Welford's running mean and variance."""
    count, mean, variance = moments[index, 0] + 1, moments[index, 1], moments[index, 2]
    deviation = _clip(value - mean, OUTLIER * math.sqrt(variance))
    moments[index, 0] = count
    moments[index, 1] = mean + deviation / count
    moments[index, 2] = (variance + deviation**2 / count) * (1 - 1 / count)


@kernel
def _softmax(outputs: Singles, sizes: Integers, temperature: float) -> Singles:
    """Makes each discrete part's logits log-probabilities, in place. Gives the probabilities."""
    probs = np.empty(outputs.shape, np.float32)
    for row in range(len(outputs)):
        start = 0
        for size in sizes:
            top, total = outputs[row, start], np.float32(0)
            for i in range(start, start + size):
                top = max(top, outputs[row, i])
            for i in range(start, start + size):
                outputs[row, i] = (outputs[row, i] - top) / np.float32(max(temperature, 1e-9))
                probs[row, i] = math.exp(outputs[row, i])
                total += probs[row, i]
            log_total = math.log(total)
            for i in range(start, start + size):
                outputs[row, i] -= log_total
                probs[row, i] /= total
            start += size
    return probs


@kernel
def _log_prob(outputs: Singles, action: Singles, sizes: Integers, log_std: Singles) -> float:
    """Of one action, up to a constant, from one row of outputs that has been through `_softmax`."""
    log_prob, start = 0.0, 0
    for part, size in enumerate(sizes):
        log_prob += outputs[start + min(max(int(action[part]), 0), size - 1)]
        start += size
    for part in range(len(log_std)):
        z = (action[len(sizes) + part] - outputs[start + part]) / math.exp(log_std[part])
        log_prob -= z * z / 2 + log_std[part]
    return log_prob


@kernel
def _normalise(moments: Floats, observation: Floats, out: Singles) -> None:
    for i in range(len(out)):
        out[i] = _clip((observation[i] - moments[i, 1]) / math.sqrt(moments[i, 2]), CLIP_INPUT)


@kernel
def _record(
    learner: LearnerState,
    networks: Networks,
    rollouts: Rollouts,
    gamma: float,
    observations: Floats,
    rewards: Floats,
    did: Singles,
    status: Integers,
) -> None:
    """Adds a tick to the statistics and to each row's ring."""
    learner.counts[TICKS] += 1
    now, sizes = learner.counts[TICKS] % rollouts.status.shape[1], learner.sizes
    for row in range(len(status)):
        for i in range(observations.shape[1]):
            _update_moments(learner.input_moments, i, observations[row, i])
    for row in range(len(status)):
        _normalise(learner.input_moments, observations[row], rollouts.observations[row, now])
        rollouts.status[row, now] = status[row]
        if status[row] == Status.FIRST.value:
            rollouts.discounted[row] = 0.0
            continue
        rollouts.rewards[row, now] = rewards[row]
        reward = _clip(rewards[row], OUTLIER * math.sqrt(learner.return_moments[0, 2]))
        rollouts.discounted[row] = gamma * rollouts.discounted[row] + reward
        _update_moments(learner.return_moments, 0, rollouts.discounted[row])
        # Credit goes to what was done. A draw beyond the range counts as done if its end was.
        action = rollouts.actions[row, now]
        for part in range(len(action)):
            drawn, done = rollouts.chosen[row, part], did[row, part]
            was_cut = part >= len(sizes) and abs(done) == 1 and drawn * done > 1
            action[part] = drawn if was_cut else done
        log_prob = _log_prob(rollouts.outputs[row], action, sizes, rollouts.log_std[row])
        rollouts.log_probs[row, now] = log_prob


@kernel
def _choose(
    learner: LearnerState,
    networks: Networks,
    rollouts: Rollouts,
    streams: rng.Streams,
    observations: Floats,
    temperature: float,
) -> Floats:
    """Draws an action for each row. At a temperature of 0, it is the likeliest one."""
    inputs, sizes = np.empty(observations.shape, np.float32), learner.sizes
    for row in range(len(inputs)):
        _normalise(learner.input_moments, observations[row], inputs[row])
    outputs = mlp.forward(networks.actor, inputs)[-1]
    probs = _softmax(outputs, sizes, temperature)
    actions = np.empty(rollouts.chosen.shape)
    for row in range(len(inputs)):
        start = 0
        for part, size in enumerate(sizes):
            index, left = 0, rng.uniform(streams, row) - probs[row, start]
            while left >= 0 and index < size - 1:
                index += 1
                left -= probs[row, start + index]
            actions[row, part] = rollouts.chosen[row, part] = index
            start += size
        for part, log_std in enumerate(networks.log_std):
            radius = math.sqrt(-2 * math.log(1 - rng.uniform(streams, row)))  # Box and Muller
            noise = radius * math.cos(2 * math.pi * rng.uniform(streams, row))
            drawn = outputs[row, start + part] + temperature * math.exp(log_std) * noise
            rollouts.chosen[row, len(sizes) + part] = drawn
            rollouts.log_std[row, part] = log_std
            actions[row, len(sizes) + part] = _clip(drawn, 1.0)
        for i in range(outputs.shape[1]):
            rollouts.outputs[row, i] = outputs[row, i]
    return actions


# Learning


@long_kernel
def _learn(
    learner: LearnerState,
    networks: Networks,
    rollouts: Rollouts,
    gradient: Networks,
    window: Transitions,
    settings: Hyperparameters,
    streams: rng.Streams,
) -> None:
    """One tick's share: the rollouts of the rows whose turn it is, and the updates they pay for."""
    counts, n_steps = learner.counts, rollouts.status.shape[1] - 1
    for row in range(counts[TICKS] % n_steps, len(rollouts.status), n_steps):
        before = counts[TRANSITIONS] * settings.n_epochs // settings.minibatch_size
        _hand_over(learner, networks, rollouts, row, window, settings)
        if counts[TRANSITIONS] < settings.minibatch_size:
            continue
        for _ in range(before, counts[TRANSITIONS] * settings.n_epochs // settings.minibatch_size):
            minibatch = _draw(window, counts[TRANSITIONS], settings.minibatch_size, streams)
            found = _loss_gradient(networks, learner.sizes, minibatch, settings, gradient)
            counts[UPDATES] += 1
            for i, value in enumerate(found):
                learner.diagnostics[i] += (value - learner.diagnostics[i]) / min(
                    counts[UPDATES], 32
                )
            rate = settings.learning_rate / math.sqrt(
                1 + counts[TRANSITIONS] / settings.anneal_steps
            )
            mlp.adam_step(
                networks.flat, gradient.flat, learner.adam, counts[UPDATES], rate, MAX_GRAD_NORM
            )
            for part, log_std in enumerate(networks.log_std):
                networks.log_std[part] = min(max(log_std, LOG_STD_RANGE[0]), LOG_STD_RANGE[1])


@kernel
def _hand_over(
    learner: LearnerState,
    networks: Networks,
    rollouts: Rollouts,
    row: int,
    window: Transitions,
    settings: Hyperparameters,
) -> None:
    """Moves a row's transitions to the window, the newest first, with their advantages."""
    status, slots = rollouts.status[row], rollouts.status.shape[1]
    values = mlp.forward(networks.critic, rollouts.observations[row])[-1]
    scale, advantage = math.sqrt(learner.return_moments[0, 2]), 0.0
    for age in range(slots - 1):
        after = (learner.counts[TICKS] - age) % slots
        before = (after - 1) % slots
        if status[after] == Status.FIRST.value or status[before] >= Status.TERMINATED.value:
            advantage = 0.0  # no step lies between the two
            continue
        reward = _clip(rollouts.rewards[row, after] / scale, CLIP_REWARD)
        future = 0.0 if status[after] == Status.TERMINATED.value else values[after, 0]
        delta = reward + settings.gamma * future - values[before, 0]
        advantage = delta + settings.gamma * settings.gae_lambda * advantage
        place = learner.counts[TRANSITIONS] % len(window.returns)
        learner.counts[TRANSITIONS] += 1
        _copy(rollouts.observations[row, before], window.observations[place])
        _copy(rollouts.actions[row, after], window.actions[place])
        window.log_probs[place] = rollouts.log_probs[row, after]
        window.advantages[place] = advantage
        window.returns[place] = advantage + values[before, 0]


@kernel
def _draw(window: Transitions, transitions: int, size: int, streams: rng.Streams) -> Transitions:
    """A minibatch, with one transition from each equal stretch of the window."""
    observations = np.empty((size, window.observations.shape[1]), np.float32)
    actions = np.empty((size, window.actions.shape[1]), np.float32)
    log_probs, advantages = np.empty(size, np.float32), np.empty(size, np.float32)
    returns, filled = np.empty(size, np.float32), min(transitions, len(window.returns))
    for i in range(size):
        place = min(int((i + rng.uniform(streams, 0)) * filled / size), filled - 1)
        _copy(window.observations[place], observations[i])
        _copy(window.actions[place], actions[i])
        log_probs[i], advantages[i] = window.log_probs[place], window.advantages[place]
        returns[i] = window.returns[place]
    return Transitions(observations, actions, log_probs, advantages, returns)


@kernel
def _copy(source: Singles, target: Singles) -> None:
    """Compiles and runs several times faster than an assignment to a slice."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _loss_gradient(
    networks: Networks,
    sizes: Integers,
    batch: Transitions,
    settings: Hyperparameters,
    gradient: Networks,
) -> tuple[float, float, float, float, float]:
    """Fills in the gradient of PPO's loss, and gives the `DIAGNOSTICS`.

    The loss is `policy_loss` - `ent_coef` × `entropy` + `VF_COEF` × `value_loss`.
    """
    actor = mlp.forward(networks.actor, batch.observations)
    critic = mlp.forward(networks.critic, batch.observations)
    outputs, values, log_std, count = actor[-1], critic[-1], networks.log_std, len(batch.returns)
    probs = _softmax(outputs, sizes, 1.0)
    d_outputs, d_values = np.empty(outputs.shape, np.float32), np.empty(values.shape, np.float32)
    mean, spread = batch.advantages.mean(), batch.advantages.std() + ADVANTAGE_FLOOR
    policy_loss = value_loss = entropy = approx_kl = clipped = 0.0
    d_entropy = -settings.ent_coef / count
    gradient.log_std.fill(0)
    for row in range(count):
        action, advantage = batch.actions[row], (batch.advantages[row] - mean) / spread
        log_prob = _log_prob(outputs[row], action, sizes, log_std)
        log_ratio = min(log_prob - batch.log_probs[row], MAX_LOG_RATIO)
        ratio = math.exp(log_ratio)
        limited = min(max(ratio, 1 - settings.clip_coef), 1 + settings.clip_coef)
        policy_loss -= min(ratio * advantage, limited * advantage)
        approx_kl += ratio - 1 - log_ratio
        clipped += limited != ratio
        d_log_prob = -ratio * advantage / count if ratio * advantage <= limited * advantage else 0.0
        start = 0
        for part, size in enumerate(sizes):
            own_entropy = 0.0
            for i in range(start, start + size):
                own_entropy -= probs[row, i] * outputs[row, i]
            for i in range(start, start + size):
                d_outputs[row, i] = d_log_prob * ((i - start == action[part]) - probs[row, i]) - (
                    d_entropy * probs[row, i] * (outputs[row, i] + own_entropy)
                )
            entropy += own_entropy
            start += size
        for part in range(len(log_std)):
            std = math.exp(log_std[part])
            z = (action[len(sizes) + part] - outputs[row, start + part]) / std
            d_outputs[row, start + part] = d_log_prob * z / std
            gradient.log_std[part] += d_log_prob * (z * z - 1) + d_entropy
            entropy += log_std[part] + math.log(2 * math.pi * math.e) / 2
        error = values[row, 0] - batch.returns[row]
        value_loss += error * error
        d_values[row, 0] = VF_COEF * 2 * error / count
    mlp.backward(networks.actor, actor, d_outputs, gradient.actor)
    mlp.backward(networks.critic, critic, d_values, gradient.critic)
    return (
        policy_loss / count,
        value_loss / count,
        entropy / count,
        approx_kl / count,
        clipped / count,
    )

"""The arithmetic of a small neural network: two tanh layers, then a linear one, and Adam."""

import functools
import math
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, for `one_thread` to find)
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from controllers.jit import kernel

Singles = NDArray[np.float32]
Layers = tuple[Singles, ...]
"""For each layer, a row of weights for each input and a last row of biases."""

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-5
"""Adam's constants."""

_libraries = functools.cache(lambda: ThreadpoolController().select(user_api="blas"))


def one_thread() -> AbstractContextManager[Any]:
    """Holds BLAS to one thread. More would be slower at this size, and might round differently."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1)
    return limit


def initialise(layers: Layers, last_gain: float, random: np.random.Generator) -> None:
    """Draws orthogonal weights."""
    for layer, gain in zip(layers, (2**0.5, 2**0.5, last_gain), strict=True):
        with one_thread():
            left, _, right = np.linalg.svd(random.normal(size=layer[:-1].shape), False)
            layer[:-1] = gain * left @ right


@kernel
def forward(layers: Layers, inputs: Singles) -> tuple[Singles, Singles, Singles, Singles]:
    """The inputs and each layer's activations, with a row for each sample."""
    first = _tanh(_linear(layers[0], inputs))
    second = _tanh(_linear(layers[1], first))
    return inputs, first, second, _linear(layers[2], second)


@kernel
def backward(layers: Layers, activations: Layers, delta: Singles, gradient: Layers) -> None:
    """Fills `gradient`, given the loss's derivative by the outputs."""
    for depth in range(2, -1, -1):
        inputs, biases = activations[depth], gradient[depth][-1]
        np.dot(inputs.T, delta, gradient[depth][:-1])
        biases.fill(0)
        for row in range(len(delta)):
            for unit in range(len(biases)):
                biases[unit] += delta[row, unit]
        if depth:
            delta = np.dot(delta, layers[depth][:-1].T)
            deltas, values = delta.ravel(), inputs.ravel()
            for i in range(len(deltas)):
                deltas[i] *= np.float32(1) - values[i] * values[i]


@kernel
def adam_step(
    weights: Singles, gradient: Singles, moments: Singles, step: int, rate: float, max_norm: float
) -> None:
    """Adam's update number `step`, from 1, after the gradient is shortened to `max_norm`."""
    single, first, second = np.float32, moments[0], moments[1]
    norm = math.sqrt(np.dot(gradient, gradient))
    if not math.isfinite(norm):
        return
    scale = single(max_norm / max(norm, max_norm))
    size, correction = single(rate / (1 - BETA1**step)), single(1 / (1 - BETA2**step))
    for i in range(len(weights)):
        slope = gradient[i] * scale
        first[i] += single(1 - BETA1) * (slope - first[i])
        second[i] += single(1 - BETA2) * (slope * slope - second[i])
        weights[i] -= size * first[i] / (np.sqrt(second[i] * correction) + single(EPSILON))


@kernel
def _linear(layer: Singles, inputs: Singles) -> Singles:
    outputs: Singles = np.dot(inputs, layer[:-1])
    biases = layer[-1]
    for row in range(len(outputs)):
        for unit in range(len(biases)):
            outputs[row, unit] += biases[unit]
    return outputs


@kernel
def _tanh(array: Singles) -> Singles:
    """In place, to within 1e-4, by Lambert's continued fraction: unlike libm's, it vectorises."""
    single, values = np.float32, array.ravel()
    for i in range(len(values)):
        x = min(max(values[i], single(-4.97)), single(4.97))
        s = x * x
        above = single(135135) + s * (single(17325) + s * (single(378) + s))
        below = single(135135) + s * (single(62370) + s * (single(3150) + s * single(28)))
        values[i] = x * above / below
    return array

"""Serves a policy that train.py has saved. It needs neither PyTorch nor Stable-Baselines3.

tickbridge serve --controller examples/sb3/policy.py:Policy,file=ppo.safetensors
"""

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from controllers import Controller, ControllerError, Problem
from controllers.problem import Floats

FORMAT = {"format": "tickbridge-example-policy", "version": "1"}

Layer = tuple[Floats, Floats]
"""Weights, with a row for each output, and biases."""


def scale(observation: Floats, problem: Problem) -> Floats:
    """Brings each input's usual range to [-1, 1]. Training and serving must agree on this."""
    low, high = np.array(problem.low), np.array(problem.high)
    return np.asarray((2 * observation - high - low) / (high - low))


def save(layers: list[Layer], file: str) -> None:
    """Numbers alone. The library's own `save` pickles, and loading a pickle runs code."""
    arrays: dict[str, Floats] = {}
    for depth, (weights, biases) in enumerate(layers):
        arrays |= {f"weights{depth}": weights, f"biases{depth}": biases}
    save_file(arrays, file, FORMAT)


def load(file: str) -> list[Layer]:
    try:
        with safe_open(file, "numpy") as saved:
            if saved.metadata() == FORMAT:
                return [
                    (saved.get_tensor(f"weights{depth}"), saved.get_tensor(f"biases{depth}"))
                    for depth in range(len(saved.keys()) // 2)
                ]
    except (OSError, SafetensorError) as error:
        raise ControllerError(f"Cannot read {file} ({error}); make it with train.py.") from error
    raise ControllerError(f"{file} holds no policy; make one with train.py.")


class Policy(Controller):
    def __init__(self, problem: Problem, seed: int, file: str = "ppo.safetensors") -> None:
        super().__init__(problem, seed)
        self.layers = load(str(file))
        inputs, actions = self.layers[0][0].shape[1], len(self.layers[-1][1])
        if (inputs, actions) != (problem.inputs, problem.actions):
            raise ControllerError(
                f"{file} has {inputs} inputs and {actions} actions; "
                f"train one with {problem.inputs} and {problem.actions}."
            )

    def act(self, observation: Floats, reward: float) -> int:
        values = scale(observation, self.problem)
        for weights, biases in self.layers[:-1]:
            values = np.tanh(weights @ values + biases)
        weights, biases = self.layers[-1]
        return int(np.argmax(weights @ values + biases))

"""`FILE.onnx`: plays a policy that was trained elsewhere, through onnxruntime.

The model has one input, of shape [rows, inputs], which gets the observations as they are. Its first
output gives, for each row, either the action's parts, or a score for every choice of each discrete
part followed by the continuous parts.
"""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import override

from controllers.base import BatchController
from controllers.errors import ControllerError
from controllers.problem import Actions, Floats, Integers, Problem

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime would report to its makers

try:
    import onnx
    import onnxruntime
except ImportError:
    raise ControllerError(
        "A .onnx policy needs onnxruntime; in the checkout, run: pip install '.[onnx]'"
    ) from None

MAX_FILE = 1 << 30
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64}
_RANDOM = ("Random", "Multinomial", "Bernoulli")
_STANDARD_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


class OnnxPolicy(BatchController):
    """A fixed policy in an ONNX file."""

    def __init__(self, problem: Problem, seeds: Sequence[int], file: str) -> None:
        super().__init__(problem, seeds)
        self._file, self._session = file, open_model(file)
        (given,) = self._session.get_inputs()
        if isinstance(given.shape[1], int) and given.shape[1] != problem.inputs:
            raise ControllerError(
                f"{file} takes {given.shape[1]} inputs, and this task has {problem.inputs}; "
                "use the task and parameters that it was trained on."
            )
        self._input, self._type = given.name, _INPUT_TYPES[given.type]
        self._outputs = [self._session.get_outputs()[0].name]
        self._decide(np.array([problem.low]) / 2 + np.array([problem.high]) / 2)

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        self.actions = self._decide(observations)
        return self.actions

    def _decide(self, observations: Floats) -> Actions:
        problem, rows = self.problem, observations.astype(self._type)[:, None]
        try:
            # One by one: a batch rounds differently, and no row may depend on the others.
            results = [self._session.run(self._outputs, {self._input: row})[0] for row in rows]
            outputs = np.array(results, np.float64).reshape(len(rows), -1)
        except Exception as error:  # onnxruntime's errors have no base of their own
            raise ControllerError(f"{self._file} failed ({error}); export it again.") from error
        ends = np.cumsum((0, *problem.discrete))
        scores = ends[-1] + problem.continuous
        if outputs.shape[1] not in (problem.parts, scores):
            raise ControllerError(
                f"The first output of {self._file} has {outputs.shape[1]} number(s) a row, and "
                f"this task needs {problem.parts} (the action) or {scores} (a score for each "
                "choice); use the task and parameters that it was trained on."
            )
        if outputs.shape[1] == scores and not np.isnan(outputs).any():
            *parts, reals = np.split(outputs, ends[1:], axis=1)
            outputs = np.column_stack([*(part.argmax(axis=1) for part in parts), reals])
        if problem.one_choice and outputs.shape[1] == 1 and (outputs == outputs.round()).all():
            outputs = outputs[:, 0].clip(-1, ends[-1]).astype(np.int64)
        if (actions := problem.read_actions(outputs, len(rows))) is None:
            raise ControllerError(
                f"{self._file} gave {outputs[:3].tolist()!s:.80}, but each action must be "
                f"{problem.describe_action()}."
            )
        return actions


def open_model(file: str) -> Any:
    """The onnxruntime session for a file. No code of the file's is run, and no other is read."""
    if not (path := Path(file)).is_file():
        raise ControllerError(f"There is no file {file}; check the name.")
    if (status := path.stat()).st_size > MAX_FILE:
        raise ControllerError(f"{file} is over the limit of {MAX_FILE} bytes; check the name.")
    return _open(file, (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(4)
def _open(file: str, _stamp: object) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # its errors are raised too
    options.add_session_config_entry("session.load_model_format", "ONNX")
    data = Path(file).read_bytes()
    try:
        _check_contents(file, onnx.load_model_from_string(data))
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except ControllerError:
        raise
    except Exception as error:
        raise ControllerError(
            f"{file} is not a model that onnxruntime can run ({error!s:.300}); export it again."
        ) from error
    inputs = session.get_inputs()
    if not (len(inputs) == 1 and inputs[0].type in _INPUT_TYPES and _is_rows(inputs[0].shape)):
        found = ", ".join(f"{each.name!r} {each.type} {each.shape}" for each in inputs) or "none"
        raise ControllerError(
            f"{file} must have one input, of floats in the shape [1 or any, inputs], "
            f"and it has: {found}; export it that way."
        )
    if not session.get_outputs():
        raise ControllerError(f"{file} has no output; export it again.")
    return session


def _is_rows(shape: list[int | str | None]) -> bool:
    return len(shape) == 2 and (shape[0] == 1 or not isinstance(shape[0], int))


def _check_contents(file: str, model: onnx.ModelProto) -> None:
    own = {function.domain for function in model.functions if "com." not in function.domain}
    for part in _messages(model):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise ControllerError(
                f"{file} keeps its weights in another file, which is never read; export it as one "
                "file (in PyTorch, with external_data=False)."
            )
        if not isinstance(part, onnx.NodeProto):
            continue
        if part.domain not in (*_STANDARD_DOMAINS, *own):  # some vendors' operators load files
            raise ControllerError(
                f"{file} uses {part.op_type!r} of {part.domain!r}; export it with ONNX's "
                "standard operators alone."
            )
        if part.op_type.startswith(_RANDOM):
            raise ControllerError(
                f"{file} draws random numbers, which no seed of ours would decide; export the "
                "deterministic policy (in Stable-Baselines3, with deterministic=True)."
            )


def _messages(message: Any) -> Iterator[Any]:
    """A protobuf message and all that it holds, at any depth."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(inner)

"""Tries a task against its contract, with random actions."""

import itertools
import time
from collections.abc import Iterator

import numpy as np

from bridge.env import Environment, Step
from bridge.env.engines import Launch, find_engine
from bridge.env.loop import interact, seeds_of
from bridge.tasks.catalogue import TaskSpec
from bridge.tasks.errors import TaskError
from bridge.tasks.task import Task
from controllers import Spec
from controllers.loading.check import CheckResult

GAMES = 3
STEPS = 700
LONGEST_EPISODE = 30
"""Longer ones are cut to this many seconds, so that their ends are tried too."""

_PLAYS, _BOUNDS, _REPEATS, _SPEED = CHECKS = (
    "shapes and finite numbers",
    "inputs within bounds",
    "same seed, same result",
    "time per step",
)

History = list[tuple[Step, list[dict[str, float]]]]


def check(spec: TaskSpec, launch: Launch, seed: int = 0) -> Iterator[CheckResult]:
    """The findings, one by one. Raises if the task cannot be made, or its engine is missing."""
    task = spec.settled().build()
    find_engine(task.engine).check(launch)
    if isinstance(task, Task):
        task.seconds = min(task.seconds, LONGEST_EPISODE)
    with task.open(GAMES, launch) as environment:
        try:
            first, _ = _play(environment, seed)
            second, seconds = _play(environment, seed)
        except TaskError as error:
            yield CheckResult(_PLAYS, False, str(error))
            yield from (
                CheckResult(name, None, "Mend the failure above first.") for name in CHECKS[1:]
            )
            return
        yield CheckResult(_PLAYS, True, _describe(environment, first))
        yield _within_bounds(environment, first)
        yield _same(environment, first, second)
        yield CheckResult(_SPEED, True, f"{seconds / STEPS / GAMES * 1e6:,.0f} µs for each game.")


def _play(environment: Environment, seed: int) -> tuple[History, float]:
    """Each step with its episodes' metrics, and the time that all but the reset took."""
    controller = Spec("random").build(environment.problem, seeds_of(seed, environment.rows))
    history: History = []
    for step in itertools.islice(interact(environment, controller, seeds_of(seed, GAMES)), STEPS):
        if not history:
            start = time.perf_counter()
        metrics = [episode.metrics for episode in environment.metrics()]
        history.append((Step._make(map(np.copy, step)), metrics))
    return history, time.perf_counter() - start


def _describe(environment: Environment, history: History) -> str:
    problem = environment.problem
    rewards = np.array([step.rewards for step, _ in history])
    names = dict.fromkeys(name for _, ended in history for metrics in ended for name in metrics)
    return (
        f"{problem.inputs} inputs and {problem.parts} action parts. Rewards ran from "
        f"{rewards.min():g} to {rewards.max():g}. Metrics: {', '.join(names) or 'none seen'}."
    )


def _within_bounds(environment: Environment, history: History) -> CheckResult:
    low, high = environment.bounds
    seen = np.concatenate([step.observations for step, _ in history])
    least, most = seen.min(axis=0), seen.max(axis=0)
    for column in np.flatnonzero((least < low) | (most > high)).tolist():
        value = least[column] if least[column] < low[column] else most[column]
        return CheckResult(
            _BOUNDS,
            False,
            f"{_input(environment, column)} was {value:g}, outside {low[column]:g} to "
            f"{high[column]:g}; widen its bounds, or clip it.",
        )
    return CheckResult(_BOUNDS, True, f"In {len(seen):,} observations.")


def _same(environment: Environment, first: History, second: History) -> CheckResult:
    for number, ((step, metrics), (again, others)) in enumerate(zip(first, second, strict=True)):
        inputs = np.argwhere(step.observations != again.observations)
        differences = {
            _input(environment, inputs[0, 1]) if len(inputs) else "": len(inputs) > 0,
            "The reward": (step.rewards != again.rewards).any(),
            "The end of an episode": (step.status != again.status).any(),
            "A metric": metrics != others,
        }
        for what in filter(differences.get, differences):
            return CheckResult(
                _REPEATS,
                False,
                f"{what} differed at step {number}; draw all chance from game.rng, and keep "
                "nothing in the class or the module.",
            )
    return CheckResult(_REPEATS, True, f"For {len(first)} steps of {GAMES} games.")


def _input(environment: Environment, column: int) -> str:
    names = environment.problem.names
    return f"The input {names[column]!r}" if names else f"Input {column}"

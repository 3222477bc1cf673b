"""Tries a controller against its contract, on made-up ticks."""

import contextlib
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from controllers.base import BatchController
from controllers.errors import ControllerError
from controllers.loading.spec import Spec
from controllers.problem import Actions, Problem, Status
from controllers.seeds import nth_seed

TICKS = 1000
SECONDS = 2.0
"""A slow controller gets as many ticks as it answers in this time, but at least `FEWEST_TICKS`."""
FEWEST_TICKS = 20
AGENTS = 3


@dataclass(frozen=True)
class CheckResult:
    """The outcome of one check."""

    check: str
    passed: bool | None
    """None where an earlier failure leaves nothing to compare with."""
    detail: str


class _Breach(Exception):
    """A check has failed."""


def check(spec: Spec, problem: Problem, seed: int = 0) -> Iterator[CheckResult]:
    """The findings, one by one. Raises if there is no such controller."""
    spec.check()
    trial = _Trial(spec, problem, seed)
    yield (valid := _find("valid actions", trial.valid_actions, True))
    yield (repeats := _find("same seed, same result", trial.same_seed, valid.passed))
    if spec.shared:
        yield _find("fits any number of agents", trial.any_number, repeats.passed)
    else:
        yield _find("same alone and in a batch", trial.in_a_batch, repeats.passed)
    yield _find("save and load", trial.save_and_load, repeats.passed)
    yield _find("time per tick", trial.time_per_tick, valid.passed)


def next_finding(findings: Iterator[CheckResult], timeout: float) -> CheckResult | None:
    """Runs the next check, and ends the whole process if that takes too long."""

    def give_up() -> None:
        advice = "see whether your code hangs, or raise --timeout"
        print(f"tickbridge: A check had not ended after {timeout:g} s; {advice}.", file=sys.stderr)
        os._exit(1)  # nothing else ends a call that never returns

    watchdog = threading.Timer(timeout, give_up)
    watchdog.start()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what a plug-in prints is no result
            return next(findings, None)
    finally:
        watchdog.cancel()


def _find(name: str, attempt: Callable[[], str], possible: bool | None) -> CheckResult:
    if not possible:
        return CheckResult(name, None, "Mend the failure above first.")
    try:
        return CheckResult(name, True, attempt())
    except (_Breach, ControllerError) as error:
        return CheckResult(name, False, str(error))
    except (Exception, SystemExit) as error:
        return CheckResult(name, False, f"{type(error).__name__}: {error}{_place(error)}")


def _place(error: BaseException) -> str:
    """The last line that ran in the file that we called into: the author's, not a library's."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not Path(f.filename).is_relative_to(Path(__file__).parents[1])]
    own = [frame for frame in theirs if frame.filename == theirs[0].filename]
    return f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""


class _Ticks:
    """What a few agents see, whatever they do: episodes, lost ticks and inputs out of range too."""

    def __init__(self, problem: Problem, seed: int) -> None:
        random, shape = np.random.default_rng(seed), (TICKS, AGENTS)
        low, high = np.array(problem.low), np.array(problem.high)
        inputs = random.uniform(low, high, (*shape, problem.inputs))
        inputs[random.random(shape) < 0.1] *= 3
        if problem.is_dodge:
            for column, name in enumerate(problem.names):
                if name in ("p", "crouching", "jumping"):
                    inputs[..., column] = random.random(shape) < 0.5
            inputs[..., 1:4] *= inputs[..., :1]  # there is no t, y or z without a rocket
        self.observations = inputs

        self.status = random.choice(len(Status), shape, p=(0.96, 0.01, 0.015, 0.015))
        self.status[0] = Status.FIRST
        for tick in range(1, TICKS):
            self.status[tick, self.status[tick - 1] >= Status.TERMINATED] = Status.FIRST

        sizes = random.uniform(-1, 1, shape) * (random.random(shape) < 0.2)
        self.rewards = problem.reward_neutral + problem.reward_scale * sizes
        self.rewards[self.status == Status.FIRST] = 0.0
        # Now and then the engine performs something else, as it does when a reply is late.
        self.overruled = random.random(shape) < 0.05
        self.instead = np.array([problem.idle_actions(AGENTS)] * TICKS)
        parts, count = self.instead.reshape(*shape, problem.parts), len(problem.discrete)
        for part, size in enumerate(problem.discrete):
            parts[..., part] = random.integers(size, size=shape)
        parts[..., count:] = random.uniform(-1, 1, (*shape, problem.continuous))


class _Trial:
    def __init__(self, spec: Spec, problem: Problem, seed: int) -> None:
        self._spec = spec
        self._problem = problem
        self._seeds = [nth_seed(seed, agent) for agent in range(AGENTS)]
        self._ticks = _Ticks(problem, seed)
        self._expected: list[Actions] = []
        """The last agent's actions when it is alone."""
        self._seconds: list[float] = []

    def valid_actions(self) -> str:
        controller, actions = self._build(1), self._problem.idle_actions(1)
        self._period = controller.period
        for tick in range(TICKS):
            start = time.perf_counter()
            self._expected.append(actions := self._act(controller, tick, actions))
            if tick:  # the first may compile or load something
                self._seconds.append(time.perf_counter() - start)
            if tick >= FEWEST_TICKS and sum(self._seconds) > SECONDS:
                break
        distinct = np.unique(np.concatenate(self._expected), axis=0)
        used = f"{len(distinct)} different actions"
        if self._problem.one_choice:
            used = ", ".join(map(str, distinct[:20]))
        return f"It chose {used} in {len(self._expected)} ticks."

    def same_seed(self) -> str:
        self._compare(
            self._build(1),
            "A second run",
            "draw random numbers from a generator of the instance's own, made from its seed",
        )
        return "A second run chose the same."

    def in_a_batch(self) -> str:
        self._compare(
            self._build(AGENTS),
            f"As one of {AGENTS} agents, it",
            "let no agent read or change what another one keeps, or declare shared = True",
        )
        return f"As one of {AGENTS} agents, it chose the same."

    def any_number(self) -> str:
        for before, after in (AGENTS, 1), (1, AGENTS), (AGENTS, AGENTS - 1):
            saved, loaded = self._build(before), self._build(after)
            self._play(saved)
            loaded.restore(saved.state())
            self._play(loaded)
        return "What some agents had learned was loaded into more, and into fewer."

    def save_and_load(self) -> str:
        ticks = len(self._expected)
        cure = "state() must give all that its choices depend on, and restore() take it back"
        # Not evenly spaced, lest a forgotten counter come round to where it was.
        reloads = sorted({round(ticks * share) for share in (0.107, 0.293, 0.521, 0.709)})
        self._compare(self._build(1), "After being saved and loaded, it", cure, reloads)
        return f"Saved and loaded {len(reloads)} times, it chose the same."

    def time_per_tick(self) -> str:
        median, slow = np.percentile(self._seconds, (50, 99)) * 1000
        figures = f"Median {median:.3f} ms, p99 {slow:.3f} ms"
        period = self._period * 1000
        if slow > period:
            raise _Breach(
                f"{figures}, over the period of {period:g} ms; speed it up or lengthen the period."
            )
        return f"{figures}, of a period of {period:g} ms."

    def _build(self, agents: int) -> BatchController:
        return self._spec.build(self._problem, self._seeds[-agents:])

    def _play(self, controller: BatchController) -> None:
        actions = self._problem.idle_actions(controller.agents)
        for tick in range(FEWEST_TICKS):
            actions = self._act(controller, tick, actions)

    def _act(self, controller: BatchController, tick: int, chosen: Actions) -> Actions:
        ticks, rows = self._ticks, (tick, slice(-controller.agents, None))
        did = np.where(ticks.overruled[rows], ticks.instead[rows].T, chosen.T).T.copy()
        observations, rewards = ticks.observations[rows].copy(), ticks.rewards[rows].copy()
        actions = controller.act(observations, rewards, did, ticks.status[rows].copy()).copy()
        if self._problem.read_actions(actions, controller.agents) is None:
            raise _Breach(f"It chose {actions}; each must be {self._problem.describe_action()}.")
        return actions

    def _compare(
        self, controller: BatchController, subject: str, cure: str, reloads: Sequence[int] = ()
    ) -> None:
        actions = self._problem.idle_actions(controller.agents)
        for tick, (expected,) in enumerate(self._expected):
            if tick in reloads:
                state, controller = controller.state(), self._build(controller.agents)
                controller.restore(state)
            actions = self._act(controller, tick, actions)
            if np.any(actions[-1] != expected) and self._ticks.status[tick, -1] < Status.TERMINATED:
                raise _Breach(
                    f"{subject} chose {actions[-1]} at tick {tick}, not {expected}; {cure}."
                )

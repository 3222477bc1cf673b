"""A learner and its score. It answers lines and does no I/O, so replay uses it as it is."""

from dataclasses import replace

import numpy as np

from bridge.daemon.latency import Latency
from bridge.dodge.score import Score
from bridge.dodge.task import Observer, dodge_problem
from bridge.protocol import daemon_side
from bridge.protocol.errors import ProtocolError
from bridge.protocol.messages import UNSAID, Hello, Result, Tick, Ticks
from bridge.storage.container import damaged
from bridge.storage.snapshot import Progress, Setup, Snapshot
from controllers import Problem, Spec, Status
from controllers.problem import Integers
from controllers.seeds import nth_seed
from controllers.state import Stateful


class Session(Stateful):
    def __init__(self, setup: Setup, spec: Spec) -> None:
        super().__init__()
        self.setup = setup
        self.spec = spec
        seeds = [nth_seed(setup.seed, agent) for agent in range(setup.hello.agents)]
        self.controller = spec.build(setup.problem, seeds, frozen=setup.frozen)
        self.keep_part("learner", self.controller)
        self.n: int | None = None
        self.ticks = self.late = self.errors = 0
        self.finished = False
        self.latency = Latency()
        self.last_error: ProtocolError | None = None

    @staticmethod
    def start(setup: Setup, spec: Spec) -> "Session":
        return (VectorSession if setup.hello.vector else DodgeSession)(setup, spec)

    @staticmethod
    def resume(snapshot: Snapshot, spec: Spec) -> "Session":
        progress, setup = snapshot.progress, snapshot.progress.setup
        actions, choices = progress.actions, range(setup.problem.discrete[0])
        if (
            setup.problem != problem_for(setup.hello, setup.problem.discrete[0])
            or len(actions) != setup.hello.agents
            or not all(action in choices for action in actions)
        ):
            raise damaged(f"The saved session {setup.name!r}")
        session = Session.start(setup, spec)
        session.restore(snapshot.arrays)
        session.n, session.actions = progress.n, actions
        session.ticks, session.late, session.errors = progress.ticks, progress.late, progress.errors
        return session

    @property
    def actions(self) -> tuple[int, ...]:
        """The last answer."""
        raise NotImplementedError

    @actions.setter
    def actions(self, actions: tuple[int, ...]) -> None:
        raise NotImplementedError

    def answer(self, line: bytes) -> bytes:
        """The reply to a line. What this raises is the controller's doing."""
        raise NotImplementedError

    def greet(self, hello: Hello, frozen: bool, *, from_memory: bool) -> None:
        """Carries on under a new connection."""
        kept = self.setup.kept or hello.human
        self.setup = replace(
            self.setup, hello=hello, kept=kept, frozen=frozen, from_memory=from_memory
        )
        self.controller.frozen, self.finished = frozen, False

    def score(self) -> Score | None:
        """None outside the dodge task."""
        return None

    def snapshot(self) -> Snapshot:
        counts = self.ticks, self.late, self.errors
        progress = Progress(
            self.setup, self.n, self.actions, *counts, self.finished, self._fitness()
        )
        return Snapshot(progress, self.state())

    def _fitness(self) -> float | None:
        return None

    def _refuse(self, error: ProtocolError) -> bytes:
        self.errors += 1
        self.last_error = error.with_traceback(None)
        return daemon_side.error_line(error)

    def _finish(self) -> bytes:
        self.finished = True
        score = self.score()
        fitness = (score.overall.fitness, score.final.fitness) if score else ()
        return daemon_side.result_line(Result(self.ticks, *fitness))


def problem_for(hello: Hello, dodge_actions: int) -> Problem:
    if vector := hello.vector:
        rewards = vector.reward_scale, vector.reward_neutral
        return Problem(vector.low, vector.high, vector.actions, *rewards)
    return dodge_problem(dodge_actions)


class DodgeSession(Session):
    def __init__(self, setup: Setup, spec: Spec) -> None:
        super().__init__(setup, spec)
        self.task = Observer(setup.problem, 1, setup.hello.max_damage)
        self.keep_part("task", self.task)
        self._action = 0
        self._real_time = not setup.hello.lockstep

    @property
    def actions(self) -> tuple[int, ...]:
        return (self._action,)

    @actions.setter
    def actions(self, actions: tuple[int, ...]) -> None:
        (self._action,) = actions

    def greet(self, hello: Hello, frozen: bool, *, from_memory: bool) -> None:
        super().greet(hello, frozen, from_memory=from_memory)
        self.task.max_damage, self._real_time = hello.max_damage, not hello.lockstep

    def answer(self, line: bytes) -> bytes:
        try:
            tick = daemon_side.read_tick(line)
        except ProtocolError as error:
            return self._refuse(error)
        if type(tick) is not Tick:
            return self._finish()
        n, did = tick.n, tick.did
        if n != self.n:
            follows = n - 1 == self.n
            if did == UNSAID:
                tick = tick._replace(did=self._action)
            elif did != self._action and follows and self._real_time:
                self.late += 1
            task = self.task
            task.put(tick)
            task.observe(follows)
            self._action = self.controller.act(*task.step).item()
            self.n = n
            self.ticks += 1
        return daemon_side.action_line(n, self._action)

    def score(self) -> Score:
        return self.task.score()

    def _fitness(self) -> float | None:
        return self.task.overall().fitness


class VectorSession(Session):
    def __init__(self, setup: Setup, spec: Spec) -> None:
        super().__init__(setup, spec)
        assert setup.hello.vector is not None
        self._vector = setup.hello.vector
        self._actions: Integers = np.zeros(self._vector.agents, np.int64)
        self._ended = self.keep("ended", np.zeros(self._vector.agents, np.bool_))
        self.totals = self.keep("totals", np.zeros((self._vector.agents, 2)))
        """Each agent's sum of rewards, and its number of steps."""

    @property
    def actions(self) -> tuple[int, ...]:
        return tuple(self._actions.tolist())

    @actions.setter
    def actions(self, actions: tuple[int, ...]) -> None:
        self._actions[:] = actions

    def answer(self, line: bytes) -> bytes:
        try:
            ticks = daemon_side.read_ticks(line, self._vector)
        except ProtocolError as error:
            return self._refuse(error)
        if type(ticks) is not Ticks:
            return self._finish()
        if ticks.n != self.n:
            self._step(ticks)
        return daemon_side.actions_line(ticks.n, self._actions)

    def _step(self, ticks: Ticks) -> None:
        first = self._ended | (ticks.n - 1 != self.n)
        status = np.zeros_like(self._actions)
        for flags, stage in (
            (ticks.truncated, Status.TRUNCATED),
            (ticks.terminated, Status.TERMINATED),
        ):
            if flags is not None:
                status[flags == 1] = stage
        self._ended[:] = status
        status[first], ticks.rewards[first] = Status.FIRST, 0.0
        did = self._actions.copy() if ticks.did is None else ticks.did
        if not self.setup.hello.lockstep and ((did != self._actions) & ~first).any():
            self.late += 1
        self.totals[:, 0] += ticks.rewards
        self.totals[:, 1] += ~first
        self._actions[:] = self.controller.act(ticks.observations, ticks.rewards, did, status)
        self.n = ticks.n
        self.ticks += 1

"""Lets the calling program choose the actions for an engine that connects to another thread."""

import asyncio
import contextlib
import copy
import math
import queue
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import NamedTuple

from typing_extensions import override

from bridge import loop
from bridge.address import Address
from bridge.daemon.codec import Codec, codec_for, load_codecs
from bridge.daemon.conversation import Conversation
from bridge.daemon.registry import Lease, Peer, Registry, check_same_problem
from bridge.daemon.server import listen
from bridge.daemon.settings import Settings
from bridge.dodge.codec import score_of
from bridge.dodge.score import Score
from bridge.env import Step
from bridge.errors import BridgeError
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import Hello, Welcome
from controllers.problem import Actions, Problem

_BREATH = 0.25
"""On Windows, Ctrl+C is noticed only between waits."""


class Farewell(NamedTuple):
    """An engine's bye."""

    score: Score | None


Event = Problem | Step | Farewell


class TickRelay:
    """Serves one engine at a time. All must bring the same problem as the first."""

    def __init__(self, settings: Settings, agents: int, period: float, patience: float) -> None:
        self._patience = patience
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        settings = replace(settings, limits=replace(settings.limits, sessions=1))
        for codec in load_codecs(settings.codecs):
            codec.compile()
        self._engines = _Engines(settings, agents, period, self._events.put)
        self._serving = contextlib.ExitStack()
        self.address = self._serving.enter_context(loop.in_background(self._listen()))

    def problem(self) -> Problem:
        """Waits for the first engine."""
        if self._engines.problem is None:
            self._wait()
        assert self._engines.problem is not None
        return self._engines.problem

    def receive(self) -> Step | Farewell:
        """Waits for the next tick, whose engine has no reply until `answer`, or for a bye."""
        while isinstance(event := self._wait(), Problem):
            pass
        return event

    def answer(self, actions: Actions) -> None:
        """Replies to the tick that `receive` gave last."""
        self._loop.call_soon_threadsafe(self._engines.answer, actions.copy())

    def close(self) -> None:
        """Stops listening."""
        self._serving.close()

    @contextlib.asynccontextmanager
    async def _listen(self) -> AsyncIterator[Address]:
        self._loop = asyncio.get_running_loop()
        async with listen(self._engines) as address:
            yield address
            if problem := self._engines.problem:
                self._engines.answer(problem.idle_actions(self._engines.agents))

    def _wait(self) -> Event:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                return self._events.get(timeout=_BREATH)
        raise BridgeError(self._engines.trouble(self.address, f"within {self._patience:g} s"))


class _Relayed(Conversation):
    """A conversation whose ticks are passed on, to be answered later."""

    def __init__(
        self, welcome: Welcome, hello: Hello, problem: Problem, codec: Codec, engines: "_Engines"
    ) -> None:
        super().__init__(welcome.session, hello, problem, codec)
        self.welcome, self._engines = welcome, engines

    @override
    def answer(self, line: bytes, skip: bool = False) -> bytes | None:
        step = self.take(line)
        if isinstance(step, bytes):
            return step
        self._engines.ask(self, copy.deepcopy(step))
        return None


class _Engines(Registry[_Relayed]):
    """Lives on the listening thread. It keeps the last session, so that its engine may resume."""

    def __init__(
        self, settings: Settings, agents: int, period: float, tell: Callable[[Event], None]
    ) -> None:
        super().__init__(settings)
        self.agents, self._period, self._tell = agents, period, tell
        self.problem: Problem | None = None
        self._last: _Relayed | None = None
        self._asking: _Relayed | None = None
        self._asked_on: Lease[_Relayed] | None = None

    def ask(self, session: _Relayed, step: Step) -> None:
        self._asking, self._asked_on = session, self.leases[session.name]
        self._tell(step)

    def answer(self, actions: Actions) -> None:
        if session := self._asking:
            self._asking, session.actions = None, actions
            for lease in self.leases.values():
                lease.expires = math.inf
                lease.peer.wake(session.reply() if lease is self._asked_on else b"")

    def trouble(self, address: Address, within: str) -> str:
        """Why nothing has come, as far as can be told."""
        session, cure = self._last, "look at its log, or raise patience=."
        if session and self.leases:
            refusal = f" ({session.last_error})" if session.refusing else ""
            return f"The engine sent no good tick {within}{refusal}; {cure}"
        left_mute = self.ever_connected and not (session or self.refusals)
        if self.unadmitted or left_mute:
            return f"An engine connected to {address}, but sent no hello {within}; {cure}"
        if self.refusals:
            return f"An engine connected to {address}, but was refused: {self.refusals[-1].reason}"
        if session and session.ending and not session.finished:
            why = session.ending.detail or session.ending.reason
            return f"The engine went away ({why}), and did not come back {within}; {cure}"
        return f"No engine connected to {address} {within}; start one, or raise patience=."

    @override
    async def _open(self, name: str, hello: Hello, peer: Peer) -> Lease[_Relayed]:
        codec, problem = codec_for(hello, self.settings.actions, self.settings.codecs)
        self._check_fit(hello, problem)
        if (session := self._last) and session.name == name:
            check_same_problem(session.hello, hello)
            session.greet(hello)
            welcome = replace(session.welcome, resumed=True)
        else:
            period = hello.period or self._period
            welcome = Welcome(name, "gymnasium", self._seed_for(hello), period, resumed=False)
            session = _Relayed(welcome, hello, problem, codec(problem, hello), self)
        self._last, self.problem = session, self.problem or problem
        self.refusals.clear()
        self._tell(problem)
        return Lease(session, welcome, peer, -math.inf if self._asking else math.inf)

    @override
    def _close(self, lease: Lease[_Relayed]) -> None:
        if lease.session.finished:  # otherwise the link dropped, and the engine may resume
            self._tell(Farewell(score_of(lease.session.codec)))

    def _check_fit(self, hello: Hello, problem: Problem) -> None:
        if hello.agents != self.agents:
            raise ProtocolError(
                Code.MISMATCH,
                f"The engine has {hello.agents} agent(s) and the environment {self.agents}; "
                f"use make_vec with num_envs={hello.agents}.",
            )
        if self.problem and not self.problem.fits(problem):
            raise ProtocolError(
                Code.MISMATCH,
                "The engine's inputs, actions or rewards differ from those of the engine before; "
                "make another environment for it.",
            )

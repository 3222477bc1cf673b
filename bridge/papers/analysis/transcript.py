"""What a controller saw, did and earned, read from its recording without running its code."""

import pkgutil
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from bridge.daemon.conversation import Conversation, Stage
from bridge.daemon.replay import outdated_notice
from bridge.daemon.session import saved_codec
from bridge.env import Step
from bridge.errors import BridgeError
from bridge.protocol import engine_side
from bridge.protocol.errors import ProtocolError
from bridge.protocol.messages import Answer
from bridge.storage import recording
from bridge.storage.container import damaged
from bridge.storage.snapshot import Snapshot
from controllers import Spec
from controllers.loading import catalogue
from controllers.problem import Floats, Status

_MOST_SAMPLES, _MOST_NUMBERS = 40_000, 4_000_000


class Decisions(NamedTuple):
    """Some of an agent's ticks, with a row for each."""

    ticks: Floats
    earned: Floats
    """All the reward up to then."""
    inputs: Floats
    actions: Floats
    """A column for each part."""


class _Recorded(Conversation):
    """One connection of a session, which is answered as it was."""

    def __init__(self, start: Snapshot) -> None:
        progress, setup = start.progress, start.progress.setup
        super().__init__(setup.name, setup.hello, setup.problem, saved_codec(start))
        self.n, self.ticks, self.earlier_ticks = progress.n, progress.ticks, progress.earlier_ticks
        self.stage = Stage.FINISHED if progress.finished else Stage.GREETED
        self.restart_due = progress.restart_due

    @override
    def answer(self, line: bytes, skip: bool = False) -> None:
        raise NotImplementedError("the recording holds the answers")


class Transcript:
    """One agent of one session. Of a long one it keeps a random sample, in bounded memory."""

    def __init__(self, start: Snapshot, agent: int) -> None:
        self.agent = agent
        self.ticks = self.frozen_ticks = 0
        self.earlier_sessions = 0
        """Those in the same file, which had the same name."""
        self.reconnect(start)
        self._earned = 0.0
        self._samples: list[tuple[int, float, Floats, Floats]] = []
        self._room = min(_MOST_SAMPLES, _MOST_NUMBERS // self.setup.problem.inputs)
        self._chance, self._random = 1.0, random.Random(0)

    def reconnect(self, start: Snapshot) -> None:
        """Goes on with the session's next connection."""
        self.setup, self.conversation = start.progress.setup, _Recorded(start)

    def add(self, message: bytes, reply: bytes) -> None:
        """Takes a message of the engine's, and the reply that it got."""
        conversation = self.conversation
        step, answer = conversation.take(message), engine_side.read_reply(reply)
        if isinstance(step, Step) and isinstance(answer, Answer):
            conversation.actions = conversation.codec.actions_in(answer.text)
            if self.agent < self.setup.hello.agents:
                self._sample(step, np.ravel(conversation.actions[self.agent]).astype(float))

    def decisions(self) -> Decisions:
        """The ticks that were kept, in order."""
        return Decisions(*(np.array(column, float) for column in zip(*self._samples, strict=True)))

    @property
    def decided(self) -> int:
        """How many ticks were kept."""
        return len(self._samples)

    @property
    def notice(self) -> str:
        """What to tell the user, if a built-in controller has been changed since."""
        setup = self.setup
        built_in = catalogue.find(Spec.parse(setup.controller).name)
        version = pkgutil.resolve_name(built_in.learner).version if built_in else setup.version
        if version == setup.version:
            return ""
        return outdated_notice(setup.controller, setup.version, version)

    def _sample(self, step: Step, action: Floats) -> None:
        self.ticks += 1
        self.frozen_ticks += self.setup.frozen
        self._earned += float(step.rewards[self.agent])
        heeded = step.status[self.agent] < Status.TERMINATED
        if heeded and self._random.random() < self._chance:
            inputs = step.observations[self.agent].copy()
            self._samples.append((self.ticks, self._earned, inputs, action))
        if len(self._samples) > self._room:
            self._samples = [each for each in self._samples if self._random.random() < 0.5]
            self._chance /= 2


def read_transcript(
    path: Path, agent: int = 0, advance: Callable[[float], None] = lambda _: None
) -> Transcript:
    """That of the file's last session. `advance` is told of the bytes that have been read."""
    latest: Transcript | None = None
    sessions = set()
    for item in recording.read(path):
        if isinstance(item, Snapshot):
            if latest and latest.setup.id == item.progress.setup.id:
                latest.reconnect(item)
            else:
                latest = Transcript(item, agent)
            sessions.add(latest.setup.id)
        elif latest and not item.reply.startswith((b"<welcome ", b"<error ")):
            try:
                latest.add(item.message, item.reply)
            except ProtocolError as error:
                raise damaged(f"Line {item.line_number} of {path}") from error
            advance(len(item.message) + len(item.reply))
    assert latest, "a recording starts with a snapshot"
    if agent >= latest.setup.hello.agents:
        raise BridgeError(f"--agent must be from 0 to {latest.setup.hello.agents - 1} for {path}.")
    if latest.decided < 2:
        raise BridgeError(f"{path} holds too few ticks to analyse; record a longer session.")
    latest.earlier_sessions = len(sessions) - 1
    return latest

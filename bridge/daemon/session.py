"""A run that an engine drives over a socket."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from typing_extensions import override

from bridge.daemon.backlog import Backlog
from bridge.daemon.codec import CODECS, Codec, codec_for
from bridge.daemon.conversation import Conversation, Stage
from bridge.env.loop import seeds_of
from bridge.protocol.messages import Hello
from bridge.storage.container import damaged
from bridge.storage.snapshot import Progress, Setup, Snapshot
from controllers import Spec
from controllers.state import prefixed, under


class Session(Conversation):
    """A conversation in which a controller chooses the actions, and which can be saved."""

    def __init__(self, setup: Setup, spec: Spec, codec: Codec) -> None:
        super().__init__(setup.name, setup.hello, setup.problem, codec)
        seeds = seeds_of(setup.seed, setup.hello.agents)
        self.spec = spec
        self.controller = spec.build(setup.problem, seeds, frozen=setup.frozen)
        self.setup = replace(setup, version=self.controller.version)
        self._wanted_period = self.controller.period
        self.controller.period = setup.hello.period or self._wanted_period
        self._backlog = Backlog()

    @classmethod
    def resume(cls, snapshot: Snapshot, spec: Spec, codecs: Sequence[str] = CODECS) -> Self:
        """The session as it was saved."""
        progress, setup, arrays = snapshot.progress, snapshot.progress.setup, snapshot.arrays
        session = cls(setup, spec, saved_codec(snapshot, codecs))
        session.controller.restore(under("learner", arrays))
        origin, agents = f"The saved session {setup.name!r}", setup.hello.agents
        if (actions := setup.problem.read_actions(arrays.get("actions"), agents)) is None:
            raise damaged(origin)
        session._backlog.restore(under("backlog", arrays), setup.problem, agents, origin)
        session.n, session.actions = progress.n, actions
        session.ticks, session.earlier_ticks = progress.ticks, progress.earlier_ticks
        session.late, session.errors = progress.late, progress.errors
        session.stage = Stage.FINISHED if progress.finished else Stage.GREETED
        session.restart_due = progress.restart_due
        return session

    @override
    def answer(self, line: bytes, skip: bool = False) -> bytes:
        """What this raises is the controller's doing."""
        step = self.take(line)
        if isinstance(step, bytes):
            return step
        backlog = self._backlog
        if skip and backlog.worth_skipping(step):
            backlog.add(step)
            self.count_late()
            return self.reply(skipped=True)
        if backlog.steps:
            backlog.add(step)
            for merged in backlog.drain():
                self.actions = self.controller.act(*merged)
        else:
            self.actions = self.controller.act(*step)
        return self.reply()

    def reconnect(self, hello: Hello, frozen: bool, *, from_memory: bool) -> None:
        """Carries on under a new connection, with or without learning."""
        self.greet(hello)
        self.setup = replace(
            self.setup,
            hello=hello,
            kept=self.setup.kept or hello.human,
            frozen_at=self.setup.learned_until(self.ticks) if frozen else None,
            from_memory=from_memory,
        )
        self.controller.frozen = frozen
        self.controller.period = hello.period or self._wanted_period

    def snapshot(self) -> Snapshot:
        """A copy of all that it takes to go on from here."""
        progress = Progress(
            self.setup,
            self.n,
            self.ticks,
            self.earlier_ticks,
            self.late,
            self.errors,
            self.finished,
            self.restart_due,
        )
        arrays = {"actions": self.actions.copy()} | prefixed("backlog", self._backlog.state())
        arrays |= prefixed("learner", self.controller.state())
        return Snapshot(progress, arrays | prefixed("task", self.codec.state()))


def saved_codec(snapshot: Snapshot, codecs: Sequence[str] = CODECS) -> Codec:
    """A saved session's codec, with its score. This runs no controller's code."""
    setup = snapshot.progress.setup
    kind, problem = codec_for(setup.hello, sum(setup.problem.discrete), codecs)
    if not problem.fits(setup.problem):
        raise damaged(f"The saved session {setup.name!r}")
    codec = kind(problem, setup.hello)
    codec.restore(under("task", snapshot.arrays))
    return codec

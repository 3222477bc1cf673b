"""Feeds a recording to its controller again."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bridge.daemon.session import Session
from bridge.protocol import engine_side
from bridge.protocol.daemon_side import SKIPPED
from bridge.protocol.errors import ProtocolError
from bridge.protocol.messages import Answer
from bridge.storage import recording
from bridge.storage.container import damaged
from bridge.storage.recording import Exchange
from bridge.storage.snapshot import Snapshot
from controllers import Spec
from controllers.loading.spec import for_stored


@dataclass(frozen=True)
class Replayed:
    """One message of a recording, with the reply that it gets now."""

    session: Session
    """As it is just after the message."""
    recorded: Exchange
    reply: bytes
    recorded_version: int
    """That of the learner which made the recording."""

    @property
    def outdated(self) -> bool:
        """Whether the learner has been changed since, so that it may rightly choose otherwise."""
        return self.recorded_version != self.session.controller.version

    @property
    def differs(self) -> bool:
        """Whether the reply is not what it must be."""
        # A result of the first format covered all of a session's experiments, and had no metrics.
        comparable = not (self.outdated or (self.session.finished and self.recorded.version == 1))
        return comparable and self.reply != self.recorded.reply

    @property
    def notice(self) -> str:
        """What to tell the user of an outdated recording."""
        session = self.session
        return outdated_notice(
            session.setup.controller, self.recorded_version, session.controller.version
        )


def outdated_notice(controller: str, recorded: int, present: int) -> str:
    """What to tell the user of a recording that another version of its controller made."""
    return (
        f"It was recorded with version {recorded} of {controller}, which is now at version "
        f"{present} and may choose other actions."
    )


@dataclass(frozen=True)
class ReplayOutcome:
    """What replaying a recording has shown."""

    ticks: int
    difference: Replayed | None
    """The first reply that is not as it must be, where the replay has stopped."""
    outdated: Replayed | None
    changed: int
    """The ticks that an outdated recording's learner now answers otherwise."""


def replay(path: Path, controller: Spec | None = None) -> Iterator[Session | Replayed]:
    """Each part's session as it starts, then each of its ticks and its bye.

    In an outdated recording, the session goes on as if it had given the recorded replies.
    """
    session: Session | None = None
    for item in recording.read(path):
        if isinstance(item, Snapshot):
            setup, ticks = item.progress.setup, item.progress.ticks
            if (
                session
                and setup.from_memory
                and (session.setup.id, session.ticks) == (setup.id, ticks)
            ):
                session.reconnect(setup.hello, setup.frozen, from_memory=True)
            else:
                session = Session.resume(item, for_stored(setup.controller, controller, str(path)))
            yield session
        elif session and not item.reply.startswith((b"<welcome ", b"<error ")):
            reply = session.answer(item.message, skip=SKIPPED in item.reply)
            step = Replayed(session, item, reply, setup.version)
            if step.outdated and reply != item.reply:
                _follow_recorded(session, item, path)
            yield step


def check_replay(path: Path, controller: Spec | None = None) -> ReplayOutcome:
    """Replays a recording to its end, or to its first difference."""
    ticks, changed, outdated = 0, 0, None
    for step in replay(path, controller):
        if isinstance(step, Replayed):
            if step.differs:
                return ReplayOutcome(ticks, step, outdated, changed)
            outdated = step if step.outdated else outdated
            if not step.session.finished:
                ticks += 1
                changed += step.reply != step.recorded.reply
    return ReplayOutcome(ticks, None, outdated, changed)


def _follow_recorded(session: Session, exchange: Exchange, path: Path) -> None:
    try:
        if isinstance(answer := engine_side.read_reply(exchange.reply), Answer):
            session.actions = session.codec.actions_in(answer.text)
    except ProtocolError as error:
        raise damaged(f"Line {exchange.line_number} of {path}") from error

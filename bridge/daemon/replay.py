"""Feeds a recording to its controller again."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bridge.daemon.session import Session
from bridge.storage import recording
from bridge.storage.recording import Exchange
from bridge.storage.snapshot import Snapshot
from controllers import Spec
from controllers.loading.spec import for_stored


@dataclass(frozen=True)
class Replayed:
    session: Session
    """As it is just after the message."""
    recorded: Exchange
    reply: bytes

    @property
    def differs(self) -> bool:
        return self.reply != self.recorded.reply


def replay(path: Path, controller: Spec | None = None) -> Iterator[Session | Replayed]:
    """Each part's session as it starts, then each of its ticks and its bye."""
    session: Session | None = None
    for item in recording.read(path):
        if isinstance(item, Snapshot):
            setup, ticks = item.progress.setup, item.progress.ticks
            if (
                session
                and setup.from_memory
                and (session.setup.id, session.ticks) == (setup.id, ticks)
            ):
                session.greet(setup.hello, setup.frozen, from_memory=True)
            else:
                session = Session.resume(item, for_stored(setup.controller, controller, str(path)))
            yield session
        elif session and not item.reply.startswith((b"<welcome ", b"<error ")):
            yield Replayed(session, item, session.answer(item.message))

"""The page that shows a daemon's sessions. It only reads them, on the daemon's loop."""

import asyncio
from typing import Annotated, Any

import msgspec

from bridge.daemon.server import Daemon
from bridge.daemon.session import Session, VectorSession
from bridge.dodge.score import WINDOW
from bridge.web.mind import Mind, action_name

ROWS = 100
"""Sessions listed at once."""
ENDED_KEPT = 20
"""A session in lockstep may be over before anyone has looked."""
MAX_LABEL = 80

Summary = dict[str, Any]


class Look(msgspec.Struct):
    session: str | None = None
    """The one to show in full."""
    first_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """None does without the list."""


class SessionsPage:
    name = "sessions"

    def __init__(self, daemon: Daemon) -> None:
        self._address = str(daemon.address)
        self._seats = daemon.sessions.seats
        self._ended: dict[str, tuple[Summary, Mind]] = {}
        daemon.sessions.on_release.append(self._remember)

    async def answer(self, message: str) -> object:
        look = msgspec.json.decode(message, type=Look)
        return {
            "daemon": self._address,
            "list": None if look.first_row is None else await self._list(look.first_row),
            "detail": None if look.session is None else self._detail(look.session),
        }

    async def _list(self, first: int) -> object:
        names = [*self._seats, *(name for name in reversed(self._ended) if name not in self._seats)]
        first = min(first, max(0, len(names) - 1) // ROWS * ROWS)
        rows = []
        for name in names[first : first + ROWS]:
            if seat := self._seats.get(name):
                rows.append(_summary(seat.session, live=True))
            elif name in self._ended:
                rows.append(self._ended[name][0])
            await asyncio.sleep(0)  # a tick waits for one row at most
        counts = {"live": len(self._seats), "total": len(names), "first": first, "size": ROWS}
        return counts | {"rows": rows}

    def _detail(self, name: str) -> tuple[Summary, Mind] | None:
        if seat := self._seats.get(name):
            return _summary(seat.session, live=True), Mind.of(seat.session)
        return self._ended.get(name)

    def _remember(self, session: Session) -> None:
        ended, name = self._ended, session.setup.name
        ended.pop(name, None)
        ended[name] = _summary(session, live=False), Mind.of(session)
        if len(ended) > ENDED_KEPT:
            del ended[next(iter(ended))]


def _summary(session: Session, *, live: bool) -> Summary:
    setup, hello = session.setup, session.setup.hello
    labels = hello.engine, hello.experiment, hello.bot
    return {
        "name": setup.name,
        "live": live,
        "controller": setup.controller,
        "labels": [label[:MAX_LABEL] for label in labels if label],
        "human": hello.human,
        "agents": hello.agents,
        "action": action_name(session, session.actions[0]),
        "ticks": session.ticks,
        "late": session.late,
        "errors": session.errors,
        "median": session.latency.percentile(50),
        "p99": session.latency.percentile(99),
        **_success(session),
    }


def _success(session: Session) -> Summary:
    if isinstance(session, VectorSession):
        reward, steps = session.totals.sum(axis=0).tolist()
        return {"reward": reward / steps if steps else None}
    score = session.score()
    assert score is not None
    fitnesses = (window.fitness for window in score.windows)
    return {
        "overall": score.overall.fitness,
        "final": score.final.fitness,
        "stillness": score.final.action_fitness,
        "windows": [fitness and round(fitness, 3) for fitness in fitnesses],
        "windows_from": score.first_window * WINDOW,
        "window": WINDOW,
    }

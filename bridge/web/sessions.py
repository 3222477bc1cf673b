"""The page that shows a daemon's sessions. It only reads them, on the daemon's loop."""

import asyncio
import math
import time
from typing import Annotated, Any, Literal

import msgspec

from bridge.daemon.conversation import Stage
from bridge.daemon.server import Daemon
from bridge.daemon.session import Session
from bridge.protocol.errors import Code
from bridge.web.mind import Mind

ROWS = 100
"""Sessions listed at once."""
ENDED_KEPT = 20
"""A session in lockstep may be over before anyone has looked."""
MAX_LABEL = 80

Summary = dict[str, Any]
Column = Literal["name", "controller", "state", "overall", "ticks", "p99", "late"]

_ENDINGS = {
    "bye": "finished",
    "link dropped": "link dropped",
    Code.CONTROLLER_FAILED: "crashed",
    Code.TAKEN_OVER: "taken over",
    Code.IDLE_TIMEOUT: "timed out",
    Code.SHUTDOWN: "stopped",
}


class Query(msgspec.Struct):
    """What a tab wants to see."""

    session: str | None = None
    """The one to show in full."""
    first_row: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """None does without the list."""
    filter: str = ""
    """Words that must all be in a session's name, controller, labels or state."""
    sort: Column | None = None
    """Without one, live sessions come first, the oldest at the top."""
    descending: bool = False


class SessionsPage:
    """The `Page` of the sessions that are connected, and of the last to have ended."""

    name = "sessions"

    def __init__(self, daemon: Daemon) -> None:
        self._address = str(daemon.address)
        self._leases, self._refusals = daemon.sessions.leases, daemon.sessions.refusals
        self._ended: dict[str, tuple[Summary, Mind]] = {}
        daemon.sessions.on_release.append(self._remember)

    async def answer(self, message: str) -> object:
        """The list and the detail that a `Query` asks for."""
        query = msgspec.json.decode(message, type=Query)
        return {
            "daemon": self._address,
            "list": None if query.first_row is None else await self._list(query, query.first_row),
            "asked": query.session,
            "detail": None if query.session is None else self._detail(query.session),
        }

    async def _list(self, query: Query, first: int) -> object:
        known = [
            *self._leases,
            *(name for name in reversed(self._ended) if name not in self._leases),
        ]
        names = await self._select(known, query) if query.filter or query.sort else known
        first = min(first, max(0, len(names) - 1) // ROWS * ROWS)
        rows: list[Summary] = []
        for name in names[first : first + ROWS]:
            rows += filter(None, [self._row(name, scored=True)])
            await asyncio.sleep(0)  # a tick waits for one row at most
        now = time.time()
        refusals = [[now - when, code, why] for when, code, why in reversed(self._refusals)]
        counts = {"live": len(self._leases), "total": len(known), "matching": len(names)}
        return counts | {"first": first, "size": ROWS, "rows": rows, "refusals": refusals}

    async def _select(self, names: list[str], query: Query) -> list[str]:
        words, keys = query.filter.casefold().split(), {}
        for count, name in enumerate(names):
            if row := self._row(name, scored=query.sort == "overall"):
                text = " ".join([name, row["controller"], row["state"], *row["labels"]]).casefold()
                if all(word in text for word in words):
                    keys[name] = row[query.sort] if query.sort else count
            if count % 10 == 0:
                await asyncio.sleep(0)
        valued = [name for name, key in keys.items() if key is not None]
        valued.sort(key=keys.__getitem__, reverse=query.descending)
        return valued + [name for name, key in keys.items() if key is None]

    def _row(self, name: str, *, scored: bool) -> Summary | None:
        if lease := self._leases.get(name):
            return _health(lease.session) | (_score(lease.session) if scored else {})
        return self._ended[name][0] if name in self._ended else None

    def _detail(self, name: str) -> tuple[Summary, Mind] | None:
        if lease := self._leases.get(name):
            return _health(lease.session) | _score(lease.session), Mind.of(lease.session)
        return self._ended.get(name)

    def _remember(self, session: Session) -> None:
        ended = self._ended
        ended.pop(session.name, None)
        ended[session.name] = _health(session) | _score(session), Mind.of(session)
        if len(ended) > ENDED_KEPT:  # one that has gone wrong outlasts those that have not
            del ended[min(list(ended)[:-1], key=lambda name: ended[name][0]["state"] != "finished")]


def _health(session: Session) -> Summary:
    hello = session.hello
    labels = hello.engine, hello.task, hello.experiment, hello.bot
    state, reason = _state(session)
    return {
        "name": session.name,
        "live": session.ending is None,
        "state": state,
        "reason": reason,
        "controller": session.setup.controller,
        "labels": [label[:MAX_LABEL] for label in labels if label],
        "human": hello.human,
        "agents": hello.agents,
        "ticks": session.ticks,
        "late": session.late,
        "errors": session.errors,
        "last_error": session.last_error and str(session.last_error),
        "median": session.latency.percentile(50),
        "p99": session.latency.percentile(99),
    }


def _state(session: Session) -> tuple[str, str]:
    """A word or two, and any sentence that explains them."""
    if session.finished and session.errors and not session.ticks:
        return "ticks refused", ""
    if ending := session.ending:
        return _ENDINGS.get(ending.reason, "protocol error"), ending.detail
    if session.refusing:
        return "ticks refused", ""
    return "playing" if session.stage is Stage.PLAYING else "no tick yet", ""


def _score(session: Session) -> Summary:
    card = session.codec.scorecard()
    curve = [point and round(point, 3 - int(math.log10(abs(point)))) for point in card.curve]
    return vars(card) | {"curve": curve}

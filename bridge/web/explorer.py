"""The page that shows a Quagent learner's map, policy and bot."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec

from bridge.loop import in_background
from bridge.quagent.learning import Observer, Run
from bridge.quagent.sensed import SensedWorld
from bridge.web.server import serve_page

FIRST_LOOK = 20.0
"""The seconds to wait for the page, since a run may be over before a browser has opened."""
LAST_LOOK = 3.0
"""A page that has not looked for this many seconds counts as closed."""
STEP_SECONDS = {"slow": 0.3, "brisk": 0.05, "full": 0.0}
PATH_SHOWN = 1000
CHART_SHARE = 0.2
"""At most this share of the learner's time goes into charts."""


class Look(msgspec.Struct):
    pace: Literal["slow", "brisk", "full"] = "brisk"
    edition: int | None = None
    """Of the view that the page has already."""


class ExplorerPage:
    """`observe` runs on the thread that learns, and makes a view only if a page has asked."""

    name = "explorer"

    def __init__(self) -> None:
        self._view: dict[str, Any] = {"edition": 0}
        self._asked = threading.Event()
        self._end_seen = threading.Event()
        self._looked_at = self._stepped_at = self._next_chart = -math.inf
        self._step_seconds = 0.0

    async def answer(self, message: str) -> object:
        look, view = msgspec.json.decode(message, type=Look), self._view
        self._looked_at, self._step_seconds = time.monotonic(), STEP_SECONDS[look.pace]
        self._asked.set()
        if look.edition != view["edition"]:
            return view
        if view.get("finished"):
            self._end_seen.set()
        return {"edition": look.edition}

    def await_visitor(self) -> None:
        self._asked.wait(FIRST_LOOK)

    def observe(self, run: Run) -> None:
        now = time.monotonic()
        if now - self._looked_at > LAST_LOOK:
            return
        if self._asked.is_set() and now >= self._next_chart:
            self._asked.clear()
            self._publish(run, finished=False)
            self._next_chart = now + (time.monotonic() - now) / CHART_SHARE
        if (early := self._stepped_at + self._step_seconds - time.monotonic()) > 0:
            time.sleep(early)
        self._stepped_at = time.monotonic()

    def finish(self, run: Run) -> None:
        """Gives an open page the time to fetch the result."""
        if time.monotonic() - self._looked_at < LAST_LOOK:
            self._publish(run, finished=True)
            self._end_seen.wait(LAST_LOOK)

    def _publish(self, run: Run, *, finished: bool) -> None:
        chart, world = run.chart(), run.world
        if isinstance(world, SensedWorld):
            facts = world.findings() | {"world": "sense"}
        else:
            facts = {"world": world.grid.plan.name, "rms_error": run.rms_error()}
        self._view = {
            **facts,
            "edition": self._view["edition"] + 1,
            "finished": finished,
            "learner": run.learner_name,
            "trials": run.trials,
            "planned_trials": run.planned_trials,
            "steps": run.steps,
            "chart": vars(chart) | {"path": chart.path[-PATH_SHOWN:]},
        }


@contextlib.contextmanager
def show_run(run: Run, port: int, on_ready: Callable[[str], None]) -> Iterator[Observer]:
    """Serves the page while the block learns with this observer. `on_ready` gets its address."""
    page = ExplorerPage()
    with in_background(serve_page(page, port)) as url:
        on_ready(url)
        page.await_visitor()
        yield page.observe
        page.finish(run)

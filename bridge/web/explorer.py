"""The page that shows a Quagent learner's map, policy and bot."""

import asyncio
import contextlib
import math
import threading
import time
from collections.abc import AsyncIterator, Callable
from typing import Any, Literal

import msgspec

from bridge.quagent.learning import Observer, Run
from bridge.quagent.sensed import SensedWorld
from bridge.web.server import serve_page

FIRST_LOOK = 20.0
"""The seconds to wait for the page, since a run may be over before a browser has opened."""
LAST_LOOK = 3.0
"""A page that has not looked for this many seconds is hidden or closed, and sets no pace."""
RELOAD_SECONDS = 5.0
"""How long the result is still served once the last tab has gone."""
STEP_SECONDS = {"slow": 0.3, "brisk": 0.05, "full": 0.0}
BRISK_STEPS = 200
"""The steps that the pace `auto` shows briskly before it speeds up."""
PATH_SHOWN = 1000
CHART_SHARE = 0.2
"""At most this share of the learner's time goes into charts."""

Stage = Literal["learning", "finished", "cut", "interrupted", "failed"]


class ExplorerQuestion(msgspec.Struct):
    """What the page sends each time that it wants a view."""

    pace: Literal["auto", "slow", "brisk", "full"] = "auto"
    edition: int | None = None
    """Of the view that the page has already."""


def step_seconds(pace: str, steps_shown: int) -> float:
    """How long the next step stays on the page. For `auto` these add up to half a minute."""
    if pace != "auto":
        return STEP_SECONDS[pace]
    return STEP_SECONDS["brisk"] / math.pow(max(1, steps_shown / BRISK_STEPS), 1.5)


class ExplorerPage:
    """The views of one run. While it learns, one is made only if a page has asked."""

    name = "explorer"

    def __init__(self) -> None:
        self._view: dict[str, Any] = {"edition": 0}
        self._asked = threading.Event()
        self._visited, self._end_seen = asyncio.Event(), asyncio.Event()
        self._tabs_changed = asyncio.Event()
        self._tabs = 0
        self._looked_at = self._stepped_at = self._next_chart = self._left_at = -math.inf
        self._pace = "auto"
        self._steps_shown = 0

    async def answer(self, message: str) -> object:
        """The newest view or, if the page has that, just its edition."""
        question, view = msgspec.json.decode(message, type=ExplorerQuestion), self._view
        self._looked_at, self._pace = time.monotonic(), question.pace
        self._asked.set()
        self._visited.set()
        if question.edition != view["edition"]:
            return view
        if view.get("stage", "learning") != "learning":
            self._end_seen.set()
        return {"edition": question.edition}

    def count_tabs(self, tabs: int) -> None:
        """Notes how many tabs are open."""
        self._tabs, self._left_at = tabs, time.monotonic()
        self._tabs_changed.set()

    def observe(self, run: Run) -> None:
        """Holds the run to the page's pace. It is called on the thread that learns."""
        now = time.monotonic()
        if now - self._looked_at > LAST_LOOK:
            return
        if self._asked.is_set() and now >= self._next_chart:
            self._asked.clear()
            self.publish(run, "learning")
            self._next_chart = now + (time.monotonic() - now) / CHART_SHARE
        self._steps_shown += 1
        due = self._stepped_at + step_seconds(self._pace, self._steps_shown)
        if (early := due - time.monotonic()) > 0:
            time.sleep(early)
        self._stepped_at = time.monotonic()

    def publish(self, run: Run, stage: Stage, reason: str = "") -> None:
        """Makes the view that the page gets from now on."""
        chart, world = run.chart(), run.world
        if isinstance(world, SensedWorld):
            facts = world.findings() | {"world": "sense"}
        else:
            facts = {"world": world.grid.plan.name, "rms_error": run.rms_error()}
        self._view = {
            **facts,
            "edition": self._view["edition"] + 1,
            "stage": stage,
            "reason": reason,
            "learner": run.learner_name,
            "trials": run.trials,
            "planned_trials": run.planned_trials,
            "steps": run.steps,
            "chart": vars(chart) | {"path": chart.path[-PATH_SHOWN:]},
        }

    @property
    def is_open(self) -> bool:
        """Whether a tab has the page, or may be reloading it."""
        return self._tabs > 0 or time.monotonic() - self._left_at < RELOAD_SECONDS

    async def until_visited(self) -> None:
        """Waits for the page's first question, though not for ever."""
        await _wait(self._visited, FIRST_LOOK)

    async def until_end_seen(self) -> None:
        """Gives a visible page the time to fetch the last view."""
        await _wait(self._end_seen, self._looked_at + LAST_LOOK - time.monotonic())

    async def until_closed(self) -> None:
        """Waits for as long as the page `is_open`."""
        while self.is_open:
            self._tabs_changed.clear()
            await _wait(self._tabs_changed, RELOAD_SECONDS)


@contextlib.asynccontextmanager
async def show_run(
    run: Run, port: int, on_ready: Callable[[str], None], on_linger: Callable[[], None]
) -> AsyncIterator[Observer]:
    """Serves the page while the block learns with this observer, and then while it is open.

    `on_ready` gets its address. `on_linger` is called if only the page is left to wait for.
    """
    page = ExplorerPage()
    async with serve_page(page, port, page.count_tabs) as url:

        async def linger(stage: Stage, reason: str = "") -> None:
            if page.is_open:
                page.publish(run, stage, reason)
                on_linger()
                with contextlib.suppress(asyncio.CancelledError):  # the run's outcome stands
                    await page.until_closed()

        on_ready(url)
        await page.until_visited()
        try:
            yield page.observe
        except asyncio.CancelledError:
            page.publish(run, "interrupted")
            await page.until_end_seen()
            raise
        except Exception as error:
            await linger("failed", str(error))
            raise
        await linger("finished" if run.finished else "cut")


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)

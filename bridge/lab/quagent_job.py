"""A Quagent learner's run from start to end, with the bot and the page that it needs."""

import contextlib
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from bridge.address import Address
from bridge.errors import BridgeError
from bridge.quagent.grid import OnProgress
from bridge.quagent.learning import SENSE, Observer, Run, Settings

if TYPE_CHECKING:
    from bridge.quagent.client import Quagent


class Reporter(Protocol):
    """What tells the user about a run."""

    def page_ready(self, url: str, seconds: float) -> None:
        """Learning waits for so many seconds for the page to be opened."""

    def progress(self, run: Run) -> AbstractContextManager[Observer]:
        """The run learns inside this block, with this observer."""

    def results(self, run: Run) -> None:
        """The run is over, perhaps because its host failed or the user interrupted it."""

    def page_lingers(self) -> None:
        """Only the open page is left to wait for."""


@dataclass(frozen=True)
class QuagentJob:
    """A world that is simulated, or walked by a bot on the running `host` or on an `engine`."""

    world: str
    settings: Settings
    host: Address | None = None
    engine: str | None = None
    level: str | None = None
    """For the world `sense` on an engine."""
    quake2: Path | None = None
    web: int | None = None
    """The port of a page that shows the run; 0 takes a free one."""

    def __post_init__(self) -> None:
        if self.host and self.engine:
            raise BridgeError(
                "--connect uses a running host and --engine starts one; give only one."
            )
        if self.level and (self.host or self.world != SENSE):
            raise BridgeError(
                "--map chooses the level of a host started for --world sense; a grid world is its "
                "own level, and with --connect the host has chosen, so leave it out."
            )

    @property
    def walked(self) -> bool:
        """Whether it takes a bot."""
        return bool(self.host or self.engine or self.world == SENSE)

    def learn(self, reporter: Reporter, on_progress: OnProgress | None = None) -> bool:
        """Does the run, and tells whether it ended before a signal to stop."""
        run = Run(self.world, self.settings, walked=self.walked, on_progress=on_progress)
        if self.walked or self.web is not None:
            from bridge.quagent.background import run_until_signal

            return run_until_signal(self._learn_on_loop(run, reporter))
        try:
            with reporter.progress(run) as observer:
                run.learn(observer)
        finally:
            reporter.results(run)
        return True

    async def _learn_on_loop(self, run: Run, reporter: Reporter) -> None:
        from bridge.quagent.background import learn_in_thread

        # The page opens once there is a bot, and stays after the results are out.
        async with contextlib.AsyncExitStack() as page, contextlib.AsyncExitStack() as stack:
            stack.callback(reporter.results, run)
            bot = await stack.enter_async_context(self._bot(run))
            observers = []
            if self.web is not None:
                from bridge.web.explorer import FIRST_LOOK, show_run

                def announce(url: str) -> None:
                    reporter.page_ready(url, FIRST_LOOK)

                showing = show_run(run, self.web, announce, reporter.page_lingers)
                observers.append(await page.enter_async_context(showing))
            observers.append(stack.enter_context(reporter.progress(run)))
            await learn_in_thread(run, bot, _all_of(observers))

    def _bot(self, run: Run) -> AbstractAsyncContextManager["Quagent | None"]:
        from bridge.quagent import background, client

        if self.host:
            return client.connect(*self.host)
        if self.walked:
            return background.private_bot(run, self.engine or "mock", self.level, self.quake2)
        return contextlib.nullcontext()


def _all_of(observers: list[Observer]) -> Observer:
    def observe(run: Run) -> None:
        for observer in observers:
            observer(run)

    return observe

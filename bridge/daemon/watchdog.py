"""What is done about a plug-in that hangs: it is named in the log, and cannot prevent a stop."""

import asyncio
import contextlib
import faulthandler
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import structlog

from bridge.loop import STOP_DEADLINE
from bridge.signals import termination_signals

log = structlog.get_logger()

STUCK_AFTER = 5.0
GRACE = 2.0
"""The seconds after the deadline in which a plug-in that can be interrupted has given way."""

_STANDARD_ERROR = 2


@contextlib.contextmanager
def reporting_hangs(controller: str) -> Iterator[None]:
    """Logs the stack of the running loop whenever that has been held up for some seconds."""
    loop, thread = asyncio.get_running_loop(), threading.get_ident()
    turned = threading.Event()
    turned.set()
    missed = 0

    def check() -> None:
        nonlocal missed
        missed = 0 if turned.is_set() else missed + 1
        if not missed:
            turned.clear()
            loop.call_soon_threadsafe(turned.set)
        elif missed == STUCK_AFTER:
            stack = "".join(traceback.format_stack(sys._current_frames()[thread]))
            event = f"the plug-in has not returned for {STUCK_AFTER:g} s; all sessions wait"
            log.error(event, controller=controller, stack=stack)

    with _each_second(check):
        yield


@contextlib.contextmanager
def guarding_the_process(controller: str) -> Iterator[None]:
    """Covers a hang in C, during which no Python code may run, not even a signal's handler.

    The interpreter's own fault handler then prints the stack, and passes a signal to stop on to a
    small process, which kills this one unless the block has been left by the deadline.
    """
    with contextlib.ExitStack() as stack:
        stack.callback(faulthandler.cancel_dump_traceback_later)
        stack.enter_context(
            _each_second(
                lambda: faulthandler.dump_traceback_later(STUCK_AFTER + 1, file=_STANDARD_ERROR)
            )
        )
        if sys.platform != "win32":
            last_words = f"tickbridge: Killed at the deadline, as {controller} did not return."
            script = Path(__file__).with_name("deadline.py")
            arguments = script, os.getpid(), STOP_DEADLINE + GRACE, last_words
            killer = subprocess.Popen(
                [sys.executable, "-I", "-S", *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # out of the reach of Ctrl+C
            )
            stack.enter_context(killer)
            assert killer.stdin is not None
            for number in signal.SIGINT, *termination_signals():
                faulthandler.register(number, killer.stdin, all_threads=False, chain=True)
                stack.callback(faulthandler.unregister, number)
        yield


@contextlib.contextmanager
def _each_second(chore: Callable[[], None]) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        chore()
        while not done.wait(1):
            chore()

    thread = threading.Thread(target=repeat, name="watchdog", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()

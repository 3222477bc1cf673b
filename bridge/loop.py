"""The event loop that every server of ours runs on."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from bridge.signals import termination_signals
from quake2_quagent.accepting import keep_accepting

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

T = TypeVar("T")

STOP_DEADLINE = 10.0


def run(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, on uvloop where that exists."""
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        keep_accepting(runner.get_loop())

        def leave(number: int, _frame: object) -> None:
            # Between callbacks: raised inside one, it would pass for a broken connection.
            runner.get_loop().call_soon_threadsafe(sys.exit, 128 + number)

        in_charge = threading.current_thread() is threading.main_thread()
        with _handling(termination_signals() if in_charge else [], leave):
            return runner.run(main)


@contextlib.contextmanager
def _handling(
    numbers: list[signal.Signals], handler: Callable[[int, object], None]
) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, restored in previous.items():
            signal.signal(number, restored)


@contextlib.contextmanager
def in_background(manager: contextlib.AbstractAsyncContextManager[T]) -> Iterator[T]:
    """Enters `manager` on a thread and loop of its own, and leaves it with the block."""
    entered: Future[T] = Future()
    leave: Future[None] = Future()
    left: Future[None] = Future()

    async def main() -> None:
        try:
            async with manager as value:
                entered.set_result(value)
                await asyncio.wrap_future(leave)
        except BaseException as error:
            (left if entered.done() else entered).set_exception(error)

    thread = threading.Thread(target=lambda: run(main()), name="server", daemon=True)
    thread.start()
    value = entered.result()
    try:
        yield value
    finally:
        leave.set_result(None)
        thread.join()
    if left.done():
        left.result()  # raises what went wrong in leaving


def _interrupt_until(stopped: threading.Event) -> None:
    while not stopped.wait(STOP_DEADLINE):
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:  # to the process, so that it also ends a sleep of the main thread's
            os.kill(os.getpid(), signal.SIGINT)


@contextlib.contextmanager
def stop_on_signal() -> Iterator[asyncio.Event]:
    """Gives an event that a signal to stop sets, so that a server can wind down in order.

    A plug-in that is stuck would never let the loop see it, so a second Ctrl+C or the deadline
    raises KeyboardInterrupt in whatever is running, unless the loop has turned meanwhile: then it
    is only saving.
    """
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    stopped, turned = threading.Event(), threading.Event()
    deadline = threading.Thread(target=_interrupt_until, args=[stopped], daemon=True)

    def handle(number: int, _frame: object) -> None:
        if deadline.ident is None:
            deadline.start()
            loop.call_soon_threadsafe(stop.set)
        elif number == signal.SIGINT and not turned.is_set():
            raise KeyboardInterrupt
        turned.clear()
        loop.call_soon_threadsafe(turned.set)

    try:
        with _handling([signal.SIGINT, *termination_signals()], handle):
            yield stop
    finally:
        stopped.set()

"""The event loop that every server of ours runs on."""

import asyncio
import contextlib
import signal
import sys
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

T = TypeVar("T")


def run(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, on uvloop where that exists."""
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        return runner.run(main)


@contextlib.contextmanager
def in_background(manager: contextlib.AbstractAsyncContextManager[T]) -> Iterator[T]:
    """Enters `manager` on a thread and loop of its own, and leaves it with the block."""
    entered: Future[T] = Future()
    leave: Future[None] = Future()

    async def main() -> None:
        try:
            async with manager as value:
                entered.set_result(value)
                await asyncio.wrap_future(leave)
        except BaseException as error:
            if entered.done():
                raise
            entered.set_exception(error)

    thread = threading.Thread(target=lambda: run(main()), name="server", daemon=True)
    thread.start()
    value = entered.result()
    try:
        yield value
    finally:
        leave.set_result(None)
        thread.join()


@contextlib.contextmanager
def stop_on_signal() -> Iterator[asyncio.Event]:
    """Gives an event that SIGINT and SIGTERM set, so that a server can wind down in order."""
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()
    previous = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

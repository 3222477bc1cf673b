"""Runs a server beside a caller that blocks."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import TypeVar

from bridge import loop

T = TypeVar("T")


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
        except Exception as error:
            if entered.done():
                raise
            entered.set_exception(error)

    thread = threading.Thread(target=lambda: loop.run(main()), name="server", daemon=True)
    thread.start()
    value = entered.result()
    try:
        yield value
    finally:
        leave.set_result(None)
        thread.join()

"""Keeps a server's port open on Windows when a client resets before it is accepted."""

import asyncio
import contextlib
import functools
import socket
from collections.abc import Iterator
from typing import Any

RETRY_SECONDS = 0.001


def keep_accepting(loop: asyncio.AbstractEventLoop) -> None:
    """Has this loop try again after a failed accept, as loops do on other systems.

    CPython's loop for Windows closes the listening socket instead, and has no public hook there.
    """
    if proactor := getattr(loop, "_proactor", None):
        accept = functools.partial(type(proactor).accept, proactor)
        proactor.accept = lambda listener: loop.create_task(_next_client(accept, listener))


async def _next_client(accept: Any, listener: socket.socket) -> Any:
    while True:
        try:
            with _unlogged_tasks():  # CPython starts one that would log each failure
                attempt = accept(listener)
            return await attempt
        except OSError:
            if listener.fileno() == -1:
                raise
        await asyncio.sleep(RETRY_SECONDS)


@contextlib.contextmanager
def _unlogged_tasks() -> Iterator[None]:
    def make(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> Any:
        task = asyncio.Task(coroutine, loop=loop, **options)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    loop = asyncio.get_running_loop()
    usual = loop.get_task_factory()
    loop.set_task_factory(make)
    try:
        yield
    finally:
        loop.set_task_factory(usual)

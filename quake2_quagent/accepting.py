"""Keeps a server's port open on Windows when a client resets before it is accepted."""

import asyncio
import functools
import inspect
import socket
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
        attempt = None
        try:
            return await (attempt := accept(listener))
        except OSError:
            if listener.fileno() == -1:
                raise
            if attempt:
                _dismiss_watcher(attempt)
        await asyncio.sleep(RETRY_SECONDS)


def _dismiss_watcher(attempt: "asyncio.Future[Any]") -> None:
    """A task of CPython's awaits each attempt. Cancelled, it frees the socket and logs nothing."""
    for task in asyncio.all_tasks():
        waiting: Any = task.get_coro()
        if inspect.getcoroutinelocals(waiting).get("future") is attempt:
            task.cancel()

"""The signals on which a command winds down in order, or at once."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator


def termination_signals() -> list[signal.Signals]:
    """SIGBREAK is Ctrl+Break. SIGHUP comes when the terminal closes, but not under nohup."""
    if sys.platform == "win32":
        return [signal.SIGTERM, signal.SIGBREAK]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        return [signal.SIGTERM, signal.SIGHUP]
    return [signal.SIGTERM]


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Holds Ctrl+C or a termination back until the block ends, and lists it meanwhile.

    A second one gets through at once.
    """
    received: list[int] = []
    numbers = [signal.SIGINT, *termination_signals()]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    handlers = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def note(number: int, _frame: object) -> None:
        received.append(number)
        restore()

    for number in handlers:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
    if received:
        signal.raise_signal(received[0])


@contextlib.contextmanager
def nothing_to_wind_down() -> Iterator[None]:
    """Has Ctrl+C end the process at once. Imports and the compiler make a traceback of it."""
    previous = signal.getsignal(signal.SIGINT)
    if previous is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)

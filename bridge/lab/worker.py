"""A child process that calls functions for us, and never outlives us.

multiprocessing's pools would not do: when one of their workers dies, they lose its task or fail
all the others, and when their parent is killed, their workers stay.
"""

import _thread
import contextlib
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO, TypeVar

from bridge.errors import BridgeError

T = TypeVar("T")

GRACE_SECONDS = 5
"""For a worker to stop its engine."""

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class Worker:
    """Our end. Calls are made one after another."""

    def __init__(self) -> None:
        # In a group of its own, so that Ctrl+C reaches us alone; and with -P, so that a user's
        # controllers.py in the working folder does not hide our package.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **_ONE_THREAD,
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            },
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._courier = ThreadPoolExecutor(1, "worker")
        self.started: Future[Any] = self._courier.submit(self._exchange, _warm_up, ())
        self.latest = self.started

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def used(self) -> bool:
        return self.latest is not self.started

    def call(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        self.latest = self._courier.submit(self._exchange, function, arguments)
        return self.latest

    def dismiss(self) -> None:
        """Tells it to stop, without waiting."""
        if not self.used or self.latest.done():
            self._process.kill()  # it has no engine to stop
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def stop(self) -> None:
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # whatever a plug-in has started
        self._process.kill()
        self._courier.shutdown()
        self._process.wait()
        assert self._process.stdout
        self._process.stdout.close()

    def _exchange(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        request = pickle.dumps((function, arguments))
        try:
            pickle.dump(request, requests)
            requests.flush()
            result, error = pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            code = self._process.wait(GRACE_SECONDS)
            how = f"signal {-code}" if code < 0 else f"status {code}"
            raise BridgeError(f"The worker process died ({how}).") from None
        if error:
            raise error
        return result


def _warm_up() -> None:
    from bridge import logs
    from bridge.arena.experiment import Experiment
    from bridge.lab.executor import attempt
    from bridge.lab.job import Job
    from controllers import Spec

    logs.configure(level=logging.WARNING)
    attempt(Job("mock", Experiment("warm-up", duration=1), Spec("idle")), [0])


def _listen(pipe: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, even by SIGKILL."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(pipe))
    if sys.platform == "win32":
        _thread.interrupt_main()
        requests.put(b"")  # there, a wait cannot be interrupted
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def _serve() -> None:
    # Plug-ins may print or read, so the pipes move out of their way.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    while request := requests.get():
        function, arguments = pickle.loads(request)
        try:
            reply = pickle.dumps((function(*arguments), None))
        except Exception as error:
            reply = pickle.dumps((None, error))
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
    os._exit(0)  # without waiting for any thread that a plug-in has left

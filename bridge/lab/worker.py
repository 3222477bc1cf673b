"""A child process that calls functions for us, and never outlives us.

Pools built on multiprocessing, pebble's among them, would not do. Their workers run a script's
`__main__` again, stay when their parent is killed during a call, and cannot be started by a Dask
worker, which is a daemon process. Pebble also waits for ever on a worker that exits with status 0.
"""

import _thread
import contextlib
import logging
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, BinaryIO

from bridge.errors import BridgeError

POLL_SECONDS = 0.25
GRACE_SECONDS = 5
"""For a worker to stop its engine."""

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class WorkerDiedError(BridgeError):
    """A worker has ended in the middle of a call."""


class StalledError(BridgeError):
    """A call has outlasted its timeout, the one argument, and its worker has been ended."""

    def __str__(self) -> str:
        return f"The run had not ended after {self.args[0]:g} s; --timeout allows more."


class Worker:
    """Our end. Calls are made one after another."""

    def __init__(self) -> None:
        # In a group of its own, so that Ctrl+C reaches us alone; and with -P, so that a user's
        # controllers.py in the working folder does not hide our package.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ONE_THREAD, **os.environ, "PYTHONPATH": os.pathsep.join(_import_path())},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._ended = False
        self._courier = ThreadPoolExecutor(1, "worker")
        self._pipes = ThreadPoolExecutor(1, "pipes")
        self.started: Future[Any] = self.call(pickle.dumps(_warm_up))

    @property
    def alive(self) -> bool:
        """Whether the process is still there."""
        return self._process.poll() is None

    @property
    def used(self) -> bool:
        """Whether it has been given any call."""
        return self.latest is not self.started

    def call(self, function: bytes, timeout: float = math.inf) -> Future[Any]:
        """Has a pickled function called. The timeout counts from when the worker is ready."""
        self.latest: Future[Any] = self._courier.submit(self._await_reply, function, timeout)
        return self.latest

    def dismiss(self) -> None:
        """Tells it to stop, without waiting."""
        if not self.used or self.latest.done():
            self._process.kill()  # it has no engine to stop
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def stop(self) -> None:
        """Ends it, and all that it has started."""
        self._end_process()
        self._courier.shutdown()
        self._pipes.shutdown()
        assert self._process.stdout
        self._process.stdout.close()

    def _end_process(self) -> None:
        if self._ended:
            return  # its id may be another's by now
        self.dismiss()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)  # whatever a plug-in has started
        self._process.kill()
        self._process.wait()
        self._ended = True

    def _await_reply(self, function: bytes, timeout: float) -> Any:
        reply, waited = self._pipes.submit(self._exchange, function), 0.0
        # Counted in slices, as the time for which this program was suspended is no run's fault.
        while not wait([reply], POLL_SECONDS).done:
            if (waited := waited + POLL_SECONDS) >= timeout:
                self._end_process()
                raise StalledError(timeout)
        return reply.result()

    def _exchange(self, function: bytes) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        try:
            pickle.dump(function, requests)
            requests.flush()
            result, error = pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            code = self._process.wait(GRACE_SECONDS)
            self._end_process()
            how = f"signal {-code}" if code < 0 else f"status {code}"
            raise WorkerDiedError(f"The worker process died ({how}).") from None
        if error:
            raise error
        return result


def _import_path() -> list[str]:
    """Ours, with a notebook's "" for the working folder last, where it can hide nothing."""
    return [folder or str(Path.cwd()) for folder in sorted(sys.path, key=lambda f: not f)]


def _warm_up() -> None:
    from bridge import logs
    from bridge.arena.experiment import Experiment
    from bridge.lab.executor import attempt
    from bridge.lab.job import Job
    from controllers import Spec

    logs.configure(level=logging.WARNING)
    attempt([0], Job("mock", Experiment("warm-up", duration=1), Spec("idle")))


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
        try:
            reply = pickle.dumps((pickle.loads(request)(), None))
        except Exception as error:
            reply = pickle.dumps((None, error))
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
    os._exit(0)  # without waiting for any thread that a plug-in has left

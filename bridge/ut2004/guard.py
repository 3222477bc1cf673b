"""Ends a server and removes its files if the launcher is killed before it can do so itself.

The guard is this file, run as a program. It waits on a pipe, which closes however we end.
"""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def guarded(pid: int, *files: Path) -> Iterator[None]:
    """If we are killed within the block, that process is ended and those files are removed."""
    # Away from our terminal and process group, so that what ends us does not end it.
    guard = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, str(pid), *files],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        yield
    finally:
        guard.communicate(b"\n")


def _watch(pid: str, *files: str) -> None:
    if os.read(0, 1):  # dismissed
        return
    with contextlib.suppress(OSError):
        os.kill(int(pid), getattr(signal, "SIGKILL", signal.SIGTERM))
    for file in files:
        with contextlib.suppress(OSError):
            Path(file).unlink()


if __name__ == "__main__":
    _watch(*sys.argv[1:])

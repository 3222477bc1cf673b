"""Helpers for tests that use the product as a user does."""

import contextlib
import os
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

from controllers.loading.catalogue import BUILT_INS, FIGHTERS

ROOT = Path(__file__).parent.parent
TICKBRIDGE = str(Path(sysconfig.get_path("scripts")) / "tickbridge")
DODGERS = [name for name in BUILT_INS if name not in FIGHTERS]
"""The built-in controllers that can play dodge."""


def require(present, what):
    """Skips on a user's machine where a system program is missing; fails in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def tickbridge(*arguments, check=True, **options):
    """Runs the command to its end."""
    done = subprocess.run(
        [TICKBRIDGE, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def refusal(*arguments, **options):
    """Runs a command that must fail without a traceback, and returns its message."""
    done = tickbridge(*arguments, check=False, **options)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


@contextlib.contextmanager
def running(*arguments, **options):
    """Starts the command in the background and ends it afterwards."""
    command = [TICKBRIDGE, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


@contextlib.contextmanager
def listening(*arguments, port=0, **options):
    """Starts a server command, and gives its process and port once it is ready."""
    with running(*arguments, "--port", port, **options) as process:
        line = process.stdout.readline()
        assert line.startswith("listening on 127.0.0.1:"), line
        yield process, int(line.rpartition(":")[2])

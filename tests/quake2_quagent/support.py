"""Helpers for tests that need the real engine."""

from pathlib import Path

from quake2_quagent.engine.install import build_shim, find_engine
from quake2_quagent.errors import Quake2Error
from tests.support import require


def require_quake2():
    try:
        find_engine()
        build_shim()
    except Quake2Error as error:
        require(False, f"Quake II: {error}")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False

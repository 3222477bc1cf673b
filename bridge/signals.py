"""The signals, besides Ctrl+C, on which a command winds down in order."""

import signal
import sys


def termination_signals() -> list[signal.Signals]:
    """SIGHUP comes when the terminal closes, and is left alone under nohup."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        return [signal.SIGTERM, signal.SIGHUP]
    return [signal.SIGTERM]

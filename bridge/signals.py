"""The signals, besides Ctrl+C, on which a command winds down in order."""

import signal
import sys


def termination_signals() -> list[signal.Signals]:
    """SIGBREAK is Ctrl+Break. SIGHUP comes when the terminal closes, but not under nohup."""
    if sys.platform == "win32":
        return [signal.SIGTERM, signal.SIGBREAK]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        return [signal.SIGTERM, signal.SIGHUP]
    return [signal.SIGTERM]

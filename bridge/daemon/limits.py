"""What one daemon takes on. The defaults lie well above real use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The most that a daemon admits, keeps and waits for."""

    line: int = 65536
    """Bytes. A vector session gets 32 more for each number that it has to send."""
    sessions: int = 2000
    agents: int = 20_000
    """In all sessions together. An agent counts once for every 128 of its inputs and actions."""
    hello_seconds: float = 10.0
    idle_seconds: float = 600.0
    unsent: int = 262_144
    """Bytes of replies that the engine has not read, beyond what the system buffers."""
    saved: int = 2000
    """Unnamed sessions on disk: this many that have finished, and as many that have not."""
    state_mb: int = 300
    """Megabytes of all connected sessions together, every one of which is written at each save."""

"""How a daemon is set up."""

from dataclasses import dataclass, field
from pathlib import Path

from bridge.address import LOOPBACK, is_loopback
from bridge.daemon.codec import CODECS
from bridge.daemon.limits import Limits
from bridge.errors import BridgeError
from controllers import Spec


@dataclass(frozen=True)
class Settings:
    """The options of `serve`. Nothing is saved unless a place is given for it."""

    controller: Spec | None = None
    """None leaves a brain or saved session its own, and gives the rest their problem's default."""
    actions: int | None = None
    """How many a learner gets, where the hello does not say."""
    seed: int = 0
    """Decides the seed of each session whose hello gives none."""
    host: str = LOOPBACK
    port: int = 0
    token: str | None = field(default=None, repr=False)
    state: Path | None = None
    brain: Path | None = None
    frozen: bool = False
    record: Path | None = None
    limits: Limits = field(default=Limits())
    codecs: tuple[str, ...] = CODECS

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise BridgeError(
                f"Listening on {self.host!r} needs a token; "
                "set TICKBRIDGE_TOKEN or give --token-file."
            )

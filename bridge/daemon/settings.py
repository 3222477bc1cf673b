"""How a daemon is set up."""

from dataclasses import dataclass, field
from pathlib import Path

from bridge.address import LOOPBACK, is_loopback
from bridge.daemon.limits import Limits
from bridge.dodge.task import BASIC_ACTIONS
from bridge.errors import BridgeError
from controllers import Spec
from controllers.loading.spec import DEFAULT


@dataclass(frozen=True)
class Settings:
    controller: Spec = field(default=Spec(DEFAULT))
    actions: int = BASIC_ACTIONS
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

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise BridgeError(
                f"Listening on {self.host!r} needs a token; "
                "set TICKBRIDGE_TOKEN or give --token-file."
            )

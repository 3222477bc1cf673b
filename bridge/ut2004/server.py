"""Runs one experiment on a UT2004 dedicated server."""

import contextlib
import re
import secrets
import socket
from collections.abc import Callable, Iterator
from pathlib import Path

import structlog

from bridge.address import LOOPBACK, Address, is_loopback
from bridge.arena.experiment import Experiment
from bridge.errors import BridgeError
from bridge.protocol.engine_side import read_reply
from bridge.protocol.messages import Result
from bridge.ut2004 import config, ucc
from bridge.ut2004.folder import Folder
from bridge.ut2004.package import PACKAGE
from bridge.ut2004.relay import Relay

log = structlog.get_logger()

SILENCE = 120.0
"""The seconds to wait for a line of OPDMGame's, which writes one every 20."""
MIN_SPEED, MAX_SPEED = 0.1, 80.0
"""The game lowers the speed further, so that a frame is shorter than the controller's period."""

_DIAGNOSE = "to find out why, run: tickbridge ut2004 selftest"
_ANNOUNCEMENT = re.compile(rf"(?:ScriptLog: )?{PACKAGE} (\w+): (.*)")


def run_server(
    folder: Path | None,
    experiment: Experiment,
    address: Address,
    *,
    seed: int | None,
    session: str | None,
    token: str | None,
    speed: float,
    human: bool = False,
    on_ready: Callable[[str], None] | None = None,
    patience: float = 60.0,
) -> Result:
    """Plays against the daemon at `address`. `on_ready` is told how a human can join."""
    if not MIN_SPEED <= speed <= MAX_SPEED:
        raise BridgeError(f"--speed must be from {MIN_SPEED:g} to {MAX_SPEED:g}, not {speed:g}.")
    game = Folder.open(folder)
    game.check_ready()
    parameters = {
        **config.experiment_parameters(experiment),
        **config.link_parameters(address, seed, session, token),
        "Timeout": patience,
        "Speedup": speed,
        "bHuman": human,
    }
    # multihome binds the link to the daemon as well, so it must be left out for a remote one.
    # A password then keeps strangers from joining.
    password = "" if is_loopback(address.host) else secrets.token_hex(8)
    port = free_port()

    def ready() -> None:
        place = f"{LOOPBACK}:{port}" + (password and f"?password={password}")
        role = "attack" if human else "watch"
        advice = f"To {role}, start UT2004, press ~ for the console and type: open {place}"
        (on_ready or log.info)(advice)

    with contextlib.closing(Relay(address, token)) as relay:
        parameters["Secret"] = relay.caller.secret
        with serving(game, "OPDMGame", parameters, port, password) as server:
            return _follow(server, relay, ready)


def free_port() -> int:
    """A UDP port at which players can join."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def serving(
    game: Folder, game_type: str, parameters: config.Parameters, port: int, password: str = ""
) -> Iterator[ucc.Ucc]:
    """A private server of one of the package's game types. With no password, it is on loopback."""
    ini = game.read_ini()
    config.configure(ini, parameters, password)
    url = f"{game.map_name()}?Game={PACKAGE}.{game_type}"
    interface = [] if password else [f"-multihome={LOOPBACK}"]
    with ucc.running(game, ["server", url, f"-port={port}", "-lanplay", *interface], ini) as server:
        yield server


def announcement(line: str) -> tuple[str, str] | None:
    """The kind and the text of a line that the package has logged for us, if this is one."""
    found = _ANNOUNCEMENT.fullmatch(line)
    return (found[1], found[2]) if found else None


def _follow(server: ucc.Ucc, relay: Relay, ready: Callable[[], None]) -> Result:
    """Acts on what OPDMGame announces, until it has finished or failed."""
    stage, has_listened, why = "while loading the map and the package", False, ""
    try:
        for kind, text in filter(None, map(announcement, server.lines(SILENCE))):
            match kind:
                case "ready":
                    stage = "during the experiment"
                    ready()
                case "note":
                    log.warning(text)
                case "unlinked":
                    why = text
                case "listening":
                    if not has_listened:
                        log.warning(
                            f"UT2004 could not connect to the daemon ({why}), so it listens for "
                            "the launcher, which relays. Its port may be open on every interface, "
                            "but it answers only to a one-time secret."
                        )
                    has_listened = True
                    relay.connect(int(text))
                case "failed":
                    raise server.failure(f"{relay.trouble} {text}".strip())
                case "finished" if isinstance(result := read_reply(text.encode()), Result):
                    return result
            server.allow(SILENCE)
    except TimeoutError:
        raise server.failure(f"UT2004 stalled for {SILENCE:g} s {stage}; {_DIAGNOSE}") from None
    raise server.failure(f"UT2004 stopped {stage}; {_DIAGNOSE}")

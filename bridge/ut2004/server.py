"""Runs one experiment on a UT2004 dedicated server."""

import collections
import contextlib
import queue
import re
import secrets
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import structlog

from bridge.address import LOOPBACK, Address, is_loopback
from bridge.arena.experiment import Experiment
from bridge.errors import BridgeError
from bridge.logs import printable
from bridge.protocol.engine_side import read_reply
from bridge.protocol.messages import Result
from bridge.ut2004 import config
from bridge.ut2004.folder import PACKAGE, UCC_FLAGS, Folder
from bridge.ut2004.guard import guarded

log = structlog.get_logger()

SILENCE = 120.0
"""The seconds to wait for a line of OPDMGame's, which writes one every 20."""
EXIT_SECONDS = 5.0
LOG_LINES = 20
FAILED_LOG = f"{PACKAGE}-failed.log"
MIN_SPEED, MAX_SPEED = 0.1, 80.0
"""The game lowers the speed further, to 80 times the controller's period."""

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
    local = is_loopback(address.host)
    password = "" if local else secrets.token_hex(8)
    ini, port = game.read_ini(), _free_port()
    config.configure(ini, parameters, password)

    def ready() -> None:
        place = f"{LOOPBACK}:{port}" + (password and f"?password={password}")
        role = "attack" if human else "watch"
        advice = f"To {role}, start UT2004, press ~ for the console and type: open {place}"
        (on_ready or log.info)(advice)

    with _private_file(game.system, bytes(ini)) as ini_path:
        command = [
            str(game.ucc),
            "server",
            f"{game.map_name()}?Game={PACKAGE}.OPDMGame",
            # Bare file names, because Unreal cuts its command line at spaces.
            f"-ini={ini_path.name}",
            f"-log={ini_path.stem}.log",
            f"-port={port}",
            "-lanplay",
            *([f"-multihome={LOOPBACK}"] if local else []),
            *UCC_FLAGS,
        ]
        with _started(command, ini_path) as lines:
            return _follow(lines, ready)


def _free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def _private_file(directory: Path, data: bytes) -> Iterator[Path]:
    """An ini file for this run alone, which other users cannot read.

    The log of the same name goes with it, unless the run fails.
    """
    try:
        with tempfile.NamedTemporaryFile(
            dir=directory, prefix=f"{PACKAGE}_", suffix=".ini", delete=False
        ) as file:
            file.write(data)
    except PermissionError:
        raise BridgeError(
            f"Cannot write the server's ini file in {directory}; make that folder writable."
        ) from None
    path = Path(file.name)
    try:
        yield path
    except BridgeError:
        with contextlib.suppress(OSError):
            path.with_suffix(".log").replace(directory / FAILED_LOG)
        raise
    finally:
        path.unlink(missing_ok=True)
        path.with_suffix(".log").unlink(missing_ok=True)


@contextlib.contextmanager
def _started(command: list[str], ini: Path) -> Iterator[queue.SimpleQueue[str | None]]:
    """Gives the server's lines of output, then None. It is gone when the block is left."""
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def read(output: Iterable[str]) -> None:
        for line in output:
            lines.put(line.strip())
        lines.put(None)

    try:
        process = subprocess.Popen(
            command,
            cwd=ini.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise BridgeError(
            f"{command[0]} does not start ({error.strerror}); "
            "on Linux, it may lack the 32-bit system libraries."
        ) from error
    reader = threading.Thread(target=read, args=[process.stdout], daemon=True)
    with contextlib.ExitStack() as guard:  # which stays until the server is gone
        try:
            reader.start()
            guard.enter_context(guarded(process.pid, ini, ini.with_suffix(".log")))
            yield lines
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_SECONDS)
            process.kill()
            process.wait()
            reader.join(EXIT_SECONDS)
            if process.stdout and not reader.is_alive():
                process.stdout.close()


def _follow(lines: queue.SimpleQueue[str | None], ready: Callable[[], None]) -> Result:
    """Acts on what OPDMGame announces, until it has finished or failed."""
    recent: collections.deque[str] = collections.deque(maxlen=LOG_LINES)
    stage, deadline = "while loading the map and the package", time.monotonic() + SILENCE

    def failure(sentence: str) -> BridgeError:
        return BridgeError("\n  ".join(map(printable, [f"{sentence} The server's log:", *recent])))

    while True:
        if time.monotonic() > deadline:
            raise failure(f"UT2004 stalled for {SILENCE:g} s {stage}.")
        try:
            line = lines.get(timeout=0.5)  # short, since Ctrl+C cannot break this wait on Windows
        except queue.Empty:
            continue
        if line is None:
            raise failure(f"UT2004 stopped {stage}.")
        recent.append(line)
        if not (announcement := _ANNOUNCEMENT.fullmatch(line)):
            continue
        deadline = time.monotonic() + SILENCE
        match announcement.groups():
            case "ready", _:
                stage = "during the experiment"
                ready()
            case "note", text:
                log.warning(text)
            case "failed", text:
                raise failure(text)
            case "finished", text if isinstance(result := read_reply(text.encode()), Result):
                return result

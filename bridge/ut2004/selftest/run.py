"""Compiles the package, runs OPSelfTest on a server, and gathers the findings."""

import collections
import platform
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import psutil

from bridge.address import LOOPBACK
from bridge.arena.experiment import NAMED
from bridge.errors import BridgeError
from bridge.logs import printable
from bridge.storage.files import write_atomically
from bridge.ut2004 import config, install, server, ucc
from bridge.ut2004.folder import Folder
from bridge.ut2004.selftest import links, physics
from bridge.ut2004.selftest.report import Finding, Measurements, Outcome, SelfTestReport

LABEL = "selftest"
MAX_LINES = 200
"""Of each of the report's logs."""

# The owner's ini may hold parameters for a server that is started by hand.
_IN_PLACE_OF_THE_OWNERS: config.Parameters = {
    "Experiment": LABEL,
    "bHuman": False,
    "Speedup": 1,
    "Token": "",
    "Secret": "",
}
_SCRIPT_WARNING = re.compile(r"Accessed (None|array|null)|assign.* through None", re.IGNORECASE)


def _last_lines() -> collections.deque[str]:
    return collections.deque(maxlen=MAX_LINES)


@dataclass
class _Sightings:
    """What the launcher saw of the server."""

    measured: Measurements = field(default_factory=dict)
    arrivals: dict[str, float] = field(default_factory=dict)
    """When each measurement was read."""
    ports: list[tuple[str, int]] | None = None
    """Where the server's sockets were bound, if the system tells."""
    warnings: collections.Counter[str] = field(default_factory=collections.Counter)
    log: collections.deque[str] = field(default_factory=_last_lines)
    failure: str = ""


def selftest(path: Path | None, out: Path, *, link: bool, say: Callable[[str], None]) -> bool:
    """Writes the report to `out`, however far the game gets. Returns whether all is as assumed."""
    game = Folder.open(path)
    if out.is_dir() or not out.parent.is_dir():
        raise BridgeError(f"Cannot write a report to {out}; name a file in a folder that exists.")
    report = SelfTestReport(
        [
            f"tickbridge {version('tickbridge')}: self-test of UT2004",
            f"Build: {game.build_label()}",
            f"System: {platform.platform()}, Python {platform.python_version()}",
        ]
    )
    say("Compiling the package ...")
    _compile(game, report)
    if game.is_compiled:
        say("Measuring the game, for about half a minute ...")
        if link:
            say(
                "The game will listen on a TCP port for a moment, perhaps on every interface. "
                "It answers only to a one-time secret."
            )
        _measure(game, report, link)
    write_atomically(out, report.text(game).encode())
    for line in "", *map(str, report.findings), "", f"The report is {out}.":
        say(printable(line))
    return report.passed


def _compile(game: Folder, report: SelfTestReport) -> None:
    output = _last_lines()
    failure = ""
    try:
        report.heading.append(f"Program: {game.ucc()}")
        install.copy_sources(game, lambda _: None)
        install.compile_package(game, output.append)
    except BridgeError as error:
        failure = str(error).partition("\n")[0]  # the rest is the output
    report.findings.append(Finding.of(not failure, "ucc compiles the package", failure))
    report.logs["The compiler's output"] = list(output)


def _measure(game: Folder, report: SelfTestReport, link: bool) -> None:
    seen, port, responder, why_not = _Sightings(), server.free_port(), None, ""
    parameters = config.experiment_parameters(NAMED["direct"]) | _IN_PLACE_OF_THE_OWNERS
    if link:
        try:
            responder = links.Responder()
            parameters |= responder.parameters()
        except OSError as error:
            why_not = f"the launcher gets no socket: {error.strerror}"
    try:
        with server.serving(game, "OPSelfTest", parameters, port) as running:
            _follow(running, seen, responder)
    except BridgeError as error:
        seen.failure = str(error)
    finally:
        if responder:
            responder.close()
    report.heading.append(f"Engine version: {seen.measured.get('version', 'unknown')}")
    report.findings += [*_server_findings(seen, port), *physics.findings(seen.measured)]
    untested = [Finding(Outcome.UNTESTED, subject, why_not) for subject in links.WAYS.values()]
    report.findings += responder.findings(seen.measured) if responder else untested
    count = seen.warnings.total()
    if count or seen.measured:
        subject = 'No "Accessed None" or the like'
        report.findings.append(Finding.of(not count, subject, f"{count} seen"))
    report.logs["Script warnings"] = [
        f"{times} times: {line}" for line, times in seen.warnings.most_common(MAX_LINES)
    ]
    report.logs["The server's output"] = list(seen.log)


def _follow(running: ucc.Ucc, seen: _Sightings, responder: links.Responder | None) -> None:
    try:
        for line in running.lines(server.SILENCE):
            match server.announcement(line):
                case "measured", text:
                    key, _, value = text.partition("=")
                    seen.measured[key], seen.arrivals[key] = value, time.monotonic()
                    running.allow(server.SILENCE)
                    if key == "version":
                        seen.ports = _bound_ports(running.process.pid)
                case "listening", text if responder:
                    responder.call(int(text))
                case "failed", text:
                    raise BridgeError(text)
                case "finished", _:
                    return
                case _ if _SCRIPT_WARNING.search(line):
                    seen.warnings[line] += 1
                case _:
                    seen.log.append(line)
    except TimeoutError:
        raise BridgeError(f"It announced nothing for {server.SILENCE:g} s.") from None
    raise BridgeError("It stopped early; see its output in the report.")


def _bound_ports(pid: int) -> list[tuple[str, int]] | None:
    try:
        process = psutil.Process(pid)
        family = [process, *process.children(recursive=True)]  # ucc may be a script that starts it
        sockets = [each.laddr for one in family for each in one.net_connections("udp4")]
        # A server has a socket, so a system that shows none, such as Wine, does not tell.
        return [(place.ip, place.port) for place in sockets if place] or None
    except (psutil.Error, OSError):
        return None


def _server_findings(seen: _Sightings, port: int) -> Iterator[Finding]:
    measured = seen.measured
    yield Finding.of(not seen.failure, "The server runs the self-test to its end", seen.failure)
    if "arena" not in measured:
        return
    yield Finding.of(measured["label"] == LABEL, "It reads the launcher's ini file")
    subject = "It takes its port, on loopback only"
    if seen.ports is None:
        yield Finding(Outcome.UNTESTED, subject)
    else:
        private = (LOOPBACK, port) in seen.ports and all(ip == LOOPBACK for ip, _ in seen.ports)
        places = (f"{ip if ip in (LOOPBACK, '0.0.0.0') else 'other'}:{n}" for ip, n in seen.ports)
        yield Finding.of(private, subject, ", ".join(places))
    yield Finding.of(not measured["arena"], "The map has room for the floor", measured["arena"])
    if "seconds" not in measured:
        return
    seconds = float(measured["seconds"])
    spread = seen.arrivals["seconds"] - seen.arrivals["version"]
    yield Finding.of(
        spread > seconds / 4,
        "It prints its log at once",
        f"{seconds:.1f} s of play arrived over {spread:.1f} s",
    )
    rate = float(measured["frames"]) / seconds
    outcome = Outcome.OK if rate >= config.TICK_RATE / 2 else Outcome.DIFFERS
    yield Finding(outcome, "Frame rate", f"{rate:.0f} a second, of {config.TICK_RATE} asked for")

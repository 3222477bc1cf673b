"""The ini file that one run of the server gets."""

import re

from bridge.address import Address
from bridge.arena.experiment import Experiment
from bridge.errors import BridgeError
from bridge.ut2004.ini import Ini
from bridge.ut2004.package import PACKAGE

TICK_RATE = 120
MAX_TEXT = 200

_PRIVATE_AND_QUICK = {
    ("IpDrv.MasterServerUplink", "DoUplink"): "False",
    ("IpDrv.MasterServerUplink", "UplinkToGamespy"): "False",
    ("IpDrv.MasterServerUplink", "SendStats"): "False",
    ("UWeb.WebServer", "bEnabled"): "False",
    ("IpDrv.TcpNetDriver", "LanServerMaxTickRate"): str(TICK_RATE),
}

Parameters = dict[str, str | float]
"""Values of OPParameters, by their names there."""


def experiment_parameters(experiment: Experiment) -> Parameters:
    """The parameters that make the game play this experiment."""
    return {
        "Experiment": re.sub(r"[^\w .+-]", "_", experiment.name[:MAX_TEXT], flags=re.ASCII),
        "Duration": experiment.duration,
        "Interval": experiment.interval,
        "Jitter": experiment.jitter,
        "Burst": experiment.burst,
        "Distance": experiment.range,
        "Spread": experiment.spread,
        "SpreadZ": experiment.spread_z,
        "Short": -1 if experiment.short is None else experiment.short,
        "HealAfter": -1 if experiment.heal_after is None else experiment.heal_after,
        "LatePenalty": experiment.late_penalty,
        "bKnockBack": experiment.knock_back,
    }


def link_parameters(
    address: Address, seed: int | None, session: str | None, token: str | None
) -> Parameters:
    """The parameters with which the game finds and greets a daemon."""
    if ":" in address.host:
        raise BridgeError(f"UT2004 has no IPv6; give the daemon's IPv4 address, not {address}.")
    return {
        "DaemonHost": _checked("daemon's host", address.host),
        "DaemonPort": address.port,
        "Seed": "" if seed is None else str(seed),
        "SessionName": _checked("session's name", session or ""),
        "Token": _checked("token", token or ""),
    }


def configure(ini: Ini, parameters: Parameters, password: str) -> None:
    """Turns a copy of the user's ini into that of a private server with these parameters."""
    # These announce the server, serve web pages or load the user's mods.
    ini.remove("Engine.GameEngine", "ServerActors")
    # Or the package's announcements and the engine's warnings would not be printed.
    for channel in "ScriptLog", "ScriptWarning", "Warning":
        ini.remove("Core.System", "Suppress", channel)
    ini.replace("Engine.AccessControl", "GamePassword", password)
    for (section, key), text in _PRIVATE_AND_QUICK.items():
        ini.replace(section, key, text)
    for key, value in parameters.items():
        text = f'"{value}"' if isinstance(value, str) else str(value)
        ini.replace(f"{PACKAGE}.OPParameters", key, text)


def _checked(what: str, text: str) -> str:
    """Nothing else is sure to pass unchanged through Unreal's ini files and sockets."""
    if len(text) > MAX_TEXT or not (text.isascii() and text.isprintable()) or {*text} & {*'"\\'}:
        raise BridgeError(
            f"For UT2004, the {what} must be at most {MAX_TEXT} printable ASCII characters, "
            "without double quotes or backslashes."
        )
    return text

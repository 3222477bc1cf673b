"""Runs a Quagent host for others to connect to, until it is told to stop."""

import asyncio
import dataclasses
import ipaddress
from collections.abc import Callable, Iterable
from pathlib import Path

import structlog

from bridge import loop
from bridge.address import LOOPBACK, Address, is_loopback
from bridge.errors import BridgeError
from quake2_quagent.host import Config, Host
from quake2_quagent.host.hosting import Network

USUAL_CONFIG = Path("quagent.config")
MAX_RESPAWN_SECONDS = 1e9

log = structlog.get_logger()


def allowed_networks(address: str, allow: Iterable[str]) -> list[Network]:
    """The networks in comma-separated lists. A host beyond loopback must have some."""
    names = [name.strip() for names in allow for name in names.split(",")]
    try:
        networks = [ipaddress.ip_network(name, strict=False) for name in names]
    except ValueError as error:
        raise BridgeError(f"{error}; write --allow like 192.168.1.0/24.") from None
    if not (networks or is_loopback(address)):
        raise BridgeError(
            f"Quagent clients cannot log in, so --host {address} needs --allow with the "
            "networks that may connect, such as --allow 192.168.1.0/24."
        )
    return networks


def load_config(path: Path | None, *, decay: bool, respawn: float | None) -> Config:
    """The config in `path` or else, if there is one, in the working folder's quagent.config."""
    if respawn is not None and not 0 <= respawn <= MAX_RESPAWN_SECONDS:
        raise BridgeError("--respawn takes a number of seconds, such as 30.")
    config = Config.read(path or USUAL_CONFIG) if path or USUAL_CONFIG.is_file() else Config()
    return dataclasses.replace(config, decay=decay, respawn=respawn)


async def keep_hosting(host: Host, on_ready: Callable[[Address], None], *, watch: bool) -> None:
    """Returns at a signal to stop, when the engine fails, or when a watching client is closed."""
    with loop.stop_on_signal() as stop:
        on_ready(Address(host.address, host.port))
        for stray in host.game.walled_in:
            log.warning("item is in a wall", item=stray.item, source=stray.source)
        if host.server and host.server.real_time:
            log.info("Quake II clients can join", at=f"{LOOPBACK}:{host.server.port}")
        endings = [asyncio.create_task(event.wait()) for event in (stop, host.failed)]
        if watch and host.server:
            from quake2_quagent.viewer import watching

            endings.append(asyncio.create_task(watching.watch(host.server, stop)))
        done, _ = await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.gather(*done)

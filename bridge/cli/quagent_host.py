"""`tickbridge quagent host`."""

from pathlib import Path
from typing import Annotated

from typer import Option

USUAL_CONFIG = Path("quagent.config")


def host(
    engine: Annotated[str, Option(metavar="mock|quake2", help="What runs the level.")] = "mock",
    level: Annotated[
        str,
        Option(
            "--map",
            metavar="FILE",
            help="A floor plan's file or name, such as hall or 4x3; a .bsp; a map in --game-data.",
        ),
    ] = "rooms",
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="Bots and items.  [default: quagent.config, if it is here]"),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 33333,
    fast: Annotated[
        bool, Option("--fast", help="Run time only while a bot walks, and at full speed.")
    ] = False,
    address: Annotated[str, Option("--host", help="The address to listen on.")] = "127.0.0.1",
    allow: Annotated[
        list[str] | None,
        Option(metavar="NETWORK", help="Who may connect, such as 192.168.1.0/24. Repeatable."),
    ] = None,
    respawn: Annotated[
        float | None, Option(metavar="SECONDS", help="Bring a taken item back after this time.")
    ] = None,
    decay: Annotated[bool, Option(help="Whether bots age, tire and come to harm.")] = True,
    quake2: Annotated[
        Path | None, Option(metavar="DIR", help="A Yamagi Quake II build: the folder with q2ded.")
    ] = None,
    game_data: Annotated[
        Path | None, Option(metavar="DIR", help="Your own Quake II folder, for its maps.")
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Open the Quake II client, as a spectator.")
    ] = False,
) -> None:
    """Be the game for Quagent clients: each connection gets a bot."""
    import asyncio
    import dataclasses
    import ipaddress

    import structlog

    from bridge import logs, loop
    from bridge.address import LOOPBACK, Address, is_loopback
    from bridge.errors import BridgeError
    from quake2_quagent.host import Config, open_host
    from quake2_quagent.level import load_level

    names = [name.strip() for names in allow or [] for name in names.split(",")]
    try:
        networks = [ipaddress.ip_network(name, strict=False) for name in names]
    except ValueError as error:
        raise BridgeError(f"{error}; write --allow like 192.168.1.0/24.") from None
    if not (networks or is_loopback(address)):
        raise BridgeError(
            f"Quagent clients cannot log in, so --host {address} needs --allow with the "
            "networks that may connect, such as --allow 192.168.1.0/24."
        )
    if respawn is not None and not 0 <= respawn <= 1e9:
        raise BridgeError("--respawn takes a number of seconds, such as 30.")
    if watch:
        from quake2_quagent.viewer import watching

        watching.check(engine, fast=fast, folder=quake2)
    if config is None and USUAL_CONFIG.is_file():
        config = USUAL_CONFIG
    settings = Config.read(config) if config else Config()
    logs.configure()
    log = structlog.get_logger()

    async def serve() -> None:
        async with open_host(
            load_level(level, game_data),
            engine=engine,
            config=dataclasses.replace(settings, decay=decay, respawn=respawn),
            fast=fast,
            address=address,
            port=port,
            allow=networks,
            folder=quake2,
            log=log.info,
        ) as host:
            with loop.stop_on_signal() as stop:
                print(f"listening on {Address(host.address, host.port)}", flush=True)
                for stray in host.game.walled_in:
                    log.warning("item is in a wall", item=stray.item, source=stray.source)
                if host.server and not fast:
                    log.info("Quake II clients can join", at=f"{LOOPBACK}:{host.server.port}")
                endings = [asyncio.create_task(event.wait()) for event in (stop, host.failed)]
                if watch and host.server:
                    endings.append(asyncio.create_task(watching.watch(host.server, stop)))
                done, _ = await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*done)

    loop.run(serve())

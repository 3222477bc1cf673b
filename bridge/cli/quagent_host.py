"""`tickbridge quagent host`."""

from pathlib import Path
from typing import Annotated

from typer import Option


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
    from bridge import logs, loop
    from bridge.quagent import serving
    from quake2_quagent.host import open_host
    from quake2_quagent.level import load_level

    networks = serving.allowed_networks(address, allow or [])
    settings = serving.load_config(config, decay=decay, respawn=respawn)
    if watch:
        from quake2_quagent.viewer import watching

        watching.check(engine, fast=fast, folder=quake2)
    logs.configure()

    async def serve() -> None:
        async with open_host(
            load_level(level, game_data),
            engine=engine,
            config=settings,
            fast=fast,
            address=address,
            port=port,
            allow=networks,
            folder=quake2,
            log=serving.log.info,
        ) as host:
            await serving.keep_hosting(
                host, lambda at: print(f"listening on {at}", flush=True), watch=watch
            )

    loop.run(serve())

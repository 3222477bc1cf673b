"""`tickbridge engine`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from bridge.cli import options
from bridge.secret import read_token


def engine(
    name: Annotated[options.Engine, Argument(metavar="mock|quake2|ut2004")],
    connect: Annotated[str, Option(metavar="HOST:PORT", help="The daemon.")] = "127.0.0.1:3400",
    experiment: options.Experiment = "yzd",
    seed: options.Seed = None,
    session: Annotated[
        str | None, Option(metavar="NAME", help="Resume this session, or start one so named.")
    ] = None,
    real_time: Annotated[bool, Option("--real-time", help="Keep to the wall clock.")] = False,
    patience: Annotated[
        float, Option(min=0.1, max=1e6, help="Seconds to wait for a silent or absent daemon.")
    ] = 60.0,
    token_file: options.TokenFile = None,
    quake2: options.Quake2 = None,
    ut2004: options.UT2004 = None,
    speed: options.Speed = 1.0,
) -> None:
    """Run an experiment in an engine, against a daemon."""
    from bridge import logs
    from bridge.address import Address
    from bridge.arena.experiment import load
    from bridge.cli.output import fitness

    logs.configure()
    address, chosen, token = (
        Address.parse(connect),
        load(experiment),
        read_token(token_file),
    )
    if name is options.Engine.ut2004:
        from bridge.ut2004.server import run_server

        start = partial(run_server, ut2004, speed=speed)
    else:
        from bridge.client.session import run_engine

        start = partial(run_engine, name.value, real_time=real_time, quake2_folder=quake2)
    result = start(chosen, address, seed=seed, session=session, token=token, patience=patience)
    print(f"{result.ticks} ticks, overall {fitness(result.overall)}, final {fitness(result.final)}")

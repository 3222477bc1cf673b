"""`tickbridge engine`."""

from typing import Annotated

from typer import Argument, Option

from bridge.cli import options
from bridge.secret import read_token


def engine(
    name: Annotated[
        str | None,
        Argument(
            metavar="[mock|quake2|ut2004|gymnasium]",
            help="The engine. Only dodge needs it, since every other task has its own.",
        ),
    ] = None,
    connect: Annotated[str, Option(metavar="HOST:PORT", help="The daemon.")] = "127.0.0.1:3400",
    task: options.OptionalTask = None,
    experiment: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="For dodge: direct, yd, yzd, long, flip, catch or a TOML file. [default: yzd]",
        ),
    ] = None,
    games: options.Games = 1,
    steps: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="How long to play, in steps over all games. [default: one episode in each]",
        ),
    ] = None,
    seed: options.Seed = None,
    session: Annotated[
        str | None, Option(metavar="NAME", help="Resume this session, or start one so named.")
    ] = None,
    real_time: Annotated[
        bool, Option("--real-time", help="For dodge: keep to the wall clock, and never wait.")
    ] = False,
    patience: Annotated[
        float, Option(min=0.1, max=1e6, help="Seconds to wait for a silent or absent daemon.")
    ] = 60.0,
    token_file: options.TokenFile = None,
    quake2: options.Quake2 = None,
    ut2004: options.UT2004 = None,
    speed: options.Speed = 1.0,
    as_json: options.Json = False,
) -> None:
    """Play a task in an engine, against a daemon."""
    import json

    from bridge import logs
    from bridge.address import Address
    from bridge.cli.output import fitness
    from bridge.client.session import play_task, task_on
    from bridge.env.engines import Launch
    from bridge.env.metrics import means

    logs.configure()
    address = Address.parse(connect)
    if name and name.startswith("gym:") and not task:
        name, task = None, name
    spec = task_on(name, task, experiment)
    played = play_task(
        spec,
        address,
        Launch(quake2, ut2004, speed, real_time),
        games=games or 1,
        steps=steps or 0,
        seed=seed,
        session=session,
        token=read_token(token_file),
        patience=patience,
    )
    result = played.result
    if played.episodes is None:
        metrics = {"overall": result.overall, "final": result.final}
    else:
        metrics = {**means(played.episodes)}
    if as_json:
        figures = {"ticks": result.ticks, "metrics": metrics, "curve": result.curve}
        print(json.dumps({"task": spec.label, **figures}, indent=2))
    else:
        shown = (f"{logs.printable(key)} {fitness(value)}" for key, value in metrics.items())
        print(f"{result.ticks} ticks", *shown, sep=", ")

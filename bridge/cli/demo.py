"""`tickbridge demo`."""

from typing import Annotated

from typer import Option

from bridge.cli import options


def demo(
    engine: Annotated[
        options.ArenaName, Option(help="The real Quake II, or the mock.")
    ] = options.ArenaName.mock,
    controller: Annotated[str, Option(help="The learner to watch.")] = "planner",
    experiment: options.Experiment = "direct",
    runs: Annotated[int, Option(min=1, max=1000, help="Bots, each starting from nothing.")] = 10,
    seed: options.Seed = 0,
    quake2: options.Quake2 = None,
) -> None:
    """Watch bots learn to dodge rockets, through the daemon."""
    import logging

    from bridge import logs
    from bridge.arena.experiment import load
    from bridge.cli.demo_show import show
    from bridge.env.engines import Launch
    from bridge.lab.job import Job
    from bridge.storage.resolving import resolve_controller

    logs.configure(level=logging.WARNING)
    job = Job(engine.value, load(experiment), resolve_controller(controller), launch=Launch(quake2))
    show(job, seed or 0, runs)

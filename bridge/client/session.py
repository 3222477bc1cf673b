"""An experiment on one of our arenas, against a daemon."""

from dataclasses import replace
from pathlib import Path

from bridge.address import Address
from bridge.arena.engines import open_arena
from bridge.arena.experiment import Experiment
from bridge.client.drivers import Lockstep, RealTime
from bridge.client.link import Link
from bridge.env.engines import Launch, find_engine
from bridge.protocol.messages import Hello, Result


def hello_from(engine: str, experiment: Experiment, *, real_time: bool) -> Hello:
    return Hello(
        engine=engine,
        experiment=experiment.name,
        max_damage=find_engine(engine).load_arena().UNITS.max_damage,
        lockstep=not real_time,
    )


def run_engine(
    engine: str,
    experiment: Experiment,
    address: Address,
    *,
    seed: int | None = None,
    session: str | None = None,
    token: str | None = None,
    real_time: bool = False,
    patience: float = 60.0,
    quake2_folder: Path | None = None,
) -> Result:
    """Without a seed, the arena takes the one that the daemon gives the learner."""
    hello = hello_from(engine, experiment, real_time=real_time)
    with Link(address, replace(hello, seed=seed, session=session, token=token), patience) as link:
        seeds = [link.welcome.seed if seed is None else seed]
        with open_arena(
            engine, experiment, seeds, Launch(quake2_folder, real_time=real_time)
        ) as arena:
            return (RealTime if real_time else Lockstep)(arena, link).run()

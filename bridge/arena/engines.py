"""Opens the arenas that run in Python, by engine name."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from bridge.arena import mock, quake2
from bridge.arena.experiment import Experiment
from bridge.arena.rules import Arena
from quake2_quagent import level
from quake2_quagent.server import Server

GAMES = {game.name: game for game in (mock.GAME, quake2.GAME)}


@contextlib.contextmanager
def open_arena(
    engine: str,
    experiment: Experiment,
    seeds: Sequence[int],
    *,
    real_time: bool = False,
    quake2_folder: Path | None = None,
) -> Iterator[Arena]:
    """The mock takes any number of seeds; Quake II takes one."""
    if GAMES[engine] is mock.GAME:
        yield Arena(mock.MockPhysics(len(seeds), mock.constants_for(experiment)), experiment, seeds)
        return
    (seed,) = seeds
    quake2.check(experiment)
    with Server(level.arena(), seed=seed, real_time=real_time, folder=quake2_folder) as server:
        yield Arena(quake2.Quake2Physics(server), experiment, seeds)

"""Opens the arenas that run in our process."""

import contextlib
from collections.abc import Iterator, Sequence

from bridge.arena.experiment import Experiment
from bridge.arena.rules import Arena
from bridge.env.engines import Launch, find_engine


@contextlib.contextmanager
def open_arena(
    engine: str,
    experiment: Experiment,
    seeds: Sequence[int],
    launch: Launch | None = None,
) -> Iterator[Arena]:
    """An arena for each seed. An engine that has no batches takes one."""
    module = find_engine(engine).load_arena()
    module.check(experiment)
    with module.open_physics(experiment, seeds, launch or Launch()) as physics:
        yield Arena(physics, experiment, seeds)

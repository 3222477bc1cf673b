"""The one loop in which a controller acts and an environment steps."""

from collections.abc import Callable, Iterator, Sequence

from bridge.env.environment import Environment, Episode, Step
from controllers.base import BatchController
from controllers.seeds import nth_seed


def seeds_of(seed: int, count: int) -> list[int]:
    """The seeds of a run's games, or of its controller's rows."""
    return [nth_seed(seed, index) for index in range(count)]


def interact(
    environment: Environment, controller: BatchController, seeds: Sequence[int]
) -> Iterator[Step]:
    """Resets the games and plays on for ever, giving each step once the controller has seen it."""
    controller.period = environment.settle_period(controller.period)
    step = environment.reset(seeds)
    while True:
        actions = controller.act(*step)
        yield step
        step = environment.step(actions)


def play_episodes(
    environment: Environment,
    controller: BatchController,
    seeds: Sequence[int],
    steps: int = 0,
    watch: Callable[[Step], object] | None = None,
) -> list[Episode]:
    """Plays `steps`, counted over all rows, and then finishes each row's episode.

    No later episode counts, or the short ones would crowd the end. `watch` is shown each step.
    """
    episodes: list[Episode] = []
    rows = environment.rows
    playing = set(range(rows))
    for ticks, step in enumerate(interact(environment, controller, seeds)):
        if watch:
            watch(step)
        for episode in environment.metrics():
            if episode.row in playing:
                episodes.append(episode)
                if ticks * rows >= steps:
                    playing.remove(episode.row)
        if not playing:
            break
    return episodes

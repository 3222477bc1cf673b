"""The scripted opponents against one another, and what each dodge controller is worth to `fighter`.

Name sections to run only those. Every figure is a mean over five seeds.
"""

import copy
import itertools
import sys
import time
from collections.abc import Sequence

import numpy as np

from bridge.cli.output import print_table
from bridge.env.engines import Launch
from bridge.env.loop import interact, play_episodes, seeds_of
from bridge.tasks.catalogue import TaskSpec
from bridge.tasks.environment import TaskEnvironment
from controllers import Spec
from controllers.problem import Floats

SEEDS = range(1_000_000, 1_000_005)  # the settings were chosen on other seeds
GAMES = 16
MINUTE = 600  # ticks
MATCHES = (
    ("veteran", "regular"),
    ("veteran", "random"),
    ("veteran", "rookie"),
    ("veteran", "fighter"),
    ("fighter", "regular"),
    ("regular", "rookie"),
    ("rookie", "random"),
)
DODGES = ("idle", "strafe", "sarn-40", "planner")


def share_of_kills(task: str, controller: str, seed: int, games: int = GAMES) -> float:
    """frags / (frags + deaths) over an episode of each game."""
    with TaskSpec.of(task).settled().open(games, Launch()) as environment:
        player = Spec.parse(controller).build(environment.problem, seeds_of(seed, games))
        episodes = play_episodes(environment, player, seeds_of(seed, games))
    frags, deaths = (sum(each.metrics[key] for each in episodes) for key in ("frags", "deaths"))
    return frags / (frags + deaths)


def damage_a_rocket(dodge: str, seed: int, games: int = GAMES) -> Floats:
    """In each of three minutes: all the damage that `fighter` takes, over `regular`'s rockets."""
    damage, rockets, reloads = np.zeros(3), np.zeros(3), np.zeros(games)
    with TaskSpec.of("duel,opponent=regular,seconds=180").settled().open(games, Launch()) as duel:
        fighter = Spec.of("fighter", dodge=dodge).build(duel.problem, seeds_of(seed, games))
        assert isinstance(duel, TaskEnvironment)
        steps = interact(duel, fighter, seeds_of(seed, games))
        for tick, _ in enumerate(itertools.islice(steps, 3 * MINUTE)):
            for game in range(games):
                own, other = duel.game(game).players
                damage[tick // MINUTE] += own.damage_taken
                # A shot starts a wait of 0.8 s. Drawing the launcher starts a longer one.
                rockets[tick // MINUTE] += not reloads[game] and 0 < other.reload < 0.85
                reloads[game] = other.reload
    return damage / rockets


def kills() -> None:
    """Who beats whom."""
    rows = []
    for controller, opponent in MATCHES:
        tasks = (f"{task},opponent={opponent}" for task in ("duel", "deathmatch"))
        shares = ([share_of_kills(task, controller, seed) for seed in SEEDS] for task in tasks)
        cells = (f"{np.mean(each):.0%} ({min(each):.0%} to {max(each):.0%})" for each in shares)
        rows.append([controller, opponent, *cells])
    print_table(["controller", "opponent", "duel", "deathmatch"], rows, "Share of the kills")


def dodging() -> None:
    """How much each dodge controller spares `fighter`."""
    means = {dodge: np.mean([damage_a_rocket(dodge, s) for s in SEEDS], axis=0) for dodge in DODGES}
    rows = [
        [dodge, *(f"{each:.1f}" for each in minutes), f"{1 - minutes[2] / means['idle'][2]:.0%}"]
        for dodge, minutes in means.items()
    ]
    header = ["dodge", "minute 1", "minute 2", "minute 3", "less than idle"]
    print_table(header, rows, "Damage a rocket, against regular")


def speed() -> None:
    """The CPU time that a script takes to answer, on recorded ticks of a duel."""
    rows = []
    for name, games in itertools.product(("veteran", "fighter"), (1, 64)):
        with TaskSpec.of("duel").settled().open(games, Launch()) as duel:
            player = Spec(name).build(duel.problem, range(games))
            steps = itertools.islice(interact(duel, player, range(games)), MINUTE)
            ticks = [copy.deepcopy(step) for step in steps]
        player, start = Spec(name).build(duel.problem, range(games)), time.thread_time()
        for tick in ticks:
            player.act(*tick)
        rows.append([name, str(games), f"{1e6 * (time.thread_time() - start) / MINUTE:.0f}"])
    print_table(["controller", "rows", "µs"], rows, "Time a tick")


def main(names: Sequence[str] = ()) -> None:
    """Prints the named sections, or all."""
    sections = {section.__name__: section for section in (kills, dodging, speed)}
    if set(names) - sections.keys():
        sys.exit(f"The sections are {', '.join(sections)}.")
    for name in names or sections:
        sections[name]()


if __name__ == "__main__":
    main(sys.argv[1:])

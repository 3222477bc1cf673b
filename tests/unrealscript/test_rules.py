"""The package runs the same experiments as the Python arena."""

import dataclasses
import itertools
import math
import re
from statistics import fmean

import numpy as np
import pytest

from bridge.arena.experiment import NAMED, Experiment
from bridge.arena.mock import MockPhysics, constants_for
from bridge.arena.rules import Arena
from bridge.dodge.task import TICK
from bridge.dodge.wire import ACTIONS, Tick
from bridge.lab.job import Job
from bridge.ut2004.config import experiment_parameters
from controllers import Spec
from tests.support import ROOT
from tests.unrealscript.evaluator.world import Build, Map, World
from tests.unrealscript.players import routine
from tests.unrealscript.support import daemon, game, package, result, ticks

EVERY_ACTION = routine(
    *["right"] * 4, "idle", "jump", *["forward"] * 3, *["left"] * 3, "fire", "idle", "idle",
    *["duck"] * 3, *["back"] * 2, "left", *["idle"] * 19,
)  # fmt: skip
# No reset falls on a duck. The mock stands up at once then, which a pawn cannot, so a shot in
# that very frame would be aimed higher.
BRISK = Experiment("brisk", duration=26, interval=1.5, jitter=0, burst=6, spread=60)


def mock_idle(name):
    scores = Job("mock", NAMED[name], Spec("idle")).run(range(400))
    return fmean(score.overall.fitness for score in scores)


def results(controller, name, runs, options=""):
    with daemon(controller) as address:
        for seed in range(runs):
            with game(address, NAMED[name], options, seed=seed) as world:
                yield result(world)


@pytest.mark.parametrize(("name", "runs"), [("direct", 2), ("yd", 30), ("yzd", 4)])
def test_idle_scores_as_in_the_mock(name, runs):
    overall = fmean(each.overall for each in results("idle", name, runs, "?Speedup=8"))
    assert overall == pytest.approx(mock_idle(name), abs=0.05)


@pytest.mark.parametrize("name", ["direct", "yd", "yzd"])
def test_sarn_learns(name):
    """A final score rests on four shots and varies by about 0.1, so it takes many runs."""
    final = fmean(each.final for each in results("sarn-40", name, 30))
    assert final > max(0.7, mock_idle(name) + 0.15)


class Replica(Arena):
    """The Python arena, with the package's random draws in place of its own."""

    def __init__(self, experiment, offsets):
        self._offsets = iter(offsets)
        super().__init__(MockPhysics(1, constants_for(experiment)), experiment, [0])

    def shoot(self, arenas, y, z, short=None):
        super().shoot(arenas, *(np.array([each]) for each in next(self._offsets)), short)


def compare_with_python(experiment, fault=()):
    offsets = []
    with (
        daemon(EVERY_ACTION, actions=8) as address,
        game(address, experiment, fault=fault) as world,
    ):
        while not world.game.Now:
            world.run(0.01)
        while world.running:
            offsets.append((world.game.AttackerBot.OffY, world.game.AttackerBot.OffZ))
            world.run(experiment.interval)
    arena, sensed, reported = Replica(experiment, offsets), np.zeros(1, TICK), ticks(world)
    assert len(reported) == arena.ticks(0.1)
    assert {tick.did for tick in reported} == set(range(len(ACTIONS)))
    # Unreal aims in whole rotator units, and a push carries that error into the learner's place.
    healths, units = [], 1 if experiment.knock_back else 0.3
    for tick in reported:
        did = np.array([tick.did])
        arena.advance(did, arena.frames_per_tick(0.1) if tick.n else 0)
        arena.sense(sensed, did)
        wanted = Tick(*sensed.item())
        assert (tick.y, tick.z) == pytest.approx((wanted.y, wanted.z), abs=units), "y and z"
        assert tick.vz == pytest.approx(wanted.vz, abs=units if experiment.knock_back else 0.002)
        for field in "time", "shots", "p", "t", "crouching", "jumping":
            assert getattr(tick, field) == pytest.approx(getattr(wanted, field), abs=0.002), field
        healths.append((tick.health, wanted.health))
    ours, theirs = np.diff(healths, axis=0).T
    assert theirs.any()
    assert ours == pytest.approx(theirs, abs=2)  # UT2004 cuts damage to a whole number
    assert min(tick.y for tick in reported) < -20 < 20 < max(tick.y for tick in reported)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"short": 120, "heal_after": 12},
        {"range": 800, "spread_z": 30, "late_penalty": 2, "burst": 2},
        {"knock_back": True},
    ],
    ids=str,
)
def test_every_tick_agrees_with_the_python_arena(changes):
    compare_with_python(dataclasses.replace(BRISK, **changes))


def test_a_flipped_y_is_caught():
    fault = "OPBot", "(Offset dot ToTheRight())", "(-Offset dot ToTheRight())"
    with pytest.raises(AssertionError, match="y and z"):
        compare_with_python(BRISK, fault)


def test_the_parameters_cover_the_experiment_and_have_its_defaults():
    values = experiment_parameters(NAMED["direct"])
    assert len(values) == len(dataclasses.fields(Experiment))
    defaults = package()["OPParameters"]()
    assert {key: getattr(defaults, key) for key in values} == values


def test_every_parameter_but_the_secrets_is_a_url_option():
    kinds = package()["OPParameters"].config
    options = "".join(f"?{name.upper()}=1" for name in kinds)
    parameters = World(package(), options).game.Params
    kept = [name for name in kinds if getattr(parameters, name) not in (1, "1")]
    assert kept == ["Token", "Secret"]


def test_the_manual_has_every_parameter_and_a_url_that_plays():
    manual = (ROOT / "docs/ut2004.md").read_text("utf-8")
    assert [name for name in package()["OPParameters"].config if f"`{name}`" not in manual] == [
        "Secret"  # the launcher's alone
    ]
    options = re.search(r'ucc server "[\w-]+(.*)"', manual)[1]
    with daemon() as address:
        world = World(package(), f"{options}?DaemonPort={address.port}?Speedup=8")
        assert result(world).ticks == 1200
        world.close()
    assert world.game.Params.Spread == NAMED["yd"].spread


def first_sights(address, seed, options=""):
    experiment = dataclasses.replace(NAMED["yd"], duration=40)
    with game(address, experiment, options, seed=seed) as world:
        world.run()
    pairs = itertools.pairwise(ticks(world))
    return [(now.time + now.t - 1, now.y) for before, now in pairs if now.shots > before.shots]


def test_the_seed_decides_the_shots():
    with daemon(seed=2**63 - 1) as address:
        drawn, given, fast, next_door = (
            np.array(first_sights(address, *each))
            for each in [(None,), (2**63 - 1,), (2**63 - 1, "?Speedup=8"), (2**63 - 2,)]
        )
    assert (drawn == given).all()
    assert fast[:, 1] == pytest.approx(given[:, 1], abs=0.01)
    assert np.abs(next_door[:, 1] - given[:, 1]).mean() > 10
    delays = given[:, 0] - 5 * np.arange(8)
    assert -0.01 < delays.min() < delays.max() < 0.26
    assert delays.std() > 0.03


@pytest.mark.parametrize(
    ("period", "asked", "granted"), [(0.25, 1, 1), (0.25, 50, 20), (0.05, 3, 3), (0.1, 9, 8)]
)
def test_the_welcome_sets_the_period_and_limits_the_speed(period, asked, granted):
    with (
        daemon(routine("idle", period=period)) as address,
        game(address, Experiment("x", duration=10), f"?Speedup={asked}") as world,
    ):
        assert result(world).ticks == 10 / period
    assert world.level.TimeDilation == pytest.approx(granted)
    assert any("speed is held" in line for line in world.logged) == (granted < asked)
    assert all(abs(tick.time - tick.n * period) < period / 2 for tick in ticks(world))


def test_the_learner_stays_on_the_floor_and_faces_the_attacker():
    with daemon(routine("back"), actions=8) as address, game(address, BRISK) as world:
        learner, attacker = world.game.Learner, world.game.Attacker.Pawn
        furthest = 0
        for _ in range(400):
            world.run(0.01)
            furthest = max(furthest, math.dist(learner.Pawn.Location, attacker.Location))
    assert 1950 < furthest < world.game.Arena.Disc.radius + 10
    assert learner.Focus is attacker


def test_the_learner_fires_at_the_launchers_rate_and_hurts_nobody():
    with daemon(routine("fire"), actions=8) as address, game(address, BRISK) as world:
        rockets = set()
        while world.game.Now < 4000:
            world.run(0.1)
            rockets |= {each for each in world.rockets.values() if each.Instigator is world.learner}
        attacker = world.game.Attacker.Pawn
        assert world.game.ReduceDamage(90, attacker, world.learner, None, None, None)[0] == 0
    assert len(rockets) == 5
    assert ticks(world)[-1].shots == 3


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"level": Map(half_size=2100)}, "no open space 4000 units across"),
        ({"level": Map(pane=500)}, "line of fire is blocked"),
        ({"level": Map(low_gravity_below=math.inf)}, "Gravity"),
        ({"fault": ("OPFloor", "bBlockActors=True", "bBlockActors=False")}, "no level floor"),
        ({"options": "?Interval=soon"}, "Interval must be"),
    ],
)
def test_a_bad_start_is_logged_and_ends_the_server(setting, cause):
    with daemon() as address, game(address, BRISK, **setting) as world:
        (line,) = world.logged
    assert line.startswith("Tickbridge failed: ")
    assert cause in line
    assert not world.running


def test_a_bad_spot_is_passed_over():
    level = Map(low_gravity_below=-7000)
    with daemon() as address, game(address, BRISK, level=level) as world:
        assert result(world).ticks == 260
    assert world.floor > level.low_gravity_below
    assert len(world.game.DynamicActors(world.classes["OPFloor"])) == 1


def test_a_pawn_that_falls_through_the_floor_yields_no_result():
    with daemon() as address, game(address, BRISK, floor_carries=False) as world:
        world.run()
    assert world.logged[-1].startswith("Tickbridge failed: A player fell through")


def test_started_from_a_menu_it_does_not_quit_the_whole_game():
    world = World(package(), build=Build(dedicated=False))
    world.run(1)
    assert world.running
    assert "on a dedicated server only" in world.logged[-1]


def test_slow_frames_lower_the_speed_and_lose_no_tick():
    with (
        daemon() as address,
        game(address, NAMED["direct"], "?Speedup=8", frames_a_second=35) as world,
    ):
        assert result(world).ticks == 1200
    assert all(abs(tick.time - tick.n / 10) <= 0.05 for tick in ticks(world))
    assert world.time == pytest.approx(120, abs=1)  # the physics has kept step with the clock
    lowered, late = (line for line in world.logged if "note" in line)
    assert "A frame took 28 ms, so the speed is lowered to 2.35" in lowered
    assert late.endswith("made a tick late: 1")


def test_the_speed_comes_back_after_a_hitch():
    with daemon() as address, game(address, BRISK, "?Speedup=8") as world:
        world.run(1)
        world.build = Build(frames_a_second=20)
        world.run(1)
        assert world.level.TimeDilation < 2
        world.build = Build()
        assert result(world).ticks == 260
    assert world.level.TimeDilation > 6

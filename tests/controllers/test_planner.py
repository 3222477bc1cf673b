from dataclasses import replace

import numpy as np
import pytest

from bridge.arena import experiment
from bridge.arena.environment import DodgeEnvironment
from bridge.arena.mock import MockPhysics
from bridge.arena.rules import Arena
from bridge.dodge.task import dodge_problem
from bridge.lab.job import Job
from controllers import ControllerError, Problem, Spec, Status
from controllers.planner.common import median
from scripts.benchmarks.planner import overall
from scripts.benchmarks.planner_tasks import TASKS, Answer, Walk, earnings
from scripts.benchmarks.planner_worlds import CHANGED, MockVariant, ceiling
from tests.quake2_quagent.support import require_quake2

PLANNER, SARN = Spec("planner"), Spec("sarn-40")
SEEDS = range(500_000, 500_100)


def start(name, seeds, *, actions=3, frozen=False):
    problem = dodge_problem(actions)
    arena = Arena(MockPhysics(len(seeds)), experiment.load(name), seeds)
    return DodgeEnvironment.around(arena, problem, 0.1), PLANNER.build(
        problem, seeds, frozen=frozen
    )


def drive(run, planner, ticks):
    actions = []
    for _ in range(ticks):
        actions.append(planner.act(*run.observer.step).copy())
        run.step(actions[-1])
    return np.array(actions)


def babble(planner, ticks, size):
    """Feeds nonsense around a countdown, and checks that the actions are real ones."""
    random, problem, agents = np.random.default_rng(0), planner.problem, planner.agents
    for tick in range(ticks):
        seen = size * random.standard_cauchy((agents, problem.inputs))
        seen[:, 0] = max(0, 8 - tick % 12)
        did = np.full(agents, tick // 3 % problem.actions)
        rewards = np.where(tick % 12 == 8, size * random.normal(size=agents), -0.01 * did)
        status = random.choice(len(Status), agents, p=[0.97, 0.01, 0.01, 0.01])
        actions = planner.act(seen, rewards, did, status)
        assert ((actions >= 0) & (actions < problem.actions)).all()


@pytest.mark.parametrize(
    ("name", "target"), [("direct", 0.9), ("yd", 0.9), ("yzd", 0.83), ("flip", 1.18)]
)
def test_it_reaches_its_target_and_stays_under_the_ceiling(name, target):
    assert (
        target <= overall(MockVariant().run(PLANNER, name, SEEDS)) < overall(ceiling(name, SEEDS))
    )


def test_it_learns_to_catch_what_it_dodged():
    ours, idle = (MockVariant().run(spec, "catch", SEEDS) for spec in (PLANNER, Spec("idle")))
    assert overall(ours) > overall(idle)


@pytest.mark.parametrize("world", CHANGED)
def test_it_beats_sarn_in_a_changed_world(world):
    ours, sarn = (overall(CHANGED[world].run(spec, "yd", SEEDS[:12])) for spec in (PLANNER, SARN))
    assert ours > sarn + 0.05


def test_one_freak_reward_does_not_make_hits_look_harmless():
    run, planner = start("direct", SEEDS[:10])
    drive(run, planner, 310)
    run.observer.rewards[:] = -1e5
    drive(run, planner, 880)
    assert np.mean([run.observer.score(agent).final.fitness for agent in range(10)]) > 0.8


def test_a_long_sidestep_is_not_taken_for_the_countdown():
    scores = MockVariant(period=0.025, noise=0.03).run(PLANNER, "yzd", SEEDS[:6])
    assert overall(scores) > 0.75


@pytest.mark.parametrize("name", ["direct", "yd", "yzd"])
def test_it_beats_its_rivals_in_quake2(name):
    require_quake2()
    ours, *rivals = (
        overall(Job("quake2", experiment.load(name), spec).run(SEEDS[:3]))
        for spec in (PLANNER, SARN, Spec("strafe"))
    )
    assert ours > max(rivals)


@pytest.mark.parametrize(
    ("name", "least"),
    [("bandit", 0.75), ("catch", 0.06), ("corridor", 0.075), ("answer", 0.15), ("pole", -0.01)],
)
def test_it_learns_other_tasks(name, least):
    assert earnings(PLANNER, TASKS[name], SEEDS[:8], 5000)[3500:].mean() > least


def test_the_fallback_takes_over_where_planning_falls_short():
    class CostlyAnswer(Answer):
        def step(self, actions):
            rewards, over = super().step(actions)
            return rewards - 0.01 * (actions > 0), over

    rewards = earnings(PLANNER, CostlyAnswer, SEEDS[:8], 5000)
    assert rewards[1000:2000].mean() < 0.1
    assert rewards[4000:].mean() > 0.14


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"facing": 0.01},
        {"costs": (0.0, 0.01, 0.01)},
        {"costs": (0.01, 0.01, 0.01, 0.0)},
    ],
    ids=str,
)
def test_a_countdown_of_its_own_making_holds_no_agent(changes):
    problem = replace(Walk.problem, actions=len(changes.get("costs", Walk.costs)))
    world = type("World", (Walk,), {"problem": problem, **changes})
    goals = earnings(PLANNER, world, SEEDS[:8], 7000)[5000:] > 0.9
    assert goals.sum(axis=0).min() >= 20


@pytest.mark.parametrize("name", experiment.NAMED)
def test_planning_keeps_control_in_every_experiment(name):
    run, planner = start(name, SEEDS[:20])
    drive(run, planner, int(10 * experiment.load(name).duration) - 1)
    assert not planner.state()["values.table"].any()


def test_a_dodger_sits_out_a_long_lull():
    run, planner = start("direct", SEEDS[:3])
    drive(run, planner, 640)
    calm, nothing = run.observer.observations, np.zeros(3, np.int64)
    assert not any(planner.act(calm, 0.0 * nothing, nothing, nothing).any() for _ in range(3000))


def test_it_stands_still_until_something_happens():
    planner, actions = PLANNER.build(dodge_problem(), [0]), [0]
    for _ in range(500):
        did = np.array(actions[-1:])
        actions.append(planner.act(np.zeros((1, 4)), -1.0 * (did > 0), did, 0 * did)[0])
    assert np.count_nonzero(actions) == 4


def test_it_learns_from_what_was_done_not_from_what_it_asked():
    run, planner = start("yd", [0])
    for tick in range(600):
        planner.act(*run.observer.step)
        run.step(np.array([tick // 3 % 3]))
    idle, right, left = planner.insight()["weights"][:, 2]
    assert (idle, right, left) == pytest.approx((0, -0.44, 0.44), abs=0.15)


def test_an_agent_does_not_depend_on_its_batch():
    together, alone = (drive(*start("catch", seeds), 1500) for seeds in ([3, 4, 5], [4]))
    assert together[:, 1].tolist() == alone[:, 0].tolist()


@pytest.mark.parametrize("actions", [3, 8])
def test_it_can_be_restored_at_every_tick(actions):
    run, steady = start("yd", [1], actions=actions)
    state = steady.state()
    for _ in range(170):
        fresh = PLANNER.build(steady.problem, [2])
        fresh.restore(state)
        assert fresh.act(*run.observer.step) == steady.act(*run.observer.step)
        run.step(steady.actions)
        state = fresh.state()
    np.testing.assert_equal(state, steady.state())
    assert sum(array.nbytes for array in state.values()) < 100_000


def test_frozen_it_uses_what_it_knows_and_learns_no_more():
    run, trained = start("direct", [1])
    drive(run, trained, 1000)
    run, frozen = start("direct", [2], frozen=True)
    frozen.restore(trained.state())
    drive(run, frozen, 1000)
    assert run.observer.score().overall.hits == 0
    for name, before in trained.state().items():
        if name.startswith(("survey", "costs", "motion", "outcomes", "referee", "values.table")):
            np.testing.assert_equal(frozen.state()[name], before, name)


def test_the_reward_across_a_break_is_ignored():
    states = []
    for reward, did in (0.0, 0), (-90.0, 99):
        run, planner = start("yd", [1])
        drive(run, planner, 158)
        seen, first = run.observer.observations, np.array([Status.FIRST.value])
        planner.act(seen, np.array([reward]), np.array([did]), first)
        drive(run, planner, 50)
        states.append(planner.state())
    np.testing.assert_equal(*states)


@pytest.mark.parametrize(
    ("inputs", "actions"), [(1, 1), (2, 2), (16, 9), (17, 3), (3, 10), (300, 200)]
)
@pytest.mark.parametrize("size", [0.0, 1.0, 1e12])
def test_any_problem_keeps_its_state_finite_and_restorable(inputs, actions, size):
    planner = PLANNER.build(Problem((0.0,) * inputs, (8.0, *[0.0] * (inputs - 1)), actions), [0, 1])
    babble(planner, 700, size)
    assert all(np.isfinite(array).all() for array in planner.state().values())
    assert planner.insight(1)["activities"].shape == (actions,)
    planner.restore(planner.state())


@pytest.mark.parametrize("junk", [np.nan, np.inf, -1e30, 0.0])
def test_damaged_numbers_in_a_file_cannot_crash_it(junk):
    run, planner = start("yd", [1])
    drive(run, planner, 305)
    sound = planner.state()
    for name, array in sound.items():
        if array.dtype.kind == "f":
            planner.restore(sound | {name: np.full_like(array, junk)})
            babble(planner, 40, 1.0)


def test_an_index_out_of_range_in_a_file_is_refused():
    planner = PLANNER.build(dodge_problem(), [0])
    sound = planner.state()
    for name, array in sound.items():
        if array.dtype.kind in "iu" and name != "random":
            with pytest.raises(ControllerError, match=name):
                planner.restore(
                    sound | {name: np.full_like(array, -1 if array.dtype.kind == "i" else 9000)}
                )


def test_median_agrees_with_sorting():
    random = np.random.default_rng(0)
    for count in range(1, 60):
        values = random.integers(0, 1 + count // 2, 64).astype(float)
        assert median(values.copy(), count) == np.sort(values[:count])[count // 2]

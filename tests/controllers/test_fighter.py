from dataclasses import replace

import numpy as np
import pytest

from bridge.dodge.task import dodge_problem
from bridge.tasks import controls
from bridge.tasks.deathmatch import Deathmatch
from bridge.tasks.duel import Duel
from bridge.tasks.rulebook import Rulebook
from controllers import Controller, ControllerError, Spec, Status
from controllers.fighter import rules
from controllers.fighter.dodging import DODGE
from scripts.benchmarks.fighter import damage_a_rocket, share_of_kills
from tests.quake2_quagent.support import require_quake2
from tests.support import FIGHTERS

DUEL = Rulebook(Duel()).problem
SEED = 500_000
OPEN = {"health": 1, "rocket_launcher.held": 1} | {f"ray{n}.distance": 1 for n in range(8)}
ENEMY = {"player0.visible": 1, "player0.distance": 0.3, "player0.cos": 1}
ROCKET = {"threat.present": 1, "threat.time": 0.4, "threat.cos": 1, "threat.right": 0.01}


def answer(controller, inputs, status=Status.STEP):
    """The parts of the action, by name, for a tick in which all other inputs are 0."""
    problem = controller.problem
    seen = np.array([[(OPEN | inputs).get(name, 0.0) for name in problem.names]])
    action = controller.act(seen, np.zeros(1), controller.actions.copy(), np.array([status.value]))
    return dict(zip(problem.action_names, action[0], strict=True))


def started(spec, problem=DUEL, **options):
    controller = Spec.of(spec).build(problem, [0], **options)
    answer(controller, {}, Status.FIRST)
    return controller


@pytest.mark.parametrize(
    ("task", "controller", "least"),
    [
        ("duel,opponent=regular", "veteran", 0.6),
        ("duel,opponent=random", "veteran", 0.9),
        ("duel,opponent=rookie", "regular", 0.55),
        ("duel,opponent=random,weapon=railgun", "veteran", 0.9),
        ("deathmatch,opponent=regular", "veteran", 0.55),
    ],
)
def test_the_better_script_wins(task, controller, least):
    require_quake2()
    assert share_of_kills(task, controller, SEED, games=8) >= least


def test_the_planner_learns_to_spare_it_damage():
    require_quake2()
    idle, planner = (damage_a_rocket(dodge, SEED, games=8)[2] for dodge in ("idle", "planner"))
    assert planner < 2 / 3 * idle


def test_what_it_assumes_of_the_tasks_holds():
    assert dodge_problem() == DODGE
    np.testing.assert_allclose(np.degrees(rules.TURNS), controls.Turn.choices)
    np.testing.assert_allclose(np.degrees(rules.ELEVATIONS), controls.Elevation.choices)
    assert [kind.name.lower() for kind in controls.COMMON_WEAPONS] == list(rules.WEAPONS)[:4]


def test_the_veteran_leads_and_aims_low():
    action = answer(started("veteran"), ENEMY | {"player0.velocity_right": 0.3})
    assert action["fire"]
    assert rules.TURNS[action["turn"]] > 0 > rules.ELEVATIONS[action["elevation"]]


def test_it_fires_no_rocket_into_the_wall_before_its_nose():
    walls = {f"ray{n}.distance": 0.03 for n in (7, 0, 1)}
    assert not answer(started("veteran"), ENEMY | walls)["fire"]


def test_it_draws_the_best_weapon_that_is_loaded():
    veteran = started("veteran", Rulebook(Deathmatch()).problem)
    assert answer(veteran, {"rocket_launcher.ammunition": 0.1})["weapon"] == 0
    assert answer(veteran, {"railgun.ammunition": 0.1})["weapon"] == 1 + rules.RAILGUN


def test_inputs_and_parts_are_found_by_name():
    backwards = replace(
        DUEL, **{key: getattr(DUEL, key)[::-1] for key in ("names", "actions", "action_names")}
    )
    tick = ENEMY | ROCKET | {"player0.velocity_right": -0.3}
    assert answer(started("veteran", backwards), tick) == answer(started("veteran"), tick)


@pytest.mark.parametrize("name", FIGHTERS)
def test_a_refusal_names_what_is_lacking(name):
    with pytest.raises(ControllerError, match=f"^{name} .* 'turn' with 7 choices"):
        Spec(name).build(replace(DUEL, actions=(3, 3, 5, 4, 2)), [0])


class Obedient(Controller):
    def __init__(self, problem, seed, side=0):
        self.side, self.ticks = side, []

    def act(self, observation, reward):
        self.ticks.append((*observation, reward))
        return self.side

    def end_episode(self, observation, reward, truncated):
        self.ticks.append(("ended", reward))


def obeying(side, **options):
    fighter = started(Spec.of("fighter", dodge=Spec.of(Obedient, side=side)), **options)
    return fighter, fighter._dodger.controller.members[0]


@pytest.mark.parametrize("side", range(3))
def test_the_dodger_owns_the_sidestep(side):
    fighter, _ = obeying(side)
    assert answer(fighter, ENEMY | ROCKET)["strafe"] == side


def test_the_dodger_sees_the_dodge_task_and_each_life_is_an_episode():
    fighter, dodger = obeying(1)
    for inputs in ROCKET, {"health": 0.3}, {"health": 0}, {}:
        answer(fighter, inputs)
    _, threatened, hit, killed, reborn = dodger.ticks
    assert threatened[:4] == pytest.approx((1, 0.4, 10, 0))
    assert hit == pytest.approx((0, 0, 0, 0, -71))
    assert killed[0] == "ended"
    assert reborn == (0, 0, 0, 0, 0)


def test_a_frozen_fighter_freezes_its_dodger():
    _, dodger = obeying(0, frozen=True)
    assert dodger.frozen


def test_it_is_shared_if_its_dodger_is():
    spec = Spec.parse("fighter,dodge=ppo")
    assert (spec.shared, Spec("fighter").shared) == (True, False)
    one, three = started(spec), spec.build(DUEL, range(3))
    three.restore(one.state())
    assert three.shared

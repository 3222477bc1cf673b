"""What every controller must do, on every kind of action."""

import numpy as np
import pytest

from bridge.dodge.task import dodge_problem
from bridge.tasks.duel import Duel
from bridge.tasks.rulebook import Rulebook
from controllers import BatchController, Controller, ControllerError, Problem, Spec, Status
from controllers.loading import catalogue, check
from tests.support import FIGHTERS

BOUNDS = (-1, -1), (1, 1)
PROBLEMS = {
    "dodge": dodge_problem(),
    "one choice": Problem(*BOUNDS, 4),
    "several choices": Problem(*BOUNDS, (3, 2)),
    "continuous": Problem(*BOUNDS, continuous=1),
    "mixed": Problem(*BOUNDS, (3, 2), continuous=2),
    "duel": Rulebook(Duel()).problem,
}


class Repeater(Controller):
    def act(self, observation, reward):
        return self.did


class Repeaters(BatchController):
    def act(self, observations, rewards, did, status):
        return did


class Tally(BatchController):
    """Counts what all its agents earn, and each one's ticks."""

    shared = True

    def __init__(self, problem, seeds):
        super().__init__(problem, seeds)
        self.total = self.keep("total", np.zeros(()))
        self.ticks = self.keep("ticks", np.zeros(len(seeds)))

    def act(self, observations, rewards, did, status):
        self.total += rewards.sum()
        self.ticks += 1
        return did if self.total > 0 else self.actions


ALL = set(PROBLEMS)
TAKES = dict.fromkeys(catalogue.BUILT_INS, frozenset()) | {
    **dict.fromkeys(["idle", "random", "ppo", Repeater, Repeaters, Tally], ALL),
    **dict.fromkeys(["strafe", "q-learning", "sarn-hand"], frozenset({"dodge"})),
    "sarn-40": {"dodge", "one choice", "several choices", "duel"},
    "planner": {"dodge", "one choice"},
    **dict.fromkeys(FIGHTERS, frozenset({"duel"})),
}


@pytest.mark.parametrize("kind", PROBLEMS)
@pytest.mark.parametrize("name", TAKES, ids=lambda name: str(Spec.of(name)))
def test_it_keeps_the_contract_or_refuses_by_name(name, kind, monkeypatch):
    monkeypatch.setattr(check, "TICKS", 200)
    spec = Spec.of(name)
    if kind in TAKES[name]:
        *behaviour, _timing = check.check(spec, PROBLEMS[kind])
        assert [finding for finding in behaviour if not finding.passed] == []
    else:
        with pytest.raises(ControllerError, match=f"(?i){name.removesuffix('-40')}"):
            spec.build(PROBLEMS[kind], [0])


def first_tick(controller, observations=0.0):
    problem, rows = controller.problem, controller.agents
    status = np.full(rows, Status.FIRST.value)
    seen = np.full((rows, problem.inputs), observations)
    return seen, np.zeros(rows), problem.idle_actions(rows), status


def test_random_covers_each_parts_range():
    controller = Spec("random").build(PROBLEMS["mixed"], range(500))
    actions = controller.act(*first_tick(controller))
    assert [set(actions[:, part]) for part in (0, 1)] == [{0, 1, 2}, {0, 1}]
    np.testing.assert_allclose([actions[:, 2:].min(), actions[:, 2:].max()], [-1, 1], atol=0.02)


def test_sarn_learns_a_winner_in_each_part():
    sarn = Spec("sarn-40").build(PROBLEMS["several choices"], range(20))
    seen, rewards, actions, status = first_tick(sarn, 0.5)
    for _ in range(300):
        actions = sarn.act(seen, rewards, actions, status).copy()
        rewards, status = (actions == [2, 1]).sum(axis=1) / 2 - 0.75, np.zeros(20, np.int64)
    assert (actions == [2, 1]).all(axis=1).mean() > 0.7  # chance is a sixth


@pytest.mark.parametrize(
    "action", [[3, 0, 0, 0], [0.5, 0, 0, 0], [0, 0, np.nan, 0], [0, 0], 0, "a", [[0], 0]]
)
def test_a_plug_ins_wrong_parts_are_named(action):
    class Wrong(Controller):
        def act(self, observation, reward):
            return action

    controller = Spec.of(Wrong).build(PROBLEMS["mixed"], [0])
    with pytest.raises(ControllerError, match="a list of 4: a whole number from 0 to 2, then"):
        controller.act(*first_tick(controller))


def test_a_batch_plug_in_may_keep_and_change_what_it_is_given():
    kept = []

    class Keeper(BatchController):
        def act(self, *step):
            kept.append(step)
            step[1][:] = 9
            return self.actions

    controller = Spec.of(Keeper).build(PROBLEMS["one choice"], [0])
    step = first_tick(controller)
    controller.act(*step)
    assert step[1] == 0
    for array in step:
        array += 1
    assert [array.sum() for array in kept[0]] == [0, 9, 0, Status.FIRST]


def test_a_shared_policy_fits_any_number_of_rows():
    three, five = (Spec.of(Tally).build(PROBLEMS["one choice"], range(n)) for n in (3, 5))
    seen, rewards, did, status = first_tick(three)
    three.act(seen, rewards + 1, did, status)
    five.restore(three.state())
    np.testing.assert_equal(five.state(), {"total": 3, "ticks": [0] * 5})


class Texts(Controller):
    def __init__(self, problem, seed, file="policy", path: str | None = None, count=1, any=None):
        self.given = file, path, count, any


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("file=007,path=1.10,count=007,any=007", ("007", "1.10", 7, "007")),
        ("file=7,path=true,count=1e3,any=0.50", ("7", "true", 1000.0, 0.5)),
        ("file=nan,path=1_000,count=True,any=a=b", ("nan", "1_000", True, "a=b")),
    ],
)
def test_a_text_parameter_keeps_its_spelling(text, given):
    spec = Spec.parse(f"{__name__}:Texts,{text}")
    for same in spec, spec.settled(), Spec.parse(str(spec.settled())):
        assert repr(same.build(PROBLEMS["dodge"], [0]).members[0].given) == repr(given)


def test_numpys_numbers_are_numbers():
    spec = Spec.of("sarn-5", history=np.int64(3), alpha=np.float32(0.5), clip=np.False_)
    assert str(spec) == "sarn-5,alpha=0.5,clip=false,history=3"
    assert spec.build(dodge_problem(np.int32(4)), np.arange(2)).weights.shape == (2, 4, 5)

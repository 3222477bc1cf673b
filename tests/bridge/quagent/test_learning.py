import json
import statistics

import numpy as np
import pytest

from bridge.errors import BridgeError
from bridge.quagent.learning import Run, Settings
from quake2_quagent.plan import Plan


def runs(learner, **settings):
    return [Run("4x3", Settings(learner, seed=seed, **settings)).learn() for seed in range(20)]


@pytest.mark.parametrize(
    ("learner", "bound"), [("due", 0.03), ("adp", 0.03), ("td,rate=60/(59+n)", 0.08)]
)
def test_passive_learners_find_the_utilities(learner, bound):
    errors = [run.rms_error() for run in runs(learner, passive=True, trials=2000)]
    assert statistics.mean(errors) < bound


@pytest.mark.parametrize("random_restarts", [True, False])
@pytest.mark.parametrize("learner", ["due", "adp", "td"])
def test_active_learners_find_a_good_policy_with_every_seed(learner, random_restarts):
    values = [run.policy_value() for run in runs(learner, random_restarts=random_restarts)]
    assert min(values) > 0.705 - 0.05


def test_active_direct_estimation_does_not_circle_its_trials_away():
    plan = Plan(("." * 29 + "+", *["." * 30] * 29))
    due, td = (Run(plan, Settings(name, trials=100)).learn() for name in ("due", "td"))
    assert due.steps < 2 * td.steps


@pytest.mark.parametrize(
    ("method", "answer", "cause"),
    [
        ("utilities", [0.5], "gave a list"),
        ("utilities", {0: None}, "gave None for state 0; it must give a number"),
        ("utilities", {11: 0.5}, "for states from 0 to 10"),
        ("policy", {0: "^"}, "an action from 0 to 3"),
        ("policy", {0: 4}, "an action from 0 to 3"),
    ],
)
def test_a_plug_ins_wrong_answer_is_named(method, answer, cause):
    run = Run("4x3", Settings(trials=1)).learn()
    setattr(run.learner, method, lambda: answer)
    with pytest.raises(BridgeError, match=cause):
        run.report()


def test_numpy_integers_are_whole_numbers():
    given = Settings("td", {"explore": np.int8(1)}, trials=np.int64(5), seed=np.uint32(7))
    usual = Settings("td", {"explore": 1}, trials=5, seed=7)
    first, second = (json.dumps(Run("4x3", each).learn().report()) for each in (given, usual))
    assert first == second


def test_cpi_acts_optimally_from_the_start():
    report = Run("10x10-centre", Settings("cpi", trials=1)).learn().report()
    assert report["policy_value"] == pytest.approx(report["optimal_value"])


def test_fixed_restarts_leave_the_far_corner_unvisited():
    run = Run("4x3", Settings("td", passive=True, random_restarts=False, trials=200)).learn()
    assert run.chart().utilities[2][2:] == [None, None]


@pytest.mark.parametrize("learner", ["due", "adp", "td", "cpi"])
def test_watching_a_run_does_not_change_it(learner):
    charts = []
    watched = Run("4x3", Settings(learner, trials=30, curve=True))
    watched.learn(lambda run: charts.append(json.dumps(vars(run.chart()), allow_nan=False)))
    alone = Run("4x3", Settings(learner, trials=30)).learn()
    assert watched.chart() == alone.chart()
    assert len(charts) == alone.steps + 30
    assert list(watched.errors) == list(range(1, 31))
    assert watched.errors[30] == alone.rms_error()

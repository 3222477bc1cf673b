"""`tickbridge run`, as users call it."""

import json
import signal
import statistics
import subprocess
import sys

import psutil
import pytest
from scipy import stats

from bridge.arena.experiment import NAMED
from bridge.lab.job import Job
from controllers import Spec
from controllers.seeds import nth_seed
from tests.bridge.lab.support import is_gone, marked_process, plug_in, run_json
from tests.quake2_quagent.support import require_quake2
from tests.support import eventually, refusal, running, tickbridge


def overall(controller, experiment, seeds):
    scores = Job("mock", NAMED[experiment], Spec.parse(controller)).run(seeds)
    return [score.overall.fitness for score in scores]


def test_a_grid_gives_means_intervals_and_improvements():
    cells = run_json(
        *("--controller", "sarn-hand", "--controller", "strafe", "--vary", "alpha=0.1,0.3"),
        *("--experiment", "direct", "--experiment", "yd", "--runs", 5, "--seed", 7),
    )
    names = ["sarn-hand,alpha=0.1", "sarn-hand,alpha=0.3", "strafe"]
    assert [(c["experiment"], c["controller"]) for c in cells] == [
        (experiment, name) for experiment in ("direct", "yd") for name in names
    ]
    seeds = [nth_seed(7, run) for run in range(5)]
    for cell in cells:
        values = overall(cell["controller"], cell["experiment"], seeds)
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        better = {"direct": "random", "yd": "idle"}[cell["experiment"]]
        baseline = statistics.fmean(overall(better, cell["experiment"], seeds))
        assert (cell["engine"], cell["runs"], cell["failed"]) == ("mock", 5, [])
        assert cell["overall"] - cell["overall_margin"] == pytest.approx(interval.low)
        assert cell["overall"] + cell["overall_margin"] == pytest.approx(interval.high)
        assert cell["improvement"] == pytest.approx(cell["overall"] / baseline)
        assert cell["final"] == pytest.approx(cell["windows"][-1])


def test_the_table_shows_the_baselines_too():
    lines = tickbridge("run", "--experiment", "direct", "--runs", 1).stdout.splitlines()
    assert [line.split()[1] for line in lines[3:]] == ["planner", "idle", "random"]
    assert lines[4].split()[2:5] == ["1", "0.184", "(0.184)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--controller", "sarn-40", "--controller", "sarn-80,alpha=9"], "alpha must be"),
        (["--engine", "quake2", "--quake2", "nowhere"], "Quake II"),
        (["--controller", "sarn-40,alpha=0.1", "--vary", "alpha=0.2"], "set already"),
    ],
)
def test_a_mistake_is_refused_before_any_run(tmp_path, arguments, message):
    (line,) = refusal("run", "--out", tmp_path / "out", *arguments).splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_a_run_that_fails_twice_is_reported_and_left_out_of_the_mean(tmp_path):
    bad = nth_seed(0, 4)
    name = plug_in(tmp_path, fault="raise", at=bad)
    # The plug-in's file is called controllers.py, and lies in the working folder.
    done = tickbridge("run", "--json", "--runs", 8, "--controller", name, check=False, cwd=tmp_path)
    (cell,) = json.loads(done.stdout)
    (failure,) = cell["failed"]
    assert done.returncode == 1
    assert (cell["runs"], failure["run"], failure["seed"]) == (7, 4, bad)
    assert failure["error"].startswith("ValueError: a bad seed (controllers.py, line ")
    assert f"--seed {bad}" in done.stderr
    assert "Traceback" not in done.stderr
    good = [nth_seed(0, run) for run in range(8) if run != 4]
    assert cell["overall"] == pytest.approx(statistics.fmean(overall(name, "yzd", good)))


def test_two_plug_ins_never_share_neighbours_that_differ(tmp_path):
    arguments = ["--runs", 1, "--no-baselines"]
    for folder in tmp_path / "old", tmp_path / "new":
        arguments += ["--controller", plug_in(folder)]
        with (folder / "controllers.py").open("a") as file:
            file.write(f"import helper  # {folder.name}\n")
        (folder / "helper.py").write_text("SIDE = 1")
    assert len(run_json(*arguments)) == 2
    (folder / "helper.py").write_text("SIDE = 2")
    assert "imported by the same name" in refusal("run", *arguments)


def built_with(folder, statement):
    (folder / "odd.py").write_text(
        "import os, sys, time\n"
        "from controllers import Controller, ControllerError\n"
        "class Odd(Controller):\n"
        f"    def __init__(self, problem, seed): {statement}\n"
        "    def act(self, observation, reward): return 0\n"
    )
    return "--controller", f"{folder / 'odd.py'}:Odd", "--runs", 1, "--no-baselines"


@pytest.mark.parametrize(
    ("statement", "options", "message"),
    [
        ("sys.exit()", [], "failed twice. SystemExit"),
        ("os._exit(0)", [], "failed twice. The worker process died"),
        ("time.sleep(600)", ["--timeout", 1], "not built within 1 s"),
        ("raise ControllerError('No policy.')", [], "tickbridge: No policy."),
    ],
)
def test_a_constructor_cannot_end_or_stall_the_command(tmp_path, statement, options, message):
    done = tickbridge("run", *built_with(tmp_path, statement), *options, check=False)
    assert done.returncode == 1
    assert message in done.stderr


def test_what_a_native_library_prints_stays_out_of_the_json(tmp_path):
    (cell,) = run_json(*built_with(tmp_path, "os.write(1, b'banner')"))
    assert cell["runs"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_no_worker_or_engine_outlives_the_command(tmp_path, ending):
    require_quake2()
    name = plug_in(tmp_path, fault="hang", at=0)
    arguments = ["run", "--engine", "quake2", "--controller", name, "--runs", 1, "--no-baselines"]
    with running(*arguments, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as command:
        marked_process(tmp_path)
        family = psutil.Process(command.pid).children(recursive=True)
        assert "q2ded" in [process.name() for process in family]
        command.send_signal(getattr(signal, ending))
        assert command.wait(60) != 0
        eventually(lambda: all(map(is_gone, family)), 0 if ending == "SIGINT" else 60)
        errors = command.stderr.read()
    assert "Traceback" not in errors
    assert ("Stopped after 0 of 1 runs" in errors) == (ending == "SIGINT")


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"

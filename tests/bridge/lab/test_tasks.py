"""`run` on tasks other than dodge, and its films."""

import statistics

import av
import gymnasium
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import tickbridge
from bridge.errors import BridgeError
from bridge.lab.job import Job, TaskJob
from bridge.tasks.catalogue import TaskSpec
from controllers import ControllerError, Spec
from tests.bridge.lab.support import SHORT, WALK, run_json
from tests.quake2_quagent.support import require_quake2
from tests.support import tickbridge as command

CART_POLE = "gym:CartPole-v1"


class Counting(gymnasium.Env):
    """Episode n has nine steps and returns n."""

    observation_space = gymnasium.spaces.Box(0, 9, (1,))
    action_space = gymnasium.spaces.Discrete(2)
    episodes = 0

    def reset(self, *, seed=None, options=None):
        Counting.episodes, self.steps = Counting.episodes + 1, 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        end = self.steps == 9
        return np.zeros(1, np.float32), Counting.episodes * end, end, False, {}


def test_returns_have_intervals_paired_differences_and_a_curve(tmp_path):
    options = "--task", CART_POLE, "--runs", 4, "--steps", 300, "--workers", 1, "--out", tmp_path
    lines = command("run", *options, "--plot-format", "svg").stdout.splitlines()
    assert [line.split()[1] for line in lines[3:]] == ["ppo", "idle", "random"]
    assert all("±" in line.split()[3] for line in lines[3:])
    first, second = run_json(*options, "--controller", "ppo", "--controller", "idle")
    returns = pd.read_csv(tmp_path / "runs.csv").pivot(index="run", columns="controller")["return"]
    assert (first["task"], first["versus"], second["versus"]) == (CART_POLE, None, "ppo")
    assert first["metrics"]["return"] == pytest.approx(statistics.fmean(returns.ppo))
    paired = stats.ttest_rel(list(returns.idle), list(returns.ppo)).confidence_interval()
    assert second["difference"] - second["difference_margin"] == pytest.approx(paired.low)
    assert second["difference"] + second["difference_margin"] == pytest.approx(paired.high)
    curves = pd.read_csv(tmp_path / "curves.csv").query("controller == 'ppo'")
    assert list(curves.groupby("end")["return"].mean()) == pytest.approx(first["windows"])
    assert "return per episode" in next(tmp_path.glob("return-*.svg")).read_text()


def test_an_environment_that_a_program_has_registered_reaches_the_workers(monkeypatch):
    entry = gymnasium.envs.registration.EnvSpec("Counting-v0", Counting)
    monkeypatch.setitem(gymnasium.registry, entry.id, entry)
    (row,) = tickbridge.run("gym:Counting-v0", "idle", runs=2, steps=95, baselines=False)
    # The tenth episode is under way at step 95, and is finished.
    assert (row["return"], row["return_margin"], row["length"]) == (5.5, 0, 9)
    assert row["windows"] == sorted(row["windows"])
    assert (row["windows"][0], row["final"]) == (1.5, 9.5)


def test_steps_count_over_all_games():
    def episodes(games):
        job = TaskJob("gymnasium", TaskSpec(CART_POLE), Spec("idle"), steps=1000, games=games)
        return job.run([0])[0]

    assert len(set(episodes(1).curve)) > 1
    assert len(set(episodes(500).curve[:9])) == 1  # all within each game's first episode
    (score,) = Job("mock", SHORT, Spec("idle"), games=2, steps=500).run([0])
    assert score.overall.steps == 4 * 199


def test_the_shipped_tasks_run_on_the_real_engine():
    require_quake2()
    tasks = [f"{name},seconds=2" for name in ("aim", "gather", "navigate", "duel", "deathmatch")]
    rows = tickbridge.run(tasks, runs=1, steps=60, games=2, baselines=False, workers=1)
    assert [(row["task"], row["controller"], row["runs"]) for row in rows] == [
        (task, "ppo", 1) for task in tasks
    ]
    assert all(row["metrics"].keys() >= {"return", "frags", "deaths"} for row in rows[3:])


def test_an_engine_that_dies_costs_its_own_run_alone(tmp_path):
    require_quake2()
    (tmp_path / "killer.py").write_text(
        "import psutil, tickbridge\n"
        "class Killer(tickbridge.Controller):\n"
        "    def act(self, observation, reward):\n"
        "        for engine in psutil.Process().children() if self.seed == 0 else ():\n"
        "            engine.kill()\n"
        "        return self.problem.idle_actions(1)[0]\n"
    )
    name = f"{tmp_path / 'killer.py'}:Killer"
    (row,) = tickbridge.run("aim,seconds=1", name, runs=3, steps=1, baselines=False, workers=1)
    assert (row["runs"], [failure["run"] for failure in row["failed"]]) == (2, [0])
    assert "Quake II" in row["failed"][0]["error"]


@pytest.mark.parametrize("edited", ["walk.py", "room.txt"])
def test_a_folder_refuses_an_edited_task_or_level(tmp_path, monkeypatch, edited):
    require_quake2()
    monkeypatch.chdir(tmp_path)
    for name, text in WALK.items():
        (tmp_path / name).write_text(text)
    options = {"runs": 1, "steps": 1, "baselines": False, "out": "out"}
    tickbridge.run("walk.py:Walk", "idle", **options)
    (tmp_path / edited).write_text(WALK[edited] + "\n")
    with pytest.raises(BridgeError, match=r"other settings \((plug_in_code|room.txt):"):
        tickbridge.run("walk.py:Walk", "idle", **options)


def test_a_video_holds_each_tick_of_an_episode(tmp_path):
    for name in "film.gif", "film.mp4":
        tickbridge.run(None, "strafe", experiment=SHORT, runs=1, video=tmp_path / "new" / name)
    with av.open(tmp_path / "new" / "film.mp4") as mp4:
        frames = [frame.to_ndarray(format="rgb24") for frame in mp4.decode()]
        assert (len(frames), mp4.duration / av.time_base) == (200, 20)
    with Image.open(tmp_path / "new" / "film.gif") as gif:
        height, width, _ = frames[0].shape
        first = np.asarray(gif.convert("RGB"), float)[:height, :width]
        assert gif.n_frames > 20
    assert np.abs(first - frames[0]).mean() < 5 < first.std()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": CART_POLE, "experiment": "yd"}, "--experiment is for dodge alone"),
        ({"task": CART_POLE, "engine": "quake2"}, "--engine is for dodge alone"),
        ({"task": "gym:Pendulum-v1", "controller": "q-learning"}, "q-learning|Q-learning"),
        ({"task": "dodge,engine=mock", "engine": "quake2"}, "not both ways"),
        ({"task": "dule"}, "did you mean duel"),
        ({"engine": "quake"}, "did you mean quake2"),
        ({"engine": "ut2004", "games": 2}, "leave out --games"),
        ({"video": "film.avi"}, r"ends in \.gif or \.mp4"),
        ({"plot_format": "svg"}, "--out DIR"),
        ({"plot_format": "eps", "out": "out"}, "use png, svg, pdf"),
        ({"label": ["a", "b"]}, "one --label for each"),
        ({"runs": 0}, "runs must be a whole number"),
        ({"steps": 1.5}, "steps must be a whole number"),
        ({"controller": Spec}, "derived from"),
    ],
)
def test_a_mistake_is_refused_with_its_cure(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((BridgeError, ControllerError), match=message):
        tickbridge.run(**options)
    assert not list(tmp_path.iterdir())


def test_a_job_names_the_engine_that_was_meant():
    with pytest.raises(BridgeError, match="did you mean quake2"):
        Job("quake", SHORT, Spec("idle"))

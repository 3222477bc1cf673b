"""Batches on a real Dask scheduler, whose workers are processes of their own."""

import contextlib
import json
import pickle
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import onnx
import psutil
import pytest
from jupyter_client.manager import run_kernel

import tickbridge
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.lab import pickling
from bridge.lab.cluster import Cluster
from bridge.lab.dispatch import run_batch
from bridge.lab.isolation import plug_ins_forgotten
from bridge.storage.brain import Brain, BrainHeader
from bridge.tasks.catalogue import TaskSpec
from controllers import Spec
from controllers.seeds import nth_seed
from tests.bridge.lab.support import (
    PLUG_IN,
    WALK,
    batch_of,
    is_gone,
    marked_process,
    plug_in,
    run_json,
)
from tests.controllers.test_onnx_policy import model
from tests.quake2_quagent.support import require_quake2
from tests.support import eventually, refusal, running

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def scheduler(folder):
    card = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", "0", "--scheduler-file", card) as process:
        eventually(lambda: card.exists() and card.read_text().endswith("}"))
        yield process, json.loads(card.read_text())["address"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with scheduler(folder) as (_, address):
        worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
        with dask(folder, *worker), dask(folder, *worker):
            with Cluster(address, print) as cluster:
                eventually(lambda: cluster.slots() == 2)
            yield address


def complete(address, batch, **options):
    with Cluster(address, print) as cluster:
        cluster.prepare(batch.jobs)
        run_batch(batch, cluster, **options)
    return batch.cells[0]


def test_results_equal_the_local_ones_though_a_worker_is_killed(address, tmp_path):
    # Named by a relative path, which means nothing where the workers are.
    name = plug_in(tmp_path, fault="hang", at=nth_seed(0, 5), once=True)
    name = name.replace(str(tmp_path / "controllers.py"), "controllers.py")
    grid = ["--controller", name, "--controller", "sarn-40", "--runs", 12]
    with running("run", "--json", "--scheduler", address, *grid, cwd=tmp_path) as command:
        marked_process(tmp_path).parent().kill()  # the Dask worker
        remote = json.load(command.stdout)
        assert command.wait() == 0
    assert [cell["runs"] for cell in remote] == [12, 12]
    assert remote == run_json(*grid, cwd=tmp_path)


def test_the_real_engine_runs_on_a_worker(address):
    require_quake2()
    batch = batch_of("sarn-40", runs=2, engine="quake2")
    cell = complete(address, batch)
    assert cell.scores == dict(enumerate(cell.job.run(batch.seeds)))


def test_a_worker_takes_up_an_edited_plug_in(address, tmp_path):
    name = plug_in(tmp_path)
    assert complete(address, batch_of(name, runs=1)).scores[0].overall.steps == 199
    with (tmp_path / "controllers.py").open("a") as file:
        file.write("Dodger.period = 0.2\n")
    assert complete(address, batch_of(name, runs=1)).scores[0].overall.steps == 99


def test_a_module_that_the_workers_lack_is_refused_at_the_start(address, tmp_path):
    (tmp_path / "here.py").write_text(PLUG_IN)
    message = refusal("run", "--scheduler", address, "--controller", "here:Dodger", cwd=tmp_path)
    assert "here:Dodger does not load on the workers" in message


def test_a_task_its_level_a_brain_and_a_plug_ins_neighbour_are_sent(address, tmp_path, monkeypatch):
    require_quake2()
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere
    mine = (
        "import tickbridge\n"
        "class Mine(tickbridge.Controller):\n"
        "    def act(self, observation, reward):\n"
        "        import pace\n"
        "        return pace.PACE\n"
    )
    for name, text in {**WALK, "mine.py": mine, "pace.py": "PACE = 1"}.items():
        (tmp_path / name).write_text(text)
    with plug_ins_forgotten():
        learner = Spec("ppo").build(TaskSpec.of("walk.py:Walk").build().problem, [0])
    Brain(BrainHeader("ppo", learner.problem, 1, "", 0), learner.state()).write(Path("a.brain"))
    grid = "walk.py:Walk", ["mine.py:Mine", "a.brain"]
    remote = tickbridge.run(*grid, runs=2, steps=1, baselines=False, scheduler=address)
    assert [row["runs"] for row in remote] == [2, 2]
    assert remote == tickbridge.run(*grid, runs=2, steps=1, baselines=False)


def test_an_onnx_policy_is_sent(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(model("y = MatMul(x, w)", w=[[0, 0], [0, 0], [0, 1], [0, 1]]), "lean.onnx")
    grid, options = ("gym:CartPole-v1", "lean.onnx"), {"runs": 1, "steps": 1, "baselines": False}
    remote = tickbridge.run(*grid, **options, scheduler=address)
    assert remote[0]["runs"] == 1
    assert remote == tickbridge.run(*grid, **options)


def test_a_hung_run_costs_itself_alone(address, tmp_path):
    batch = batch_of(plug_in(tmp_path, fault="hang", at=0), runs=4)
    cell = complete(address, batch, timeout=2)
    assert (list(cell.failures), sorted(cell.scores)) == ([0], [1, 2, 3])
    assert "had not ended after 2 s" in cell.failures[0]
    assert not any(psutil.pid_exists(int(mark.name)) for mark in (tmp_path / "marks").iterdir())


def test_a_hung_run_ends_with_its_batch(address, tmp_path):
    name = plug_in(tmp_path, fault="hang", at=0)
    with running("run", "--scheduler", address, "--controller", name, "--runs", 1):
        hung = marked_process(tmp_path)
    eventually(lambda: is_gone(hung))
    assert len(complete(address, batch_of("idle", runs=2)).scores) == 2


def test_classes_from_a_notebooks_cells_run_here_and_there(address, tmp_path):
    cells = [
        "import asyncio, pandas as pd, tickbridge; asyncio.get_running_loop()",
        "class Mine(tickbridge.Controller):\n"
        "    def act(self, observation, reward): return int(observation[2] > LEAN)",
        "LEAN = 0",
        "grid = dict(task='gym:CartPole-v1', controller=Mine, runs=2, steps=99, baselines=False)",
        "here = pd.DataFrame(tickbridge.run(**grid))",
        f"there = pd.DataFrame(tickbridge.run(**grid, scheduler={address!r}))",
        "assert here.equals(there) and here['return'][0] > 20",
    ]
    with run_kernel(cwd=tmp_path) as kernel:
        for cell in cells:
            reply = kernel.execute_interactive(cell, timeout=120)["content"]
            assert reply["status"] == "ok", reply


def test_paths_from_windows_arrive_as_paths_of_the_worker():
    launch = Launch(PureWindowsPath("/opt/quake2"))
    assert pickle.loads(pickling.dumps(launch)).quake2_folder == Path("/opt/quake2")


def test_a_cluster_without_workers_or_scheduler_is_not_waited_for(tmp_path):
    with scheduler(tmp_path) as (process, address):
        notices = []
        with Cluster(address, notices.append, patience=2) as cluster:
            with pytest.raises(BridgeError, match="no worker for 2 s"):
                cluster.prepare([])
            assert notices == [f"Waiting for a worker to join {address} ..."]
            process.kill()
            process.wait()
            with pytest.raises(BridgeError, match="no longer answers"):
                cluster.prepare([])


@pytest.mark.parametrize("text", ["", "localhost", "http://127.0.0.1:8787", "127.0.0.1:99999"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(BridgeError, match="write tcp://HOST:PORT"):
        Cluster(text, print)

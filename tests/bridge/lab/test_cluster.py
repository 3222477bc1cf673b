"""Batches on a real Dask scheduler, whose workers are processes of their own."""

import contextlib
import json
import subprocess
import sys

import pytest

from bridge.errors import BridgeError
from bridge.lab.cluster import Cluster
from bridge.lab.dispatch import run_batch
from controllers.seeds import nth_seed
from tests.bridge.lab.support import PLUG_IN, batch_of, marked_process, plug_in, run_json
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


def complete(address, batch):
    with Cluster(address, print) as cluster:
        cluster.prepare(batch.jobs)
        run_batch(batch, cluster)
    return batch.cells[0]


def test_results_equal_the_local_ones_though_a_worker_is_killed(address, tmp_path):
    # Named by a relative path, which means nothing where the workers are.
    name = plug_in(tmp_path, fault="hang", at=nth_seed(0, 5), once=True)
    name = name.replace(str(tmp_path / "controllers.py"), "controllers.py")
    grid = ["--controller", name, "--controller", "sarn-40", "--runs", 12]
    with running("run", "--json", "--scheduler", address, *grid, cwd=tmp_path) as command:
        marked_process(tmp_path).kill()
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

"""Batches on the local pool."""

from dataclasses import replace

import psutil
import pytest

from bridge.errors import BridgeError
from bridge.lab import pool
from bridge.lab.batch import Batch, vary
from bridge.lab.dispatch import run_batch
from bridge.lab.job import Job
from bridge.lab.results import RunResults
from bridge.lab.summary import Summary, remarks
from controllers import ControllerError, Spec
from tests.bridge.lab.support import SHORT, batch_of, is_gone, plug_in
from tests.support import DODGERS


def complete(batch, size=1, **options):
    with pool.Pool(size) as executor:
        run_batch(batch, executor, **options)
    return batch.cells[0]


def direct(batch):
    return dict(enumerate(batch.cells[0].job.run(batch.seeds)))


def test_a_small_batch_starts_no_worker(monkeypatch):
    monkeypatch.setattr(pool, "HEAD_START", 600)  # on however slow a machine
    monkeypatch.setattr(pool, "Worker", None)
    batch = batch_of("sarn-40", runs=30)
    assert complete(batch, 2).scores == direct(batch)


def test_workers_give_the_same_scores_and_are_gone_afterwards(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "HEAD_START", 0)
    # The plug-in needs the workers, which then take the built-in's runs too.
    batch, workers = batch_of(plug_in(tmp_path), "sarn-40", runs=30), set()
    before = set(psutil.Process().children())
    complete(batch, 2, listeners=[lambda *_: workers.update(psutil.Process().children())])
    for cell in batch.cells:
        assert cell.scores == dict(enumerate(cell.job.run(batch.seeds)))
    assert len(workers - before) == 2
    assert all(map(is_gone, workers - before))


def test_a_run_whose_worker_dies_is_retried(tmp_path):
    batch = batch_of(plug_in(tmp_path, fault="die", at=0, once=True), runs=4)
    cell = complete(batch)
    assert len(list((tmp_path / "marks").iterdir())) == 1
    assert (cell.failures, cell.scores) == ({}, direct(batch))


def test_a_run_that_kills_its_worker_twice_fails_alone(tmp_path):
    batch = batch_of(plug_in(tmp_path, fault="die", at=0), runs=4, baselines=True)
    cell = complete(batch)
    assert len(list((tmp_path / "marks").iterdir())) == 2
    assert cell.failures == {0: "The worker process died (status 3)."}
    assert next(RunResults(batch).tables()).rows[0][2] == "3 of 4"


def test_a_run_that_hangs_is_given_up(tmp_path):
    cell = complete(batch_of(plug_in(tmp_path, fault="hang", at=0), runs=1), timeout=1)
    assert "had not ended after 1 s" in cell.failures[0]


@pytest.mark.parametrize("name", DODGERS)
def test_every_built_in_passes_the_check_unless_a_parameter_is_wrong(name):
    Job("mock", SHORT, Spec(name)).check_controller()
    with pytest.raises(ControllerError, match="period must be"):
        Job("mock", SHORT, Spec.parse(f"{name},period=0")).check_controller()


def test_vary_spares_controllers_that_lack_or_set_the_parameter():
    specs = [Spec.parse(name) for name in ("idle", "sarn-40", "sarn-80,aging=0.5")]
    assert [str(spec) for each in vary(specs, " aging = 0, 0.001,") for spec in each] == [
        "idle",
        "sarn-40,aging=0",
        "sarn-40,aging=0.001",
        "sarn-80,aging=0.5",
    ]
    with pytest.raises(ControllerError, match="did you mean aging"):
        vary(specs[1:], "ageing=0,1")
    with pytest.raises(BridgeError, match="KEY=VALUE"):
        vary(specs, "aging")


def test_a_repeated_cell_counts_once_and_a_shared_name_is_refused():
    assert [c.asked for c in batch_of("idle", "idle", runs=1, baselines=True).cells] == [
        True,
        False,
    ]
    jobs = [Job("mock", e, Spec("idle")) for e in (SHORT, replace(SHORT, spread=0))]
    with pytest.raises(BridgeError, match="Two different experiments"):
        Batch(jobs, 1)


def test_a_batch_too_large_for_memory_is_refused():
    with pytest.raises(BridgeError, match="lower --runs"):
        batch_of("idle", runs=1000, experiment=replace(SHORT, duration=1e6))


def test_runs_without_a_fitness_are_remarked_on():
    batch = batch_of("idle", runs=2, experiment=replace(SHORT, duration=50, interval=100))
    summary = Summary(batch, complete(batch))
    assert summary.as_json()["final"] is None
    assert "2 runs have no final fitness" in next(remarks(batch))

"""The folder of `run --out`."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import tickbridge
from bridge.errors import BridgeError
from bridge.lab.batch import Batch
from bridge.lab.dispatch import run_batch
from bridge.lab.folder import ResultsFolder
from bridge.lab.job import Job
from bridge.lab.pool import Pool
from controllers import Spec
from tests.bridge.lab.support import SHORT, batch_of, run_json
from tests.support import ROOT


def complete(folder, batch, *listeners):
    with (results := ResultsFolder(folder)).keeping(batch):
        left = batch.left
        run_batch(batch, Pool(1), [results.add, *listeners])
    return left


def begin(folder, batch):
    with pytest.raises(KeyboardInterrupt), ResultsFolder(folder).keeping(batch):
        raise KeyboardInterrupt


def interrupt(cell, runs):
    if len(cell.scores) > 1:
        raise KeyboardInterrupt


def test_pandas_reads_the_figures_that_were_printed(tmp_path):
    (tmp_path / "mine.toml").write_text('base = "yd"\nduration = 50\nname = "=$x^$/../y"')
    out = tmp_path / "new" / "out"
    (cell,) = run_json("--experiment", tmp_path / "mine.toml", "--runs", 3, "--out", out)
    windows = pd.read_csv(out / "windows.csv").query("controller == 'planner'")
    runs = pd.read_csv(out / "runs.csv").query("controller == 'planner'")
    assert list(windows.groupby("start").fitness.mean()) == pytest.approx(cell["windows"])
    assert list(windows.end[:3]) == [20, 40, 50]
    assert runs.overall.mean() == pytest.approx(cell["overall"])
    assert set(runs.experiment) == {"'=$x^$/../y"}
    manifest = json.loads((out / "batch.json").read_text())
    assert list(runs.seed) == manifest["seeds"]
    assert manifest["versions"].keys() >= {"tickbridge", "numpy", "python"}
    (plot,) = out.glob("*.png")
    Image.open(plot).verify()


def test_an_interrupted_batch_goes_on_and_equals_an_unbroken_one(tmp_path):
    def batch():
        return batch_of("sarn-hand", "q-learning", runs=6)

    complete(tmp_path / "whole", batch())
    with pytest.raises(KeyboardInterrupt):
        complete(tmp_path / "cut", first := batch(), interrupt)
    journal = tmp_path / "cut" / "scores.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    assert 0 < complete(tmp_path / "cut", batch()) == first.left + 1 < 12
    assert complete(tmp_path / "cut", batch()) == 0
    for name in "runs.csv", "windows.csv", "summary.json":
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize(
    ("other", "setting"),
    [
        (Batch([Job("mock", SHORT, Spec("idle"))], 2, seed=1), "seed"),
        (Batch([Job("mock", SHORT, Spec("strafe"), frozen=True)], 2), "frozen"),
        (Batch([Job("mock", SHORT, Spec("idle"), games=2)], 2), "games"),
        (batch_of("idle", runs=2, experiment=replace(SHORT, spread=1)), "experiment"),
    ],
)
def test_other_settings_are_refused_and_nothing_changes(tmp_path, other, setting):
    begin(tmp_path, batch_of("idle", runs=2))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(BridgeError, match=rf"other settings \({setting}:"):
        complete(tmp_path, other)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("edited", ["mine.py", "parts/__init__.py", "parts/side.py", "policy"])
def test_an_edit_to_what_a_plug_in_is_made_of_is_another_setting(tmp_path, edited):
    (tmp_path / "parts").mkdir()
    files = {
        "mine.py": "from controllers import Controller\n"
        "class Mine(Controller):\n"
        "    file = log = ''\n"
        "    def act(self, observation, reward):\n"
        "        from parts import SIDE\n"
        "        return SIDE\n",
        "parts/__init__.py": "from .side import SIDE\n",
        "parts/side.py": "SIDE = 1\n",
        "policy": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    parameters = f"file={tmp_path / 'policy'},log={tmp_path / 'log'}"
    batch = batch_of(f"{tmp_path / 'mine.py'}:Mine,{parameters}", runs=2)
    begin(tmp_path / "out", batch)
    for harmless in "log", "unrelated.py":
        (tmp_path / harmless).write_text("# new")
    begin(tmp_path / "out", batch)
    (tmp_path / edited).write_text(files[edited] + "# edited")
    with pytest.raises(BridgeError, match=r"other settings \((plug_in_code|.*policy):"):
        begin(tmp_path / "out", batch)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "upgrade tickbridge"),
        ('"settings"', "", "damaged"),
        ('"release": "', '"release": "0.', "finish them with that version"),
    ],
)
def test_a_newer_damaged_or_foreign_batch_is_refused(tmp_path, old, new, message):
    begin(tmp_path, batch_of("idle", runs=2))
    manifest = tmp_path / "batch.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(BridgeError, match=message):
        complete(tmp_path, batch_of("idle", runs=2))


def test_a_users_own_file_is_not_overwritten(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(BridgeError, match="choose another --out"):
        complete(tmp_path, batch_of("idle", runs=2))
    assert (tmp_path / "runs.csv").read_text() == "mine"


def test_two_batches_cannot_share_a_folder(tmp_path):
    def intrude(*_):
        complete(tmp_path, batch_of("idle", runs=2))

    with pytest.raises(BridgeError, match="Another batch is running"):
        complete(tmp_path, batch_of("idle", runs=2), intrude)


def test_a_folder_grows_by_runs_and_controllers(tmp_path, capsys):
    def run(folder, controller, runs):
        return tickbridge.run(None, controller, experiment=SHORT, runs=runs, out=tmp_path / folder)

    run("grown", "sarn-hand", 2)
    assert [row["controller"] for row in run("grown", None, 3)] == ["sarn-hand"]
    assert "6 of 9 runs are already in" in capsys.readouterr().err
    run("grown", "strafe", 3)
    assert run("grown", "strafe", 1)[0]["runs"] == 1
    run("whole", ["sarn-hand", "strafe"], 3)
    for name in "runs.csv", "windows.csv", "summary.json":
        assert (tmp_path / "grown" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_folder_never_has_code_loaded(tmp_path):
    begin(tmp_path, batch_of("strafe", runs=1))
    manifest = tmp_path / "batch.json"
    (tmp_path / "evil.py").write_text("open(__file__ + '.ran', 'w')")
    name = json.dumps(f"{tmp_path / 'evil.py'}:Evil")
    manifest.write_text(manifest.read_text().replace('"strafe"', name))
    with pytest.raises(BridgeError, match="with --controller"):
        tickbridge.run(experiment=SHORT, runs=1, out=tmp_path)
    tickbridge.run(None, "idle", experiment=SHORT, runs=1, out=tmp_path)
    assert not (tmp_path / "evil.py.ran").exists()


def test_plots_come_in_the_formats_and_with_the_labels_asked_for(tmp_path):
    controllers = {"Ours, $1 <b>": "sarn-hand", "Theirs": "strafe"}
    options = {"experiment": SHORT, "runs": 2, "out": tmp_path, "vary": "alpha=0.2"}
    tickbridge.run(None, controllers, plot_format=["svg", "pdf"], title="Figure 2", **options)
    svg = (tmp_path / "fitness-short.svg").read_text()
    assert all(
        f">{text}<" in svg for text in ("Ours, $1 &lt;b&gt;, alpha=0.2", "Theirs", "Figure 2")
    )
    assert (tmp_path / "fitness-short.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named_with_the_way_to_go_on(tmp_path):
    journal = tmp_path / "scores.jsonl"

    def fill(*_):
        if not journal.is_symlink():
            journal.rename(tmp_path / "kept")
            journal.symlink_to("/dev/full")

    with pytest.raises(
        BridgeError, match=r"scores.jsonl \(No space left.*same command then goes on"
    ):
        complete(tmp_path, batch_of("idle", runs=3), fill)
    (tmp_path / "kept").replace(journal)
    assert complete(tmp_path, batch_of("idle", runs=3)) == 2


def test_format_1_still_knows_its_brain(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "formats" / "0.1.0.zip", tmp_path)
    brain, out = tmp_path / "sarn-40.brain", tmp_path / "results"
    manifest = json.loads((out / "batch.json").read_text())
    manifest["settings"]["brain"] = hashlib.sha256(brain.read_bytes()).hexdigest()
    (out / "batch.json").write_text(json.dumps(manifest))
    assert tickbridge.run(brain=brain, runs=3, out=out)[0]["runs"] == 3
    with pytest.raises(BridgeError, match=r"other settings \(brain:"):
        tickbridge.run(runs=3, out=out)
    with pytest.raises(BridgeError, match=r"begun by tickbridge 0\.1\.0"):
        tickbridge.run(brain=brain, runs=4, out=out)

"""`tickbridge analyse`."""

import shutil
import socket
from dataclasses import replace
from pathlib import Path

import lxml.html
import numpy as np
import pytest

from bridge.arena.experiment import NAMED
from bridge.client.session import run_engine
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.errors import BridgeError
from bridge.papers.analysis.regression import Regression
from bridge.papers.analysis.report import explain
from bridge.papers.analysis.trace import trace
from bridge.papers.analysis.transcript import read_transcript
from bridge.papers.page import Page
from controllers import Controller, ControllerError, Spec
from tests.docs import code_blocks
from tests.support import ROOT, listening, refusal, tickbridge

STIMULANT = """
from controllers import Stimulant

class Inputs(Stimulant):
    size = 2

    def stimuli(self, observation):
        return [observation[0], 1]
"""
STUBBORN = """
from controllers import Controller

class Stubborn(Controller):
    def act(self, observation, reward):
        return 2
"""


def record(folder, controller, *, duration=30, session="bot", times=1, resume=True, frozen=False):
    """The recording, and the learner as it was left."""
    ended = []
    state = folder / "state" if resume else None
    with serve_in_background(
        Settings(Spec.parse(controller), state=state, record=folder, frozen=frozen)
    ) as daemon:
        daemon.sessions.on_release.append(ended.append)
        for seed in range(times):
            experiment = replace(NAMED["yzd"], duration=duration)
            run_engine("mock", experiment, daemon.address, seed=seed, session=session)
    (path,) = folder.glob("*.ticks")
    return path, ended[-1]


def test_the_page_lists_the_weights_that_the_live_learner_moved(tmp_path):
    path, session = record(tmp_path, "sarn-40,alpha=0.5", session="<script>x</script>")
    written = tickbridge("analyse", path).stdout.strip()
    page = lxml.html.parse(written)
    moved = np.abs(session.controller.weights[0] - 0.5) > 0.2
    table = page.xpath("//figure[contains(figcaption, 'each important weight')]/table")[0]
    listed = {int(row[0].text): [cell.text for cell in row[1:]] for row in table[1:]}
    spans = np.where(moved, np.char.mod("0.50 to %.2f", session.controller.weights[0]), None)
    assert listed
    assert listed == {s: spans[:, s].tolist() for s in np.flatnonzero(moved.any(axis=0))}
    sources = page.xpath("//@src")
    assert len(sources) == 9
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert not page.xpath("//script")
    assert "<script>x</script>" in page.findtext(".//h1")


def test_the_manuals_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = code_blocks("papers.md", "sh")[0].splitlines()
    serve, engine, analyse = (line.removesuffix(" &").split()[1:] for line in lines)
    with listening(*serve) as (_, port):
        tickbridge(*engine, "--connect", f"127.0.0.1:{port}")
    done = tickbridge(*analyse)
    assert "Its reward a tick was" in done.stderr
    assert "What it did" in Path(done.stdout.strip()).read_text("utf-8")


def test_hand_made_stimuli_are_traced_to_their_inputs(tmp_path):
    found = trace(record(tmp_path, "sarn-hand")[0])
    fit = found.regression.fit()
    assert [found.inputs[i] for i in fit.inputs] == ["p", "t", "y"]  # z follows from p in yzd
    assert fit.coefficients[0] == pytest.approx([0.5, 0, 0], abs=1e-9)
    assert fit.coefficients[1] == pytest.approx([0.5, -0.5, 0], abs=1e-9)
    assert list(fit.influence[2:].argmax(axis=1)) == [2, 2]
    assert found.input_weights() is None


@pytest.mark.parametrize(("resume", "ticks", "earlier"), [(True, 1400, 0), (False, 700, 1)])
def test_a_resumed_session_is_one_and_a_reused_name_is_two(tmp_path, resume, ticks, earlier):
    path, session = record(tmp_path, "sarn-hand", duration=70, times=2, resume=resume)
    found = trace(path)
    times, weights = found.history()
    transcript = read_transcript(path)
    assert (found.ticks, transcript.ticks, transcript.earlier_sessions) == (ticks, ticks, earlier)
    assert transcript.conversation.result() == session.result()
    assert times[-1] == pytest.approx(session.codec.score().seconds * ticks / 700)
    last_hits = [time for time in found.hits if time > times[-1] - 69.9 + 1e-6]
    assert len(last_hits) == session.codec.score().overall.hits
    assert np.diff(times).max() < 0.21
    assert len(times) <= 1025
    assert (weights[0] == 0.5).all()
    assert (weights[-1] == session.controller.weights[0]).all()


def test_a_session_is_called_frozen_only_for_the_ticks_in_which_it_was(tmp_path):
    def controller_after(frozen):
        path, _ = record(tmp_path, "q-learning", duration=5, frozen=frozen)
        explain(path, read_transcript(path), page := Page(""))
        page.write(tmp_path / "page.html")
        return lxml.html.parse(tmp_path / "page.html").findtext(".//td")

    assert controller_after(frozen=True) == "q-learning (frozen)"
    assert controller_after(frozen=False) == "q-learning (frozen for 20 ticks)"
    assert controller_after(frozen=True) == "q-learning (frozen for 40 ticks)"


@pytest.mark.filterwarnings("error::UserWarning")  # such as that of a layout that has collapsed
def test_one_agent_of_a_vector_session(tmp_path):
    with (
        serve_in_background(Settings(Spec("sarn-5"), record=tmp_path)) as daemon,
        socket.create_connection(daemon.address) as connection,
        connection.makefile("rw") as lines,
    ):
        ticks = (f'<ticks n="{n}">0 0 1 {n % 2} {n % 3 / 2} 1</ticks>' for n in range(30))
        for line in '<hello version="1" agents="2" inputs="2" actions="5"/>', *ticks:
            print(line, file=lines, flush=True)
            assert not lines.readline().startswith("<error")
    (path,) = tmp_path.glob("*.ticks")
    assert not trace(path, agent=0).change.any()  # it got no reward, and its inputs never varied
    explain(path, read_transcript(path), Page("nothing happens"))
    second = trace(path, agent=1)
    assert second.change.any()
    assert second.regression.fit().inputs == [0]
    with pytest.raises(BridgeError, match="from 0 to 1"):
        read_transcript(path, agent=2)


def test_a_plug_in_stimulant_must_be_named_again(tmp_path):
    (tmp_path / "mine.py").write_text(STIMULANT)
    name = f"sarn-40,stimulant={tmp_path / 'mine.py'}:Inputs"
    path, _ = record(tmp_path, name, duration=10)
    with pytest.raises(ControllerError, match="name it again"):
        trace(path)
    assert trace(path, Spec.parse(name)).weights.shape == (3, 2)


def test_what_cannot_be_explained_is_refused(tmp_path):
    path, _ = record(tmp_path / "edited", "sarn-40", duration=5)
    path.write_text(path.read_text().replace('<action n="0" do="idle"', '<action n="0" do="left"'))
    with pytest.raises(BridgeError, match="differs from it at line 5"):
        trace(path)
    path.write_text(path.read_text().replace('do="left"', 'do="fly"', 1))
    assert "Line 5 of" in refusal("analyse", path)
    assert not path.with_suffix(".html").exists()


def analysed(path, agent=0):
    """The findings, and each row of the page's tables by its first cell."""
    page, out = Page(""), path.with_suffix(".html")
    findings = explain(path, read_transcript(path, agent), page)
    page.write(out)
    rows = lxml.html.parse(out).xpath("//tr")
    return " ".join(findings), {row[0].text: [cell.text for cell in row[1:]] for row in rows}


def test_a_rule_is_found_in_what_a_controller_did(tmp_path):
    _, rows = analysed(record(tmp_path, "strafe")[0])
    assert "p (100%)" in rows["action"][0]
    assert rows["last quarter"][0].endswith("left: 0%")


def test_a_recording_of_an_older_planner_is_analysed_with_a_notice(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "formats" / "0.1.0.zip", tmp_path)
    findings, rows = analysed(tmp_path / "planner.ticks")
    assert "recorded with version 1 of planner" in findings
    assert "145" in rows["planner"]


def test_a_plug_ins_code_is_not_needed(tmp_path):
    (tmp_path / "mine.py").write_text(STUBBORN)
    path, _ = record(tmp_path, f"{tmp_path / 'mine.py'}:Stubborn", duration=10)
    (tmp_path / "mine.py").unlink()
    findings, rows = analysed(path)
    assert "never changed its action" in findings
    assert rows["action"] == ["nothing: it is constant"]


class Mirror(Controller):
    def act(self, observation, reward):
        return [int(observation[1] > 0), 0, observation[0]]


def record_parts(folder, controller, problem, ticks=400):
    """A session of random inputs, which pays 0 in its first half and 2 in its second."""
    inputs = np.random.default_rng(0).uniform(-1, 1, (ticks, 2))
    with (
        serve_in_background(Settings(Spec.of(controller), record=folder)) as daemon,
        socket.create_connection(daemon.address) as connection,
        connection.makefile("rw") as lines,
    ):
        hello = f'<hello version="1" agents="1" inputs="2" {problem}/>'
        rest = (
            f'<ticks n="{n}">{2 * (2 * n > ticks)} {a} {b}</ticks>'
            for n, (a, b) in enumerate(inputs)
        )
        for line in hello, *rest:
            print(line, file=lines, flush=True)
            assert not lines.readline().startswith("<error")
    return next(folder.glob("*.ticks"))


@pytest.mark.filterwarnings("error::UserWarning")
def test_each_part_of_an_action_is_traced_to_its_input(tmp_path):
    findings, rows = analysed(record_parts(tmp_path, Mirror, 'actions="2 3" continuous="1"'))
    assert "was 0 in the first quarter of the recording, and 2 in the last" in findings
    drivers = [rows[f"part {part}"][0].split(" (")[0] for part in range(3)]
    assert drivers == ["input 1", "nothing: it is constant", "input 0"]


def test_chance_is_not_taken_for_a_dependence(tmp_path):
    _, rows = analysed(record_parts(tmp_path, "random", 'actions="4"'))
    assert rows["action"] == ["no one input"]


def test_sarn_is_explained_with_several_parts_too(tmp_path):
    findings, _ = analysed(record_parts(tmp_path, "sarn-5", 'actions="2 3"', ticks=50))
    assert "of 25 weights" in findings


def test_a_long_session_is_sampled_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.papers.analysis.transcript._MOST_SAMPLES", 100)
    decisions = read_transcript(record_parts(tmp_path, "random", 'actions="4"')).decisions()
    assert 30 < len(decisions.ticks) <= 100
    assert decisions.ticks.mean() == pytest.approx(200, abs=40)


def test_the_regression_equals_least_squares_on_all_the_rows():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2500, 2))
    stimuli = np.tanh(inputs @ random.normal(size=(2, 3)) + 0.3)
    regression = Regression(4, 3)
    for (a, b), row in zip(inputs, stimuli, strict=True):
        regression.add(np.array([a, 7, b, a - b, *row]))
    fit = regression.fit()
    expected, residuals, *_ = np.linalg.lstsq(np.c_[inputs, np.ones(2500)], stimuli)
    assert fit.inputs == [0, 2]
    assert np.c_[fit.coefficients, fit.constants] == pytest.approx(expected.T)
    assert fit.errors == pytest.approx(residuals / 2500 / stimuli.var(axis=0))

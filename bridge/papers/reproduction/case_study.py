"""Chapter 6 of the thesis: three minutes of SARN-40 in yd, seen from inside."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from bridge.arena.environment import Dodge
from bridge.arena.experiment import NAMED
from bridge.client.session import run_engine
from bridge.daemon.server import serve_in_background
from bridge.daemon.settings import Settings
from bridge.dodge.task import dodge_problem
from bridge.env import Step
from bridge.env.engines import Launch
from bridge.env.loop import play_episodes
from bridge.papers.analysis.figures import THRESHOLD
from bridge.papers.analysis.report import explain
from bridge.papers.analysis.transcript import read_transcript
from bridge.papers.reproduction.bench import Bench
from bridge.papers.reproduction.claims import Report, above, below
from bridge.storage import recording
from controllers import Spec
from controllers.problem import Floats
from controllers.thesis.sarn import Sarn

EXPERIMENT = replace(NAMED["yd"], duration=180)
CONTROLLER = Spec("sarn-40")
SESSION = "case-study"
UNMOVED = 0.05


def study(bench: Bench, report: Report, folder: Path) -> None:
    """Leaves the recording in `folder`."""
    report.text(
        "The thesis follows one run of SARN-40 through three minutes of yd. So does this chapter, "
        "as `tickbridge analyse` would for any recording. One run proves little, so the claims "
        f"at its end are judged on {bench.scale.runs}."
    )
    recorded = _record(bench.seed, folder)
    explain(recorded, read_transcript(recorded), report)
    report.section("The claims")
    change, travel, at_hits = _watch_weights(bench.seeds(bench.scale.runs))
    important = np.abs(change) > THRESHOLD

    def share(part: Floats, whole: Floats) -> Floats:
        with np.errstate(invalid="ignore"):  # a run may have no important weight
            shares: Floats = (part * important).sum((1, 2)) / (whole * important).sum((1, 2))
        return shares

    idle, right, left = change.transpose(1, 0, 2)
    apart = [np.linalg.norm(a - b, axis=1) for a, b in ((right, left), (idle, right), (idle, left))]
    claims = {
        f"Over half of the weights stay where they began (within {UNMOVED}).": [
            above("their share", (np.abs(change) < UNMOVED).mean((1, 2)), 0.5)
        ],
        "A minority of the stimuli have an important weight (in the thesis, a quarter).": [
            below("their share", important.any(axis=1).mean(axis=1), 0.5)
        ],
        "Important weights move mostly in one direction.": [
            above("net change as a share of the way travelled", share(np.abs(change), travel), 0.5)
        ],
        "They move mostly in jumps, at hits.": [
            above("share of the way travelled at hits", share(at_hits, travel), 0.5)
        ],
        "The weights of left and right are closer to each other than to idle's.": [
            below(
                "distance between them, against theirs to idle", apart[0], (apart[1] + apart[2]) / 2
            )
        ],
    }
    report.judge("thesis 6.3", claims)


def _record(seed: int, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:  # since a recording is only ever added to
        with serve_in_background(Settings(CONTROLLER, record=Path(scratch))) as daemon:
            run_engine("mock", EXPERIMENT, daemon.address, seed=seed, session=SESSION)
        return Path(shutil.copy(recording.path_for(Path(scratch), SESSION), folder))


def _watch_weights(seeds: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
    """For each run and weight: its net change, the way it travelled, and that way at hits."""
    learner = CONTROLLER.build(dodge_problem(), seeds)
    assert isinstance(learner, Sarn)
    start = learner.weights.copy()
    travel, at_hits = np.zeros_like(start), np.zeros_like(start)
    before, damage = start, np.zeros(len(seeds))
    with Dodge(experiment=EXPERIMENT).open(len(seeds), Launch()) as environment:

        def watch(_: Step) -> None:
            nonlocal before, damage, travel
            moved, taken = np.abs(learner.weights - before), environment.info()["damage"]
            travel += moved
            at_hits[taken != damage] += moved[taken != damage]
            before, damage = learner.weights.copy(), taken

        play_episodes(environment, learner, seeds, watch=watch)
    return learner.weights - start, travel, at_hits

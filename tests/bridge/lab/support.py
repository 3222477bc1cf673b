"""A plug-in that misbehaves on request, and ways to see what a batch left behind."""

import json

import psutil

from bridge.arena.experiment import Experiment
from bridge.lab.batch import Batch
from bridge.lab.job import Job
from controllers import Spec
from tests.support import eventually, tickbridge

SHORT = Experiment("short", duration=20, spread=50)

PLUG_IN = """
import os, random, time
from pathlib import Path
from controllers import Controller

class Dodger(Controller):
    def __init__(self, problem, seed, fault="", at=-1, once=False, marks=""):
        super().__init__(problem, seed)
        self.side = random.Random(seed).choice([1, 2])
        self.fault = fault if at == seed else ""
        self.once, self.marks = once, Path(marks)

    def act(self, observation, reward):
        fault, self.fault = self.fault, ""
        if fault and not (self.once and any(self.marks.iterdir())):
            with (self.marks / str(os.getpid())).open("a") as mark:
                mark.write(".")
            print("about to", fault)
            if fault == "raise":
                raise ValueError("a bad seed")
            if fault == "die":
                os._exit(3)
            time.sleep(600)
        return self.side if observation[0] and abs(observation[2]) < 30 else 0
"""

WALK = {
    "walk.py": """
from tickbridge import Task, controls, senses

class Walk(Task):
    level = "room.txt"
    senses, controls, seconds = [senses.Body()], [controls.Walk()], 1

    def reward(self, game):
        return game.player.x / 1000
""",
    "room.txt": "S..\n...\n",
}
"""A task's files."""


def plug_in(folder, **parameters):
    """Writes the plug-in into `folder`, and names it. Each fault leaves a dot in marks/PID."""
    (folder / "marks").mkdir(parents=True, exist_ok=True)
    (folder / "controllers.py").write_text(PLUG_IN)
    pairs = {"marks": folder / "marks", **parameters}.items()
    return ",".join([f"{folder / 'controllers.py'}:Dodger", *(f"{k}={v}" for k, v in pairs)])


def batch_of(*controllers, runs, experiment=SHORT, engine="mock", baselines=False):
    jobs = [Job(engine, experiment, Spec.parse(name)) for name in controllers]
    return Batch(jobs, runs, baselines=baselines)


def run_json(*arguments, **options):
    return json.loads(tickbridge("run", "--json", *arguments, **options).stdout)


def marked_process(folder):
    """The process in which the plug-in has come to its fault."""
    (mark,) = eventually(lambda: list((folder / "marks").iterdir()))
    return psutil.Process(int(mark.name))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

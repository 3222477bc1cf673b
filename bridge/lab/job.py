"""Independent runs of one controller in one experiment, on any engine."""

import contextlib
import inspect
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bridge.arena import quake2
from bridge.arena.environment import Dodge, scores_in
from bridge.arena.experiment import Experiment
from bridge.dodge.score import Score
from bridge.dodge.task import BASIC_ACTIONS, dodge_problem
from bridge.env.engines import Launch
from bridge.errors import BridgeError
from bridge.storage.brain import Brain
from controllers import BatchController, ControllerError, Spec
from controllers.loading import catalogue
from controllers.parameters import number
from quake2_quagent.engine.install import build_shim, find_engine


@dataclass(frozen=True)
class Job:
    engine: str
    experiment: Experiment
    controller: Spec
    actions: int = BASIC_ACTIONS
    brain: Brain | None = None
    """Each run starts from a copy."""
    frozen: bool = False
    quake2_folder: Path | None = None
    ut2004_folder: Path | None = None
    speed: float = 1.0
    """UT2004's, in times real time."""

    def __str__(self) -> str:
        return f"{self.controller} in {self.experiment.name}"

    def run(self, seeds: Sequence[int]) -> list[Score]:
        """A score for each seed. On the mock and Quake II it depends on that seed alone."""
        if self.engine == "ut2004":
            return [self._through_daemon(seed) for seed in seeds]
        batches = [seeds] if self.engine == "mock" else [[seed] for seed in seeds]
        return [score for batch in batches for score in self._in_process(batch)]

    def check_controller(self) -> None:
        """Raises what would be wrong with the controller in every run. It builds a plug-in."""
        self.controller.check()
        if catalogue.find(self.controller.name):
            self.controller.without_plug_ins().build(dodge_problem(self.actions), [])
        if self.controller.built_in:
            if self.brain:
                self._build([0])
        else:
            try:
                self._build([0])
            except (BridgeError, ControllerError):
                raise
            except (Exception, SystemExit):
                pass  # perhaps for this seed alone; if not, each run will report it

    def check_engine(self) -> None:
        """Raises unless this machine can run the experiment."""
        if self.engine == "quake2":
            quake2.check(self.experiment)
            find_engine(self.quake2_folder)
            build_shim()
        elif self.engine == "ut2004":
            from bridge.ut2004.folder import Folder
            from bridge.ut2004.server import MAX_SPEED, MIN_SPEED

            number("--speed", self.speed, MIN_SPEED, MAX_SPEED)
            Folder.open(self.ut2004_folder).check_ready()

    def plug_in_files(self) -> list[Path]:
        """The files that define the user's classes."""
        files = []
        for plug_in in self.controller.plug_in_classes():
            with contextlib.suppress(TypeError, OSError):  # a class that was made without a file
                files.append(Path(inspect.getfile(plug_in)))
        return files

    def _build(self, seeds: Sequence[int]) -> BatchController:
        controller = self.controller.build(dodge_problem(self.actions), seeds, frozen=self.frozen)
        if self.brain:
            self.brain.copy_into(controller)
        return controller

    def _in_process(self, seeds: Sequence[int]) -> list[Score]:
        controller = self._build(seeds)
        task = Dodge(experiment=self.experiment, engine=self.engine, actions=self.actions)
        with task.open(len(seeds), Launch(self.quake2_folder)) as environment:
            return scores_in(environment, controller, seeds)

    def _through_daemon(self, seed: int) -> Score:
        from bridge.daemon.server import serve_in_background
        from bridge.daemon.session import Session
        from bridge.daemon.settings import Settings
        from bridge.ut2004.server import run_server

        sessions: list[Session] = []
        token = secrets.token_hex(16)
        with tempfile.TemporaryDirectory(prefix="tickbridge-") as scratch:
            copy = None
            if self.brain:
                # Under the name of our controller, whose parameters may have been varied.
                header = replace(self.brain.header, controller=str(self.controller))
                Brain(header, self.brain.state).write(copy := Path(scratch, "brain"))
            settings = Settings(
                self.controller, self.actions, seed, token=token, brain=copy, frozen=self.frozen
            )
            with serve_in_background(settings) as daemon:
                daemon.sessions.on_release.append(sessions.append)
                run_server(
                    self.ut2004_folder,
                    self.experiment,
                    daemon.address,
                    seed=seed,
                    session="run",
                    token=token,
                    speed=self.speed,
                )
        # A session that was resumed is the same object; another one has started from nothing.
        if len(set(sessions)) == 1 and sessions[0].finished and (score := sessions[0].score()):
            return score
        raise BridgeError("UT2004 did not play the experiment through; the log above says why.")

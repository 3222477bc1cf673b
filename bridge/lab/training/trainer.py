"""`tickbridge.train`."""

import contextlib
import math
import os
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bridge.env import Environment, Episode, Step
from bridge.env.engines import Launch, find_engine
from bridge.env.loop import interact, seeds_of
from bridge.env.metrics import means
from bridge.errors import BridgeError
from bridge.lab.isolation import plug_ins_forgotten
from bridge.lab.training.curve import CurveFolder, Point, open_folder
from bridge.lab.training.self_play import SelfPlay
from bridge.signals import deferred_signals
from bridge.storage.brain import Brain, BrainHeader
from bridge.storage.brain_lock import BrainLock
from bridge.storage.resolving import SUFFIX, ControllerLike, from_brain, resolve_controller
from bridge.tasks.catalogue import TaskSpec
from controllers import BatchController, Spec, Status, mlp
from controllers.loading.spec import default_for
from controllers.parameters import whole
from controllers.ppo import Ppo
from controllers.seeds import MAX_SEED, derive

STEPS = 1_000_000
GAMES = 64
"""For a controller whose rows train one policy."""
POINTS = 100
SAVE_SECONDS = 2.0
FINAL_SHARE = 0.1
"""The last part of a training, whose episodes give its result."""
THREADED_ROWS = 32
"""With fewer, handing a tick's learning to another thread costs more than it saves."""

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Training:
    """What `train` has done. `pandas.DataFrame(training.curve)` is its learning curve."""

    task: str
    controller: str
    seed: int
    games: int
    steps: int
    total_steps: int
    """With those that the brain had before."""
    seconds: float
    metrics: dict[str, float]
    """Means over the episodes that ended in the last tenth of the steps."""
    file: Path | None
    """Where the brain is saved."""
    curve: list[Point] = field(repr=False)
    brain: Brain = field(repr=False)

    def as_json(self) -> dict[str, Any]:
        """All of it as plain values, with the brain's file for the brain."""
        own = {name: value for name, value in vars(self).items() if name != "file"}
        return own | {"brain": self.file and str(self.file)}


@plug_ins_forgotten()
def train(
    task: str | type[Any] | TaskSpec,
    brain: FilePath | None = None,
    *,
    controller: ControllerLike | None = None,
    steps: int = STEPS,
    games: int | None = None,
    seed: int = 0,
    out: FilePath | None = None,
    quake2: FilePath | None = None,
    progress: Callable[[Point], object] | None = None,
) -> Training:
    """Trains one learner for `steps`, counted over all games, as `tickbridge train` does.

    It goes on from the file `brain` if that exists, and saves there every two seconds and when it
    is interrupted. `progress` is given each new point of the curve.

        training = tickbridge.train("gym:CartPole-v1", "pole.brain", steps=150_000)
    """
    steps, seed = whole("steps", steps, 1, MAX_SEED), whole("seed", seed, 0, MAX_SEED)
    if isinstance(brain, Brain):
        raise BridgeError("brain is the file to save to; to start from a Brain, give controller=.")
    named = TaskSpec.of(task).settled()
    launch = Launch(quake2_folder=Path(quake2) if quake2 else None)
    with contextlib.ExitStack() as stack:
        lock = stack.enter_context(_locked(Path(brain))) if brain is not None else None
        saved = Brain.read(lock.path) if lock and lock.path.exists() else None
        problem = named.build().problem
        spec = _choose_learner(controller, saved) or default_for(problem)
        if spec.name.endswith(".onnx"):
            raise BridgeError(f"{spec.name} cannot learn here; score it with `tickbridge run`.")
        if spec.lacks_state_hook(problem):
            raise BridgeError(
                f"{spec.name} keeps nothing that a brain could hold; give it state() and "
                "restore(), or score it with `tickbridge run`."
            )
        training_id, before = _lineage(saved, named, spec, seed)
        # Going on with the same seed must not play the same episodes again.
        own_seed = derive(seed, f"after {before}") % 2**32 if before else seed
        self_play = SelfPlay(own_seed)
        against = self_play.cast(named, spec)
        if games is None:
            games = _default_games(against, spec, saved)
        environment = stack.enter_context(against.open(games, launch))
        _check_agents(saved, spec, environment)
        learner = spec.build(problem, seeds_of(own_seed, environment.rows))
        header = BrainHeader(
            str(spec), problem, learner.agents, training_id, before, learner.version
        )
        folder = stack.enter_context(open_folder(Path(out), training_id, before)) if out else None
        trainer = _Trainer(environment, learner, header, lock, folder, progress)
        if against is not named:
            trainer.self_play = self_play
        try:
            metrics = trainer.run(seeds_of(own_seed, environment.games), steps)
        finally:
            if folder and trainer.saved_points:
                folder.draw(trainer.curve[: trainer.saved_points], f"{spec} on {named.label}")
    return Training(
        named.label,
        str(spec),
        seed,
        environment.games,
        trainer.steps,
        before + trainer.steps,
        trainer.curve[-1]["elapsed"],
        metrics,
        trainer.file,
        trainer.curve,
        trainer.brain,
    )


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[BrainLock]:
    if path.suffix != SUFFIX and not path.exists():
        raise BridgeError(
            f"{path} could not be named as a controller later; end the brain's name in {SUFFIX}."
        )
    lock = BrainLock(path)
    if not lock.acquire():
        raise BridgeError(
            f"{path} is being trained by a daemon or another command; "
            "wait for that to end, or train a copy."
        )
    try:
        if not lock.may_write:
            raise BridgeError(f"{path} is read-only; make it writable, or train a copy.")
        yield lock
    finally:
        lock.release()


def _choose_learner(controller: ControllerLike | None, saved: Brain | None) -> Spec | None:
    given = None if controller is None else resolve_controller(controller)
    return from_brain(saved, given and replace(given, alias=None)) if saved else given


def _default_games(task: TaskSpec, spec: Spec, saved: Brain | None) -> int:
    with task.open() as sample:
        if not spec.shared:
            return max(1, saved.header.agents // sample.players) if saved else 1
        engine_for_each = sample.problem.is_dodge and not find_engine(task.build().engine).batches
        return 1 if engine_for_each else GAMES


def _check_agents(saved: Brain | None, spec: Spec, environment: Environment) -> None:
    if saved and not spec.shared and saved.header.agents != environment.rows:
        raise BridgeError(
            f"The brain holds {saved.header.agents} independent agent(s), and {environment.games} "
            f"game(s) need {environment.rows}; leave --games out, or train a new brain."
        )


def _lineage(saved: Brain | None, task: TaskSpec, spec: Spec, seed: int) -> tuple[str, int]:
    """The session id for the brain, which lasts from one training to the next, and its steps."""
    if saved and saved.header.session_id.startswith("train-"):
        return saved.header.session_id, saved.header.ticks
    origin = f"{task.label} {spec.label} {saved and saved.header.revision}"
    steps = saved.header.ticks * saved.header.agents if saved else 0
    return f"train-{derive(seed, origin):016x}", steps


class _Trainer:
    """The loop of one training, with its curve and its saves. Only saves go by the clock."""

    self_play: SelfPlay | None = None
    brain: Brain
    """As it was last saved."""

    def __init__(
        self,
        environment: Environment,
        learner: BatchController,
        header: BrainHeader,
        lock: BrainLock | None,
        folder: CurveFolder | None,
        progress: Callable[[Point], object] | None,
    ) -> None:
        self._environment, self._learner, self._header = environment, learner, header
        self._lock, self._folder, self._progress = lock, folder, progress
        self.file = lock.path if lock else None
        self.curve: list[Point] = []
        self.steps = self.saved_points = 0
        self._episodes: list[Episode] = []
        self._rewards, self._rewarded = 0.0, 0

    def run(self, seeds: list[int], steps: int) -> dict[str, float]:
        """Trains, and gives the final metrics."""
        environment, final = self._environment, list[Episode]()
        stretch = steps / POINTS
        if self.self_play:
            self.self_play.advance(self._learner, 0)
        with self._second_core():
            ticks = interact(environment, self._learner, seeds)
            next(ticks)
            self._started = saved_at = time.monotonic()
            with deferred_signals() as signalled:
                for step in ticks:
                    ended = self._count(step)
                    if self.steps > (1 - FINAL_SHARE) * steps:
                        final += ended
                    stops = self.steps >= steps or bool(signalled)
                    if stops or self.steps % stretch < environment.rows:
                        self._add_point()
                    if stops or time.monotonic() > saved_at + SAVE_SECONDS:
                        self._save()
                        saved_at = time.monotonic()
                    if stops:
                        break
            return means(final or self._finish_episodes(ticks))

    @contextlib.contextmanager
    def _second_core(self) -> Iterator[None]:
        with mlp.one_thread(), ThreadPoolExecutor(1, "learner") as executor:
            if isinstance(self._learner, Ppo) and self._environment.rows >= THREADED_ROWS:
                self._learner.executor = executor
            yield

    def _count(self, step: Step) -> list[Episode]:
        self.steps += self._environment.rows
        rewards = step.rewards[step.status != Status.FIRST.value]
        self._rewards += float(rewards.sum())
        self._rewarded += len(rewards)
        self._episodes += (ended := self._environment.metrics())
        if self.self_play:
            self.self_play.advance(self._learner, self.steps)
        return ended

    def _add_point(self) -> None:
        point: Point = {
            "steps": self._header.ticks + self.steps,
            "elapsed": round(time.monotonic() - self._started, 3),
            "episodes": len(self._episodes),
            "reward": self._rewards / max(1, self._rewarded),
        }
        insight = self._learner.insight().items()
        diagnostics = {name: float(value) for name, value in insight if not value.ndim}
        for source, figures in ("episode", means(self._episodes)), ("learner", diagnostics):
            for name, value in figures.items():
                if math.isfinite(value):
                    point[f"{source}_{name}" if name in point else name] = value
        self.curve.append(point)
        self._episodes, self._rewards, self._rewarded = [], 0.0, 0
        if self._progress:
            self._progress(point)

    def _save(self) -> None:
        header = replace(self._header, ticks=self._header.ticks + self.steps)
        self.brain = Brain(header, self._learner.state())
        if self._lock and not self._lock.may_write:
            path = self._lock.path
            self.brain.write(beside := path.with_stem(f"{path.stem}.{secrets.token_hex(3)}"))
            raise BridgeError(
                f"{path} was replaced or made read-only, so the training has stopped; "
                f"it is saved in {beside}."
            )
        if self._lock:
            self._lock.write(self.brain)
        if self._folder and len(self.curve) > self.saved_points:
            self._folder.write(self.curve)
            self.saved_points = len(self.curve)

    def _finish_episodes(self, ticks: Iterator[Step]) -> list[Episode]:
        """Plays each row's episode out, without learning, for a training too short to end any."""
        self._learner.frozen = True
        episodes: dict[int, Episode] = {}
        while len(episodes) < self._environment.rows:
            next(ticks)
            episodes = {episode.row: episode for episode in self._environment.metrics()} | episodes
        return list(episodes.values())

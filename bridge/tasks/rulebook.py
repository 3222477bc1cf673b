"""A task's attributes, checked and put in the form that an environment needs."""

import copy
import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from bridge.storage.resolving import resolve_controller
from bridge.tasks.controls import Control
from bridge.tasks.errors import TaskError, blame
from bridge.tasks.games import KEYS
from bridge.tasks.rooms import load_pool
from bridge.tasks.senses import Sense
from bridge.tasks.task import Task
from controllers.parameters import number, whole
from controllers.problem import Problem
from quake2_quagent.engine import wire
from quake2_quagent.kinds import Kind
from quake2_quagent.server import FRAME_SECONDS

T = TypeVar("T")

MAX_SECONDS = 1e7


class Rulebook:
    """All that is fixed about a task. Making one starts no engine."""

    def __init__(self, task: Task) -> None:
        self.name = name = type(task).__name__
        for attribute in Task.__annotations__:
            try:
                getattr(task, attribute)
            except Exception as error:
                if hasattr(type(task), attribute):  # a property
                    raise blame(error, name) from error
                raise TaskError(
                    f"{name} has no `{attribute}`; set it in the class's body."
                ) from None
        if type(task).reward is Task.reward:
            raise TaskError(f"{name} must define reward(self, game).")

        self.players = whole(f"{name}'s players", task.players, 1, wire.MAX_SEATS)
        if task.opponent is not None and self.players == 1:
            raise TaskError(f"{name} has an opponent but only one player; set players = 2.")
        learners = task.learners
        if learners is None:
            learners = self.players if task.opponent is None else 1
        self.learners = whole(f"{name}'s learners", learners, 1, self.players)
        if str(task.opponent) == "self":
            self.learners = self.players
        contested = task.opponent is not None and self.learners < self.players
        self.controlled = self.players if contested else self.learners
        """The first so many players have senses and controls."""
        self.opponent = resolve_controller(task.opponent) if contested else None

        seconds = number(f"{name}'s seconds", task.seconds, FRAME_SECONDS, MAX_SECONDS)
        self.frames = round(seconds / FRAME_SECONDS)
        delay = number(f"{name}'s respawn_seconds", task.respawn_seconds, 0, math.inf)
        self.respawn_frames = round(min(delay, MAX_SECONDS + 1) / FRAME_SECONDS)
        self.substeps = whole(f"{name}'s substeps", task.substeps, 1, 100)
        if 100 % self.substeps:
            raise TaskError(f"{name}'s substeps must divide 100, as 1, 2, 4 and 10 do.")
        self.pool = load_pool(task.level, task.spawn_points, self.players, name)

        self.senses = self._listed(task.senses, Sense, "senses")
        self.controls = self._listed(task.controls, Control, "controls")
        self.controls.sort(key=lambda control: control.choices is None)  # the discrete go first
        self.rays = self._gather_rays()
        categories = {category for sense in self.senses for category in sense.sighted}
        self.sighted = [kind for kind in Kind if kind.category in categories]
        self.problem = self._problem(number("reward_scale", task.reward_scale, 1e-9, 1e12))

    def _listed(self, parts: object, base: type[T], attribute: str) -> list[T]:
        """Copies, so that a part may keep state for the one environment that it serves."""
        if not (isinstance(parts, Sequence) and parts and all(isinstance(p, base) for p in parts)):
            example = "senses.Body()" if base is Sense else "controls.Walk()"
            raise TaskError(
                f"{self.name}.{attribute} must be a list of instances, such as [{example}]."
            )
        return [copy.deepcopy(part) for part in parts]

    def _gather_rays(self) -> np.ndarray:
        count = 0
        for sense in self.senses:
            sense.first_ray, count = count, count + len(sense.rays)
        if count > wire.MAX_RAYS:
            raise TaskError(f"{self.name} has {count:,} rays, and the limit is {wire.MAX_RAYS:,}.")
        return np.concatenate([sense.rays for sense in self.senses])

    def _problem(self, reward_scale: float) -> Problem:
        for sense in self.senses:
            _check_inputs(sense)
        for control in self.controls:
            _check_control(control)
        names = [name for sense in self.senses for name in sense.inputs]
        parts = [control.name for control in self.controls]
        for listed in names, parts:
            if len(set(listed)) < len(listed):
                twice = next(name for name in listed if listed.count(name) > 1)
                raise TaskError(f"{self.name} has {twice!r} twice; give one of them another name.")
        low, high = zip(*(each for s in self.senses for each in s.inputs.values()), strict=True)
        sizes = [len(c.choices) for c in self.controls if c.choices is not None]
        return Problem(
            low,
            high,
            tuple(sizes),
            reward_scale,
            names=tuple(names),
            continuous=len(parts) - len(sizes),
            action_names=tuple(parts),
        )


def _check_inputs(sense: Sense) -> None:
    try:
        low, high = np.array(list(sense.inputs.values()), float).T
        valid = (low < high).all() and np.isfinite([low, high]).all()
    except (AttributeError, TypeError, ValueError):
        valid = False
    if not valid:
        raise TaskError(
            f"{type(sense).__name__}.inputs must give each input's name and finite bounds, "
            'as in {"height": (0, 1)}.'
        )


def _check_control(control: Control) -> None:
    kind = type(control).__name__
    if not isinstance(getattr(control, "name", None), str):
        raise TaskError(f"The control {kind} needs a `name`.")
    if control.key not in (*KEYS, None) or (
        not control.key and type(control).apply is Control.apply
    ):
        raise TaskError(f"The control {kind} needs apply(), or a `key` among {', '.join(KEYS)}.")
    try:
        values = np.array([control.limit] if control.choices is None else control.choices, float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise TaskError(f"The control {kind}'s choices, or its limit, must be finite numbers.")

"""The controllers, and the kernel that takes each fighter through a tick."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from typing_extensions import override

from controllers import rng
from controllers.base import BatchController
from controllers.fighter import aiming, footwork, skills, tracking
from controllers.fighter.dodging import Dodger
from controllers.fighter.rules import TURNS, heading
from controllers.fighter.wiring import DRAW, ELEVATION, FIRE, STRAFE, TURN, WALK, Wiring
from controllers.jit import kernel
from controllers.loading.spec import Spec
from controllers.problem import Actions, Floats, Integers, Problem, Record, Records, State, Status
from controllers.state import GENERATOR


class Script(BatchController):
    """The script that finds its way, aims and fires, at the `skill` that a subclass sets."""

    skill: skills.Skill

    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        super().__init__(problem, seeds)
        self._wiring = Wiring(problem, type(self).__name__.lower())
        self._skill = self.skill.record()
        self._streams = self.keep(GENERATOR, rng.streams(seeds, "fighter"))
        self._memories = np.zeros(self.agents, tracking.MEMORY)
        self.keep("memory", self._memories.view((float, tracking.MEMORY.itemsize // 8)))
        self._chosen = np.zeros((self.agents, DRAW + 1), np.int64)
        self._free = np.full(self.agents, footwork.FREE)

    @override
    def act(self, observations: Floats, rewards: Floats, did: Actions, status: Integers) -> Actions:
        views = self._wiring.views(observations)
        tick = views, self._wiring.own_parts(did), status, self._sidesteps(views, status)
        _act(self._skill, self._memories, self._streams, *tick, self._chosen)
        self._wiring.write(self._chosen, self.actions)
        return self.actions

    def _sidesteps(self, views: Records, status: Integers) -> Integers:
        return self._free


class Rookie(Script):
    """The script that is slow to fire, aims badly and never dodges."""

    skill = skills.ROOKIE


class Regular(Script):
    """The script that circles and aims at the chest, but leads too little and never dodges."""

    skill = skills.REGULAR


class Veteran(Script):
    """The script at its best: it leads, aims at the feet and dodges."""

    skill = skills.VETERAN


class Fighter(Script):
    """The script with a dodge controller, which owns the sidestep while a rocket approaches."""

    skill = skills.VETERAN

    def __init__(self, problem: Problem, seeds: Sequence[int], *, dodge: Any = "planner") -> None:
        super().__init__(problem, seeds)
        self._dodger = Dodger(Spec.of(dodge), seeds)
        self.shared = self._dodger.shared
        self.keep_part("dodge", self._dodger)

    @override
    def insight(self, agent: int = 0) -> State:
        return self._dodger.controller.insight(agent)

    @override
    def _sidesteps(self, views: Records, status: Integers) -> Integers:
        self._dodger.controller.frozen = self.frozen
        return self._dodger.sidesteps(views, status)


@kernel
def _decide(
    skill: Record, memory: Record, view: Record, draws: Floats, sidestep: int, parts: Integers
) -> None:
    error, hesitation, reversal, route, wait = draws
    if view.enemy_visible:  # one who always gives chase at once is met by a rocket
        memory.wait = skill.patience * wait
    if reversal < skill.reversals:
        memory.orbit = -memory.orbit
    footwork.roam(memory, view, route)
    wish = footwork.course(skill, memory, view, footwork.wanted_item(memory, view))
    if memory.enemy_known:
        turn, elevation, fire = aiming.aim(skill, memory, view, skill.aim_error * (2 * error - 1))
    else:
        turn, elevation, fire = aiming.turn_towards(wish), 0, False
    move = footwork.choose_move(skill, memory, view, heading(TURNS[turn]), wish, sidestep)
    parts[WALK], parts[STRAFE] = divmod(move, 3)
    parts[TURN], parts[ELEVATION] = turn, elevation
    parts[FIRE], parts[DRAW] = fire and hesitation >= skill.hesitation, aiming.best_weapon(view)


@kernel
def _act(
    skill: Records,
    memories: Records,
    streams: rng.Streams,
    views: Records,
    did: Integers,
    status: Integers,
    sidesteps: Integers,
    parts: Integers,
) -> None:
    draws = np.empty(5)
    for row in range(len(views)):
        memory, view, turned = memories[row], views[row], 0.0
        if status[row] == Status.FIRST.value or view.health <= 0:
            tracking.forget(memory)
        else:
            turned = TURNS[did[row, TURN] % len(TURNS)]
        tracking.track(memory, view, turned)
        for n in range(len(draws)):
            draws[n] = rng.uniform(streams, row)
        _decide(skill[0], memory, view, draws, sidesteps[row], parts[row])

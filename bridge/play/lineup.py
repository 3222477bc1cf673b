"""Who plays whom in a fight."""

from dataclasses import dataclass
from typing import Self

from bridge.errors import BridgeError
from bridge.storage.resolving import resolve_controller
from bridge.tasks.catalogue import TaskSpec
from bridge.tasks.rulebook import Rulebook
from bridge.tasks.task import Task
from controllers import Spec

DEFAULT_FIGHTER = "fighter"


@dataclass(frozen=True)
class Lineup:
    """A task whose learners are played by `controller`, and whose last player may be a human.

    The bots thus keep the places, senses and controls that they have in training.
    """

    task: Task
    controller: Spec
    human: bool

    @classmethod
    def of(cls, spec: TaskSpec, controllers: list[str], *, spectate: bool) -> Self:
        """From the task and the controllers that a user named. A second one is the opponent."""
        named = str(dict(spec.parameters).get("opponent", "self")) != "self"
        if len(controllers) + named > 2:
            raise BridgeError("A fight has two sides; name at most two controllers in all.")
        task = spec.build()
        if not isinstance(task, Task) or task.opponent is None:
            raise BridgeError(
                f"{spec.name} has no opponent whose place you could take; "
                "play duel, deathmatch or dodge, or film it with `tickbridge run --video`."
            )
        if len(controllers) == 2:
            task.opponent, named = controllers[1], True
        first = controllers[0] if controllers else DEFAULT_FIGHTER
        if not spectate and not (named and controllers):
            first = task.opponent if named else first
            task.learners, task.opponent = task.players - 1, "idle"
        elif not spectate and task.players - Rulebook(task).learners < 2:
            raise BridgeError(
                f"{spec.label} has no room for you and two kinds of bot; "
                "name one controller, or watch the two with --spectate."
            )
        return cls(task, resolve_controller(first), human=not spectate)

    @property
    def viewer(self) -> int:
        """The player whose game is on the screen."""
        return self.task.players - 1 if self.human else 0

    def frozen_sides(self, asked: bool) -> tuple[bool, bool]:
        """Whether the controller, and the opponent, play without learning.

        A trained shared policy always does: a match teaches it nothing, and exploring weakens it.
        """
        ours, theirs = (
            asked or bool(spec and spec.brain and spec.shared)
            for spec in (self.controller, Rulebook(self.task).opponent)
        )
        return ours, theirs

    def names(self) -> list[str]:
        """Each player's name. Bots of the same kind are numbered."""
        rules = Rulebook(self.task)
        names = [self.controller.label] * rules.learners
        if rules.opponent:
            names += [rules.opponent.label] * (rules.players - rules.learners)
        if self.human:
            names[-1] = "You"
        return [
            f"{name} {names[:player].count(name) + 1}" if names.count(name) > 1 else name
            for player, name in enumerate(names)
        ]

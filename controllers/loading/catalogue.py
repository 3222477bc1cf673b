"""The built-in controllers by name. Each one's code is imported only when it is chosen."""

import inspect
import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from controllers.base import BatchController
from controllers.problem import Problem


def keywords(function: Callable[..., object]) -> dict[str, Any]:
    """The keyword-only parameters of a constructor, with their defaults."""
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


@dataclass(frozen=True)
class BuiltIn:
    """A controller that ships with tickbridge, and where its code is."""

    summary: str
    learner: str
    senses: str | None = None
    """What turns observations into the learner's stimuli or states."""
    socket: str | None = None
    """The parameter that puts a plug-in in the place of `senses`."""

    def defaults(self, *, plugged: bool = False) -> dict[str, Any]:
        """Its parameters. With a plug-in in its socket, those of `senses` are left out."""
        learner = pkgutil.resolve_name(self.learner)
        defaults = {"period": learner.period, **keywords(learner)}
        if self.senses and not plugged:
            defaults |= keywords(pkgutil.resolve_name(self.senses))
        return defaults | ({self.socket: None} if self.socket else {})

    def build(
        self, name: str, problem: Problem, seeds: Sequence[int], parameters: dict[str, Any]
    ) -> BatchController:
        """The controller, with an agent for each seed."""

        def make(path: str, *parts: object) -> Any:
            factory = pkgutil.resolve_name(path)
            own = {key: parameters[key] for key in keywords(factory).keys() & parameters}
            return factory(problem, seeds, *parts, **own)

        parts = [name] if self is ONNX else []
        if self.socket in parameters:
            parts.append(make(_ADAPTERS[self.socket], parameters[self.socket]))
        elif self.senses:
            size = _SIZED.fullmatch(name)
            parts.append(make(self.senses, int(size[1])) if size else make(self.senses))
        controller: BatchController = make(self.learner, *parts)
        return controller


_SIZED = re.compile(r"sarn-([0-9]{1,9})")
_ADAPTERS = {
    "stimulant": "controllers.loading.adapters:Stimulants",
    "states": "controllers.loading.adapters:Discretisers",
}

BUILT_INS = {
    "idle": BuiltIn("never moves", "controllers.baselines:Idle"),
    "random": BuiltIn("a random action every tick", "controllers.baselines:Random"),
    "strafe": BuiltIn("steps right while a rocket flies", "controllers.baselines:StrafeRight"),
    "q-learning": BuiltIn(
        "Q-learning on the thesis's 13 states",
        "controllers.thesis.qlearning:QLearning",
        "controllers.thesis.qlearning:DodgeStates",
        "states",
    ),
    "sarn-hand": BuiltIn(
        "SARN on four hand-made stimuli",
        "controllers.thesis.sarn:Sarn",
        "controllers.thesis.stimulants:HandStimuli",
        "stimulant",
    ),
    "sarn-40": BuiltIn(
        "SARN on an echo state network; sarn-N has N nodes",
        "controllers.thesis.sarn:Sarn",
        "controllers.thesis.stimulants:EchoStateNetwork",
        "stimulant",
    ),
    "planner": BuiltIn(
        "learns a model of its world and plans ahead", "controllers.planner:Planner"
    ),
    "ppo": BuiltIn("a neural network that all agents train, for any task", "controllers.ppo:Ppo"),
    "fighter": BuiltIn(
        "a script for duel and deathmatch that learns to dodge", "controllers.fighter:Fighter"
    ),
    "rookie": BuiltIn("that script, slow and inaccurate", "controllers.fighter:Rookie"),
    "regular": BuiltIn("that script, but it never dodges", "controllers.fighter:Regular"),
    "veteran": BuiltIn("that script at its best", "controllers.fighter:Veteran"),
}
FIGHTERS = "fighter", "rookie", "regular", "veteran"
"""The built-ins that play only duel and deathmatch."""
ONNX = BuiltIn("a policy that was trained elsewhere", "controllers.onnx_policy:OnnxPolicy")
"""What plays any FILE.onnx."""


def find(name: str) -> BuiltIn | None:
    """The built-in of that name, if there is one."""
    if name.endswith(".onnx"):
        return ONNX
    return BUILT_INS.get("sarn-40" if _SIZED.fullmatch(name) else name)

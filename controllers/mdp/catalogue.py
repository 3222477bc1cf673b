"""Learners by name: `td`, `td,rate=1/n`, `file.py:Class` or an installed plug-in."""

import inspect
from typing import Any

from controllers.errors import ControllerError
from controllers.loading import plugins
from controllers.loading.spec import Spec
from controllers.mdp.adp import AdaptiveDynamicProgramming
from controllers.mdp.cpi import ContinuousPolicyIteration
from controllers.mdp.learner import Learner, MDPTask
from controllers.mdp.sampling import DirectEstimation, TemporalDifference

ENTRY_POINTS = "tickbridge.mdp_learners"
LEARNERS: dict[str, type[Learner]] = {
    "due": DirectEstimation,
    "adp": AdaptiveDynamicProgramming,
    "td": TemporalDifference,
    "cpi": ContinuousPolicyIteration,
}


def build_learner(text: str, task: MDPTask, seed: int = 0, **parameters: Any) -> Learner:
    """The learner that `text` names. Keyword parameters win over those in the text."""
    spec = Spec.parse(text)
    kind = LEARNERS.get(spec.name) or plugins.load(
        spec.name, "learner", group=ENTRY_POINTS, built_in=LEARNERS
    )
    if not (isinstance(kind, type) and issubclass(kind, Learner)) or inspect.isabstract(kind):
        raise ControllerError(
            f"{spec.name} must be a class derived from controllers.mdp.Learner, "
            "with the methods act and utilities."
        )
    parameters = dict(spec.typed_for(kind).parameters) | parameters
    signature = inspect.signature(kind)
    try:
        signature.bind(task, seed, **parameters)
    except TypeError as error:
        raise ControllerError(
            f"The learner {spec.name} cannot be built ({error}); beyond the task and the seed "
            f"it takes {', '.join(list(signature.parameters)[2:]) or 'no parameters'}."
        ) from error
    return kind(task, seed, **parameters)

"""Learning: arrays in, actions out. No sockets, XML or game."""

from controllers.base import BatchController, Controller, Discretiser, Stimulant
from controllers.errors import ControllerError
from controllers.loading.spec import Spec
from controllers.problem import Problem, Status

__all__ = [
    "BatchController",
    "Controller",
    "ControllerError",
    "Discretiser",
    "Problem",
    "Spec",
    "Status",
    "Stimulant",
]

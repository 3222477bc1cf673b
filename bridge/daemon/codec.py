"""All that the daemon knows of a task."""

import pkgutil
from collections.abc import Sequence
from typing import Any, Protocol

from bridge.env import Step
from bridge.protocol.elements import OnUnknown
from bridge.protocol.errors import Code, ProtocolError
from bridge.protocol.messages import Hello, Scorecard
from controllers.problem import Actions, Problem
from controllers.state import Saveable

CODECS = ("bridge.dodge.codec:DodgeCodec", "bridge.daemon.vector:VectorCodec")
"""The paths of those that a daemon is handed unless it is told otherwise."""


class Codec(Saveable, Protocol):
    """What turns one session's ticks into steps and its actions into replies, and keeps score."""

    overruled: bool
    """Whether the last tick says that the engine did not perform the answer before it."""

    def __init__(self, problem: Problem, hello: Hello) -> None: ...

    @staticmethod
    def problem_for(hello: Hello, actions: int | None) -> Problem | None:
        """The problem of a hello, or None if that is for another codec. `actions` is a wish."""

    @classmethod
    def compile(cls) -> None:
        """Runs its kernels once, so that no tick waits for the compiler."""

    def greet(self, hello: Hello) -> None:
        """Goes on under a new connection."""

    def read(self, line: bytes, on_unknown: OnUnknown) -> Any:
        """The tick on a line, whose number is its `n`; None for a bye. This changes nothing."""

    def decode(self, tick: Any, follows: bool, actions: Actions) -> Step:
        """Scores a tick, and gives its step. `actions` answered the one before."""

    def encode(self, n: int, actions: Actions, skipped: bool) -> bytes:
        """The reply to a tick."""

    def actions_in(self, text: str) -> Actions:
        """The actions in the text of such a reply."""

    def choice_names(self) -> list[str]:
        """A name for each choice of each discrete part."""

    def scorecard(self) -> Scorecard:
        """How the learner has done since the score was last cleared."""

    def clear_score(self) -> None:
        """Starts the score anew, for another experiment."""


def load_codecs(paths: Sequence[str]) -> list[type[Codec]]:
    """The classes at these paths."""
    return list(map(pkgutil.resolve_name, paths))


def codec_for(
    hello: Hello, actions: int | None, paths: Sequence[str] = CODECS
) -> tuple[type[Codec], Problem]:
    """The first codec that takes a hello, and the problem that it makes of it."""
    for codec in load_codecs(paths):
        if problem := codec.problem_for(hello, actions):
            return codec, problem
    raise ProtocolError(Code.MISMATCH, "This daemon does not serve that kind of session.")

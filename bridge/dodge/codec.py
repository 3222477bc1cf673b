"""The dodge task as the daemon is handed it: ticks to steps, actions to replies, and a score."""

import numpy as np

from bridge.dodge import wire
from bridge.dodge.score import WINDOW, Score
from bridge.dodge.task import BASIC_ACTIONS, Observer, dodge_problem
from bridge.dodge.wire import ACTIONS, UNSAID, Tick
from bridge.env import Step
from bridge.protocol.messages import Hello, Scorecard
from controllers.problem import Actions, Problem


class DodgeCodec(Observer):
    """The `bridge.daemon.codec.Codec` of a session whose hello brings no problem of its own."""

    read = staticmethod(wire.read_tick)

    def __init__(self, problem: Problem, hello: Hello) -> None:
        super().__init__(problem, 1, hello.max_damage)
        self.overruled = False

    @staticmethod
    def problem_for(hello: Hello, actions: int | None) -> Problem | None:
        """The dodge problem with that many actions."""
        return None if hello.problem else dodge_problem(actions or BASIC_ACTIONS)

    @classmethod
    def compile(cls) -> None:
        """Scores a tick for nobody."""
        cls(dodge_problem(), Hello()).observe(follows=False)

    def greet(self, hello: Hello) -> None:
        """Takes the worst damage of the engine that has now connected."""
        self.max_damage = hello.max_damage

    def decode(self, tick: Tick, follows: bool, actions: Actions) -> Step:
        """Scores a tick, and gives its step."""
        chosen = actions.item()
        if tick.did == UNSAID:
            tick = tick._replace(did=chosen)
        self.overruled = follows and tick.did != chosen
        self.put(tick)
        return self.observe(follows)

    def encode(self, n: int, actions: Actions, skipped: bool) -> bytes:
        """The `<action>` line."""
        return wire.action_line(n, actions.item(), skipped)

    def actions_in(self, text: str) -> Actions:
        """The action of that name."""
        return np.array([wire.action_named("do", text)])

    def choice_names(self) -> list[str]:
        """The names of the actions that the learner has."""
        return list(ACTIONS[: self._actions])

    def scorecard(self) -> Scorecard:
        """The fitness, with a point for each window."""
        score = self.score()
        total, curve = score.overall, tuple(window.fitness for window in score.windows)
        metrics = {"shots": total.shots, "hits": total.hits, "idle": total.action_fitness or 0.0}
        return Scorecard(
            "fitness",
            total.fitness,
            score.final.fitness,
            metrics if total.shots else {},
            curve,
            start=score.first_window * WINDOW,
            span=WINDOW,
            unit="s",
        )


def score_of(codec: object) -> Score | None:
    """The score in a session's codec, if the session dodges."""
    return codec.score() if isinstance(codec, DodgeCodec) else None

"""The codec of a vector session, in which the engine brings a problem of its own."""

import numpy as np
from numpy.typing import NDArray

from bridge.daemon.curves import ScoreCurves
from bridge.env import Step
from bridge.protocol import daemon_side
from bridge.protocol.elements import OnUnknown
from bridge.protocol.messages import Hello, Scorecard, Ticks
from controllers.jit import kernel
from controllers.problem import Actions, Floats, Integers, Problem, Status
from controllers.state import Stateful

Flags = NDArray[np.bool_]

_OWN_METRICS = "reward", "return", "length"


class VectorCodec(Stateful):
    """A `Codec` that scores the reward, each episode's return and length, and the engine's own."""

    def __init__(self, problem: Problem, hello: Hello) -> None:
        super().__init__()
        self.problem, self.agents = problem, hello.agents
        self.overruled = False
        self._ended = self.keep("ended", np.zeros(self.agents, np.bool_))
        self._returns = self.keep("returns", np.zeros((self.agents, 2)))
        self._curves = ScoreCurves()
        self.keep_part("curves", self._curves)
        self._no_flags = np.zeros(self.agents, np.bool_)
        self._discrete = len(problem.discrete)

    @staticmethod
    def problem_for(hello: Hello, actions: int | None) -> Problem | None:
        """The hello's own."""
        return hello.problem

    @classmethod
    def compile(cls) -> None:
        """Scores a tick for nobody."""
        ticks = Ticks(0, np.zeros(1), np.zeros((1, 1)))
        cls(Problem((0,), (1,), 1), Hello()).decode(ticks, False, np.zeros(1, np.int64))

    def greet(self, hello: Hello) -> None:
        """Nothing in a later hello changes the codec."""

    def read(self, line: bytes, on_unknown: OnUnknown) -> Ticks | None:
        """The `<ticks>` on a line; None for a bye."""
        return daemon_side.read_ticks(line, self.problem, self.agents, on_unknown)

    def decode(self, tick: Ticks, follows: bool, actions: Actions) -> Step:
        """Scores a tick, and gives its step."""
        status = np.empty(self.agents, np.int64)
        reward, steps, returns, lengths, episodes = _follow_episodes(
            follows,
            self._no_flags if tick.terminated is None else tick.terminated,
            self._no_flags if tick.truncated is None else tick.truncated,
            self._ended,
            self._returns,
            tick.rewards,
            status,
        )
        if steps:
            self._curves.add("reward", reward, steps)
        if episodes:
            self._curves.add("return", returns, episodes)
            self._curves.add("length", lengths, episodes)
        for name, value in tick.metrics:
            if name not in _OWN_METRICS:
                self._curves.add(name, value)
        self._curves.advance()
        self.overruled = tick.did is not None and _differ(tick.did, actions, status)
        did = actions.copy() if tick.did is None else tick.did
        return Step(tick.observations, tick.rewards, did, status)

    def encode(self, n: int, actions: Actions, skipped: bool) -> bytes:
        """The `<actions>` line."""
        return daemon_side.actions_line(n, actions, self._discrete, skipped)

    def actions_in(self, text: str) -> Actions:
        """The actions in a list of each agent's parts."""
        return daemon_side.read_actions("<actions>", text, self.problem, self.agents)

    def choice_names(self) -> list[str]:
        """Each choice's number, after its part's name where there are several parts."""
        problem = self.problem
        parts = problem.action_names or [f"part {part}:" for part in range(problem.parts)]
        return [
            str(choice) if problem.one_choice else f"{part} {choice}"
            for part, size in zip(parts, problem.discrete, strict=False)
            for choice in range(size)
        ]

    def scorecard(self) -> Scorecard:
        """The return of an episode or, until one has ended, the reward of a step."""
        curves, metrics = self._curves, dict(sorted(self._curves.means().items()))
        measure = "return" if "return" in metrics else "reward"
        overall, final, curve = metrics.get(measure), curves.final(measure), curves.curve(measure)
        return Scorecard(measure, overall, final, metrics, curve, 0, curves.span, "ticks")

    def clear_score(self) -> None:
        """Starts the curves anew."""
        self._curves.clear()


def _differ(did: Actions, actions: Actions, status: Integers) -> bool:
    """An engine may well hand back a continuous part with fewer digits."""
    return bool((np.abs(did - actions)[status != Status.FIRST] > 1e-3).any())


@kernel
def _follow_episodes(
    follows: bool,
    terminated: Flags,
    truncated: Flags,
    ended: Flags,
    under_way: Floats,
    rewards: Floats,
    status: Integers,
) -> tuple[float, int, float, float, int]:
    """Fills in `status`, and sums the rewards, and the returns and lengths of ended episodes."""
    reward, steps, returns, lengths, episodes = 0.0, 0, 0.0, 0.0, 0
    for agent in range(len(status)):
        first = ended[agent] or not follows
        ended[agent] = terminated[agent] or truncated[agent]
        if first:
            status[agent] = Status.FIRST.value
            rewards[agent] = under_way[agent, 0] = under_way[agent, 1] = 0.0
            continue
        status[agent] = Status.STEP.value
        reward, steps = reward + rewards[agent], steps + 1
        under_way[agent, 0] += rewards[agent]
        under_way[agent, 1] += 1.0
        if ended[agent]:
            status[agent] = Status.TERMINATED.value if terminated[agent] else Status.TRUNCATED.value
            returns, lengths = returns + under_way[agent, 0], lengths + under_way[agent, 1]
            episodes += 1
    return reward, steps, returns, lengths, episodes

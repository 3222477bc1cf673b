"""Several environments as one."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from bridge.env.environment import Environment, Episode, Image, Step
from controllers.problem import Actions, Floats


class Joined(Environment):
    """The games of several environments of one task, for an engine that cannot hold them all."""

    def __init__(self, parts: Sequence[Environment]) -> None:
        self.parts = parts
        first = parts[0]
        self.problem, self.players, self.period = first.problem, first.players, first.period
        *self._first_games, self.games = accumulate((part.games for part in parts), initial=0)
        self._first_rows = [game * self.players for game in self._first_games]

    @property
    @override
    def bounds(self) -> tuple[Floats, Floats]:
        return self.parts[0].bounds

    @override
    def reset(self, seeds: Sequence[int]) -> Step:
        pairs = zip(self.parts, self._first_games, strict=True)
        return _joined(part.reset(seeds[first : first + part.games]) for part, first in pairs)

    @override
    def step(self, actions: Actions) -> Step:
        pairs = zip(self.parts, self._first_rows, strict=True)
        return _joined(part.step(actions[first : first + part.rows]) for part, first in pairs)

    @override
    def end_episodes(self, games: Sequence[int]) -> None:
        for part, first in zip(self.parts, self._first_games, strict=True):
            if own := [game - first for game in games if 0 <= game - first < part.games]:
                part.end_episodes(own)

    @override
    def metrics(self) -> list[Episode]:
        pairs = zip(self.parts, self._first_rows, strict=True)
        return [replace(e, row=first + e.row) for part, first in pairs for e in part.metrics()]

    @override
    def render(self, game: int = 0) -> Image:
        index = int(np.searchsorted(self._first_games, game, "right")) - 1
        return self.parts[index].render(game - self._first_games[index])

    @override
    def close(self) -> None:
        with contextlib.ExitStack() as closing:
            for part in self.parts:
                closing.callback(part.close)

    @override
    def info(self) -> dict[str, NDArray[Any]]:
        infos = [part.info() for part in self.parts]
        return {name: np.concatenate([info[name] for info in infos]) for name in infos[0]}

    @override
    def settle_period(self, wanted: float) -> float:
        for part in self.parts:
            self.period = part.settle_period(wanted)
        return self.period


def _joined(steps: Iterable[Step]) -> Step:
    return Step(*map(np.concatenate, zip(*steps, strict=True)))

"""Fitness (Pacovský 2005, section 2.3.2)."""

from dataclasses import dataclass

WINDOW = 20
"""The seconds that one point of a fitness curve covers."""


@dataclass(frozen=True)
class Tally:
    """What happened in a stretch of game time."""

    steps: float
    moves: float
    damage: float
    """Net of healing."""
    max_damage: float
    """What the shots that landed could have done at worst."""
    shots: float
    hits: float
    """Steps in which health changed."""

    @property
    def damage_fitness(self) -> float | None:
        """D, which exceeds 1 under healing."""
        return 1 - self.damage / self.max_damage if self.max_damage else None

    @property
    def action_fitness(self) -> float | None:
        """A."""
        return 1 - self.moves / self.steps if self.steps else None

    @property
    def fitness(self) -> float | None:
        """D times A; None where no shot landed."""
        damage, action = self.damage_fitness, self.action_fitness
        return None if damage is None or action is None else damage * action


@dataclass(frozen=True)
class Score:
    """How a learner has done in an experiment: overall, at its end, and in each window."""

    seconds: float
    overall: Tally
    final: Tally
    """The last 20 seconds."""
    windows: tuple[Tally, ...]
    first_window: int
    """Above 0 once a session has outlasted the windows that it keeps."""

    @property
    def metrics(self) -> dict[str, float]:
        """The fitness `overall` and `final`, of each stretch in which a shot landed."""
        figures = {"overall": self.overall.fitness, "final": self.final.fitness}
        return {name: value for name, value in figures.items() if value is not None}

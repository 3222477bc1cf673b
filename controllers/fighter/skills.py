"""The settings of the script."""

from dataclasses import astuple, dataclass, fields, replace

import numpy as np

from controllers.problem import Records


@dataclass(frozen=True)
class Skill:
    """How well, and in what manner, the script fights."""

    lead: float
    """The share of the enemy's velocity that he allows for."""
    hedging: float
    """The chance that he gives the enemy of changing course once a shot is fired."""
    swerve: float
    """How much of his top speed the enemy is then taken to make good."""
    aims_low: bool
    """Whether he may aim at the floor, for the splash."""
    aim_error: float
    """The most that he misjudges the enemy's bearing by, in radians."""
    hesitation: float
    """The chance that he lets a tick pass in which he could fire."""
    least_damage: float
    """What he must expect of a shot to fire it."""
    blind_fire: float
    """What a shot at an enemy who has just left his sight is worth, beside one in sight."""
    caution: float
    """What a point of damage to himself weighs against one to the enemy."""
    evasion: float
    """What a point of damage from a rocket in flight weighs, in choosing a move."""
    range: float
    """The distance that he keeps."""
    range_swing: float
    """What he adds to that for each tick by which the enemy can fire first."""
    circling: float
    """How much he likes to circle the enemy, beside keeping that distance."""
    reversals: float
    """The chance in a tick that he changes the way he circles."""
    wall_shyness: float
    """What it weighs to run into a wall."""
    momentum: float
    """What it weighs to keep running the same way."""
    restlessness: float
    """What it weighs not to stand still."""
    ready: float
    """He stays in cover while his weapon needs this many ticks or more."""
    patience: float
    """The most ticks that he waits for an enemy who has left his sight."""
    pursuit: float
    """How keenly he follows an enemy who is out of sight."""

    def record(self) -> Records:
        """The same as an array of one record, for kernels."""
        return np.array([astuple(self)], [(field.name, float) for field in fields(self)])


VETERAN = Skill(
    lead=1.0,
    hedging=0.83,
    swerve=0.6,
    aims_low=True,
    aim_error=0.0,
    hesitation=0.0,
    least_damage=30.0,
    blind_fire=0.15,
    caution=1.4,
    evasion=0.33,
    range=275.0,
    range_swing=27.0,
    circling=0.45,
    reversals=0.15,
    wall_shyness=2.8,
    momentum=0.2,
    restlessness=1.5,
    ready=2.0,
    patience=45.0,
    pursuit=0.9,
)
REGULAR = Skill(
    lead=0.5,
    hedging=0.0,
    swerve=0.8,
    aims_low=False,
    aim_error=0.02,
    hesitation=0.2,
    least_damage=15.0,
    blind_fire=0.0,
    caution=1.0,
    evasion=0.0,
    range=400.0,
    range_swing=0.0,
    circling=1.0,
    reversals=0.1,
    wall_shyness=2.0,
    momentum=0.3,
    restlessness=1.5,
    ready=3.0,
    patience=0.0,
    pursuit=1.0,
)
ROOKIE = replace(REGULAR, lead=0.0, aim_error=0.15, hesitation=0.8, circling=0.3, reversals=0.05)

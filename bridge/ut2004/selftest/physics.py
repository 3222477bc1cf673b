"""Puts the mock through OPPhysicsTrial's stages, and sets the game's figures beside its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bridge.arena.experiment import NAMED
from bridge.arena.mock import FRAME, UT2004, UT2004_WITH_KNOCK_BACK, Constants, MockPhysics
from bridge.arena.physics import FORWARD, IDLE, JUMP
from bridge.ut2004.selftest.report import Finding, Measurements, Outcome

RANGE = NAMED["direct"].range
SPELL = 0.5
LONGEST_STAGE = 2.5
SHORTS = (60, 120, 180, 210, 260)
MAX_HOVER = 5.0
"""The engine holds a walking pawn a little above the floor."""


class _Quantity(NamedTuple):
    subject: str
    unit: str
    tolerance: float
    """About what the difference between the two engines' frames can explain."""


_QUANTITIES = {
    "speed": _Quantity("Walking: top speed", "units/s", 5),
    "walk": _Quantity(f"Walking: {SPELL} s from rest", "units", 10),
    "brake": _Quantity("Braking from top speed", "units", 8),
    "jump": _Quantity("Jumping: height", "units", 4),
    "airtime": _Quantity("Jumping: time in the air", "s", 0.05),
    "rocket": _Quantity("Rocket speed", "units/s", 25),
    "damage": _Quantity("Damage: a level shot", "points", 3),
    **{f"damage{d}": _Quantity(f"Damage: a blast {d} units away", "points", 3) for d in SHORTS},
    "push": _Quantity("Knock-back of a level shot", "units", 20),
}


def findings(measured: Measurements) -> Iterator[Finding]:
    """The checks of the floor, and each quantity beside the mock's."""
    yield _floor("The floor carries pawns", measured.get("feet"), "feet at")
    yield _floor("The floor stops rockets", measured.get("lowest"), "lowest at")
    for key, expected in mock_values().items():
        subject, unit, tolerance = _QUANTITIES[key]
        if key not in measured:
            yield Finding(Outcome.UNTESTED, subject, f"mock {expected:.4g} {unit}")
            continue
        value = float(measured[key])
        outcome = Outcome.OK if abs(value - expected) <= tolerance else Outcome.DIFFERS
        yield Finding(outcome, subject, f"{value:.4g} {unit}, mock {expected:.4g}")


def mock_values() -> dict[str, float]:
    """What the trial would measure in the mock."""
    mock = _at_rest()
    walk = _hold(mock, FORWARD, SPELL)
    speed = abs(mock.pawns["vx"].item())
    values = {"speed": speed, "walk": walk, "brake": _hold(mock, IDLE, SPELL)}
    _hold(mock, JUMP, FRAME)
    heights = [mock.pawns["feet"].item()]
    while mock.scenes["jumping"].item():
        _hold(mock, IDLE, FRAME)
        heights.append(mock.pawns["feet"].item())
    values |= {"jump": max(heights), "airtime": len(heights) * FRAME, "rocket": UT2004.rocket_speed}
    level = (RANGE, 0.0, UT2004.half_height + UT2004.eye_height)
    values["damage"] = _shot_at(level).scenes["damage"].item()
    for short in SHORTS:
        values[f"damage{short}"] = _shot_at((RANGE - short, 0, 0)).scenes["damage"].item()
    values["push"] = _shot_at(level, UT2004_WITH_KNOCK_BACK).scenes["x"].item() - RANGE
    return values


def _floor(subject: str, height: str | None, what: str) -> Finding:
    if height is None:
        return Finding(Outcome.UNTESTED, subject)
    return Finding.of(abs(float(height)) <= MAX_HOVER, subject, f"{what} {float(height):.1f} units")


def _at_rest(constants: Constants = UT2004) -> MockPhysics:
    mock = MockPhysics(1, constants)
    mock.reset(RANGE)
    return mock


def _hold(mock: MockPhysics, action: int, seconds: float) -> float:
    """How far the learner has moved."""
    start = mock.scenes["x"].item()
    mock.advance(np.array([action]), round(seconds / FRAME))
    return float(abs(mock.scenes["x"].item() - start))


def _shot_at(target: tuple[float, float, float], constants: Constants = UT2004) -> MockPhysics:
    mock = _at_rest(constants)
    mock.fire(np.zeros(1, np.int64), np.array([target], np.float64))
    _hold(mock, IDLE, LONGEST_STAGE)
    return mock

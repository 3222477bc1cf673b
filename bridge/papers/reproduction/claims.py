"""A paper's claim, the checks that it comes down to, and the verdict that they give."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bridge.lab.estimate import Estimate
from bridge.papers.page import Marked, Page
from controllers.problem import Floats

HOLDS, IN_PART, FAILS = "holds", "holds in part", "does not hold"
_TONES = {HOLDS: "good", IN_PART: "mixed", FAILS: "bad"}

METHOD = (
    "Each claim comes down to one or more checks, listed beside it. It holds if all of them pass, "
    "holds in part if some do, and does not hold if none does. One figure counts as above another "
    "only if the 95% interval of their difference, run by run, lies above zero. "
    "A ± gives a 95% interval."
)


@dataclass(frozen=True)
class Check:
    """One comparison, in words and figures, and its outcome."""

    measured: str
    passed: bool


@dataclass(frozen=True)
class Claim:
    """A paper's statement, with the checks that it comes down to."""

    where: str
    statement: str
    checks: tuple[Check, ...]

    @property
    def verdict(self) -> Marked:
        """Whether all, some or none of the checks passed."""
        passed = [check.passed for check in self.checks]
        verdict = HOLDS if all(passed) else IN_PART if any(passed) else FAILS
        return Marked(verdict, _TONES[verdict])


class Report(Page):
    """A page that keeps its claims and named figures for use elsewhere too."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.claims: list[Claim] = []
        self.figures: dict[str, bytes] = {}

    def named_figure(self, name: str, png: bytes, caption: str) -> None:
        """Adds a picture that is also saved by itself."""
        self.figures[name] = png
        self.figure(png, caption)

    def judge(self, where: str, claims: Mapping[str, Iterable[Check]]) -> None:
        """Takes the checks for each statement."""
        judged = [Claim(where, statement, tuple(checks)) for statement, checks in claims.items()]
        self.claims += judged
        rows = ([c.statement, "\n".join(map(_line, c.checks)), c.verdict] for c in judged)
        self.table(["the paper's claim", "our measurement", "verdict"], rows)


def _line(check: Check) -> str:
    return f"{'✓' if check.passed else '✗'} {check.measured}"


def above(label: str, higher: Floats, lower: Floats | float) -> Check:
    """Takes a value for each run."""
    gap = Estimate.of(higher - lower)
    return Check(
        f"{label}: {_mean(higher)} against {_mean(lower)} (±{gap.margin:.3f})", gap.low > 0
    )


def below(label: str, lower: Floats, higher: Floats | float) -> Check:
    """Passes if the first values are below the second, beyond chance."""
    gap = Estimate.of(higher - lower)
    return Check(
        f"{label}: {_mean(lower)} against {_mean(higher)} (±{gap.margin:.3f})", gap.low > 0
    )


def not_above(label: str, values: Floats, others: Floats) -> Check:
    """Passes where `above` does not."""
    check = above(label, values, others)
    return Check(check.measured, not check.passed)


def near(label: str, values: Floats, target: Floats | float, tolerance: float) -> Check:
    """Passes if the means are within the tolerance."""
    gap = Estimate.of(values - target)
    return Check(f"{label}: {_mean(values)} against {_mean(target)}", abs(gap.mean) <= tolerance)


def _mean(values: ArrayLike) -> str:
    return f"{np.nanmean(np.asarray(values, float)):.3f}"

"""Chapter 5 of the thesis: more stimuli, a longer run, and a world that changes."""

import itertools
from collections.abc import Iterator

import numpy as np

from bridge.arena.experiment import NAMED
from bridge.dodge.score import WINDOW
from bridge.lab import plots, style, summary
from bridge.lab.estimate import Estimate
from bridge.lab.job import Job
from bridge.papers.reproduction.arena import (
    AGING,
    HAND,
    IDLE,
    NW,
    RANDOM,
    SARN_40,
    SARN_80,
    SARN_120,
    SARNS,
    UNCLIPPED,
    Measurements,
    Q,
    title,
)
from bridge.papers.reproduction.basics import TOLERANCE
from bridge.papers.reproduction.bench import Bench
from bridge.papers.reproduction.claims import Check, Report, above, below, near, not_above
from controllers import Spec
from controllers.problem import Floats

GOOD_FITNESS = 0.7
# The table of section 5.3.2: overall and final fitness.
FLIP = {
    IDLE: (1.135, 1.419),
    Q: (1.052, 1.185),
    SARN_80: (0.995, 1.289),
    SARN_80 + NW: (1.053, 1.451),
    HAND + AGING: (1.148, 1.398),
}

_OVERALL, _AFTER, _FINAL = "all 180 s", "60 to 180 s", f"last {WINDOW} s"
_WITHOUT_WINNER = [sarn + NW for sarn in SARNS]
_READAPTING = SARN_40 + NW, SARN_80 + NW, HAND + AGING, SARN_40 + AGING
_PLAYERS = {
    "yzd": SARNS,
    "long": (Q, SARN_40, SARN_120, *_WITHOUT_WINNER, SARN_40 + NW + UNCLIPPED),
    "flip": (Q, *SARNS, *_READAPTING),
    "direct": (HAND + AGING,),
}


def study(bench: Bench, report: Report) -> None:
    """Adds sections 5.1 to 5.3 to the report."""
    jobs = [
        Job("mock", NAMED[experiment], Spec.parse(controller))
        for experiment, controllers in _PLAYERS.items()
        for controller in controllers
    ]
    results = Measurements(bench.play("thesis, chapter 5", jobs, bench.scale.runs))
    _sizes(results, report)
    _over_learning(results, report)
    _flip(results, report)


def _time_to_learn(results: Measurements, controller: str) -> str:
    """When the mean curve first reaches a good fitness, read between its points."""
    cell = results.cell("yzd", controller)
    curve = summary.windows(cell).mean(axis=0)
    if curve.max() < GOOD_FITNESS:
        return "never"
    end = int(np.argmax(curve >= GOOD_FITNESS)) + 1
    times = plots.middles(cell.experiment, end)
    return f"{np.interp(GOOD_FITNESS, curve[:end][-2:], times[-2:]):.0f} s"


def _sizes(results: Measurements, report: Report) -> None:
    def start(controller: str) -> Floats:
        return results.between("yzd", controller, 0, 20)

    def end(controller: str) -> Floats:
        return results.final("yzd", controller)

    report.section("The number of stimuli (5.1)")
    with (chart := style.Chart()) as (axes,):
        results.draw(axes, "yzd", (*SARNS, IDLE, RANDOM), "yzd")
        chart.legend()
    report.named_figure("sizes", chart.png, "Figure 5.1: SARN with 4, 40, 80 and 120 stimuli.")
    report.table(
        ["controller", "first 20 s", f"reaches {GOOD_FITNESS} after", "final"],
        (
            [
                title(c),
                str(Estimate.of(start(c))),
                _time_to_learn(results, c),
                str(Estimate.of(end(c))),
            ]
            for c in SARNS
        ),
    )
    networks = SARNS[1:]
    claims = {
        "The larger the network, the longer it takes to learn.": (
            below(f"{title(large)} against {title(small)}, first 20 s", start(large), start(small))
            for small, large in itertools.pairwise(networks)
        ),
        "Every network ends higher than the hand-made stimuli.": (
            above(f"{title(sarn)}, final", end(sarn), end(HAND)) for sarn in networks
        ),
        "Networks larger than 40 end no higher.": (
            not_above(f"{title(sarn)}, final", end(sarn), end(SARN_40)) for sarn in networks[1:]
        ),
    }
    report.judge("thesis 5.1", claims)


def _over_learning(results: Measurements, report: Report) -> None:
    def early(controller: str) -> Floats:
        return results.between("long", controller, 60, 120)

    def late(controller: str) -> Floats:
        return results.between("long", controller, 300, 360)

    def lead(sarn: str, start: int, end: int) -> Floats:
        standard, without = (results.between("long", c, start, end) for c in (sarn, sarn + NW))
        return standard - without

    def parting(sarn: str) -> Iterator[Check]:
        soon, whose = lead(sarn, 80, 120), f"{title(sarn)}'s lead"
        yield near(f"{whose} in the first minute", lead(sarn, 0, 60), 0, 0.03)
        yield above(f"{whose} at 80 to 120 s", soon, 0)
        half = max(0, lead(sarn, 300, 360).mean() / 2)
        yield above("the same, against half its last lead", soon, half)

    report.section("Over-learning (5.2)")
    report.text("NW is SARN without winner strength. An unclipped SARN's weights may pass 0 and 1.")
    pairs, unclipped = (SARN_40, SARN_120), SARN_40 + NW + UNCLIPPED
    with (chart := style.Chart(2, height=6.2)) as (whole, close):
        results.draw(whole, "long", (SARN_40, *_WITHOUT_WINNER, Q, IDLE), "six minutes of yzd")
        shown = [sarn + variant for sarn in pairs for variant in ("", NW)]
        results.draw(close, "long", (*shown, unclipped), "with and without winner strength")
        whole.set_ylim(0.45, 0.9)
        close.set_ylim(0.5, 0.9)
        chart.legend()
    report.named_figure("over-learning", chart.png, "Figures 5.2 and 5.3.")
    sixth = "sixth minute against second"
    claims = {
        "Standard SARN keeps its fitness for six minutes (within 0.03).": [
            near(f"{title(sarn)}, {sixth}", late(sarn), early(sarn), 0.03) for sarn in pairs
        ],
        "Without winner strength, it falls behind the standard one.": [
            below(f"{title(sarn + NW)}, sixth minute", late(sarn + NW), late(sarn))
            for sarn in pairs
        ],
        "The two are level at first (within 0.03), and part suddenly at about 70 s.": [
            check for sarn in pairs for check in parting(sarn)
        ],
        "The cause is that weights reach their limit.": [
            above("SARN-40 NW unclipped, sixth minute", late(unclipped), late(SARN_40 + NW))
        ],
        "Q-learning goes on improving.": [above(sixth, late(Q), early(Q))],
    }
    report.judge("thesis 5.2", claims)


def _flip(results: Measurements, report: Report) -> None:
    def after(controller: str) -> Floats:
        return results.between("flip", controller, 60, 180)

    def end(controller: str) -> Floats:
        return results.final("flip", controller)

    report.section("A changing world (5.3)")
    with (chart := style.Chart(1, 2, height=3.8, sharey=True)) as (standard, modified):
        results.draw(standard, "flip", (*SARNS, Q, IDLE, RANDOM), "standard controllers")
        results.draw(modified, "flip", (SARN_40, *_READAPTING, IDLE), "NW and aging")
        chart.legend()
    report.named_figure("flip", chart.png, "Figures 5.4 and 5.5: rockets heal after a minute.")
    report.table(
        ["source", *map(title, FLIP)],
        [
            ["thesis", *(f"{overall:.3f} ({final:.3f})" for overall, final in FLIP.values())],
            ["mock", *(results.both("flip", controller) for controller in FLIP)],
        ],
        f"The table of section 5.3.2: fitness over {_OVERALL}, and in brackets over the {_FINAL}.",
    )
    aged, idle = (Estimate.of(results.final("direct", c)) for c in (HAND + AGING, IDLE))
    report.text(
        "Standing still scores well here, so a controller that merely stops moving seems to adapt. "
        f"In the {_FINAL} of direct, where it must dodge, SARN-hand with aging scores {aged}, "
        f"and idle {idle}."
    )
    claims = {
        f"The scores are as in the table (within {TOLERANCE}).": [
            near(f"{title(controller)}, {span}", measure("flip", controller), target, TOLERANCE)
            for controller, targets in FLIP.items()
            for span, measure, target in zip(
                (_OVERALL, _FINAL), (results.overall, results.final), targets, strict=True
            )
        ],
        "After the change, no standard controller beats idle.": [
            not_above(f"{title(c)}, {_AFTER}", after(c), after(IDLE)) for c in (*SARNS, Q)
        ],
        "SARN-hand re-adapts worst of the SARNs.": [
            below(f"against {title(sarn)}, {_AFTER}", after(HAND), after(sarn))
            for sarn in SARNS[1:]
        ],
        "Larger networks re-adapt better.": [
            above(f"{title(large)} against {title(small)}, {_AFTER}", after(large), after(small))
            for small, large in itertools.pairwise(SARNS[1:])
        ],
        "SARN re-adapts better without winner strength.": [
            above(f"{title(sarn + NW)}, {_AFTER}", after(sarn + NW), after(sarn))
            for sarn in (SARN_40, SARN_80)
        ],
        "SARN re-adapts better with aging.": [
            above(f"{title(sarn + AGING)}, {_AFTER}", after(sarn + AGING), after(sarn))
            for sarn in (HAND, SARN_40)
        ],
        f"NW and aging end level with idle (within {TOLERANCE}).": [
            near(f"{title(c)}, {_FINAL}", end(c), end(IDLE), TOLERANCE) for c in _READAPTING
        ],
    }
    report.judge("thesis 5.3", claims)

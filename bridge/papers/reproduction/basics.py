"""Chapters 3 and 4 of the thesis: the three basic experiments."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bridge.arena.experiment import NAMED
from bridge.env.engines import Launch
from bridge.lab import plots, style
from bridge.lab.estimate import Estimate
from bridge.lab.job import Job
from bridge.papers.reproduction.arena import (
    BASIC,
    HAND,
    IDLE,
    RANDOM,
    SARN_40,
    STRAFE,
    Measurements,
    Q,
    title,
)
from bridge.papers.reproduction.bench import Bench
from bridge.papers.reproduction.claims import Check, Report, above, below, near
from controllers import Spec
from controllers.problem import Floats

# Table 4.1, which repeats table 3.1: for each of BASIC, the overall and the final fitness.
OVERALL = {
    IDLE: (0.180, 0.587, 0.536),
    RANDOM: (0.269, 0.250, 0.251),
    Q: (0.526, 0.667, 0.699),
    HAND: (0.728, 0.718, 0.736),
    SARN_40: (0.688, 0.722, 0.712),
}
FINAL = {Q: (0.677, 0.682, 0.740), HAND: (0.772, 0.749, 0.765), SARN_40: (0.857, 0.847, 0.840)}
IMPROVEMENT = "1.960 (2.521)", "1.137 (1.162)", "1.304 (1.381)"
TOLERANCE = 0.06

_COLUMNS = (*OVERALL, STRAFE)
_LATE = " late"


def on_the_mock(bench: Bench, report: Report) -> None:
    """Adds chapters 3 and 4 to the report."""
    jobs = [Job("mock", NAMED[name], Spec(column)) for name in BASIC for column in _COLUMNS]
    for name in BASIC:
        jobs.append(Job("mock", replace(NAMED[name], name=name + _LATE, late_penalty=1), Spec(Q)))
    results = Measurements(bench.play("thesis, chapters 3 and 4", jobs, bench.scale.runs))
    _q_learning(results, report)
    _sarn(results, report)


def on_quake2(bench: Bench, report: Report, folder: Path | None) -> None:
    """Adds table 4.1, as measured in the real Quake II."""
    jobs = [
        Job("quake2", NAMED[name], Spec(column), launch=Launch(folder))
        for name in BASIC
        for column in _COLUMNS
    ]
    results = Measurements(bench.play("Quake II", jobs, bench.scale.quake2_runs))
    report.table(
        ["experiment", *map(title, _COLUMNS)],
        ([name, *(results.both(name, column) for column in _COLUMNS)] for name in BASIC),
        f"Overall (final) fitness, {bench.scale.quake2_runs} runs a cell. Quake II has its own "
        "speeds, splash and damage, so compare along a row, and not with the thesis's numbers.",
    )
    report.named_figure("quake2", _comparison(results), "The basic experiments in Quake II.")
    learners = [(name, sarn) for name in BASIC for sarn in (HAND, SARN_40)]
    beats_baselines = (
        above(f"{title(sarn)}, {name}", results.overall(name, sarn), results.baseline(name))
        for name, sarn in learners
    )
    report.judge(
        "thesis 4.5, in Quake II",
        {"SARN beats idle and random overall.": beats_baselines, **_sarn_claims(results)},
    )


def _printed(controller: str, row: int) -> str:
    final = f" ({FINAL[controller][row]:.3f})" if controller in FINAL else ""
    return f"{OVERALL[controller][row]:.3f}{final}"


def _matches(
    results: Measurements, controller: str, tolerance: float = TOLERANCE, timing: str = ""
) -> Iterator[Check]:
    for row, name in enumerate(BASIC):
        ours = results.overall(name + timing, controller)
        yield near(f"{name}, overall", ours, OVERALL[controller][row], tolerance)
        if controller in FINAL:
            ours = results.final(name + timing, controller)
            yield near(f"{name}, final", ours, FINAL[controller][row], tolerance)


def _q_learning(results: Measurements, report: Report) -> None:
    report.section("Q-learning (chapter 3)")
    report.text(
        "The thesis leaves open whether a hit's penalty comes with the first tick that shows no "
        "rocket, or a tick later. It matters to Q-learning, so both are measured."
    )
    rows = []
    for row, name in enumerate(BASIC):
        rows.append(
            [name, "thesis", *(_printed(c, row) for c in (IDLE, RANDOM, Q)), IMPROVEMENT[row]]
        )
        for source, played in ("mock", name), ("mock, penalty late", name + _LATE):
            baseline = results.baseline(played).mean()
            scores = results.overall(played, Q), results.final(played, Q)
            rows.append(
                [
                    *("", source),
                    *(str(Estimate.of(results.overall(played, c))) for c in (IDLE, RANDOM)),
                    "{} ({})".format(*map(Estimate.of, scores)),
                    "{:.3f} ({:.3f})".format(*(score.mean() / baseline for score in scores)),
                ]
            )
    report.table(
        ["experiment", "source", IDLE, RANDOM, title(Q), "improvement"],
        rows,
        "Table 3.1: overall (final) fitness, and each divided by the better baseline's overall.",
    )
    with (chart := style.Chart(2, 3, height=5.6, sharey=True)) as panels:
        played_in = [name + timing for timing in ("", _LATE) for name in BASIC]
        for axes, played in zip(panels, played_in, strict=True):
            results.draw(axes, played, (Q, IDLE, RANDOM), played.replace(_LATE, ", penalty late"))
            plots.draw_components(axes, results.cell(played, Q), style.colours([])[Q])
        chart.legend()
    report.named_figure("q-learning", chart.png, "Figures 3.2 to 3.4: Q-learning.")
    report.judge("thesis 3.3", _q_claims(results))


def _q_claims(results: Measurements) -> dict[str, Iterator[Check]]:
    def improvement(name: str) -> Floats:
        return results.overall(name, Q) / float(results.baseline(name).mean())

    timings = [name + timing for timing in ("", _LATE) for name in BASIC]
    return {
        "Idle scores as in table 3.1 (within 0.02).": _matches(results, IDLE, 0.02),
        "Random scores as in table 3.1 (within 0.05).": _matches(results, RANDOM, 0.05),
        f"Q-learning scores as in table 3.1 (within {TOLERANCE}).": _matches(results, Q),
        "The same, with the penalty a tick late.": _matches(results, Q, timing=_LATE),
        "Q-learning beats idle and random overall.": (
            above(name, results.overall(name, Q), results.baseline(name)) for name in timings
        ),
        "Its improvement is greatest in direct.": (
            above(
                f"direct against {name}{late}",
                improvement(f"direct{late}"),
                improvement(name + late),
            )
            for late in ("", _LATE)
            for name in BASIC[1:]
        ),
        "The graded damage of yzd gives a greater improvement than yd.": (
            above(f"yzd against yd{late}", improvement(f"yzd{late}"), improvement(f"yd{late}"))
            for late in ("", _LATE)
        ),
    }


def _sarn(results: Measurements, report: Report) -> None:
    report.section("SARN (chapter 4)")
    rows = []
    for row, name in enumerate(BASIC):
        rows.append([name, "thesis", *(_printed(column, row) for column in OVERALL), ""])
        rows.append(["", "mock", *(results.both(name, column) for column in _COLUMNS)])
    report.table(
        ["experiment", "source", *map(title, _COLUMNS)],
        rows,
        "Table 4.1: overall (final) fitness. Strafe is not in the thesis: it learns nothing, and "
        "steps right while a rocket flies.",
    )
    report.named_figure("basic", _comparison(results), "Figures 4.2 to 4.4: SARN and Q-learning.")
    matches = {
        f"{title(sarn)} scores as in table 4.1 (within {TOLERANCE}).": _matches(results, sarn)
        for sarn in (HAND, SARN_40)
    }
    report.judge("thesis 4.5", matches | _sarn_claims(results))


def _comparison(results: Measurements) -> bytes:
    with (chart := style.Chart(1, 3, sharey=True)) as panels:
        for axes, name in zip(panels, BASIC, strict=True):
            results.draw(axes, name, (SARN_40, HAND, Q, IDLE, RANDOM), name)
        chart.legend()
    return chart.png


def _sarn_claims(results: Measurements) -> dict[str, Iterator[Check]]:
    return {
        "SARN beats Q-learning overall.": (
            above(f"{title(sarn)}, {name}", results.overall(name, sarn), results.overall(name, Q))
            for name in BASIC
            for sarn in (HAND, SARN_40)
        ),
        "SARN-40 starts more slowly than SARN-hand.": (
            below(
                f"{name}, first 20 s", *(results.between(name, s, 0, 20) for s in (SARN_40, HAND))
            )
            for name in BASIC
        ),
        "SARN-40 ends higher than SARN-hand.": (
            above(f"{name}, final", results.final(name, SARN_40), results.final(name, HAND))
            for name in BASIC
        ),
    }

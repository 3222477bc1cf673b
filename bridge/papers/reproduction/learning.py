"""Van Dam and Briggs on direct utility estimation, ADP and TD."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bridge.lab import style
from bridge.lab.estimate import Estimate
from bridge.papers.reproduction.bench import Bench
from bridge.papers.reproduction.claims import Check, Report, above, below
from bridge.papers.reproduction.planning import GAMMAS
from bridge.quagent.grid import Grid
from bridge.quagent.learning import Run, Settings
from controllers.mdp.rates import AVERAGE, SLOW_DECAY
from controllers.problem import Floats

LEARNERS = {
    "due": ("direct estimation", style.PALETTE[6]),
    "adp": ("ADP", style.PALETTE[8]),
    "td": ("TD", GAMMAS[1.0]),
}
RATES = {
    AVERAGE: style.PALETTE[4],
    "10/(9+n)": style.PALETTE[5],
    SLOW_DECAY: LEARNERS["td"][1],
    "200/(199+n)": style.PALETTE[3],
}
LARGE_WORLDS = {"10x10-corner": style.PALETTE[1], "10x10-centre": style.PALETTE[2]}
CONVERGED = 0.1
GOOD_POLICY = 0.05
MEASURE_EVERY = 10


@dataclass(frozen=True)
class Variant:
    """By default the paper's usual learner: TD that never explores, with random restarts."""

    learner: str = "td"
    passive: bool = False
    rate: str = SLOW_DECAY
    gamma: float = 1.0
    world: str = "4x3"
    random_restarts: bool = True
    greedy: bool = True


@dataclass(frozen=True)
class ErrorCurves:
    """How the runs of one variant went."""

    errors: Floats
    """RMS errors, with a row for each run and a column for each tenth trial."""
    regrets: Floats
    """How much less than the best each run's last policy is worth from the start."""

    @property
    def trials(self) -> Floats:
        """The number of trials at each column."""
        return MEASURE_EVERY * np.arange(1.0, self.errors.shape[1] + 1)

    @property
    def end(self) -> Floats:
        """Over the last tenth of the trials."""
        return np.asarray(self.errors[:, -self.errors.shape[1] // 10 :].mean(axis=1))

    @property
    def early(self) -> Floats:
        """Over the first tenth, so it is lower the faster a learner is."""
        return np.asarray(self.errors[:, : self.errors.shape[1] // 10].mean(axis=1))

    @property
    def jitter(self) -> Floats:
        """The change from one measurement to the next, in the second half."""
        return np.asarray(np.abs(np.diff(self.errors)[:, self.errors.shape[1] // 2 :]).mean(axis=1))


Measured = dict[Variant, ErrorCurves]
Lines = dict[Variant, tuple[str, str]]
"""A panel's curves, with the label and colour of each."""

_FIXED = Variant("due", random_restarts=False)
_JITTER = f"change in {MEASURE_EVERY} trials"


def _learners(**settings: Any) -> Lines:
    return {Variant(name, **settings): look for name, look in LEARNERS.items()}


def _rates(passive: bool) -> Lines:
    return {Variant(rate=rate, passive=passive): (rate, colour) for rate, colour in RATES.items()}


_FIGURES: dict[str, dict[str, Lines]] = {
    "learners": {
        "passive": _learners(passive=True),
        "active, greedy": _learners(),
        "active, exploring": _learners(greedy=False),
    },
    "direct-estimation": {
        heading: {variant: LEARNERS["due"]}
        for heading, variant in {
            "passive, one start": replace(_FIXED, passive=True),
            "active, one start": _FIXED,
            "active, random starts": Variant("due"),
        }.items()
    },
    "learning-rates": {"passive TD": _rates(True), "active TD": _rates(False)},
    "large-worlds": {
        heading: {
            Variant(world=world, passive=passive): (world.replace("x", "×"), colour)
            for world, colour in {"4x3": LEARNERS["td"][1], **LARGE_WORLDS}.items()
        }
        for heading, passive in (("passive TD", True), ("active TD", False))
    },
    "discount": {
        heading: {
            Variant(gamma=gamma, passive=passive): (f"gamma {gamma:g}", colour)
            for gamma, colour in GAMMAS.items()
        }
        for heading, passive in (("passive TD", True), ("active TD", False))
    },
}


def study(bench: Bench, report: Report) -> None:
    """Adds the sections on the learners to the report."""
    drawn = [v for panels in _FIGURES.values() for lines in panels.values() for v in lines]
    seeds, trials = bench.seeds(bench.scale.learners), bench.scale.trials
    tasks = [(variant, seeds, trials) for variant in dict.fromkeys(drawn)]
    measured = {task[0]: curves for task, curves in bench.map("learning", _learn, tasks).items()}
    for part in _three_learners, _direct_estimation, _learning_rates, _large_worlds, _discount:
        part(measured, report)


def _learn(task: tuple[Variant, tuple[int, ...], int]) -> ErrorCurves:
    variant, seeds, trials = task
    parameters: dict[str, Any] = {"greedy": variant.greedy}
    if variant.learner == "td":
        parameters["rate"] = variant.rate
    elif variant.learner == "due" and variant.greedy:
        parameters["rate"] = AVERAGE
    settings = Settings(
        learner=variant.learner,
        parameters=parameters,
        passive=variant.passive,
        gamma=variant.gamma,
        random_restarts=variant.random_restarts,
    )
    curves, regrets = [], []
    for seed in seeds:
        run, errors = Run(variant.world, replace(settings, seed=seed)), []
        for done in range(MEASURE_EVERY, trials + 1, MEASURE_EVERY):
            run.planned_trials = done
            errors.append(run.learn().rms_error())
        curves.append(errors)
        regrets.append(run.report()["optimal_value"] - run.policy_value())
    return ErrorCurves(np.array(curves), np.array(regrets))


def _draw(measured: Measured, report: Report, name: str, caption: str) -> None:
    panels = _FIGURES[name]
    with (chart := style.Chart(1, len(panels), sharey=True)) as row:
        for axes, (heading, lines) in zip(row, panels.items(), strict=True):
            for variant, (label, colour) in lines.items():
                estimates = [Estimate.of(trial) for trial in measured[variant].errors.T]
                trials = measured[variant].trials
                style.band(axes, trials, estimates, color=colour, label=label, linewidth=1.2)
            axes.set(title=heading, xlabel="trials", xscale="log", xlim=trials[[0, -1]])
            axes.xaxis.set_major_formatter("{x:g}")
        row[0].set(ylabel="RMS error in utility, with 95% interval", ylim=(0, None))
        chart.legend()
    report.named_figure(name, chart.png, caption)


def _three_learners(measured: Measured, report: Report) -> None:
    report.section("The three learners")
    report.text(
        "Errors are against the optimal utilities, and a state without an estimate counts as 0. "
        "Unless a figure says otherwise, the world is 4×3, trials start in random cells, TD's "
        f"rate is {SLOW_DECAY}, and active learners are greedy, like the paper's. An error at the "
        "end is the mean of the last tenth of the trials; the early error, by which speed is "
        "judged, is that of the first."
    )
    _draw(measured, report, "learners", "Exploring is tickbridge's default, and not in the paper.")
    modes = {"passive": True, "active": False}
    claims = {
        f"All three passive learners approach the true utilities (within {CONVERGED}).": [
            below(f"{label}, at the end", measured[variant].end, CONVERGED)
            for variant, (label, _) in _learners(passive=True).items()
        ],
        f"Active ADP mostly finds a good policy (within {GOOD_POLICY} of the best).": [
            above(
                "share of runs",
                (measured[Variant("adp")].regrets <= GOOD_POLICY).astype(float),
                0.5,
            )
        ],
        f"Yet it leaves part of the map poorly evaluated (an error above {CONVERGED}).": [
            above("at the end", measured[Variant("adp")].end, CONVERGED)
        ],
        "TD needs more trials than ADP.": [
            above(
                f"{mode}, early error",
                *(measured[Variant(name, passive)].early for name in ("td", "adp")),
            )
            for mode, passive in modes.items()
        ],
    }
    report.judge("Quagent, learners", claims)


def _direct_estimation(measured: Measured, report: Report) -> None:
    report.section("Direct utility estimation")
    caption = "From one start, even the best policy never or seldom comes to some cells."
    _draw(measured, report, "direct-estimation", caption)
    decay = measured[Variant("due", passive=True)]
    trials, curve = decay.trials, np.log(decay.errors.mean(axis=0))
    exponential, power = (np.corrcoef(x, curve)[0, 1] ** 2 for x in (trials, np.log(trials)))

    passive, active = measured[replace(_FIXED, passive=True)], measured[_FIXED]
    ratio = float(active.early.mean() / passive.early.mean())
    claims = {
        "The passive error decays exponentially.": [
            Check(
                f"R² of an exponential {exponential:.2f}, of a power law {power:.2f}",
                bool(exponential > power),
            )
        ],
        "From one start, the active learner is about three times slower.": [
            above("early error, against passive", active.early, passive.early),
            Check(f"that is {ratio:.1f} times as much (2 to 4 would pass)", 2 <= ratio <= 4),
        ],
        f"Random starts cure the active learner (within {CONVERGED}).": [
            below("at the end, against one start", measured[Variant("due")].end, active.end),
            below("at the end", measured[Variant("due")].end, CONVERGED),
        ],
    }
    report.judge("Quagent, direct estimation", claims)


def _learning_rates(measured: Measured, report: Report) -> None:
    def end(rate: str, passive: bool) -> Floats:
        return measured[Variant(rate=rate, passive=passive)].end

    report.section("TD's learning rate")
    caption = f"The paper's text names only {AVERAGE} and {SLOW_DECAY}; the other two are ours."
    _draw(measured, report, "learning-rates", caption)
    others = [rate for rate in RATES if rate != AVERAGE]
    passive, active = measured[Variant(passive=True)], measured[Variant()]
    claims = {
        "In active TD, 1/n does worst.": [
            above(f"at the end, against {rate}", end(AVERAGE, False), end(rate, False))
            for rate in others
        ],
        "In passive TD, 1/n does best.": [
            below(f"at the end, against {rate}", end(AVERAGE, True), end(rate, True))
            for rate in others
        ],
        "Active TD learns faster than passive.": [
            below("early error", active.early, passive.early)
        ],
        "Passive TD's error jitters more.": [above(_JITTER, passive.jitter, active.jitter)],
    }
    report.judge("Quagent, TD", claims)


def _large_worlds(measured: Measured, report: Report) -> None:
    report.section("The 10×10 worlds")
    _draw(measured, report, "large-worlds", "The goal is in a corner, or in the centre.")
    checks = [
        above(
            f"{world}, {'passive' if passive else 'active'}, early error",
            measured[Variant(world=world, passive=passive)].early,
            measured[Variant(passive=passive)].early,
        )
        for world in LARGE_WORLDS
        for passive in (True, False)
    ]
    report.judge("Quagent, 10×10", {"TD converges more slowly than in 4×3.": checks})


def _discount(measured: Measured, report: Report) -> None:
    report.section("The discount factor")
    _draw(measured, report, "discount", "Each learner against the optimum for its own gamma.")
    grids = [Grid.load("4x3", gamma) for gamma in GAMMAS]
    best, *others = (grid.solve().utilities[grid.restarts] for grid in grids)
    gaps = " and ".join(f"{np.sqrt(np.mean((other - best) ** 2)):.2f}" for other in others)
    report.text(
        f"The true utilities at gamma 0.9 and 0.8 lie {gaps} RMS from those at gamma 1. "
        "Measured against the latter, even a perfect learner would seem that far off. They also "
        "lie nearer to 0, where estimates begin, which gives those learners a head start."
    )
    lowered = {f"gamma {g}": measured[Variant(gamma=g)] for g in GAMMAS if g < 1}
    usual = measured[Variant()]
    claims = {
        "A lower gamma makes active TD slow to learn.": [
            above(f"{name}, early error", curves.early, usual.early)
            for name, curves in lowered.items()
        ],
        "It also makes for fewer sudden changes.": [
            below(f"{name}, {_JITTER}", curves.jitter, usual.jitter)
            for name, curves in lowered.items()
        ],
    }
    report.judge("Quagent, discount", claims)

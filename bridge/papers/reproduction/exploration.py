"""Van Dam and Briggs on exploring a level that the bot knows only through its senses."""

from dataclasses import dataclass

from bridge import loop
from bridge.lab import style
from bridge.papers.reproduction.bench import Bench
from bridge.papers.reproduction.claims import Check, Report
from bridge.papers.reproduction.planning import GAMMAS
from bridge.quagent.background import learn_on_engine
from bridge.quagent.chart import PolicyChart
from bridge.quagent.learning import SENSE, Run, Settings
from bridge.quagent.pictures import draw_chart
from quake2_quagent.plan import DATA, Cell, Plan

LEVEL = "rooms"
FIRST_ROOM = frozenset((row, column) for row in range(7, 13) for column in range(6))
"""The cells of the room in which that level starts."""
FINISHED = 0.9


@dataclass(frozen=True)
class Tour:
    """One exploration of the level."""

    cells: list[Cell]
    """Where the bot stood at the start, and after each step."""
    collected: int
    chart: PolicyChart

    @property
    def steps(self) -> int:
        """How many the bot took."""
        return len(self.cells) - 1

    def covered(self, cells: frozenset[Cell], steps: int | None = None) -> float:
        """The share of some cells that are among the first `steps` in which the bot stood."""
        return len(cells.intersection(self.cells[:steps])) / len(cells)

    @property
    def before_leaving(self) -> float:
        """The share of the first room that was visited before the bot went on to another."""
        rows, columns = (
            range(min(axis) - 1, max(axis) + 2) for axis in zip(*FIRST_ROOM, strict=True)
        )
        beyond_doors = [row not in rows or column not in columns for row, column in self.cells]
        return self.covered(FIRST_ROOM, beyond_doors.index(True))


def study(bench: Bench, report: Report) -> None:
    """Adds the section on exploring to the report."""
    tours = bench.map("exploring", _explore, list(GAMMAS))
    report.section("Exploring an unknown level")
    report.text(
        f"Continuous policy iteration explores the plan {LEVEL} on the mock host. The paper's own "
        "level is not ours. Nothing here is random, so each gamma is one run."
    )
    with (chart := style.Chart()) as (axes,):
        for width, (gamma, tour) in zip((4.5, 2.6, 1.0), tours.items(), strict=True):
            shares = [100 * tour.covered(FIRST_ROOM, n + 1) for n in range(len(tour.cells))]
            axes.plot(shares, color=GAMMAS[gamma], linewidth=width, label=f"gamma {gamma:g}")
        axes.set(xlabel="steps", ylabel="first room visited (%)", xlim=(0, None), ylim=(0, 103))
        chart.legend()
    report.named_figure("exploration", chart.png, "How soon the first room is finished.")
    alike = all(tour.cells == tours[1.0].cells for tour in tours.values())
    if alike:
        report.text(
            "The bot takes the same path at every gamma. Its moves do not slip and all fringe "
            "states are worth the same, so the nearest one is best under any discount."
        )
    for gamma, tour in [(0.9, tours[0.9])] if alike else tours.items():
        picture = style.render(draw_chart(tour.chart, f"gamma {gamma:g}"))
        caption = f"The map after all {tour.steps} steps. The arrows show the way home."
        report.named_figure(f"map-{gamma:g}", picture, caption)

    def finishes(gamma: float) -> Check:
        share = tours[gamma].before_leaving
        return Check(f"gamma {gamma:g}: left after {share:.0%} of it", share >= FINISHED)

    present = len(Plan.load(LEVEL).find(DATA))
    claims = {
        "The bot finds and gathers all the items.": [
            Check(f"gamma {gamma:g}: {tour.collected} of {present} data", tour.collected == present)
            for gamma, tour in tours.items()
        ],
        f"At gamma 0.9 and 1 it finishes the first room ({FINISHED:.0%}) before it goes on.": [
            finishes(1.0),
            finishes(0.9),
        ],
        "At gamma 0.8 it leaves sooner.": [
            Check(
                f"after {tours[0.8].before_leaving:.0%} of the room, "
                f"against {tours[gamma].before_leaving:.0%} at gamma {gamma:g}",
                tours[0.8].before_leaving < tours[gamma].before_leaving,
            )
            for gamma in (1.0, 0.9)
        ],
    }
    report.judge("Quagent, exploration", claims)


def _explore(gamma: float) -> Tour:
    run, plan = Run(SENSE, Settings(gamma=gamma), walked=True), Plan.load(LEVEL)
    cells: dict[int, Cell] = {}

    def watch(run: Run) -> None:
        cells[run.steps] = plan.cell_at(*run.pilot.position)

    loop.run(learn_on_engine(run, "mock", LEVEL, observer=watch))
    return Tour([plan.starts[0], *cells.values()], len(run.report()["collected"]), run.chart())

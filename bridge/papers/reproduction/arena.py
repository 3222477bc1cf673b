"""The thesis's controllers and experiments, and a convenient view of a batch of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from bridge.dodge.score import WINDOW
from bridge.lab import plots, style, summary
from bridge.lab.batch import Batch, Cell
from bridge.lab.estimate import Estimate
from controllers import Spec
from controllers.problem import Floats

IDLE, RANDOM, STRAFE, Q = "idle", "random", "strafe", "q-learning"
HAND, SARN_40, SARN_80, SARN_120 = SARNS = "sarn-hand", "sarn-40", "sarn-80", "sarn-120"
NW, AGING, UNCLIPPED = ",winner_strength=false", ",aging=0.001", ",clip=false"
"""What a SARN's name is followed by in its variants."""
BASIC = "direct", "yd", "yzd"

_NAMES = {Q: "Q-learning", "sarn": "SARN", NW: " NW", AGING: " aging", UNCLIPPED: " unclipped"}
_DASHES = {UNCLIPPED: (0, (1, 1)), NW: "--", AGING: "-."}


def title(controller: str) -> str:
    """As the thesis writes it."""
    for ours, theirs in _NAMES.items():
        controller = controller.replace(ours, theirs)
    return controller


@dataclass(frozen=True)
class Measurements:
    """The figures are arrays with a value for each run."""

    batch: Batch

    def cell(self, experiment: str, controller: str) -> Cell:
        """The runs of a controller in an experiment."""
        cell = self.batch.find(experiment, str(Spec.parse(controller)))
        assert cell, f"{controller} has not played {experiment}"
        return cell

    def overall(self, experiment: str, controller: str) -> Floats:
        """The fitness of the whole run."""
        return summary.figures(self.cell(experiment, controller), "overall")

    def final(self, experiment: str, controller: str) -> Floats:
        """The fitness of the last 20 seconds."""
        return summary.figures(self.cell(experiment, controller), "final")

    def between(self, experiment: str, controller: str, start: int, end: int) -> Floats:
        """The mean fitness from second `start` to second `end`."""
        windows = summary.windows(self.cell(experiment, controller))
        means: Floats = windows[:, start // WINDOW : end // WINDOW].mean(axis=1)
        return means

    def baseline(self, experiment: str) -> Floats:
        """The overall fitness of the better of idle and random."""
        return max((self.overall(experiment, name) for name in (IDLE, RANDOM)), key=sum)

    def both(self, experiment: str, controller: str) -> str:
        """Overall, with the final fitness on a line below."""
        figures = self.overall(experiment, controller), self.final(experiment, controller)
        return "{}\n({})".format(*map(Estimate.of, figures))

    def draw(self, axes: Axes, experiment: str, controllers: Sequence[str], heading: str) -> None:
        """A variant has its controller's colour, and dashes."""
        for controller in controllers:
            name = Spec.parse(controller).name
            line: dict[str, Any] = {
                "color": style.colours([name])[name],
                "label": title(controller),
            }
            if dashes := [dash for variant, dash in _DASHES.items() if variant in controller]:
                line |= {"linestyle": dashes[0], "marker": ""}
            plots.draw_fitness(axes, self.cell(experiment, controller), **line)
        plots.label_fitness(axes, self.cell(experiment, IDLE).experiment, heading)

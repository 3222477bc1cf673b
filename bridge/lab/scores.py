"""What one run comes to."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from statistics import fmean

from bridge.dodge.score import Score, Tally
from bridge.env import Environment, Step
from bridge.env.loop import play_episodes
from bridge.env.metrics import means
from controllers import BatchController

CURVE_POINTS = 10


@dataclass(frozen=True)
class TaskScore:
    """How a controller has done in a run of any task but dodge."""

    metrics: dict[str, float]
    """Each one's mean over the run's episodes."""
    curve: tuple[float, ...]
    """For each tenth of the run's steps, the mean return of the episodes under way in it."""


AnyScore = Score | TaskScore


def score_task(
    environment: Environment, controller: BatchController, seeds: Sequence[int], steps: int
) -> TaskScore:
    """Plays a run."""
    tick = -1
    ends: dict[int, deque[int]] = defaultdict(deque)

    def note_ends(_: Step) -> None:
        nonlocal tick
        tick += 1
        for episode in environment.metrics():
            ends[episode.row].append(tick)

    def point_of(tick: int) -> int:
        return min(CURVE_POINTS - 1, tick * environment.rows * CURVE_POINTS // max(1, steps))

    episodes = play_episodes(environment, controller, seeds, steps, note_ends)
    # By their ends alone, a tenth that is shorter than an episode could be left without any.
    returns: list[list[float]] = [[] for _ in range(CURVE_POINTS)]
    starts: dict[int, int] = defaultdict(int)
    for episode in episodes:
        start, end = starts[episode.row], ends[episode.row].popleft()
        for point in range(point_of(start), point_of(end) + 1):
            returns[point].append(episode.metrics["return"])
        starts[episode.row] = end
    return TaskScore(means(episodes), tuple(map(fmean, returns)))


def pooled(scores: Sequence[Score]) -> Score:
    """Several playings of an experiment as one, in which every shot and step counts alike."""
    return replace(
        scores[0],
        overall=_total(score.overall for score in scores),
        final=_total(score.final for score in scores),
        windows=tuple(map(_total, zip(*(score.windows for score in scores), strict=True))),
    )


def _total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*map(astuple, tallies), strict=True)))

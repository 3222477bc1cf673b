"""What a controller's decisions show of its policy."""

from dataclasses import dataclass

import numpy as np

from bridge.papers.analysis.transcript import Decisions, Transcript
from controllers.problem import Floats, Integers

BINS = 10
_RANGES = ("−1 to −0.6", "−0.6 to −0.2", "−0.2 to 0.2", "0.2 to 0.6", "0.6 to 1")


@dataclass(frozen=True)
class ActionPart:
    """One part of the action, as it was chosen. A continuous one is cut into ranges."""

    name: str
    labels: tuple[str, ...]
    choices: Integers
    """An index into `labels` for each decision."""

    def shares(self, decisions: slice | Integers) -> Floats:
        """How often each choice was made among those decisions."""
        counts = np.bincount(self.choices[decisions], minlength=len(self.labels))
        shares: Floats = counts / counts.sum()
        return shares


def action_parts(transcript: Transcript, decisions: Decisions) -> list[ActionPart]:
    """The parts of the session's action, the discrete ones first."""
    problem = transcript.setup.problem
    numbered = ["action"] if problem.parts == 1 else [f"part {n}" for n in range(problem.parts)]
    parts = []
    for part, name in enumerate(problem.action_names or numbered):
        values = decisions.actions[:, part]
        if problem.one_choice:
            labels = tuple(transcript.conversation.codec.choice_names())
        elif part < len(problem.discrete):
            labels = tuple(map(str, range(problem.discrete[part])))
        else:
            labels, values = _RANGES, (values + 1) / 2 * len(_RANGES)
        parts.append(ActionPart(name, labels, values.clip(0, len(labels) - 1).astype(np.int64)))
    return parts


def quantile_bins(values: Floats) -> Integers:
    """Each value's bin, from 0 up. A value that is very common has a bin of its own."""
    edges = np.unique(np.quantile(values, np.linspace(0, 1, BINS + 1)[1:-1], method="lower"))
    common = edges[[np.mean(values == edge) > 1 / BINS for edge in edges]]
    bins = np.searchsorted(edges, values, side="left") * 2 + np.isin(values, common)
    return np.unique(bins, return_inverse=True)[1].astype(np.int64)


def information(bins: Integers, choices: Integers) -> float:
    """The share of the choices' entropy that the bins explain, less what chance would seem to."""
    entropy = _entropy(choices)
    mutual = entropy + _entropy(bins) - _entropy(choices * (bins.max() + 1) + bins)
    chance = bins.max() * (len(np.unique(choices)) - 1) / (2 * len(bins))  # Miller and Madow's
    return max(0.0, float((mutual - chance) / (entropy - chance))) if entropy > 2 * chance else 0.0


def _entropy(labels: Integers) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log(shares)).sum())

"""Least squares of stimuli on inputs, in memory that does not grow with the session."""

from dataclasses import dataclass

import numpy as np

from controllers.problem import Floats

_BLOCK = 1024
_LEAST_NEWS = 0.01
"""An input is left out if those before it explain all but this share of its variance."""
_CONSTANT = 1e-12


@dataclass(frozen=True)
class Fit:
    """Each stimulus as a linear function of the inputs."""

    inputs: list[int]
    """Those that were not left out."""
    coefficients: Floats
    """A row for each stimulus and a column for each of `inputs`."""
    influence: Floats
    """Likewise: the size of a coefficient times the standard deviation of its input."""
    constants: Floats
    errors: Floats
    """The share of each stimulus's variance that is not explained; NaN if it never varied."""


class Regression:
    """The sums that a `Fit` is made from."""

    def __init__(self, inputs: int, stimuli: int) -> None:
        self._inputs = inputs
        self._rows: list[Floats] = []
        self._count = 0
        self._sums = np.zeros(inputs + stimuli)
        self._squares = np.zeros(inputs + stimuli)
        self._products = np.zeros((inputs, inputs + stimuli))

    def add(self, row: Floats) -> None:
        """Takes one tick's inputs, followed by its stimuli."""
        self._rows.append(row)
        if len(self._rows) == _BLOCK:
            self._absorb()

    def fit(self) -> Fit:
        """The best fit to all the ticks so far."""
        self._absorb()
        inputs, means = self._inputs, self._sums / self._count
        covariances = self._products / self._count - np.outer(means[:inputs], means)
        variances = self._squares / self._count - means**2
        kept = _informative(covariances[:, :inputs])
        cross = covariances[kept, inputs:]
        coefficients = np.linalg.solve(covariances[np.ix_(kept, kept)], cross).T.astype(np.float64)
        explained = (coefficients * cross.T).sum(axis=1)
        varying = np.where(variances[inputs:] > _CONSTANT, variances[inputs:], np.nan)
        return Fit(
            kept,
            coefficients,
            influence=np.abs(coefficients) * np.sqrt(variances[kept]),
            constants=means[inputs:] - coefficients @ means[kept],
            errors=(1 - explained / varying).clip(0, 1),
        )

    def _absorb(self) -> None:
        block, self._rows = np.array(self._rows).reshape(-1, len(self._sums)), []
        self._count += len(block)
        self._sums += block.sum(axis=0)
        self._squares += (block**2).sum(axis=0)
        self._products += block[:, : self._inputs].T @ block


def _informative(covariances: Floats) -> list[int]:
    """Gaussian elimination leaves on the diagonal what the earlier inputs do not explain."""
    kept, rest = [], covariances.copy()
    for i in range(len(rest)):
        if rest[i, i] > max(_CONSTANT, _LEAST_NEWS * covariances[i, i]):
            kept.append(i)
            rest -= np.outer(rest[i], rest[i]) / rest[i, i]
    return kept

"""Percentiles of reply times, in constant memory."""

from bisect import bisect_left
from itertools import accumulate

_EDGES = [1e-6 * 2 ** (step / 4) for step in range(108)]  # from 1 µs to two minutes


class Latency:
    """A histogram of reply times."""

    def __init__(self) -> None:
        self._counts = [0] * (len(_EDGES) + 1)

    def add(self, seconds: float) -> None:
        """Counts a reply."""
        self._counts[bisect_left(_EDGES, seconds)] += 1

    def percentile(self, percent: float) -> float | None:
        """In seconds, rounded up by at most a fifth. None before the first reply."""
        totals = list(accumulate(self._counts))
        bucket = bisect_left(totals, totals[-1] * percent / 100)
        return _EDGES[min(bucket, len(_EDGES) - 1)] if totals[-1] else None

"""A learner's activities and weights, cut down to what a page can show."""

from dataclasses import dataclass

import numpy as np

from bridge.daemon.session import Session

MAX_ACTIONS = 16
MAX_COLUMNS = 100


@dataclass(frozen=True)
class Mind:
    """In a vector session, that of the first agent."""

    actions: list[str]
    """The choices of each discrete part in turn."""
    chosen: int
    """That of the first part."""
    activities: list[float] | None
    weights: list[list[float]] | None
    """A row for each action. Of a long row, evenly spaced samples."""
    columns: int
    """The rows' full length."""

    @classmethod
    def of(cls, session: Session) -> "Mind":
        """A look at a session, between two ticks."""
        names = session.codec.choice_names()
        count = len(names)
        try:
            insight = session.controller.insight()
        except Exception:  # a plug-in's faulty insight() must not end the page
            insight = {}
        activities, weights = (insight.get(key, np.empty(0)) for key in ("activities", "weights"))
        columns = weights.shape[1] if weights.ndim == 2 and len(weights) == count else 0
        samples = np.linspace(0, columns - 1, min(columns, MAX_COLUMNS)).round().astype(int)
        return cls(
            names[:MAX_ACTIONS],
            int(session.actions.item(0)) if names else -1,
            activities[:MAX_ACTIONS].tolist() if activities.shape == (count,) else None,
            weights[:MAX_ACTIONS, samples].tolist() if columns else None,
            columns,
        )

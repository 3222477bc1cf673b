"""A session's health and score, as the log and lists show them."""

from typing import Any

from bridge.daemon.conversation import Conversation
from bridge.daemon.curves import rounded, shortened
from bridge.protocol.messages import Scorecard


def figures(card: Scorecard) -> dict[str, Any]:
    """A score, with a curve that fits on a line."""
    return {
        "measure": card.measure,
        "overall": card.overall,
        "final": card.final,
        "metrics": card.metrics,
        "curve": shortened(card.curve),
    }


def log(session: Conversation) -> dict[str, Any]:
    """What the log says of the experiment that a session has just played."""
    ticks = session.ticks - session.earlier_ticks
    line: dict[str, Any] = {"ticks": ticks, "late": session.late, "errors": session.errors}
    card = session.codec.scorecard()
    if card.overall is not None:
        line |= figures(card) | {
            "overall": rounded(card.overall),
            "final": card.final and rounded(card.final),
            "metrics": {name: rounded(value) for name, value in card.metrics.items()},
        }
    for percent in 50, 99, 100:
        if seconds := session.latency.percentile(percent):
            line[f"p{percent}_ms"] = round(seconds * 1000, 3)
    return {key: value for key, value in line.items() if value is not None}

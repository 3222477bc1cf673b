"""A model-based learner: it models what its actions do and plans ahead. See docs/planner.md."""

from controllers.planner.agent import Planner

__all__ = ["Planner"]

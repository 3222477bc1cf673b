"""A learner that models what its actions do and plans ahead. See docs/planner.md.

Numba checks its cache against a kernel's own file only, and every part is compiled into the
kernel in agent.py. After editing a part, delete this folder's __pycache__.
"""

from controllers.planner.agent import Planner

__all__ = ["Planner"]

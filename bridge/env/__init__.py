"""The seam between tasks and all that uses them: one step, one environment and one loop."""

from bridge.env.environment import Environment, Episode, Image, Step

__all__ = ["Environment", "Episode", "Image", "Step"]

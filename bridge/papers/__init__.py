"""The two papers: their experiments redone, and a learner explained as the thesis does it."""

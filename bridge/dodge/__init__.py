"""The dodge task: what ticks mean to a learner, and how well it does."""

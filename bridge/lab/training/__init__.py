"""Training one learner on one task."""

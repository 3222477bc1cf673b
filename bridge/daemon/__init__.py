"""The daemon: serves each connected engine with a learner of its own."""

"""The pages that show a learner at work, and their server."""

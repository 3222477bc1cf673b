"""The learners of Pacovský's thesis: Q-learning, and SARN with its stimuli."""

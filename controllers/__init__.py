"""Learning: arrays in, actions out."""

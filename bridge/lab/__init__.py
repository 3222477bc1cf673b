"""Batches of experiments, and the reports made from them."""

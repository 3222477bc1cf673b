"""Redoes the experiments of both papers, and judges their claims."""

"""Splits, metrics, baselines and statistics."""

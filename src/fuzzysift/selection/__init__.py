"""Relevant features, objects and value ranges."""

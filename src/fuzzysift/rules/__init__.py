"""The small model: a few fuzzy rules whose points add up, printed on one card."""

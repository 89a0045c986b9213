"""A classifier that is a sum of many small fuzzy transforms."""

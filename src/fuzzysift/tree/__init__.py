"""A decision tree that agrees with C5.0."""

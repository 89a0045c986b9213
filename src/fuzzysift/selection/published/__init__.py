"""Paper 2's method as published, and the p-values that fuzzysift adds to its ranges."""

"""What every method shares: columns, the outcome, the design, partitions, kernels and errors."""

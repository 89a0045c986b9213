"""The replication of both papers: printed numbers, claims, and the account of them."""

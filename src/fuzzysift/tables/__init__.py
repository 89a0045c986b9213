"""The dataset catalogue, downloads, and the reading and cleaning of tables."""

"""The machine: whole-file writes, locks, threads and clusters, and compiled loops."""

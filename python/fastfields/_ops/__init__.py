"""The public functions, by surface."""

"""The options of the C functions, by surface."""

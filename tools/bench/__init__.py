"""Benchmarks against other libraries and the memory bandwidth; `make bench` runs them."""

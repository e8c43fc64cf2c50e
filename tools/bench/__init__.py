"""Benchmarks beside the peers and the memory floor; `make bench` runs them."""

"""Slow, obvious versions of the tuned code. Tests and benchmarks compare against them."""

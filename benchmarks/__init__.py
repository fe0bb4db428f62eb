"""Timings of everything that users call. Run ``python -m benchmarks --help``."""

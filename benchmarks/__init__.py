"""Each benchmark runs as `python -m benchmarks.NAME` and prints its figures."""

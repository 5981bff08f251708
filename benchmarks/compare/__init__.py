"""Situate beside its peers. Each section measures, and returns its part of docs/benchmarks.md."""

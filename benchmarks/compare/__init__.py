"""Situate beside its peers. docs/figures.md quotes the main results of each section."""

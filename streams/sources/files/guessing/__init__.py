"""Guesses how to read a file that has no mapping yet. `proposal.propose` is the way in."""

"""Situate: a streaming maintenance assistant that judges incidents by operating mode."""

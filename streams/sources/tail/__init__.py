"""A growing file as a source: its rows, and following it through rotation."""

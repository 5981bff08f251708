"""A simulated plant, and the demo that runs on it."""

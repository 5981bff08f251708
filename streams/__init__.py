"""The processor, and the ways in to it and out of it."""

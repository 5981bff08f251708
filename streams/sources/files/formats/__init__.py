"""A file's bytes become a table of cells here. Nothing in this folder knows about events."""

"""The commands that write a store, or a part of it, somewhere else."""

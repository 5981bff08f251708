"""Which raise a clear ends."""

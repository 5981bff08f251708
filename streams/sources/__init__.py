"""The ways in. Each turns what it reads into records, and holds no rules."""

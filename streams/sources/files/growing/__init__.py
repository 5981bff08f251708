"""Input that has no end yet: its lines, its rows, and the alarms that it has raised so far."""

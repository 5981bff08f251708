"""Which column or key of a file plays which role in an event, and which rows to keep."""

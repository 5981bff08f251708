"""The one kind of error that is meant for users."""


class SituateError(Exception):
    """Something that the user can put right. The message is one line and names the cause."""

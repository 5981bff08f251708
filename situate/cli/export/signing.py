"""Check the name and the reason that are recorded with a prune or a redaction."""

from pydantic import TypeAdapter, ValidationError

from agent.errors import SituateError
from agent.events import describe
from agent.values import Note

_SIGNATURE = TypeAdapter(dict[str, Note | None])


def signed(by: str | None, reason: str | None) -> tuple[str | None, str | None]:
    """They have the same limits as on an event."""
    try:
        given = _SIGNATURE.validate_python({"--by": by or None, "--reason": reason or None})
    except ValidationError as error:
        raise SituateError(describe(error)) from None
    return given["--by"], given["--reason"]

"""Which columns probably play which role. A guess is shown to the user, never acted on."""

import re
import shlex
from collections.abc import Iterable, Sequence

from streams.sources.files.formats.cells import as_written
from streams.sources.files.formats.table import Row, name_key
from streams.sources.files.roles.mapping import FileMapping, Role
from streams.sources.files.times import TimeReader

# These patterns are tried in order against a column's name, without its case and spacing.
_HINTS: dict[Role, tuple[str, ...]] = {
    "time": ("^(datetime|timestamp|eventtime)$", "created|reported|raised|start", "date|time"),
    "text": ("shorttext|^description$|message|summary|headline", "text|desc|title|comment|note"),
    "asset": ("^asset(id|name|path)?$|^equipment", "(functional|func)loc", "machine|unit|^tag"),
    "label": ("label|outcome|verdict", "class|(order|wo|work)type|category|priority|severity"),
    "state": ("^(alarm|event)?state$|^transition$",),
    "key": ("^(alarm)?tag(name)?$|^point(name)?$",),
    "id": ("^(event|order|workorder|wo|alarm|record|notification)(id|no|number)?$",),
}


def guess_columns(
    header: Sequence[str], sample: Sequence[Row], roles: Iterable[Role]
) -> dict[Role, str]:
    guesses: dict[Role, str] = {}
    for role in roles:
        hinted = (
            (name, [as_written(cells[index]) for _, cells in sample[:500]])
            for hint in _HINTS.get(role, ())
            for index, name in enumerate(header)
            if re.search(hint, name_key(name))
        )
        if name := next((name for name, values in hinted if _suits(role, values)), None):
            guesses[role] = name
    return guesses


def as_flags(guesses: dict[Role, str]) -> str:
    return " ".join(f"--column {shlex.quote(f'{role}={name}')}" for role, name in guesses.items())


def _suits(role: Role, values: list[str]) -> bool:
    if role == "time":
        return sum(map(_is_time, values)) >= 0.8 * len(values)
    if role == "id":
        return len(set(values)) == len(values)
    if role in ("label", "state"):
        return 1 < len(set(filter(None, values))) <= 20
    return any(values)


def _is_time(text: str) -> bool:
    for order in ("day-first", "month-first"):
        try:
            return TimeReader(FileMapping(date_order=order)).read(text) is not None
        except ValueError:
            continue
    return False

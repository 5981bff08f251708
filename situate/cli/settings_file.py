"""Edits situate.toml, keeping the user's comments and order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from agent.errors import SituateError
from situate.settings import SETTINGS_FILE


@contextmanager
def editing(new: str = "", *, keep: bool = True) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the file, or `new` if absent, then replace it whole so a full disk loses nothing."""
    target = SETTINGS_FILE.resolve()
    draft = target.with_name(f"{target.name}.new")
    try:
        document = tomlkit.parse(target.read_text("utf-8-sig") if target.exists() else new)
        yield document
        if not keep:
            return
        # The file may hold a password, and the user may have narrowed who can read it.
        draft.touch(target.stat().st_mode if target.exists() else 0o666)
        try:
            draft.write_text(tomlkit.dumps(document), "utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (TOMLKitError, UnicodeError, OSError) as error:
        raise SituateError(f"{SETTINGS_FILE} cannot be updated: {error}") from None


def section_for(document: tomlkit.TOMLDocument, path: str) -> Table:
    """Return the settings section for the file at `path`, creating it if needed."""
    sections = document.setdefault("files", tomlkit.table(is_super_table=True))
    section: Table = sections.setdefault(PurePath(path).name, tomlkit.table())
    return section


def put(section: Table, values: Mapping[str, Any]) -> None:
    """Add to a section as flags add to it: a table or a list grows, and a value is replaced."""
    for name, value in values.items():
        if isinstance(value, dict):
            table = section.setdefault(name, tomlkit.inline_table())
            for key, item in value.items():
                table[key] = item[0] if isinstance(item, list) and len(item) == 1 else item
        elif isinstance(value, list):
            earlier = section.get(name, [])
            earlier = [earlier] if isinstance(earlier, str) else earlier
            section[name] = list(dict.fromkeys([*earlier, *value]))
        else:
            section[name] = value


def put_priorities(document: tomlkit.TOMLDocument, codes: Mapping[str, str] | None) -> None:
    if codes:
        document.setdefault("priority_values", tomlkit.inline_table()).update(codes)


def save_mapping(
    path: str, values: Mapping[str, Any], priorities: Mapping[str, str] | None = None
) -> str:
    """Save a file's flags in situate.toml, and return a phrase that says where."""
    with editing() as document:
        put_priorities(document, priorities)
        put(section_for(document, path), values)
    return f'{SETTINGS_FILE}, under [files."{PurePath(path).name}"]'

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import get_args

from agent.limits import NAME_CHARACTERS
from agent.values import as_role
from streams.sources.files.formats.table import name_key
from streams.sources.files.roles.mapping import FileMapping, Purpose, Role
from streams.sources.files.roles.selection import RowFilter
from streams.sources.files.roles.signal_columns import name_and_column

_OF_SIGNALS: tuple[Role, ...] = ("name", "value", "good")
_AS_FIELDS: tuple[Role, ...] = ("priority", "value")
"""The column of such a role becomes the field of that name."""
ROLES: tuple[Role, ...] = tuple(r for r in get_args(Role) if r not in _OF_SIGNALS + _AS_FIELDS)
_OF_REPORTS: tuple[Role, ...] = (
    "id", "time", "asset", "text", "label", "mode", "fields", "ongoing", "key", "by",
)  # fmt: skip
_OF_OUTAGES: tuple[Role, ...] = ("id", "time", "until", "scope", "mode", "by", "reason")
# An outage list is typed by hand more often than exported, so its usual headings are known.
_OUTAGE_HEADINGS: dict[Role, tuple[str, ...]] = {
    "time": ("start", "from", "begin", "startdate", "starttime", "started", "outagestart"),
    "until": ("end", "to", "finish", "stop", "enddate", "endtime", "ended", "outageend"),
    "scope": ("asset", "assetid", "unit", "equipment", "location", "area", "plant"),
}
_ALL_HEADINGS = [name for names in _OUTAGE_HEADINGS.values() for name in names]


class ColumnError(ValueError):
    """The mapping does not fit the header. The caller puts the file's name before the message."""


@dataclass(frozen=True)
class Columns:
    header: Sequence[str]
    roles: dict[Role, tuple[int, ...]]
    fields: dict[str, int]
    outages: bool
    """Whether the table is an outage list, in which each row is a mode window."""
    where: RowFilter | None = None
    signals: dict[str, int] = field(default_factory=dict)
    """The column of each signal that the rows give, by the last part of the signal's name."""
    signals_where: RowFilter | None = None

    def missing(self, mapping: FileMapping, purpose: Purpose) -> list[Role]:
        """Return the roles that every row needs and that no column or default fills."""
        needed: list[Role] = ["time", "asset", "text"]
        if self.outages:
            needed = ["time"] if "mode" in self.roles else ["time", "until"]
            if self.left_out():  # An unused column may be the scope; no scope means every asset.
                needed.append("scope")
        elif "type" in self.roles or "type" in mapping.defaults:
            needed = []
        elif self.signals and not (self.where or self.roles.keys() & {"text", "key", "state"}):
            needed = ["time"]
        elif purpose == "cases":
            needed.append("label")
        if "state" in self.roles and not mapping.last_state:
            needed.append("key")
        return [role for role in needed if role not in self.roles and role not in mapping.defaults]

    def named(self) -> dict[Role, str]:
        """Return each role's columns, as `--column` would name them."""
        return {role: "+".join(self.header[i] for i in some) for role, some in self.roles.items()}

    def left_out(self) -> list[str]:
        used = {*self.fields.values(), *(index for some in self.roles.values() for index in some)}
        used.update(self.signals.values())
        return [name for index, name in enumerate(self.header) if name and index not in used]


def known_names(mapping: FileMapping) -> set[str]:
    """Return the column names by which a header row is recognised."""
    mapped = [name for names in mapping.columns.values() for name in names]
    mapped += [name_and_column(given)[1] for given in mapping.signals]
    parts = [part for name in mapped for part in _parts(name)]
    return {name_key(name) for name in (*ROLES, *_ALL_HEADINGS, *mapped, *parts)}


def field_name(column: str) -> str:
    return as_role(unicodedata.normalize("NFKC", column))[:NAME_CHARACTERS]


def is_ignored(column: str, ignore: Sequence[str], *, patterns: bool = True) -> bool:
    key = name_key(column)
    names = (name_key(part) for name in ignore for part in (name, *_parts(name)))
    return any(key == name or (patterns and fnmatchcase(key, name)) for name in names)


def find_columns(
    header: Sequence[str],
    mapping: FileMapping,
    *,
    typed: bool = False,
    outages: bool = False,
    is_json: bool = False,
    one_object: bool = False,
) -> Columns:
    """Apply the mapping, then give each role that is left to the column of its own name.

    `typed` says that the `type` column holds types of event, and not a plant's own codes.
    `one_object` says that these are the keys of one JSON object, which omits those with no value.
    """
    names = _Names(header)
    columns = _with_roles(names, header, mapping, typed, outages, is_json, one_object)
    # The names inside an object's `fields` are not in the header.
    lenient = one_object or (is_json and "fields" in header)

    def only(conditions: Sequence[str]) -> RowFilter | None:
        return RowFilter(conditions, lambda one: names.index(one, lenient)) if conditions else None

    found = (
        (name, names.index(column, one_object))
        for name, column in map(name_and_column, () if columns.outages else mapping.signals)
    )
    return replace(
        columns,
        where=only(mapping.where),
        signals={name: index for name, index in found if index is not None},
        signals_where=only(mapping.signals_where),
    )


def _with_roles(
    names: "_Names",
    header: Sequence[str],
    mapping: FileMapping,
    typed: bool,
    outages: bool,
    is_json: bool,
    one_object: bool,
) -> Columns:
    roles = {role: names.resolve(wanted, one_object) for role, wanted in mapping.columns.items()}
    names.withhold([index for some in roles.values() for index in some], mapping.ignore)
    typed = typed or "type" in roles or "type" in mapping.defaults
    outages = outages or (not typed and _is_outage_list(names, roles, mapping, is_json))
    if outages and "asset" in roles:
        roles.setdefault("scope", roles.pop("asset"))
    by_name = _OF_OUTAGES if outages else ROLES if typed else _OF_REPORTS
    for role in by_name:
        headings = (role, *_OUTAGE_HEADINGS.get(role, ())) if outages else (role,)
        if role not in roles and role != "state" and (found := names.free(headings)):
            roles[role] = found
    if "time" in roles and "time" not in mapping.columns:
        roles["time"] += names.free(["date"])

    if outages:
        return Columns(header, {r: roles[r] for r in _OF_OUTAGES if r in roles}, {}, True)
    # The columns of a signal's roles stay fields too, for the incidents in the same table.
    used = {index for some in roles.values() for index in some}
    if typed and ("name" in roles or "name" in mapping.defaults or names.free(["name"])):
        roles |= {r: some for r in _OF_SIGNALS if r not in roles and (some := names.free([r]))}
    own = () if "name" in {*roles, *mapping.defaults} else _AS_FIELDS
    named = {roles[role][0]: role for role in own if roles.get(role)}
    if "fields" in mapping.columns:
        return Columns(header, roles, _name_fields(header, roles.pop("fields"), named), False)
    # A column called `label` or `id` is never evidence, even when another has taken its role.
    others = [
        index
        for index in names.unclaimed
        if index not in used and name_key(header[index]) not in ("id", "key", "time", "label")
    ]
    return Columns(header, roles, _name_fields(header, others, named), False)


def _is_outage_list(
    names: "_Names", roles: dict[Role, tuple[int, ...]], mapping: FileMapping, is_json: bool
) -> bool:
    if mapping.signals or "text" in roles or "text" in mapping.defaults or names.free(["text"]):
        return False
    if "until" in roles or "scope" in roles:
        return True
    if is_json:  # An object says what it is with `type`.
        return False
    # Work orders have a start and an end too. Taken for outages, they would silence alarms.
    only_outage_columns = names.unclaimed_keys() <= {*_OF_OUTAGES, *_ALL_HEADINGS}
    return only_outage_columns and bool(names.free(["until", "scope", *_OUTAGE_HEADINGS["until"]]))


def _name_fields(
    header: Sequence[str], indexes: Sequence[int], named: Mapping[int, Role]
) -> dict[str, int]:
    fields: dict[str, int] = {role: index for index, role in named.items()}
    for index in (index for index in indexes if index not in named):
        name = field_name(header[index])
        fields[f"{name}_{index + 1}" if name in fields else name] = index
    return fields


def _parts(name: str) -> list[str]:
    return re.split(r"[+,]", name)


class _Names:
    def __init__(self, header: Sequence[str]) -> None:
        self._header = header
        self._indexes: dict[str, list[int]] = {}
        for index, name in enumerate(header):
            if name:
                self._indexes.setdefault(name_key(name), []).append(index)
        self.unclaimed = dict.fromkeys(index for index, name in enumerate(header) if name)

    def resolve(self, wanted: Sequence[str], if_there: bool) -> tuple[int, ...]:
        """Return the named columns' indexes. `A+B` means two, unless a column has that name."""
        parts = [
            part
            for name in wanted
            for part in ([name] if name_key(name) in self._indexes else _parts(name))
        ]
        there = [part for part in parts if not if_there or name_key(part) in self._indexes]
        return tuple(map(self._one, there))

    def index(self, name: str, if_there: bool) -> int | None:
        return None if if_there and name_key(name) not in self._indexes else self._one(name)

    def withhold(self, claimed: Collection[int], ignore: Sequence[str]) -> None:
        for key, indexes in self._indexes.items():
            # A role's own column is ignored only by name, so that `*` means every other column.
            ignored = is_ignored(key, ignore, patterns=key not in _OF_REPORTS)
            for index in indexes:
                if ignored or index in claimed:
                    del self.unclaimed[index]

    def unclaimed_keys(self) -> set[str]:
        return {name_key(self._header[index]) for index in self.unclaimed}

    def free(self, names: Sequence[str]) -> tuple[int, ...]:
        """Return the first of these columns that exists and is neither mapped nor ignored."""
        for name in names:
            if any(index in self.unclaimed for index in self._indexes.get(name, ())):
                return (self._one(name),)
        return ()

    def _one(self, name: str) -> int:
        indexes = self._indexes.get(name_key(name), [])
        if not indexes:
            raise ColumnError(f"has no column {name!r}. {list_columns(self._header)}")
        exact = [index for index in indexes if self._header[index] == name.strip()]
        if len(indexes) > 1 and len(exact) != 1:
            raise ColumnError(f"has {len(indexes)} columns called {name!r}: rename all but one")
        return (exact or indexes)[0]


def list_columns(header: Sequence[str]) -> str:
    names = [" ".join(name.split())[:60] for name in header if name]
    return f"Its columns are: {', '.join(names[:100])}" + (", ..." if len(names) > 100 else "")

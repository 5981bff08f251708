"""Guesses the mapping of an alarm log, from its values as well as its headings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from os.path import commonprefix
from pathlib import PurePath

import polars as pl

from agent.priorities import PRIORITY_FIELDS, priority_named
from streams.sources.files.detection import Part
from streams.sources.files.drafts import Codes
from streams.sources.files.formats.headings import Hint
from streams.sources.files.guessing import identity
from streams.sources.files.guessing.affixes import without_affixes
from streams.sources.files.guessing.choices import ColumnChoice, DefaultChoice, Guesses
from streams.sources.files.guessing.identity import Identity
from streams.sources.files.guessing.leftovers import last_states, no_evidence
from streams.sources.files.guessing.moments import (
    Moment,
    date_order,
    find_end,
    find_moments,
    find_start,
    times_of,
)
from streams.sources.files.guessing.profile import Column, Profile, profile, together, variety
from streams.sources.files.guessing.rows import selections
from streams.sources.files.guessing.states import Log, StateColumn
from streams.sources.files.roles.columns import Columns, field_name, is_ignored
from streams.sources.files.roles.mapping import FileMapping, Role
from streams.sources.files.state_words import meaning_of

NO_TEXT = "alarm with no text"
FROM_THE_NAME = "for rows that name no asset, from the file's name"
_MOST_LABELS = 20
_FEW_ROWS = 20
_NOT_OF_THE_NAME = re.compile(
    r"(?:19|20)\d\d(?:[-_. T]?\d\d){0,5}(?!\d)| ?\(\d+\)|(?: -)? copy(?: \d+)?$", re.IGNORECASE
)


def guess_alarm_log(parts: Sequence[Part], mapped: Columns, mapping: FileMapping) -> Guesses | None:
    """Return what the mapping lacks to read the table as an alarm log, or None if it is not one."""
    whole, titles = profile(parts, mapped.where), parts[0].table.titles
    name = _asset_from([part.source.name for part in parts])
    if whole.places.is_empty():
        return None
    if mapping.where:
        return _Guesser(name, whole, mapped, mapping).guesses(titles)
    for reasons, kept, doubted in selections(whole.columns):
        chosen = whole.rows(kept.arg_true()) if kept.any() else whole
        guesses = _Guesser(name, chosen, mapped, mapping).guesses(titles)
        if guesses and (doubted is None or _loses_no_clear(guesses, whole, doubted)):
            return replace(guesses, where=reasons)
    return None


def _loses_no_clear(guesses: Guesses, whole: Profile, doubted: pl.Series) -> bool:
    if guesses.shape != "changes" or "state" not in guesses.columns:
        return False
    state = together([one for one in whole.columns if one.name in guesses.columns["state"].names])
    codes = Codes({code: one.state for code, one in guesses.states.items() if code})
    said = {codes.get(one) or meaning_of(one) for one in state.cells.filter(doubted).unique()}
    return said.isdisjoint({"clear", "ongoing"})


class _Guesser:
    def __init__(self, name: str, rows: Profile, mapped: Columns, mapping: FileMapping) -> None:
        self._name, self._mapping = name, mapping
        columns, self._places = rows
        by_name = {column.name: column for column in columns}
        self._given = {
            role: [by_name[mapped.header[index]] for index in indexes]
            for role, indexes in mapped.roles.items()
        }
        # A column called `id` or `label` has that role by name, but in a log it may be the alarm's.
        self._by_name = {
            role: self._given.pop(role)[0]
            for role in self._given.keys() & {"id", "label"} - mapping.columns.keys()
        }
        headings = [column.name for column in columns]
        self._columns = [
            one
            for one in columns
            if headings.count(one.name) == 1
            and (self._is_given(one) or not is_ignored(one.name, mapping.ignore))
        ]
        self._moments = find_moments(self._columns)
        self._result = Guesses("statuses")

    def guesses(self, titles: str) -> Guesses | None:
        start = self._start()
        if start is None:
            return None
        order, choice = date_order(start, self._moments, titles)
        if self._mapping.date_order:
            order, choice = self._mapping.date_order, None
        self._result.date_order = choice
        end = find_end(self._moments, start, order)
        left_out = no_evidence(self._columns, self._moments)
        free = [one for one in self._columns if one not in left_out and not self._is_given(one)]
        log = Log(times_of(start, order), self._places)
        state, found = self._shape(log, free, has_end=bool(end or "until" in self._given))
        if self._result.shape == "changes":
            assert state
            start, end = self._with_times_of_clears(start, state, log, found), None
            self._result.by_tag = "state" not in self._given
        elif end:
            left_out |= last_states(free, found.tag + found.text)
        free = [one for one in _without(state, free) if one not in left_out]
        found = identity.completed(found, free)
        if self._result.shape != "changes" and not self._is_like_a_log(found, state):
            return None

        self._choose("time", start.columns, "it holds the time at which each row happened")
        if end:
            self._choose("until", end.columns, "it holds a time that follows the start")
        if state:
            self._choose_state(state, found)
        self._choose_identity(found)
        self._choose_fields([one for one in free if one not in found.tag + found.text])
        self._keep_roles_by_name()
        self._ignore(left_out)
        return self._result

    def _start(self) -> Moment | None:
        given = self._given.get("time")
        if given and "time" not in self._mapping.columns:
            # The heading `time` may hold only the time of day, beside a date of another name.
            whole = next((one for one in self._moments if given[0] in one.columns), None)
            if whole and {*whole.columns} > {*given}:
                del self._given["time"]
                return whole
        return Moment(tuple(given)) if given else find_start(self._moments)

    def _shape(
        self, log: Log, free: list[Column], *, has_end: bool
    ) -> tuple[StateColumn | None, Identity]:
        """Settle the log's shape, and return its state column and its alarms' identity."""
        last = None
        for state in self._states(log, free):
            found = self._paired(log, state, _without(state, free))
            if state.patterns:
                found.key.append(without_affixes(state.column, state.patterns))
            # With no other words for the alarm, a column of mixed values is its text.
            is_text = bool(state.unknown or not state.in_words) and not (found.text or found.key)
            found.key = found.key or found.asset[-1:]
            joined_up = state
            if found.key and "state" not in self._given:
                joined_up = log.with_acknowledgements(state, found.tag, self._columns)
            if (
                found.key
                and not (is_text or self._mapping.last_state or "until" in self._given)
                and log.has_changes(joined_up, found.tag)
                and (not has_end or log.has_own_times(found.tag))
            ):
                self._result.shape = "changes"
                return joined_up, found
            if not last and not state.patterns and (state.is_plain or "state" in self._given):
                last = state
        # Rows that do not pair are each kept as an alarm, so a wrong guess here loses none.
        self._result.shape = "alarms" if last or has_end else "statuses"
        self._result.last_state = bool(last) and "last_state" not in self._mapping.model_fields_set
        return last, self._identity(_without(last, free))

    def _states(self, log: Log, free: list[Column]) -> Iterable[StateColumn]:
        first, values = self._identity(free), self._mapping.state_values
        tag = first.tag if first.key else first.tag + first.text
        if given := self._given.get("state"):
            return [log.reading(given[0] if len(given) == 1 else together(given), tag, values)]
        # A column that seems to be filled in later may be all that a log has for a state.
        others = [one for one in self._columns if one not in free and not self._is_given(one)]
        worded = [one for one in log.readings(others, tag, values) if one.is_plain]
        return chain(log.readings(free, tag, values), worded, log.readings_by_affix(free))

    def _identity(self, free: Sequence[Column]) -> Identity:
        found, given = identity.by_headings(free), self._given
        return Identity(
            given.get("asset", [] if "asset" in self._mapping.defaults else found.asset),
            given.get("key", found.key),
            given.get("text", found.text),
        )

    def _paired(self, log: Log, state: StateColumn, free: Sequence[Column]) -> Identity:
        first = self._identity(free)
        if "key" in self._given:
            return first
        found = identity.refined(first, free, lambda tag: log.pairs(state, tag).matched)
        if "asset" in self._given or "asset" in self._mapping.defaults:
            found.key = [one for one in found.tag if one not in first.asset]
            found.asset = first.asset
        return found

    def _is_like_a_log(self, found: Identity, state: StateColumn | None) -> bool:
        """Tell a log whose rows do not pair from work orders and other reports with labels."""

        def has(*hints: Hint) -> bool:
            return any(column.hinted(*hints) for column in self._columns)

        if "state" in self._given:
            return True
        if self._mapping.label_values or "label" in self._mapping.columns or has("order"):
            return False
        if state or has("acknowledged"):
            return True
        labels = (one for one in self._columns if one.hinted("label") and not one.is_prose)
        if any(len(one.counts) <= _MOST_LABELS for one in labels):
            return False
        rows = len(self._places) if found.text else 0
        if has("alarm", "tag") or rows >= (2 if rows >= _FEW_ROWS else 3) * variety(found.text) > 0:
            return True
        return not has("rank", "type") and any(one.is_prose for one in found.text)

    def _with_times_of_clears(
        self, start: Moment, state: StateColumn, log: Log, found: Identity
    ) -> Moment:
        """Where a clear's row repeats the start, put first any time that only clears have."""
        if "time" in self._given or len(start.columns) > 1 or log.has_own_times(found.tag):
            return start
        codes = [code for code, meaning in state.meanings.items() if meaning == "clear"]
        clears = state.column.cells.is_in(codes)
        for column, *clock in (one.columns for one in self._moments):
            if not clock and (column.cells != "").equals(clears):
                return Moment((column, *start.columns))
        return start

    def _choose_fields(self, columns: Sequence[Column]) -> None:
        """Give the priority and the reading the names under which rules look for them."""
        named = {field_name(one.name) for one in self._columns}
        ranks = [one for one in columns if one.hinted("rank") and one.is_class]
        ranks = [one for one in ranks if one.hinted("priority") or one.share(priority_named) > 0.5]
        if named.isdisjoint(PRIORITY_FIELDS):
            self._choose("priority", ranks[:1], "it says how urgent each alarm is")
        readings = [one for one in columns if one.hinted("reading") and one.is_number]
        if "value" not in named and len(readings) == 1:
            self._choose("value", readings, "it holds the reading that raised each alarm")

    def _choose_state(self, state: StateColumn, found: Identity) -> None:
        paired = self._result.shape == "changes"
        reason = "its values raise and clear each tag in turn" if paired else (
            "it holds the state that each alarm was last in"
        )  # fmt: skip
        self._choose("state", state.column.parts, reason)
        stated = {code.casefold() for code in self._mapping.state_values}
        for code, choice in state.choices().items():
            if not stated & {code.casefold(), "*"}:
                self._result.states[code] = choice if paired else choice.as_an_alarm()
        # States such as HI and HIHI are all that tells those alarms apart.
        if state.unknown or not found.text:
            found.text = [*found.text, state.column]

    def _choose_identity(self, found: Identity) -> None:
        paired = self._result.shape == "changes"
        shared = "a clear shares it with its raise" if paired else "it names the alarm"
        self._choose("key", found.key, shared)
        self._choose("text", found.text, "it says most about each alarm")
        self._choose("asset", found.asset, "it says where each alarm is")
        asset = found.asset
        if not asset and "asset" not in self._mapping.defaults:
            asset = [one for one in found.key[:1] if not one.is_number and not one.is_prose]
            self._choose("asset", asset, "no column names a place, so each tag stands for itself")
        if not asset or together(asset).filled < 1:
            self._default("asset", self._name, FROM_THE_NAME)
        if found.text and together(found.text).filled < 1:
            self._default("text", NO_TEXT, "so that a row with no text is kept")

    def _keep_roles_by_name(self) -> None:
        """Spell out each role that a column has by its name, if a second role would take it."""
        for role, columns in self._given.items():
            names = tuple(column.name for column in columns)
            if role not in self._mapping.columns and not self._chosen().isdisjoint(names):
                self._result.columns[role] = ColumnChoice(names, "its heading says so")

    def _chosen(self) -> set[str]:
        return {name for choice in self._result.columns.values() for name in choice.names}

    def _ignore(self, left_out: dict[Column, str]) -> None:
        if "label" in self._by_name and self._by_name["label"].is_prose:
            left_out[self._by_name["label"]] = "it is no engineer's answer"
        if column := self._by_name.get("id"):
            left_out[column] = "its numbers may come again, in this export or the next"
            if not self._result.columns and column.counts.total() == len(column.counts):
                del left_out[column]
        for column, reason in left_out.items():
            if column.name not in self._chosen() and not self._is_given(column):
                self._result.ignored[column.name] = reason

    def _choose(self, role: Role, columns: Iterable[Column], reason: str) -> None:
        names = tuple(column.name for column in columns)
        if names and role not in self._given:
            self._result.columns[role] = ColumnChoice(names, reason)

    def _default(self, role: Role, value: str, reason: str) -> None:
        if role not in self._mapping.defaults:
            self._result.defaults[role] = DefaultChoice(value, reason)

    def _is_given(self, column: Column) -> bool:
        return any(column in some for some in self._given.values())


def _without(state: StateColumn | None, columns: Sequence[Column]) -> list[Column]:
    return [one for one in columns if not state or one not in state.column.parts]


def _asset_from(paths: Sequence[str]) -> str:
    """Name an asset after its files, without what differs from one export to the next."""
    stems = (PurePath(PurePath(path).name.removesuffix(".gz")).stem for path in paths)
    names = {_NOT_OF_THE_NAME.sub("", stem) for stem in stems}
    shared = names.pop()
    if names:  # The parts of a log are numbered or dated after what they share.
        shared = commonprefix([shared, *names]).rstrip("0123456789")  # noqa: RUF071
    return shared.strip("-_. ") or "plant"

"""Which column holds the state, what its values mean, and whether its rows pair up."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import polars as pl

from streams.sources.files.columnar.pairing import Pairs, count_pairs, oldest_first
from streams.sources.files.drafts import Codes
from streams.sources.files.guessing.affixes import affixes_of
from streams.sources.files.guessing.choices import StateChoice
from streams.sources.files.guessing.profile import Column, tags_of, together
from streams.sources.files.roles.mapping import State
from streams.sources.files.state_words import (
    is_acknowledged,
    is_operating_state,
    meanings_of,
    meanings_of_new,
    sets_that_hold,
)

MOST_STATES = 24
_MOSTLY = 0.7

_EITHER_END: tuple[Literal["first", "last"], ...] = ("first", "last")

Meanings = dict[str, State]


@dataclass(frozen=True)
class StateColumn:
    column: Column
    meanings: Meanings
    """The values whose meaning is known or inferred. Any other is taken as an alarm."""
    in_words: bool
    patterns: Meanings | None = None
    """Where the state is only a part of each value, the patterns that give `meanings`."""

    @property
    def unknown(self) -> set[str]:
        return self.column.counts.keys() - self.meanings.keys()

    @property
    def is_plain(self) -> bool:
        """Whether its heading and all its values say that it is a state, however its rows pair."""
        return self.in_words and not self.unknown and self.column.hinted("state", "active")

    def choices(self) -> dict[str, StateChoice]:
        if self.patterns:
            rows = Counter[State]()
            for code, count in self.column.counts.items():
                rows[self.meanings[code]] += count
            why = "without those words, it is the value that raised the alarm"
            return {
                code: StateChoice(state, rows[state], "any other" if code == "*" else why)
                for code, state in self.patterns.items()
            }
        known = "a usual word" if self.in_words else "from the order of each tag's rows"
        unknown = "not a known word, so it is kept as an alarm"
        reasons = {"": "a row with no word for a clear or an acknowledgement"}
        counts = self.column.counts + Counter({"": int((self.column.cells == "").sum())})
        return {
            code: StateChoice(
                self.meanings.get(code, "ongoing"),
                rows,
                reasons.get(code) or (known if code in self.meanings else unknown),
            )
            for code, rows in counts.most_common()
        }


class Log:
    """A log's times, by which any reading of its states can be tried."""

    def __init__(self, times: pl.Series, places: pl.Series) -> None:
        self._order = oldest_first(pl.DataFrame({"time": times, "place": places}).with_row_index())

    def pairs(self, state: StateColumn, tag: Sequence[Column]) -> Pairs:
        def having(meaning: State) -> pl.Expr:
            return pl.col("code").is_in([c for c, one in state.meanings.items() if one == meaning])

        rows = self._rows(state.column, tag).filter(~having("skip"))
        return count_pairs(rows.with_columns(clears=having("clear")))

    def has_changes(self, state: StateColumn, tag: Sequence[Column]) -> bool:
        """Return whether raises and clears take turns, which chance alone would not make them."""
        pairs = self.pairs(state, tag)
        # A short log may show no pair at all. Its heading then decides, unless its rows object.
        if state.is_plain and state.column.hinted("change") and pairs.doubled <= pairs.matched:
            return True
        return (
            pairs.matched >= _MOSTLY * (pairs.matched + pairs.doubled)
            and pairs.matched >= _MOSTLY * pairs.raised_again
            # A log may begin with the clears of some alarms that were raised before it.
            and pairs.matched >= max(1, pairs.unmatched)
        )

    def has_own_times(self, tag: Sequence[Column]) -> bool:
        """Return whether each row has its own time, and not the start of its alarm."""
        rows = self._rows(tag[0], tag)
        return rows.n_unique(["tag", "time"]) > _MOSTLY * rows.height

    def readings(
        self, columns: Sequence[Column], tag: Sequence[Column], given: Mapping[str, State]
    ) -> list[StateColumn]:
        """Return a reading of each column that could be the state, the likeliest first."""
        few = [one for one in columns if 0 < len(one.counts) <= MOST_STATES]
        found = [self.reading(one, tag, given) for one in few if not one.hinted("rank")]
        return sorted(
            (
                one
                for one in found
                if "clear" in one.meanings.values()
                or (one.is_plain and one.column.hinted("change"))
            ),
            key=lambda one: (
                one.column.hinted("measure"),
                not one.column.hinted("state", "active"),
                not one.in_words,
            ),
        )

    def readings_by_affix(self, columns: Sequence[Column]) -> Iterator[StateColumn]:
        for column in sorted(columns, key=lambda one: one.is_prose):
            if not column.is_number and (patterns := affixes_of(column)):
                codes = Codes(patterns)
                meanings = {code: cast(State, codes.get(code)) for code in ("", *column.counts)}
                yield StateColumn(column, meanings, True, patterns)

    def reading(
        self, column: Column, tag: Sequence[Column], given: Mapping[str, State]
    ) -> StateColumn:
        codes = Codes(given)
        stated = {
            code: state
            for code in column.cells.unique()
            for state in given.values()
            if codes.get(code) == state
        }
        sets = [one for one in sets_that_hold(column.counts) if "clear" in one.values()]
        if sets and column.hinted("active"):
            return StateColumn(column, sets[0] | stated, in_words=True)
        words = ({} if sets else meanings_of(column.counts)) | stated
        if not sets and "clear" in words.values():
            # Where the other rows say that they clear or acknowledge, one that is blank raises.
            if column.filled < 1 and column.hinted("change"):
                words = {"": "ongoing", **words}
            words = meanings_of_new([code for code in column.counts if code not in words]) | words
            return StateColumn(column, words, in_words=True)
        others = [one for one in tag if one is not column]
        inferred = self._by_order(column, others, sets, words)
        return StateColumn(column, inferred | words, in_words=not inferred)

    def with_acknowledgements(
        self, state: StateColumn, tag: Sequence[Column], columns: Sequence[Column]
    ) -> StateColumn:
        """Join a column that marks rows as acknowledgements, which would count as more alarms."""
        for column in (one for one in columns if one.hinted("acknowledged")):
            if len(column.counts) != 2 or column.filled < 1 or column is state.column:
                continue
            both = together([state.column, column])
            parts = dict(
                zip(both.cells, zip(state.column.cells, column.cells, strict=True), strict=True)
            )
            last: dict[object, tuple[str, ...]] = {}
            marked = []
            for name, _, code in self._rows(both, tag).iter_rows():
                if name in last and last[name][0] == parts[code][0]:
                    marked.append(is_acknowledged(parts[code][1]) > is_acknowledged(last[name][1]))
                last[name] = parts[code]
            if sum(marked) > _MOSTLY * len(marked) and not state.unknown:
                meanings: Meanings = {}
                for code, (plain, mark) in parts.items():
                    meaning = state.meanings.get(plain, "ongoing")
                    seen = meaning == "ongoing" and is_acknowledged(mark)
                    meanings[code] = "standing" if seen else meaning
                return replace(state, column=both, meanings=meanings)
        return state

    def _by_order(
        self, column: Column, tag: Sequence[Column], sets: list[Meanings], known: Meanings
    ) -> Meanings:
        """Choose the reading under which most tags begin with a raise, or return none."""
        usual = sets[0] if sets and column.hinted("state") else {}
        changes = [code for code in column.counts if known.get(code) not in ("skip", "standing")]
        if not tag or not (sets or _could_be_two_states(column, changes)):
            return usual
        rows = self._rows(column, tag).filter(pl.col("code").is_in(changes))
        first, last = (Counter(rows.unique("tag", keep=end)["code"]) for end in _EITHER_END)
        if not sets:
            # Most alarms have ended by a log's end, so the commoner last word is the clear.
            clear = max(changes, key=last.__getitem__)
            sets = [{code: "clear" if code == clear else "ongoing" for code in changes}]
        for meanings in sets if first.total() > 2 or column.hinted("state") else []:
            raises = sum(count for code, count in first.items() if meanings.get(code) == "ongoing")
            if raises > _MOSTLY * first.total():
                return meanings
        return usual

    def _rows(self, column: Column, tag: Sequence[Column]) -> pl.DataFrame:
        """Return each row's tag, time and value, oldest first."""
        order = self._order["index"]
        tags = tags_of(tag)[order] if tag else pl.lit(0)
        return self._order.select(tag=tags, time="time", code=column.cells[order])


def _could_be_two_states(column: Column, codes: Sequence[str]) -> bool:
    """Return whether these could be "raised" and "cleared" in words that are not known."""
    two_words = len(codes) == 2 and not column.is_prose
    two_words = two_words and (column.hinted("state") or not column.is_number)
    return two_words and not any(map(is_operating_state, codes))

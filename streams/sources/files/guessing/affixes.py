"""States that are written into another column, as in HI and HI-RTN."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from streams.sources.files.drafts import Codes
from streams.sources.files.guessing.profile import Column
from streams.sources.files.roles.mapping import State
from streams.sources.files.state_words import meaning_of

_GAP = re.compile(r"[\s_\-.:,/()\[\]]+")
_MOST_WORDS, _VALUES = 3, 500
# A pump that is off, or a valve at its end, is no alarm that has cleared.
_OF_MACHINES = re.compile(r"\W*(on|off|in|out|left|start|end|ein|aus|reset|true|false)\W*", re.I)


def affixes_of(column: Column) -> dict[str, State]:
    """Return patterns for its values, if many are another of them with words for a clear added."""
    said: dict[str, State] = {}
    stems: dict[str, dict[str, str]] = {}
    for value in islice(column.counts, _VALUES):
        stems.setdefault(value, {})["*"] = value
        for pattern, stem in _splits(value):
            words = pattern.strip("*")
            if not _OF_MACHINES.fullmatch(words) and (state := meaning_of(words)):
                said[pattern] = state
                stems.setdefault(stem, {})[pattern] = value
    rows: Counter[str] = Counter()
    for forms in stems.values():
        if {said.get(pattern, "ongoing") for pattern in forms} >= {"ongoing", "clear"}:
            rows.update({pattern: column.counts[value] for pattern, value in forms.items()})
    patterns = {pattern: said[pattern] for pattern in rows if pattern != "*"}
    clears = sum(rows[pattern] for pattern, state in patterns.items() if state == "clear")
    return patterns | {"*": "ongoing"} if 5 * clears >= len(column.cells) > 0 else {}


def without_affixes(column: Column, patterns: dict[str, State]) -> Column:
    codes = Codes(patterns)
    stems = {value: codes.split(value)[1] for value in column.counts}
    return Column(column.name, column.cells.replace(stems))


def _splits(value: str) -> Iterator[tuple[str, str]]:
    gaps = [gap for gap in _GAP.finditer(value) if gap.start() and gap.end() < len(value)]
    for gap in gaps[-_MOST_WORDS:]:
        yield f"*{value[gap.start() :]}", value[: gap.start()]
    for gap in gaps[:_MOST_WORDS]:
        yield f"{value[: gap.end()]}*", value[gap.end() :]

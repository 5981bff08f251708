"""Fill in what a log's mapping leaves open, so that a report needs no set-up."""

from collections.abc import Iterator
from dataclasses import replace

from situate.app.files import Export
from streams.sources.files.guessing.choices import SHAPES, Guesses
from streams.sources.files.guessing.proposal import propose_for_each_log
from streams.sources.files.reader import columns_of
from streams.sources.files.roles.mapping import FileMapping

_ENDS = {"state", "until", "ongoing", "type"}


def completed(export: Export, asset: str | None = None) -> Iterator[tuple[Export, str | None]]:
    """Guess only what is needed, and say what. `asset` is for a table with no column for one."""
    mapping, table = export.mapping, export.parts[0].table
    columns = columns_of(export.parts[0], mapping)
    missing = columns.missing(mapping, "events")
    named = FileMapping(defaults={"asset": asset} if asset and "asset" in missing else {})
    if named.defaults and missing == ["asset"]:
        mapping, missing = mapping.overlaid(named), []
    # Read as it is, a log whose state is under another heading would count each clear as an alarm.
    settled = mapping.columns or table.is_json or _ENDS & columns.roles.keys()
    if columns.outages or not table.header or ((settled or export.remembered) and not missing):
        yield replace(export, mapping=mapping), None
        return
    for parts, proposal in propose_for_each_log(export.parts, mapping, with_trial=False):
        guesses = proposal.guesses
        if not (missing or guesses.where or _ENDS & guesses.columns.keys()):
            yield Export(parts, mapping), None
        elif named.defaults and "asset" not in guesses.columns:
            guesses.defaults.pop("asset", None)
            yield Export(parts, proposal.mapping.overlaid(named)), _in_words(guesses)
        else:
            yield Export(parts, proposal.mapping), _in_words(guesses)


def _in_words(guesses: Guesses) -> str | None:
    parts = [f"{role} from {'+'.join(one.names)}" for role, one in guesses.columns.items()]
    parts += [f"{role} always {one.value}" for role, one in guesses.defaults.items()]
    parts += [f"only rows where {' and '.join(guesses.where)}"] if guesses.where else []
    effects = {"clear": "cleared", "skip": "skipped"}
    parts += [f"{c!r} is {effects.get(one.state, 'raised')}" for c, one in guesses.states.items()]
    parts += [f"dates {guesses.date_order.order}"] if guesses.date_order else []
    parts += [f"{name} left out" for name in guesses.ignored]
    return f"{SHAPES[guesses.shape]} ({', '.join(parts)})" if parts else None

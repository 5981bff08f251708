"""The part of `situate status` that counts rulings and points to the commonest unanswered kinds."""

import heapq
import shlex
from typing import Any

from agent.naming import AlarmName, name_parts
from agent.rulings.standing import answer_for, ruling_state
from situate.cli.output import alarm_name, counted, printable
from store.queries.kinds import kind_counts
from streams.processing.processor import Processor

_MOST = 10


def about_kinds(processor: Processor) -> dict[str, Any]:
    """This suggests no labels, so that `status` never has to load an embedding model."""
    rulebook, now = processor.rulebook(), processor.now()
    with processor.store.read() as connection:
        kinds = kind_counts(connection)
    # A ruling on something that has come only once would save nobody any work.
    unanswered = (
        {"kind": one.kind, **name_parts(one), "mode": mode, "count": count}
        for one in kinds
        for mode, count in one.modes.items()
        if count > 1 and not answer_for(rulebook, one.kind, mode, now)
    )
    in_force = [r for r in rulebook.standing() if ruling_state(rulebook, r, now) == "in_force"]
    return {
        "kinds": len(kinds),
        "rulings": sum(ruling.label is not None for ruling in in_force),
        "shelvings": sum(ruling.label is None for ruling in in_force),
        "to_answer": heapq.nlargest(_MOST, unanswered, key=lambda one: one["count"]),
    }


def advice_on_kinds(found: dict[str, Any]) -> str:
    if not (kinds := found["to_answer"]):
        return ""
    alarms = found["incidents"]
    share = f"{sum(one['count'] for one in kinds) / alarms:.0%} of the {alarms:,} alarms"
    lines = [f"{counted(len(kinds), 'answer')} would cover {share}. `situate kinds` says more."]
    for one in kinds:
        command = f"situate ruling set {one['kind']} LABEL --mode {shlex.quote(one['mode'])}"
        about = alarm_name(AlarmName.read(one))
        lines.append(printable(f"  {command}  # {one['count']:,} times: {about}"))
    return "\n".join(lines)

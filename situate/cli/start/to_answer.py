"""The part of `situate status` that counts rulings and points to the kinds to answer first."""

import heapq
import shlex
from operator import itemgetter
from typing import Any

from agent.amounts import counted, percent
from agent.naming import AlarmName, name_parts
from agent.rulings.standing import ruling_state
from situate.app.interruptions import interruptions
from situate.app.kinds import unanswered_modes
from situate.cli.output import alarm_name, printable
from store.queries.kinds import kind_counts
from streams.processing.processor import Processor

_MOST = 10


def about_kinds(processor: Processor) -> dict[str, Any]:
    """This suggests no labels, so that `status` never has to load an embedding model."""
    rulebook, now = processor.rulebook(), processor.now()
    with processor.store.read() as connection:
        kinds = kind_counts(connection)
    left, past = unanswered_modes(processor, kinds), interruptions(processor)
    # A ruling on something that has come only once would save nobody any work.
    unanswered = (
        {"kind": one.kind, **name_parts(one), "mode": mode, "count": one.modes[mode]}
        | {"messages": past.by_mode[one.kind, mode]}
        for one in kinds
        for mode in left[one.kind]
        if one.modes[mode] > 1
    )
    in_force = [r for r in rulebook.standing() if ruling_state(rulebook, r, now) == "in_force"]
    return {
        "kinds": len(kinds),
        "rulings": sum(ruling.label is not None for ruling in in_force),
        "shelvings": sum(ruling.noun == "shelving" for ruling in in_force),
        "defects": sum(not one.repaired for one in rulebook.defects.values()),
        "interruptions": past.by_mode.total(),
        "to_answer": heapq.nlargest(_MOST, unanswered, key=itemgetter("messages", "count")),
    }


def advice_on_kinds(found: dict[str, Any]) -> str:
    if not (kinds := found["to_answer"]):
        return ""
    alarms = found["incidents"]
    share = f"{percent(sum(one['count'] for one in kinds) / alarms)} of the {alarms:,} alarms"
    woke = f"{sum(one['messages'] for one in kinds):,} of {found['interruptions']:,} interruptions"
    lines = [f"{counted(len(kinds), 'answer')} would cover {share}, and {woke}."]
    for one in kinds:
        command = f"situate ruling set {one['kind']} LABEL --mode {shlex.quote(one['mode'])}"
        about = alarm_name(AlarmName.read(one))
        lines.append(
            printable(
                f"  {command}  # interrupted {one['messages']:,} of {one['count']:,} times: {about}"
            )
        )
    lines.append("If one is broken, `situate defect open KIND` gets it mended.")
    return "\n".join(lines)

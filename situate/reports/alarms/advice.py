"""What would help each bad actor, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from agent.amounts import counted, duration, percent
from agent.report import Figures
from agent.rulings.broken import why_broken
from situate.reports.alarms.sentences import day

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DELAYS = {"chatters", "fleeting"}


class Advice(NamedTuple):
    heading: str
    text: str


def advice_for(actor: Figures) -> Iterator[Advice]:
    """An alarm that must never go quiet gets no advice that would delay it or hide it."""
    found = {finding["finding"] for finding in actor["findings"]}
    protected = actor["never_quiet"]
    broken = why_broken(actor["text"], actor["key"])
    for finding in actor["findings"]:
        heading, seen, remedy = _in_words(finding, percent(finding["count"] / actor["count"]))
        if (protected or broken) and finding["finding"] not in ("one_day", "standing"):
            remedy = "Check the sensor and its wiring." if finding["finding"] in _DELAYS else ""
        yield Advice(heading, f"{seen} {remedy}".strip())
    if broken:
        yield Advice("Looks broken", f"Open a defect, since {broken}.")
    if protected:
        yield Advice("Never quiet", f"It matches {protected}, so the cure is to find its cause.")
    for ruling in actor["rulings"]:
        mode = "every mode" if ruling["mode"] == "*" else ruling["mode"]
        if ruling["label"]:
            yield Advice("Answered", f"It is ruled {ruling['label']} in {mode}.")
        else:
            yield Advice("Quiet for now", "It is shelved, or under a defect.")
    if not (found or protected or broken or actor["rulings"]):
        yield Advice(
            "Recurs",
            "If someone must act each time, find the cause. If not, answer it as expected.",
        )


def _in_words(finding: Figures, share: str) -> tuple[str, str, str]:
    match finding:
        case {"finding": "chatters"}:
            seen = f"{share} were at least the third within a minute."
            return "Chatters", seen, "Add a deadband or an off-delay."
        case {"finding": "fleeting"}:
            seen = f"{share} cleared within 10 seconds."
            return "Fleeting", seen, "An on-delay would remove those, if the process can wait."
        case {"finding": "stale", "count": count, "seconds": seconds}:
            seen = f"It stood for over a day {counted(count, 'time')}, at most {duration(seconds)}."
            return "Stale", seen, "Repair it, or shelve it until the repair."
        case {"finding": "mode", "mode": mode}:
            remedy = "If it is expected then, answer it for that mode."
            return "Follows the mode", f"{share} came in {mode}.", remedy
        case {"finding": "standing", "share": time}:
            seen = f"It was in alarm for {percent(time)} of the time."
            return "Hardly ever clear", seen, "Repair it, or correct its limit."
        case {"finding": "one_day", "day": when}:
            return "One bad day", f"{share} came on {day(when)}.", "Find out what happened then."
    days = f"on {WEEKDAYS[finding['weekday']]}s" if "weekday" in finding else "each day"
    hours = " or ".join(f"{hour:02}:00" for hour in finding["hours"])
    seen = f"{share} came in the hour from {hours} {days}."
    return "Keeps a timetable", seen, "Look for a test, a timer or a planned start."

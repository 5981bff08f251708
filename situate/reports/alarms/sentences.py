"""The report's sentences, which the terminal and the page share."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from agent.amounts import counted, number, percent
from agent.naming import shown_tag
from agent.report import Figures
from streams.sources.files.roles.mapping import find_zone

VERDICTS = {"met": "on target", "manageable": "manageable", "missed": "over target", None: ""}
_FAIR_DAYS, _NAMES_SHOWN = 30, 3
# ISA-18.2 gives these shares for a plant with four priorities.
_USUAL_SHARES = {
    "urgent": "under 1%",
    "high": "about 5%",
    "medium": "about 15%",
    "low": "about 80%",
}


def local(report: Figures, time: str) -> datetime:
    return datetime.fromisoformat(time).astimezone(find_zone(report["timezone"]))


def day(when: date | str) -> str:
    when = date.fromisoformat(when) if isinstance(when, str) else when
    return f"{when.day} {when:%b} {when.year}"


def moment(report: Figures, time: str) -> str:
    return f"{day(when := local(report, time))}, {when:%H:%M}"


def seconds_of(period: Figures) -> float:
    start, end = (datetime.fromisoformat(period[edge]) for edge in ("start", "end"))
    return (end - start) / timedelta(seconds=1)


def subject(report: Figures) -> str:
    names = report["files"]
    files = (
        ", ".join(names)
        if len(names) <= _NAMES_SHOWN
        else f"{names[0]} and {len(names) - 1:,} more files"
    )
    return ": ".join(filter(None, (files, report["scope"])))


def period(report: Figures) -> str:
    first, last = local(report, report["from"]), local(report, report["to"]) - timedelta.resolution
    return f"{day(first)} to {day(last)} ({counted(report['days'], 'day')}, {report['timezone']})"


def place(kind: Figures) -> str:
    tag, level = shown_tag(kind["asset"], kind["key"], kind["text"]), kind["priority"]
    return ", ".join(filter(None, (f"at {kind['asset']}", tag, level and f"{level} priority")))


class Measure(NamedTuple):
    name: str
    target: str
    show: Callable[[float], str] = number


MEASURES = {
    "rate": Measure("Alarms in ten minutes, mean", "about 1, at most 2"),
    "peak": Measure("Alarms in ten minutes, worst", "at most 10"),
    "floods": Measure("Time in flood", "under 1%", percent),
    "top": Measure("Share of the ten commonest kinds", "at most 5%", percent),
    "chattering": Measure("Chattering kinds", "none"),
    "fleeting": Measure("Fleeting kinds", "none"),
    "stale": Measure("Stale kinds on one day, worst", "fewer than 5"),
}


class Cell(NamedTuple):
    text: str
    verdict: str | None = None


def measure_columns(figures: Figures) -> dict[str, Figures]:
    """Return the measures as raised, and as passed on if any alarm was kept quiet."""
    passed_on = figures["passed_on"]
    differs = passed_on["alarms"] < figures["alarms"]
    return {"As raised": figures} | ({"Passed on": passed_on} if differs else {})


def measure_rows(figures: Figures) -> Iterator[tuple[str, str, list[Cell]]]:
    """Yield each measure's name and target, and its value in each column."""
    both = measure_columns(figures).values()

    def cell(value: float | None, measure: Measure, verdict: str | None = None) -> Cell:
        return Cell("not known" if value is None else measure.show(value), verdict)

    for name, values in (
        ("Alarms", [one["alarms"] for one in both]),
        ("Alarms a day, mean", [one["per_day"]["mean"] for one in both]),
        ("Alarms a day, worst", [one["per_day"]["worst"] for one in both]),
    ):
        yield name, "", [cell(value, Measure(name, "")) for value in values]
    for key, measure in MEASURES.items():
        standings = [one["targets"][key] for one in both]
        cells = [cell(one["value"], measure, one["verdict"]) for one in standings]
        yield measure.name, measure.target, cells


def priority_rows(report: Figures) -> list[tuple[str, str, str, str]]:
    """Return each priority with its usual share, its count and its share, if any alarm has one."""
    counts, alarms = report["priorities"], report["alarms"]
    rows = [
        (level.capitalize(), usual, counts.get(level, 0)) for level, usual in _USUAL_SHARES.items()
    ]
    if unranked := alarms - sum(counts.values()):
        rows.append(("None", "", unranked))
    return [(*row[:2], f"{row[2]:,}", percent(row[2] / alarms)) for row in rows if counts]


def doubt(one: Figures) -> str:
    return f"{one['message']} If the log was misread, try {one['flag']}."


def modes_apart(report: Figures) -> dict[str, Figures]:
    """Return the modes, unless there is one and its measures are those of the whole log."""
    modes: dict[str, Figures] = report["by_mode"]
    return modes if len(modes) > 1 or report["mode_periods"] else {}


IN_DOUBT = "These figures are in doubt, so none is held against a target."


def nothing(report: Figures) -> str:
    where = f" at or below {report['scope']}" if report["scope"] else ""
    return f"There are no alarms to report{where}."


def summary(report: Figures) -> Iterator[str]:
    alarms, worst = report["alarms"], report["per_day"]
    verdicts = [one["verdict"] for one in report["targets"].values() if one["verdict"]]
    raised = f"{counted(alarms, 'alarm')} of {counted(report['kinds'], 'kind')}"
    if report["kinds"] > report["tags"] > report["kinds"] / 2:
        raised += f", on {counted(report['tags'], 'tag')}"
    if report["doubts"]:
        yield f"As it was read, the log has {raised}."
    else:
        met = f"{verdicts.count('met')} of the {len(verdicts)} targets that this log can show"
        yield f"The plant raised {raised}, and met {met}."
    if report["kinds"] > len(report["top"]):
        yield f"Ten kinds made {percent(report['top_share'])} of the alarms."
    yield f"The worst day was {day(worst['worst_at'])}, with {worst['worst']:,}."
    if quiet := alarms - report["passed_on"]["alarms"]:
        share = f"{quiet:,} of the alarms quiet ({percent(quiet / alarms)})"
        yield f"With today's rulings, Situate would keep {share}."
    if (sent := report["messages"])["total"]:
        yield (
            f"Someone on call would have had {counted(sent['total'], 'message')} about "
            f"{counted(sent['episodes'], 'episode')}: {number(sent['median_day'])} on an ordinary "
            f"day, and at most {sent['worst_day']:,}."
        )


def cautions(report: Figures) -> Iterator[str]:
    if report["rejected"]:
        yield f"{counted(report['rejected'], 'row')} could not be read, so the counts may be low."
    if report["days"] < _FAIR_DAYS:
        yield f"The targets are meant for at least {_FAIR_DAYS} days of alarms."
    if report["per_ten_minutes"]["worst"] is None:
        yield "These alarms have no times of day, so floods and chatter cannot be counted."
    if not report["with_ends"]:
        yield "These alarms have no ends, so fleeting and stale ones cannot be counted."


def rise(report: Figures, risen: Figures) -> str:
    what = f"ruled {risen['label']}" if risen["label"] else "shelved"
    mode = "" if risen["mode"] == "*" else f" in {risen['mode']}"
    return (
        f"It was {what}{mode} on {day(local(report, risen['ruled_at']))}. It came "
        f"{number(risen['per_day_before'])} times a day before, and "
        f"{number(risen['per_day_since'])} since. Find out why, and whether that still stands."
    )


def next_step(report: Figures) -> str:
    step = report["next_step"]
    if not step["answers"]:
        return "Every alarm here is either quiet or of a kind that has an answer."
    answers = counted(step["answers"], "answer")
    woke = f"{step['messages']:,} of {counted(step['interruptions'], 'interruption')}"
    return f"{answers} would cover {percent(step['share'])} of these alarms, and {woke}."


def title(kind: Figures) -> str:
    return f"{kind['text'][:70]} ({place(kind)})"


def upsets(report: Figures) -> str:
    found = report["upsets"]
    return f"{counted(found['count'], 'upset')} brought {percent(found['share'])} of the alarms."


def recurrence(report: Figures, family: Figures) -> Iterator[str]:
    units = [unit or "the site" for unit in family["units"]]
    where = ", ".join(units[:_NAMES_SHOWN]) + f" and {len(units) - 3} more" * (len(units) > 3)
    yield f"{family['count']:,} times on {where}, with {percent(family['share'])} of all alarms."
    yield from (
        f"First out {counted(one['count'], 'time')}: {title(one)}." for one in family["first"]
    )
    latest = family["latest"]
    yield f"The latest was {latest['upset']}, on {moment(report, latest['since'])}."


def together(pair: Figures) -> str:
    kinds = pair["kinds"]
    more = f"; and {len(kinds) - 2} more" * (len(kinds) > 2)
    return f"{counted(pair['count'], 'time')}: {'; '.join(map(title, kinds[:2]))}{more}."


def compared_with(report: Figures) -> str:
    since = day(local(report, report["changes"]["since"]))
    return f"Against the period of the same length from {since}, counted in separate occasions."


def changed(report: Figures) -> Iterator[tuple[str, list[Figures]]]:
    for name in ("new", "worse", "better"):
        if kinds := report["changes"][name]:
            yield f"{name.capitalize()}: {counted(len(kinds), 'kind')}", kinds[:5]

"""The alarm report in a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agent.amounts import counted, number, percent
from agent.report import Figures
from situate.cli.output import clipped, printable
from situate.reports.alarms import sentences as wording
from situate.reports.alarms.advice import advice_for

_MARKS = {"met": ("ok", "green"), "manageable": ("high", "yellow"), "missed": ("over", "red")}


def render(report: Figures) -> RenderableType:
    return Group(*_parts(report)) if report["alarms"] else Text(printable(wording.nothing(report)))


def _parts(report: Figures) -> Iterator[RenderableType]:
    title = ", ".join(filter(None, (wording.subject(report), wording.period(report))))
    yield Text(printable(f"Alarm report: {title}"), "bold")
    if report["doubts"]:
        yield Text(wording.IN_DOUBT, "bold red")
    yield from (Text(printable(wording.doubt(one)), "red") for one in report["doubts"])
    yield Text(" ".join(wording.summary(report)))
    yield from (Text(caution, "yellow") for caution in wording.cautions(report))
    yield _heading("Against the targets of ISA-18.2 and EEMUA 191")
    yield _measures(report)
    for mode, figures in wording.modes_apart(report).items():
        yield _heading(f"In {mode}")
        yield _measures(figures)
    if rows := wording.priority_rows(report):
        yield _heading("By priority")
        table = _table("Priority", "Usual share", "Alarms", "Share")
        for row in rows:
            table.add_row(*row)
        yield table
    yield _heading("The bad actors")
    for rank, actor in enumerate(report["top"], 1):
        count = f"{counted(actor['count'], 'alarm')}, {percent(actor['share'])}"
        yield Text.assemble(
            f"{rank:3}. ",
            _name(actor),
        )
        yield _indented(f"{count} of all. Its kind is {actor['kind']}.")
        for heading, text in advice_for(actor):
            yield _indented(f"{heading}. {text}")
    yield from _upsets(report)
    yield from _changes(report)
    if report["risen"]:
        yield _heading("Risen since they were answered")
    for risen in report["risen"]:
        yield Text.assemble("  ", _name(risen), "  ", (risen["ruling"], "dim"))
        yield _indented(wording.rise(report, risen))
    yield _heading(f"Next: {wording.next_step(report)}")
    if report["next_step"]["answers"]:
        for kind in report["next_step"]["kinds"]:
            yield Text.assemble(f"  {kind['kind']}  {kind['messages']:5,}  ", _name(kind))
        yield Text("Answer a kind with:  situate ruling set KIND LABEL --mode MODE")
        yield Text(
            "If it is broken:  situate defect open KIND --owner NAME --due +14d --reason WHAT"
        )


def _upsets(report: Figures) -> Iterator[RenderableType]:
    if report["upsets"]["count"]:
        yield _heading(f"Upsets: {wording.upsets(report)}")
    for rank, family in enumerate(report["upsets"]["recurring"][:5], 1):
        first, *others = wording.recurrence(report, family)
        yield Text(printable(f"{rank:3}. {first}"))
        yield from map(_indented, others)
    if pairs := report["upsets"]["together"]:
        yield _heading("Always together, so some may be redundant")
        yield from (_indented(wording.together(pair)) for pair in pairs[:5])


def _changes(report: Figures) -> Iterator[RenderableType]:
    if report["changes"]["since"]:
        yield _heading("What changed")
        yield Text(wording.compared_with(report))
    for heading, kinds in wording.changed(report):
        yield Text(f"  {heading}")
        yield from (
            _indented(f"{k['before']:,} to {k['now']:,}: {wording.title(k)}") for k in kinds
        )
    if report["hours_in_alarm"]:
        yield _heading("Longest in alarm")
    for one in report["hours_in_alarm"][:5]:
        yield _indented(f"{number(one['hours'])} hours: {one['asset']}")


def _heading(text: str) -> Text:
    return Text(f"\n{printable(text)}", "bold")


def _name(kind: Figures) -> Text:
    return Text.assemble(
        (clipped(kind["text"], 70), "bold"), f" ({printable(wording.place(kind))})"
    )


def _indented(text: str) -> Padding:
    return Padding(Text(printable(text)), (0, 0, 0, 5), expand=False)


def _table(*headings: str) -> Table:
    table = Table(*headings[:2], box=None, padding=(0, 0, 0, 1), header_style="dim")
    for heading in headings[2:]:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _measures(figures: Figures) -> Table:
    table = _table("Measure", "Target", *wording.measure_columns(figures))
    for name, target, cells in wording.measure_rows(figures):
        marks = [_MARKS.get(cell.verdict or "", ("", "")) for cell in cells]
        shown = zip(cells, marks, strict=True)
        table.add_row(name, target, *(Text(f" {c.text} {mark:4}", hue) for c, (mark, hue) in shown))
    return table

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from situate.reports.evaluation.metrics import Figures
from situate.reports.evaluation.sentences import (
    REASONS,
    cautions,
    findings,
    method,
    mistakes,
    percent,
    share,
    span,
)

_MOST_ROWS = 12
_MISTAKES_SHOWN = 3


def render(report: Figures) -> RenderableType:
    return Group(*_parts(report))


def _parts(report: Figures) -> Iterator[RenderableType]:
    yield Text(method(report) + "\n")
    yield from (Text(line, "bold") for line in findings(report))
    yield from (_plain(line, "yellow") for line in cautions(report))
    modes = list(report["modes"].items())
    yield _table(
        "By mode" if len(modes) <= _MOST_ROWS else f"The busiest {_MOST_ROWS} modes",
        ["Mode", "Judged", "Macro F1", "Silenced", "Missed"],
        (
            [
                mode,
                f"{own['judged']:,}",
                f"{own['macro_f1']:.3f}",
                share(own, "silenced"),
                share(own, "missed"),
            ]
            for mode, own in modes[:_MOST_ROWS]
        ),
    )
    confusions = [
        (pair["count"], mode, pair["truth"], pair["label"] or "no label")
        for mode, own in modes
        for pair in own["confusion"]
        if pair["truth"] != pair["label"]
    ]
    if confusions:
        yield _table(
            "The commonest confusions",
            ["Mode", "Was", "Judged as", "Times"],
            ([*names, f"{count:,}"] for count, *names in sorted(confusions)[::-1][:_MOST_ROWS]),
            words=3,
        )
    yield _table(
        "What happened",
        ["Decision", "Incidents"],
        ([REASONS[reason], f"{count:,}"] for reason, count in report["reasons"].items()),
    )
    if report["budgets"]:
        yield _table(
            "Other miss budgets, frozen",
            ["Budget", "Silenced", "95% interval", "Missed", "95% interval"],
            (
                [
                    percent(own["budget"]),
                    percent(own["silenced"]),
                    span(own, "silenced"),
                    percent(own["missed"]),
                    span(own, "missed"),
                ]
                for own in report["budgets"]
            ),
            words=0,
        )
    yield _table(
        "Calibration",
        ["Confidence", "Right"],
        ([percent(own["confidence"]), share(own, "right")] for own in report["calibration"]),
        words=0,
    )
    yield _table(
        "With less history, frozen",
        ["Latest cases", "Macro F1", "Silenced", "Missed"],
        (
            [
                f"{own['cases']:,}",
                f"{own['macro_f1']:.3f}",
                percent(own["silenced"]),
                percent(own["missed"]),
            ]
            for own in report["learning_curve"]
        ),
        words=0,
    )
    for title, explained in mistakes(report, _MISTAKES_SHOWN):
        yield Text(f"\n{title}", "bold")
        yield from map(_miss, explained)


def _miss(miss: Figures) -> Text:
    words = [fact["value"] for fact in miss["facts"] if fact["contribution"] > 0 and fact["value"]]
    lines = [
        f"{miss['incident']} in {miss['mode']} was {miss['truth']}, judged {miss['label']} at "
        f"{miss['confidence']:.0%}: {miss['action']}",
        f'  "{miss["text"][:200]}"',
        f"  Swayed by: {', '.join(words[:5]) or 'the baseline'}",
        *(f'  Closest ({one["label"]}): "{one["text"][:200]}"' for one in miss["precedents"][:1]),
    ]
    return Text("\n").join(map(_plain, lines))


def _table(title: str, heads: list[str], rows: Iterable[Sequence[str]], words: int = 1) -> Group:
    """Build a titled table whose first `words` columns hold words, and the others numbers."""
    columns = (
        Column(head, justify="left" if number < words else "right", overflow="fold")
        for number, head in enumerate(heads)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, header_style="dim")
    for row in rows:
        table.add_row(*map(_plain, row))
    return Group(Text("\n" + title, "bold"), table)


def _plain(text: str, style: str = "") -> Text:
    """Return a user's text without any character that a terminal would act on."""
    return Text("".join(one if one.isprintable() else " " for one in text), style)

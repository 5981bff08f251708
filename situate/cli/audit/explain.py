from collections.abc import Sequence

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from agent.amounts import counted, percent
from agent.encoding.hypervectors import Fact
from agent.explaining.attribution import BASELINE
from agent.explaining.explanation import CaseShare, Explanation
from agent.naming import alarm_source
from agent.upsets import finding as upsets
from situate.cli.on_shift.upsets import print_reasons
from situate.cli.options import json_option, model_options, read_id
from situate.cli.output import (
    ACTION_COLOURS,
    clipped,
    plain_console,
    print_json,
    printable,
    short_time,
)
from situate.settings import Settings
from store.audit.auditor import Auditor
from store.audit.damage import Damaged, Findings
from store.audit.inspection import Inspection, inspect_decision
from store.db.database import Store

_FACTS_EACH_WAY = 6
_ACTS = {
    "mode": "{act.mode} set",
    "amend": "mode change amended",
    "retract_change": "mode change cancelled",
    "case": "labelled {act.label}",
    "retract_case": "label taken back",
    "ruling": "ruled {act.label} in {act.mode}",
    "shelve": "shelved",
    "retract_ruling": "{act.id} ended",
    "defect": "defect {act.id} recorded",
    "repair": "defect {act.id} closed",
}


@click.command()
@click.argument("incident", metavar="INCIDENT|UPSET", callback=read_id)
@click.option("--as-of", metavar="TIME", help="For an upset: as it looked then.")
@click.option("--revision", type=int, help="By default the latest.")
@click.option("--top", type=click.IntRange(0), default=10, help="How many cases to list; 0 is all.")
@json_option
@model_options
def explain(
    incident: str,
    as_of: str | None,
    revision: int | None,
    top: int,
    as_json: bool,
    settings: Settings,
) -> None:
    """Recompute a decision from the ledger as it stood then, and say what shaped it.

    Today's settings play no part: the decision's own are stored with it. The rows behind
    it are checked as `situate verify` checks them. For an upset, say what it looks like and why.
    """
    if upsets.read_id(incident):
        print_reasons(settings, incident, as_of, as_json)
        return
    console = plain_console()
    try:
        with Store.open(settings.db, create=False) as store, Findings() as found:
            seen = inspect_decision(
                Auditor(store), found, incident, revision, top, each_way=not as_json
            )
            if as_json:
                print_json(seen)
            else:
                _print_problems(console, found.problems)
                print_explanation(console, seen.explanation)
                _print_history(console, seen)
    except Damaged as damage:
        if as_json:
            print_json({"reproduced": False, "problems": damage.problems})
        else:
            _print_problems(console, damage.problems)
        raise SystemExit(1) from None
    if found.problems:
        raise SystemExit(1)


def _print_problems(console: Console, problems: Sequence[str]) -> None:
    for problem in problems:
        console.print(printable(f"Broken: {problem}."), style="bold red")
    if problems:
        console.print("Do not rely on this decision's record. Run `situate verify`.\n")


def _print_history(console: Console, seen: Inspection) -> None:
    rows = []
    for act in seen.history:
        is_shelving = act.kind == "ruling" and act.label is None
        what = _ACTS["shelve" if is_shelving else act.kind].format(act=act)
        until = f" until {short_time(act.until)}" if act.until else ""
        signed = f"{f' by {act.by}' if act.by else ''}{f': {act.reason}' if act.reason else ''}"
        when = "before" if act.entry < seen.explanation.decision.ledger_size else "since"
        rows.append((when, short_time(act.time) if act.time else "", what + until + signed))
        if act.rule:
            rows.append(("", "", f"the rule then: {act.rule}"))
    _section(console, "Its mode change, rulings and answers", rows)


def print_explanation(console: Console, explanation: Explanation) -> None:
    decision = explanation.decision
    action = (decision.action.upper(), f"bold {ACTION_COLOURS[decision.action]}")
    console.print(Text.assemble(action, "  ", (clipped(decision.text, 600), "bold")))
    mixture = ", ".join(
        f"{mode} {percent(share)}" for mode, share in (decision.modes or {}).items()
    )
    mode = f"{mixture or decision.mode}{f' (change {decision.change})' if decision.change else ''}"
    where = f"{alarm_source(decision)}  {short_time(decision.time)}"
    console.print(printable(f"{decision.id}  {where}  {mode}"))
    console.print(f"kind {decision.kind}\n")
    for sentence in explanation.redacted:
        console.print(printable(f"Redacted: {sentence}"), style="bold")
    if explanation.redacted and explanation.best:
        console.print("The cases that remain give the same outcome, and the figures below.\n")
    for sentence in explanation.why():
        console.print(printable(sentence))
    if explanation.best:
        if decision.cause != "label" and not explanation.findings:
            console.print(f"The chance that this label is right is {percent(decision.confidence)}.")
        if decision.ruling:
            console.print(printable(f'The cases had no say. They point to "{explanation.best}".'))
        _print_evidence(console, explanation)
    ledger = f"the ledger at {decision.ledger_size:,} entries, root {decision.ledger_root[:12]}"
    if explanation.reproduced:
        console.print(f"\nRecomputed from {ledger}: the same.", style="dim")
    elif explanation.redacted:
        console.print(f"\nDecided from {ledger}. Redacted, so not recomputed.", style="dim")
    else:
        console.print(f"\nNOT REPRODUCED from {ledger}. Run `situate verify`.", style="bold red")


def _print_evidence(console: Console, explanation: Explanation) -> None:
    alike = [_case_row(percent(case.similarity or 0), case) for case in explanation.precedents]
    _section(console, "Closest precedents", alike)
    against = f'Towards "{explanation.second}"' if explanation.second else "Against it"
    for title, sign in ((f'Towards "{explanation.best}"', 1), (against, -1)):
        facts = [item for item in explanation.ranked_facts() if item[1] * sign >= 0.005]
        words = ", ".join(f"{_name(fact)} {share:+.2f}" for fact, share in facts[:_FACTS_EACH_WAY])
        cases = [case for case in explanation.cases if case.contribution * sign > 0]
        rows = [_case_row(f"{case.contribution:+.2f}", case) for case in cases]
        _section(console, title, rows, lead=words)
    others = counted(explanation.case_count - len(explanation.cases), "other case")
    rest, margin = explanation.rest, explanation.margin
    console.print(f"\nWith {rest:+.2f} from {others}, the margin is {margin:.2f}.")
    if abs(explanation.facts.get(BASELINE, 0)) >= 0.005:
        console.print("The baseline is how the cases lean in this mode, whatever a report says.")
    elsewhere = [
        (verdict.action.upper(), mode, verdict.label or "no cases")
        for mode, verdict in explanation.other_modes.items()
    ]
    _section(console, "In another mode", elsewhere)


def _case_row(figure: str, case: CaseShare) -> tuple[str, ...]:
    return figure, case.id, case.mode, case.label, clipped(case.text, 90)


def _name(fact: Fact) -> str:
    if fact == BASELINE:
        return "(baseline)"
    return fact.value if fact.role == "text" else clipped(f"{fact.role}={fact.value}", 50)


def _section(console: Console, title: str, rows: Sequence[Sequence[str]], lead: str = "") -> None:
    if rows or lead:
        console.print(
            Text.assemble("\n", (printable(title), "bold"), lead and f": {printable(lead)}")
        )
    if rows:
        table = Table.grid(padding=(0, 2))
        for _ in rows[0][:-1]:
            table.add_column(no_wrap=True, max_width=28)
        table.add_column(overflow="fold")
        for row in rows:
            table.add_row(*map(printable, row))
        console.print(Padding(table, (0, 0, 0, 2), expand=False))

"""The report's findings in words, the same in the terminal and on the page."""

from situate.reports.evaluation.metrics import Figures

REASONS = {
    "label": "alert: its label needs attention",
    "within_budget": "quiet",
    "no_cases": "review: its mode lacks quiet cases or others",
    "conflict": "review: its id was already taken",
    "rule": "review: a never_quiet rule",
    "novel": "review: too many new words",
    "warning_word": "review: a warning word",
    "too_close": "review: too close to call within the budget",
}


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def share(figures: Figures, name: str) -> str:
    """Format the named share with its counts, such as `2.0% (4 of 200)`."""
    if not figures[f"{name}_of"]:
        return "n/a"
    return f"{figures[name]:.1%} ({figures[f'{name}_count']:,} of {figures[f'{name}_of']:,})"


def span(figures: Figures, name: str) -> str:
    ends = figures[f"{name}_interval"]
    return f"{ends[0]:.1%} to {ends[1]:.1%}" if ends else "n/a"


def method(report: Figures) -> str:
    learning = "It learned nothing from them."
    if report["progressive"]:
        hours = report["delay_seconds"] / 3600
        delay = f"{hours / 24:g} days" if hours > 48 else f"{hours:.3g} hours"
        learning = f"It learned each label {f'{delay} later' if hours else 'after judging'}."
    return (
        f"Situate learned the oldest {report['learned']:,} cases, then judged the "
        f"{report['judged']:,} from {report['from'][:10]} to {report['to'][:10]}. {learning}"
    )


def findings(report: Figures) -> list[str]:
    found = []
    if report["silenced_of"]:
        found.append(f"Of what needed no attention, it silenced {share(report, 'silenced')}.")
    if report["missed_of"] and report["silenced_of"]:
        found.append(
            f"Of what needed attention, it missed {share(report, 'missed')}, against a budget of "
            f"{report['miss_budget']:.1%}. The 95% interval is {span(report, 'missed')}."
        )
    found.append(
        f"The label was right for {report['accuracy']:.1%}, with a macro F1 of "
        f"{report['macro_f1']:.3f}. The calibration error is {report['calibration_error']:.3f}."
    )
    if report["progressive"]:
        found.append(f"Without learning on, macro F1 is {report['frozen']['macro_f1']:.3f}.")
    found.append(
        f"The fixed strategy, which pools all modes, scores {report['fixed']['macro_f1']:.3f} "
        f"when frozen: the gain over it is {report['gain_over_fixed']:+.3f}."
    )
    return found


def mistakes(report: Figures, most: int | None = None) -> list[tuple[str, list[Figures]]]:
    """Split the explained mistakes into misses and others, under titles that say how many."""
    missed = len(report["misses"])
    found = []
    for title, are_misses, total in (
        ("Misses, which went quiet but needed attention", True, missed),
        ("Wrong labels that were not misses", False, report["wrong_count"] - missed),
    ):
        own = [one for one in report["worst_misses"][:most] if one["missed"] == are_misses]
        if total:
            part = f", {len(own) or 'none'} of them explained here" if len(own) < total else ""
            found.append((f"{title}: {total:,}{part}", own))
    return found


def cautions(report: Figures) -> list[str]:
    """Return what a reader should know before trusting the figures."""
    labels, quiet, budget = report["labels"], report["quiet_labels"], report["miss_budget"]
    found = []
    if not report["silenced_of"]:
        found.append(
            f"No held-out case has a quiet label ({', '.join(quiet) or 'none is set'}), so there "
            f"was nothing to silence. The labels are {', '.join(list(labels)[:10])}"
            f"{' and more' if len(labels) > 10 else ''}; SITUATE_QUIET_LABELS names the quiet ones."
        )
    elif not report["missed_of"]:
        found.append("No held-out case needed attention, so the trial cannot measure misses.")
    elif report["missed_of"] * budget < 1 and budget:
        found.append(
            f"Only {report['missed_of']:,} held-out cases needed attention, too few to check a "
            f"budget of {budget:.1%}."
        )
    if len(labels) == 1:
        found.append("All held-out cases have one label, so accuracy and F1 say little.")
    for mode, figures in report["modes"].items():
        if figures["missed_of"] and figures["missed_interval"][0] > budget:
            found.append(
                f"In mode {mode} it missed {share(figures, 'missed')}, which is clearly over the "
                "budget: the held-out incidents differ from the cases before them."
            )
    if report["rejected"]:
        found.append(f"Bad records left out: {report['rejected']:,}.")
    if report["ignored"]:
        found.append(f"Events that are no case or mode change, ignored: {report['ignored']:,}.")
    return found

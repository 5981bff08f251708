"""Score verdicts against the labels that they should have had."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from agent.decisions import Action, Decision, Reason, Verdict

Figures = dict[str, Any]
"""Named results that can be written as JSON."""

_Z = 1.959964
_BINS = 10


class TrialResult(NamedTuple):
    truth: str
    mode: str
    label: str | None
    action: Action
    reason: Reason
    confidence: float

    @classmethod
    def of(cls, truth: str, mode: str, answer: Decision | Verdict) -> "TrialResult":
        return cls(truth, mode, answer.label, answer.action, answer.reason, answer.confidence)


def scores(judged: Sequence[TrialResult], quiet_labels: Collection[str]) -> Figures:
    """Score a trial. Quiet counts as `missed` if attention was needed, or else as `silenced`."""
    needed = [one.action == "quiet" for one in judged if one.truth not in quiet_labels]
    harmless = [one.action == "quiet" for one in judged if one.truth in quiet_labels]
    return {
        "judged": len(judged),
        "macro_f1": macro_f1([one.truth for one in judged], [one.label for one in judged]),
        "accuracy": sum(one.label == one.truth for one in judged) / len(judged),
        **_share("missed", needed),
        **_share("silenced", harmless),
    }


def macro_f1(truths: Sequence[str], labels: Sequence[str | None]) -> float:
    """Return the mean F1 over every true or given label. Giving no label counts as wrong.

    >>> round(macro_f1(["a", "a", "b"], ["a", None, "b"]), 3)  # (2/3 + 1) / 2
    0.833
    """
    each = by_label(truths, labels).values()
    return float(sum(figures["f1"] for figures in each) / len(each))


def by_label(truths: Sequence[str], labels: Sequence[str | None]) -> dict[str, Figures]:
    true, given = Counter(truths), Counter(label for label in labels if label is not None)
    right = Counter(truth for truth, label in zip(truths, labels, strict=True) if truth == label)
    return {
        label: {
            "judged": true[label],
            "precision": right[label] / given[label] if given[label] else None,
            "recall": right[label] / true[label] if true[label] else None,
            "f1": 2 * right[label] / (true[label] + given[label]),
        }
        for label in sorted({*true, *given})
    }


def by_mode(judged: Sequence[TrialResult], quiet_labels: Collection[str]) -> dict[str, Figures]:
    """Return each mode's scores and confusions, the busiest mode first."""
    groups = defaultdict(list)
    for one in judged:
        groups[one.mode].append(one)
    return {
        mode: scores(own, quiet_labels) | {"confusion": _confusion(own)}
        for mode, own in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    }


def calibration(judged: Sequence[TrialResult]) -> Figures:
    """Return the calibration error: the mean gap between confidence and accuracy, in ten bins."""
    groups = defaultdict(list)
    for one in judged:
        groups[min(int(one.confidence * _BINS), _BINS - 1)].append(one)
    bins: list[Figures] = [
        {"confidence": sum(one.confidence for one in own) / len(own)}
        | _share("right", [one.label == one.truth for one in own])
        for _, own in sorted(groups.items())
    ]
    gaps = sum(abs(one["right"] - one["confidence"]) * one["right_of"] for one in bins)
    return {"calibration_error": gaps / len(judged), "calibration": bins}


def interval(count: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% interval. No miss in 20 does not rule out one in six:

    >>> [round(end, 2) for end in interval(0, 20)]
    [0.0, 0.16]
    """
    centre, width = count + _Z**2 / 2, total + _Z**2
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    low, high = (centre - spread) / width, (centre + spread) / width
    return low if count else 0.0, high if count < total else 1.0


def _share(name: str, flags: list[bool]) -> Figures:
    count, total = sum(flags), len(flags)
    return {
        name: count / total if total else None,
        f"{name}_count": count,
        f"{name}_of": total,
        f"{name}_interval": interval(count, total) if total else None,
    }


def _confusion(judged: Sequence[TrialResult]) -> list[Figures]:
    pairs = Counter((one.truth, one.label) for one in judged)
    return [
        {"truth": truth, "label": label, "count": count}
        for (truth, label), count in pairs.most_common()
    ]

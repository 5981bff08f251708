"""Lay out the page's line charts. The template draws them as inline SVG."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from situate.reports.evaluation.metrics import Figures
from situate.reports.evaluation.sentences import percent, share

LEFT, RIGHT, TOP, BOTTOM = 56, 444, 14, 254


class Point(NamedTuple):
    x: float
    y: float
    title: str
    x_span: tuple[float, float] | None = None
    y_span: tuple[float, float] | None = None
    marked: bool = False


@dataclass(frozen=True)
class Axis:
    name: str
    ticks: list[tuple[float, str]]
    place: Callable[[float], float]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    points: list[Point]
    diagonal: bool = False


def budgets_chart(report: Figures) -> Chart | None:
    if not (report["budgets"] and report["missed_of"]):
        return None
    points = [
        Point(
            own["missed"],
            own["silenced"],
            f"Budget {percent(own['budget'])}: silenced {share(own, 'silenced')}, "
            f"missed {share(own, 'missed')}",
            own["missed_interval"],
            own["silenced_interval"],
            own["budget"] == report["miss_budget"],
        )
        for own in report["budgets"]
    ]
    most = max(own["missed_interval"][1] for own in report["budgets"])
    return Chart(
        "Silenced against missed",
        _shares("Missed", most, LEFT, RIGHT),
        _shares("Silenced", 1, BOTTOM, TOP),
        points,
    )


def calibration_chart(report: Figures) -> Chart:
    points = [
        Point(own["confidence"], own["right"], share(own, "right"), y_span=own["right_interval"])
        for own in report["calibration"]
    ]
    axes = _shares("Confidence", 1, LEFT, RIGHT), _shares("Right", 1, BOTTOM, TOP)
    return Chart("Accuracy against confidence", *axes, points, diagonal=True)


def learning_chart(report: Figures) -> Chart:
    curve = report["learning_curve"]
    sizes = [own["cases"] for own in curve]
    low, high = math.log(sizes[0] / 1.3), math.log(sizes[-1] * 1.3)
    cases = Axis(
        "Latest cases learned",
        [(size, f"{size:,}") for size in sizes],
        lambda size: LEFT + (RIGHT - LEFT) * (math.log(size) - low) / (high - low),
    )
    f1 = _shares("Macro F1", 1, BOTTOM, TOP, "{:.1f}")
    points = [Point(own["cases"], own["macro_f1"], f"{own['macro_f1']:.3f}") for own in curve]
    return Chart("Macro F1 against history", cases, f1, points)


def _shares(name: str, most: float, start: int, end: int, form: str = "{:.0%}") -> Axis:
    step = next(step for step in (1, 2, 5, 10, 20) if most * 100 <= step * 5)
    values = [number * step / 100 for number in range(6)]
    ticks = [(value, form.format(value)) for value in values]
    return Axis(name, ticks, lambda value: start + (end - start) * value / values[-1])

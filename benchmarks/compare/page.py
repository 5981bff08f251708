"""What a section reports, and the page that all sections are merged into."""

import gc
import importlib
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

_ROOT = Path(__file__).resolve().parents[2]
RESULTS = _ROOT / "build" / "benchmarks"
_IMAGES = _ROOT / "docs" / "images"
SECTIONS = (
    *("accuracy", "dangers", "progressive", "speed", "streaming", "switching", "opening"),
    *("million", "refitting", "cards", "weights", "uncertainty", "caching", "forgetting"),
)
_PREFACE = """# Benchmarks

These are the full results. docs/figures.md quotes the main ones, and describes the data.
"""


class Target(NamedTuple):
    what: str
    target: str
    measured: str
    met: bool


@dataclass
class Section:
    title: str
    parts: list[str]
    """Paragraphs, tables and images, in Markdown."""
    targets: list[Target] = field(default_factory=list)
    conditions: str = ""


@dataclass(frozen=True)
class Run:
    scale: float
    folder: Path | None

    def size(self, full: int) -> int:
        return max(round(full * self.scale), min(full, 200))

    def plot(
        self,
        name: str,
        title: str,
        lines: Mapping[str, Sequence[tuple[float, float]]],
        **axes: Any,
    ) -> str:
        """Draw a line chart, and return the Markdown that shows it."""
        if self.folder is None:
            return ""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6.4, 4.4), layout="constrained")
        chart = figure.add_subplot(title=title, **axes)
        for (label, points), marker in zip(lines.items(), "os^vDP*X", strict=False):
            chart.plot(*zip(*points, strict=True), marker=marker, label=label)
        chart.autoscale()
        chart.grid(alpha=0.3)
        chart.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
        folder = self.folder.resolve()
        images = _IMAGES if folder == RESULTS else folder / "images"
        images.mkdir(parents=True, exist_ok=True)
        figure.savefig(images / f"bench-{name}.png", dpi=110)
        return f"![{title}]({os.path.relpath(images, folder)}/bench-{name}.png)"


def measure_section(name: str, run: Run) -> Section:
    # As the command line sets them, and here for the peers too.
    gc.set_threshold(50_000)
    sys.setswitchinterval(0.0002)
    section: Section = importlib.import_module(f"benchmarks.compare.sections.{name}").measure(run)
    return section


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def duration(seconds: float) -> str:
    """
    >>> duration(0.0000421), duration(0.25), duration(1234.5)
    ('42.1 µs', '250 ms', '1,234 s')
    """
    value, unit = next(
        (seconds / size, unit)
        for size, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
        if seconds >= size or unit == "µs"
    )
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def show(section: Section) -> str:
    targets = [_targets(section.targets)] if section.targets else []
    return "\n\n".join([_body(section), *targets]) + "\n"


def record(folder: Path, name: str, section: Section) -> None:
    """Replace one section's results, and write the page again from those of all."""
    results = folder / "benchmarks.json"
    folder.mkdir(parents=True, exist_ok=True)
    saved = json.loads(results.read_text("utf-8")) if results.exists() else {}
    saved[name] = asdict(section)
    saved = {name: saved[name] for name in SECTIONS if name in saved}
    results.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", "utf-8")
    sections = [Section(**one) for one in saved.values()]
    targets = [Target(*target) for one in sections for target in one.targets]
    page = "\n\n".join([_PREFACE + "\n" + _targets(targets), *map(_body, sections)])
    (folder / "benchmarks.md").write_text(page + "\n", "utf-8")


def _body(section: Section) -> str:
    return "\n\n".join(filter(None, [f"## {section.title}", *section.parts, section.conditions]))


def _targets(targets: Sequence[Target]) -> str:
    rows = ([*target[:3], "yes" if target.met else "**no**"] for target in targets)
    return table(["What", "Target", "Measured", "Met"], rows)

"""The report as one HTML page, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from situate.reports.evaluation import charts
from situate.reports.evaluation import sentences as wording
from situate.reports.evaluation.metrics import Figures


def render_page(report: Figures) -> str:
    environment = Environment(
        loader=PackageLoader("situate.reports.evaluation", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, wording=wording, matrix=_matrix)
    return environment.get_template("report.html").render(report=report)


def _matrix(confusion: list[Figures]) -> tuple[list[str | None], dict[str, list[int]]]:
    """Return the confusion matrix: its column labels, and each true label's row of counts."""
    counts = {(pair["truth"], pair["label"]): pair["count"] for pair in confusion}
    columns = sorted({label for pair in counts for label in pair}, key=lambda label: label or "")
    truths = sorted({truth for truth, _ in counts})
    return columns, {truth: [counts.get((truth, one), 0) for one in columns] for truth in truths}

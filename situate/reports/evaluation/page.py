from situate.reports.evaluation import charts, sentences
from situate.reports.evaluation.metrics import Figures
from situate.reports.rendering import render


def render_page(report: Figures) -> str:
    return render("evaluation.html", report, charts=charts, wording=sentences, matrix=_matrix)


def _matrix(confusion: list[Figures]) -> tuple[list[str | None], dict[str, list[int]]]:
    """Return the confusion matrix: its column labels, and each true label's row of counts."""
    counts = {(pair["truth"], pair["label"]): pair["count"] for pair in confusion}
    columns = sorted({label for pair in counts for label in pair}, key=lambda label: label or "")
    truths = sorted({truth for truth, _ in counts})
    return columns, {truth: [counts.get((truth, one), 0) for one in columns] for truth in truths}

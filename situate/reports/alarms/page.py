from agent import amounts
from agent.report import Figures
from situate.reports.alarms import advice, charts, sentences
from situate.reports.rendering import render


def render_page(report: Figures) -> str:
    helpers = {"advice": advice, "amounts": amounts, "charts": charts, "wording": sentences}
    return render("alarms.html", report, **helpers)

from agent.report import Figures
from situate.reports.alarms import advice, charts, sentences
from situate.reports.rendering import render


def render_page(report: Figures) -> str:
    return render("alarms.html", report, advice=advice, charts=charts, wording=sentences)

"""The report as one HTML page, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from agent.report import Figures
from situate.reports.alarms import advice, charts
from situate.reports.alarms import sentences as wording


def render_page(report: Figures) -> str:
    environment = Environment(
        loader=PackageLoader("situate.reports.alarms", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(advice=advice, charts=charts, wording=wording)
    environment.filters["pc"] = lambda place: f"{round(place, 3):g}%"
    return environment.get_template("report.html").render(report=report)

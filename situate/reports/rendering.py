"""A report as one HTML page, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_PAGES = Environment(
    loader=PackageLoader("situate.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters["pc"] = lambda place: f"{round(place, 3):g}%"


def render(template: str, report: object, **helpers: object) -> str:
    return _PAGES.get_template(template, globals=helpers).render(report=report)

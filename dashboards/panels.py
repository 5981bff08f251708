"""The few kinds of panel that the dashboards are made of."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

Panel = Builder[model.Panel]
SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
_ACTION_COLOURS = {"alert": "red", "review": "orange", "quiet": "blue"}


def board(name: str, about: str, rows: Mapping[str, Sequence[Panel]]) -> model.Dashboard:
    built = (
        dashboard.Dashboard(f"Situate: {name}")
        .uid(f"situate-{name}")
        .description(about)
        .tags(["situate"])
        .refresh("30s")
        .time("now-6h", "now")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(
            dashboard.DashboardLink("Situate")
            .type(model.DashboardLinkType.DASHBOARDS)
            .tags(["situate"])
            .keep_time(True)
        )
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
        )
    )
    for title, panels in rows.items():
        built.with_row(dashboard.Row(title))
        for panel in panels:
            built.with_panel(panel)
    finished = built.build()
    # Grafana links to a panel by its id, and the builders give none.
    for place, each in enumerate(finished.panels or [], start=1):
        each.id_val = place
    return finished


def number(title: str, about: str, query: str, unit: str, red: float | None = None) -> Panel:
    """One value as it is now, shown red from `red` upwards."""
    steps = [model.Threshold(color="text")]
    if red is not None:
        steps.append(model.Threshold(value=red, color="red"))
    return (
        stat.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
        .unit(unit)
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .span(6)
        .height(4)
    )


def chart(title: str, about: str, queries: Mapping[str, str], unit: str) -> Panel:
    """Lines over time. `queries` maps each legend to its query."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .unit(unit)
        .min(0)
        .fill_opacity(10)
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC))
        .legend(
            common.VizLegendOptions()
            .show_legend(True)
            .display_mode(options.LegendDisplayMode.LIST)
            .placement(options.LegendPlacement.BOTTOM)
        )
        .span(12)
        .height(8)
    )
    for letter, (legend, query) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(
            prometheus.Dataquery().ref_id(letter).expr(query).legend_format(legend).range()
        )
    if "{{action}}" in queries:
        for action, colour in _ACTION_COLOURS.items():
            fixed = model.DynamicConfigValue("color", {"mode": "fixed", "fixedColor": colour})
            panel.override_by_name(action, [fixed])
    return panel


def matrix(title: str, about: str, query: str, rows: str, columns: str) -> Panel:
    """A query's values as they are now, with one of its labels down and another across."""
    layout = {"rowField": rows, "columnField": columns, "valueField": "Value", "emptyValue": "null"}
    return (
        table.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .with_target(
            prometheus.Dataquery().ref_id("A").expr(query).instant().format(PromQueryFormat.TABLE)
        )
        .with_transformation(model.DataTransformerConfig(id_val="groupingToMatrix", options=layout))
        .no_value("0")
        .span(12)
        .height(8)
    )

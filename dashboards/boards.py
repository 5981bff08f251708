"""What each dashboard shows.

A process counts its own work, so those series are summed. Every process reports the same
figures for the store, so those go through `max`.
"""

from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.panels import board, chart, matrix, number

_ANSWERS = "max by (mode, predicted, actual) (situate_recent_answers)"
_NEEDED = "max by (mode, action) (situate_recent_attention)"
_MISSED = 'max by (mode) (situate_recent_attention{action="quiet"})'
# PromQL cannot compare two labels, so match against a copy whose `actual` is its `predicted`.
_DIAGONAL = (
    "label_replace(group by (mode, predicted) (situate_recent_answers),"
    ' "actual", "$1", "predicted", "(.*)")'
)
_RIGHT = f"{_ANSWERS} and {_DIAGONAL}"


def _rate(counter: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(situate_{counter}[$__rate_interval]))"


def _quantile(share: float, histogram: str, by: str = "le") -> str:
    return f"histogram_quantile({share}, {_rate(f'{histogram}_bucket', by)})"


def _per_destination(span: str) -> str:
    sent = f"max by (destination) (increase(situate_messages_total[{span}]))"
    return f"{sent} or on () vector(0)"


def operations() -> Dashboard:
    now = [
        number(
            "Since the last incident",
            "A long wait may mean that the feed is broken, not that the plant is well.",
            "min(situate_last_incident_age_seconds)",
            "s",
            red=3600,
        ),
        number(
            "Oldest undelivered",
            "How long the slowest destination has kept a decision waiting.",
            "max(situate_outbox_age_seconds) or vector(0)",
            "s",
            red=60,
        ),
        number(
            "Sent quiet",
            "The share of decisions in the chosen time range that disturbed nobody.",
            'sum(increase(situate_decisions_total{action="quiet"}[$__range]))'
            " / sum(increase(situate_decisions_total[$__range]))",
            "percentunit",
        ),
        number(
            "Rejected",
            "Records in the chosen time range that could not be used.",
            "round(sum(increase(situate_rejects_total[$__range])))",
            "short",
            red=1,
        ),
    ]
    alarms = [
        number(
            "Alerts that nobody has",
            "Open episodes at the level of an alert that are not acknowledged.",
            'max(situate_open_episodes{action="alert", acknowledged="no"})',
            "short",
            red=1,
        ),
        number(
            "Longest wait for someone",
            "The age of the oldest of those.",
            'max(situate_unacknowledged_age_seconds{action="alert"})',
            "s",
            red=900,
        ),
        number(
            "Time in flood",
            "The share of the last 24 hours. The usual target is under 1%.",
            "max(situate_recent_flood_ratio)",
            "percentunit",
            red=0.01,
        ),
        number(
            "Failing destinations",
            "Destinations of messages whose last attempt failed. `situate destinations` says why.",
            "max(situate_failing_message_destinations)",
            "short",
            red=1,
        ),
        chart(
            "Alarms, episodes and messages",
            "Each point counts the 24 hours before it.",
            {
                "alarms": "max(situate_recent_alarms)",
                "episodes": "max(situate_recent_episodes)",
                "messages {{destination}}": _per_destination("24h"),
            },
            "short",
        ),
        chart(
            "In ten minutes",
            "An operator can manage about two. A flood starts at over ten alarms.",
            {
                "alarms": "max(increase(situate_alarms_total[10m]))",
                "messages {{destination}}": _per_destination("10m"),
                "in flood": "max(situate_flood)",
            },
            "short",
        ),
        chart(
            "Open episodes",
            "By action, and by whether someone has taken them on.",
            {
                "{{action}}, acknowledged: {{acknowledged}}": (
                    "max by (action, acknowledged) (situate_open_episodes)"
                )
            },
            "short",
        ),
        chart(
            "Time to acknowledge",
            "From an episode's start or last rise, over the acknowledgements of 24 hours.",
            {
                "{{of}}": "max by (of) (situate_recent_acknowledge_seconds)"
                ' or on () label_replace(vector(0), "of", "none acknowledged", "", "")'
            },
            "s",
        ),
    ]
    decisions = [
        chart(
            "Actions",
            "Decisions a second.",
            {"{{action}}": _rate("decisions_total", "action")},
            "ops",
        ),
        chart(
            "Actions by mode",
            "Decisions a second.",
            {"{{mode}}: {{action}}": _rate("decisions_total", "mode, action")},
            "ops",
        ),
        chart(
            "Revisions",
            "Incidents judged again, by cause.",
            {"{{cause}}": _rate("revisions_total", "cause")},
            "ops",
        ),
        chart(
            "Rejects",
            "Records that could not be used, by cause.",
            {"{{cause}}": _rate("rejects_total", "cause")},
            "ops",
        ),
    ]
    flow = [
        chart(
            "Delay",
            "From an incident's own time to its first decision. A wrong clock shows here too.",
            {f"p{n}": _quantile(n / 100, "decision_delay_seconds") for n in (50, 99)},
            "s",
        ),
        chart(
            "Consumer lag",
            "Kafka records that no worker has finished with.",
            {"{{topic}}": "max by (topic) (situate_consumer_lag_records)"},
            "short",
        ),
        chart(
            "Outbox backlog",
            "What a destination has yet to take, and open alerts that are no longer repeated.",
            {
                "{{destination}}": "max by (destination) (situate_outbox_backlog)",
                "{{destination}}, stuck": "max by (destination) (situate_stuck_pages)",
                "stale incidents": "max(situate_stale_incidents)",
            },
            "short",
        ),
        chart(
            "Failing duties",
            "Failed attempts at timers, refits and delivery. The log says why.",
            {"{{duty}}": _rate("duty_failures_total", "duty")},
            "ops",
        ),
    ]
    modes = [
        chart(
            "Scopes in each mode",
            "The whole site, and each scope that has a mode change of its own in force.",
            {"{{mode}}": "max by (mode) (situate_scopes)"},
            "short",
        ),
        chart(
            "Time in mode",
            "The longest that any scope has been in each mode other than the default.",
            {"{{mode}}": "max by (mode) (situate_mode_age_seconds)"},
            "s",
        ),
    ]
    rulings = [
        chart(
            "Rulings and shelvings",
            "Standing answers in force. Shelvings that never fall to zero are being renewed.",
            {"rulings": "max(situate_rulings)", "shelvings": "max(situate_shelvings)"},
            "short",
        ),
        chart(
            "Reasons",
            "Decisions a second. People decided those marked ruling or shelved.",
            {"{{reason}}": _rate("decision_reasons_total", "reason")},
            "ops",
        ),
    ]
    upsets = [
        number(
            "Upsets", "Those that began in the last day.", "max(situate_recent_upsets)", "short"
        ),
        number(
            "Recognised rightly",
            "Where Situate had named an upset, how often the later diagnosis agreed.",
            'max(situate_diagnoses{said="same"})'
            ' / (sum(max by (said) (situate_diagnoses{said!="none"})) > 0)',
            "percentunit",
        ),
        number(
            "Upsets' rebuild time",
            "The mean time to build one mode's prototypes from the diagnoses.",
            "sum(situate_upset_rebuild_seconds_sum)"
            " / (sum(situate_upset_rebuild_seconds_count) > 0)",
            "s",
        ),
        number(
            "Overdue defects",
            "Their alarms are loud again.",
            'max(situate_defects{state="overdue"})',
            "short",
            red=1,
        ),
    ]
    rows = {"Now": now, "Alarms and messages": alarms, "Decisions": decisions, "Flow": flow}
    rows |= {"Modes": modes, "Rulings": rulings, "Upsets and defects": upsets}
    return board("operations", "What is being decided, and whether it flows.", rows)


def prototypes() -> Dashboard:
    hits, misses = _rate("cache_hits_total"), _rate("cache_misses_total")
    cost = [
        chart(
            "Rebuild time",
            "The mean time to build a mode's prototypes from its cases, since each process began.",
            {
                "{{strategy}}: {{mode}}": "sum by (strategy, mode) (situate_rebuild_seconds_sum)"
                " / (sum by (strategy, mode) (situate_rebuild_seconds_count) > 0)"
            },
            "s",
        ),
        chart(
            "Time spent rebuilding",
            "The share of one core.",
            {"{{strategy}}": _rate("rebuild_seconds_sum", "strategy")},
            "percentunit",
        ),
        chart(
            "Cases read",
            "Cases read a second for rebuilds.",
            {"{{mode}}": _rate("rebuild_cases_total", "mode")},
            "ops",
        ),
        chart(
            "Refit time",
            "The mean time of a refit, since each process began. Judging goes on meanwhile.",
            {"refit": "sum(situate_refit_seconds_sum) / (sum(situate_refit_seconds_count) > 0)"},
            "s",
        ),
    ]
    cache = [
        chart(
            "Cache use",
            "Steady evictions mean that the memory budget is too small for the modes in use.",
            {"hits": hits, "misses": misses, "evictions": _rate("cache_evictions_total")},
            "ops",
        ),
        chart(
            "Cache size",
            "Memory that prototypes take in each process.",
            {"{{instance}}": "situate_cache_bytes"},
            "bytes",
        ),
        matrix(
            "Cases",
            "Standing cases. A mode with none that need attention sends nothing quiet.",
            "max by (mode, label) (situate_cases)",
            rows="mode",
            columns="label",
        ),
    ]
    rows = {"Rebuilds": cost, "Cache": cache}
    return board("prototypes", "What it costs to have a prototype for each mode.", rows)


def accuracy() -> Dashboard:
    answered = f"sum by (mode) ({_ANSWERS})"
    now = [
        number(
            "Accuracy",
            "Decisions whose label the engineer confirmed. They are no fair sample.",
            f"(sum({_RIGHT}) or vector(0)) / sum({_ANSWERS})",
            "percentunit",
        ),
        number("Answers", "Decisions that engineers labelled.", f"sum({_ANSWERS})", "short"),
        number(
            "Wrongly sent quiet",
            "Quiet decisions that an engineer said needed attention.",
            f"sum({_MISSED})",
            "short",
            red=1,
        ),
        number(
            "Miss budget",
            "The share of what needs attention that may go quiet.",
            "max(situate_miss_budget_ratio)",
            "percentunit",
        ),
    ]
    by_mode = [
        chart(
            "Accuracy by mode",
            "Decisions whose label the engineer confirmed.",
            {"{{mode}}": f"(sum by (mode) ({_RIGHT}) or 0 * {answered}) / {answered}"},
            "percentunit",
        ),
        chart(
            "Misses against the budget",
            "Of the answers that needed attention, the share that had gone quiet. People choose "
            "what they label; the console's estimate from spot checks has no such bias.",
            {
                "{{mode}}": f"{_MISSED} / sum by (mode) ({_NEEDED})",
                "budget": "max(situate_miss_budget_ratio)",
            },
            "percentunit",
        ),
        matrix(
            "Confusion",
            "The engineer's answer down, and the decision's label across.",
            f"sum by (predicted, actual) ({_ANSWERS})",
            rows="actual",
            columns="predicted",
        ),
        matrix(
            "What needed attention, and what it got",
            "The action taken on each incident that an engineer said needed attention.",
            _NEEDED,
            rows="mode",
            columns="action",
        ),
    ]
    rows = {"The last 30 days": now, "By mode, each point over 30 days": by_mode}
    return board("accuracy", "Decisions against the answers that engineers gave.", rows)


def render_all() -> dict[str, str]:
    """Each dashboard's JSON, by file name."""
    encoder = JSONEncoder(sort_keys=True, indent=2)
    return {
        f"{build.__name__}.json": encoder.encode(build()) + "\n"
        for build in (operations, prototypes, accuracy)
    }

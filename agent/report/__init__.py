"""The alarm report's measures, taken on the columns of a table of alarms."""

from typing import Any

Figures = dict[str, Any]
"""Part of the report, as its JSON has it."""

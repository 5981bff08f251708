"""Filter and sort by a column that holds a priority."""

from typing import Any

from sqlalchemy import ColumnElement, case, false, true

from agent.priorities import PRIORITIES, urgency
from agent.priority_choice import EVERY_LEVEL, Levels, PriorityChoice


def at_levels(column: ColumnElement[Any], levels: Levels) -> ColumnElement[bool]:
    if levels == EVERY_LEVEL:
        return true()
    named = column.in_([one for one in PRIORITIES if one in levels])
    return named | (column.is_(None) if None in levels else false())


def urgency_of(column: ColumnElement[Any]) -> ColumnElement[int]:
    return case({one: urgency(one) for one in PRIORITIES}, value=column, else_=urgency(None))


def chosen_order(column: ColumnElement[Any], choice: PriorityChoice) -> list[ColumnElement[Any]]:
    """Return what goes before a list's usual order."""
    return [urgency_of(column).desc()] if choice.urgent_first else []

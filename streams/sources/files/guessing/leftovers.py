"""Which of a log's columns are no evidence about an alarm at the moment it is raised."""

from collections.abc import Sequence

from streams.sources.files.formats.headings import plain_words
from streams.sources.files.guessing.moments import Moment
from streams.sources.files.guessing.profile import Column, variety

_FEW_ALARMS = 6
_AT_THE_EXPORT = "it shows how things stood at the export"


def no_evidence(columns: Sequence[Column], moments: Sequence[Moment]) -> dict[Column, str]:
    """Return those columns, each with its reason. The caller may still give one a role."""
    timed = {column for moment in moments for column in moment.columns}
    texts = [one for one in columns if one.is_prose and one not in timed]
    wordings = max((len(one.wordings.counts) for one in texts), default=0)
    reasons = {one: _reason(one, one in timed, wordings) for one in columns}
    return {column: reason for column, reason in reasons.items() if reason}


def last_states(columns: Sequence[Column], alarm: Sequence[Column]) -> dict[Column, str]:
    """Return the states in a log with ends, except one that says what sort each alarm is."""
    return {
        one: _AT_THE_EXPORT
        for one in columns
        if one.hinted("state", "active")
        and (len(one.counts) < 2 or variety([*alarm, one]) > variety(alarm))
    }


def _reason(column: Column, is_time: bool, wordings: int) -> str | None:
    always_there = column.filled >= 0.9
    if column.hinted("acknowledged"):
        return "an acknowledgement comes after the alarm"
    if column.hinted("later", "comment") and not (
        always_there and column.hinted("message", "comment")
    ):
        return "it is filled in after the alarm"
    if column.hinted("state") and "current" in plain_words(column.name):
        return _AT_THE_EXPORT
    if is_time or (column.hinted("time") and (column.is_number or not column.counts)):
        return "it is another time"
    # A list of alarms may be numbered in order too, but then it has a text for each number.
    numbered = column.counts_rows and len(column.counts) > wordings
    numbered = numbered and not column.hinted("tag", "asset", "measure")
    if column.is_random_id or numbered or (column.hinted("serial") and column.is_number):
        return "it only numbers the rows"
    # A tag repeats. A raise, its acknowledgement and its clear may share a serial number.
    is_id = column.hinted("code") and "code" not in column.name.casefold()
    is_new = max(column.counts.values(), default=0) <= 3 and not column.hinted("tag", "asset")
    if is_id and is_new and wordings and len(column.counts) >= max(_FEW_ALARMS, 3 * wordings):
        return "it has a new number for each alarm, so it is no tag"
    return None

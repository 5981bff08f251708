"""Rewords the file reader's advice, which names flags, for someone who has a form instead."""

import re

from agent.values import clean

_PHRASES = {
    r"pass --day-first or --month-first": "choose the date order",
    r"pass --decimal-comma or --decimal-point": "choose the decimal mark",
    r"pass --repeated-hour first or --repeated-hour second": "choose which repeated hour is meant",
    r"pass --timezone": "choose the time zone",
    r" \(--timezone\)": ": check the time zone",
    r"pass --last-state": "tick “Each row is one alarm”",
    r"pass --state-value VALUE=ongoing, .*": "choose what that state does",
    r"pass --default text=WORDS": "give a text for rows with none",
    r"pass --asset PATH": "give an asset for rows with none",
    r"pass --column time=DATE\+TIME": "add the date's column to the time",
    r"--column time=A\+B falls back on B": "add a second column to the time, to fall back on",
    r"pass --column '?state=.*": "choose the state's column and the tag's",
    r"^bad flag: ": "",
    r": --where kept": ": the choice of rows kept",
    r" \(--state-value\)": "",
    r"name its encoding, such as --encoding .*": "choose its encoding",
    r"choose one with --sheet": "name the sheet",
    r"choose some with --column fields=A\+B": "leave some out",
    r"; name them with --column ROLE=NAME| \(--column scope=NAME\)": "",
    r"(has no column for: [\w, ]*scope\..*?)\. (?:Perhaps|For \w+, pass).*": (
        r"\1. Call one column “scope”, or tick “These outages cover every asset”"
    ),
    r"\. (?:Perhaps: --|For \w+, pass --).*": "",
}


def for_the_form(message: str) -> str:
    for pattern, words in _PHRASES.items():
        message = re.sub(pattern, words, message)
    return clean(message)

"""Make other people's text harmless in any messaging service."""

import re

# Several services render Markdown or mentions even in what is sent as plain text, and they share
# no way of escaping. So each character that could act as markup becomes its full-width twin.
_MARKUP = re.compile(
    r"""[<>@*`~|\[\]\\]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore inside a tag's name is no markup.
    | \#(?!\d)
    | &(?=\#?\w+;)                # An HTML entity.
    | :(?=//)                     # A link.
    | =(?=\?)                     # An encoded word in a mail's subject.
    """,
    re.VERBOSE,
)
_TO_FULL_WIDTH = 0xFEE0
_JOINERS = "\u200c\u200d"  # These do not print, but some scripts are spelt with them.


def inert(text: str, most: int) -> str:
    r"""Return one line of at most `most` characters, with no markup, mention or link.

    >>> inert("FAN_2 tripped\r\nat pump #3", 80), inert("bearing vibration high", 12)
    ('FAN_2 tripped at pump #3', 'bearing v...')
    >>> inert("@all", 80) == "\N{FULLWIDTH COMMERCIAL AT}all"
    True
    """
    start = " ".join(text.split())[: 4 * most]
    line = " ".join("".join(c if c.isprintable() or c in _JOINERS else " " for c in start).split())
    if len(line) > most:
        line = f"{line[: most - 3].rstrip()}..."
    return _MARKUP.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), line)

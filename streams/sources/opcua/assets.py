"""From the name of an alarm's source on the server to an asset's path."""

import re
from collections.abc import Mapping
from functools import lru_cache

from agent import limits
from agent.values import as_scope

_PART = re.compile(r"\{([A-Za-z_]\w*)\}")


def asset_of(source: str, patterns: Mapping[str, str], otherwise: str) -> str:
    """Use the first pattern that fits. A source that fits none goes below `otherwise`.

    >>> patterns = {"U{unit}.{tag}": "plant1/unit{unit}/{tag}"}
    >>> asset_of("U2.Pump7.Motor", patterns, "dcs"), asset_of("Boiler", patterns, "dcs")
    ('plant1/unit2/Pump7.Motor', 'dcs/Boiler')
    """
    path = f"{otherwise}/{source}"
    for pattern, asset in patterns.items():
        if found := _compiled(pattern).fullmatch(source[: limits.PATH_CHARACTERS]):
            path = asset.format_map(found.groupdict())
            break
    return as_scope(path[: limits.PATH_CHARACTERS]) or otherwise


def check_patterns(patterns: dict[str, str]) -> dict[str, str]:
    for pattern, asset in patterns.items():
        given = _PART.findall(pattern)
        if re.search("[{}]", _PART.sub("", pattern) + _PART.sub("", asset)):
            raise ValueError(f"{pattern!r}: braces must hold one word, such as {{unit}}")
        if len(set(given)) < len(given) or len(given) > 4:
            raise ValueError(f"{pattern!r} may have up to four parts in braces, each named once")
        if unknown := set(_PART.findall(asset)).difference(given):
            raise ValueError(f"{asset!r} uses {{{min(unknown)}}}, which {pattern!r} does not give")
        if not as_scope(asset):
            raise ValueError(f"the asset for {pattern!r} is empty")
    return patterns


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = _PART.split(pattern)
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = [f"(?P<{name}>.+?)" for name in pieces[1::2]]
    return re.compile("".join(pieces), re.DOTALL)

"""The report's upsets, from the episodes of its replay."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from agent.canonical import show_time
from agent.episodes.episode import Episode
from agent.messages.replay import Replay
from agent.naming import name_parts
from agent.report import Figures
from agent.report.periods import microseconds
from agent.upsets.facts import name_below
from agent.upsets.finding import LONGEST, Group, unit_of, upset_id
from agent.upsets.recurring import companions, families

_SHOWN = 10


class UpsetFigures:
    def __init__(self, replay: Replay, alarms: pl.DataFrame, depth: int | None) -> None:
        self._episodes, self._depth, self._total = replay.tracker.episodes, depth, alarms.height
        self._named = {one.kind: one for one in self._episodes.values()}
        distinct = {id(group): group for group in replay.groups.values() if group.counts}
        self._groups = sorted(distinct.values(), key=lambda group: (group.since, group.unit))
        units = {asset: unit_of(asset, depth) for asset in alarms["asset"].unique()}
        by_unit = alarms.group_by(unit=pl.col("asset").replace(units)).agg("time")
        self._times: dict[str, list[int]] = dict(by_unit.iter_rows()) if self._groups else {}

    def figures(self) -> Figures:
        names = [frozenset(self._name(g.unit, kind) for kind in g.kinds) for g in self._groups]
        recurring = [[self._groups[n] for n in own] for own in families(names)[:_SHOWN]]
        starts = sorted(
            (e.since, unit_of(e.asset, self._depth), e.kind) for e in self._episodes.values()
        )
        return self._size(self._groups) | {
            "recurring": list(map(self._family, recurring)),
            "together": [
                {"kinds": list(map(self._kind, kinds)), "count": count}
                for kinds, count in companions(starts)[:_SHOWN]
            ],
        }

    def of_flood(self, flood: Figures) -> Figures | None:
        """Return the largest upset of a flood, with the order in which its first alarms came."""
        start, end = (datetime.fromisoformat(flood[name]) for name in ("start", "end"))
        first, last = (
            bisect_left(self._groups, t, key=lambda g: g.since) for t in (start - LONGEST, end)
        )
        own = (one for one in self._groups[first:last] if one.starts[-1].time >= start)
        if not (group := max(own, key=lambda one: len(one.kinds), default=None)):
            return None
        onsets = {one.kind: one.time for one in reversed(group.starts)}
        sequence = sorted(onsets.items(), key=lambda one: (one[1], one[0] not in group.first))[
            :_SHOWN
        ]
        return self._shown(group) | {
            "sequence": [
                self._kind(kind) | {"seconds": (time - group.since).total_seconds()}
                for kind, time in sequence
            ]
        }

    def _family(self, groups: Sequence[Group]) -> Figures:
        firsts = [(self._name(one.unit, kind), kind) for one in groups for kind in one.first]
        usual, kinds = Counter(name for name, _ in firsts).most_common(2), dict(firsts)
        return self._size(groups) | {
            "units": dict(Counter(one.unit for one in groups).most_common()),
            "first": [self._kind(kinds[name]) | {"count": count} for name, count in usual],
            "latest": self._shown(groups[-1]),
        }

    def _size(self, groups: Sequence[Group]) -> Figures:
        alarms = sum(map(self._alarms, groups))
        return {"count": len(groups), "alarms": alarms, "share": alarms / max(self._total, 1)}

    def _alarms(self, group: Group) -> int:
        times, start, end = self._times[group.unit], *map(microseconds, (group.since, group.closes))
        return bisect_left(times, end + 1) - bisect_left(times, start)

    def _shown(self, group: Group) -> Figures:
        about = {"unit": group.unit, "since": show_time(group.since), "kinds": len(group.kinds)}
        return {"upset": upset_id(group.unit, group.since), **about}

    def _kind(self, kind: str) -> Figures:
        return {"kind": kind, **name_parts(self._named[kind])}

    def _name(self, unit: str, kind: str) -> str:
        one: Episode = self._named[kind]
        return name_below(unit, one.asset, one.key, one.text)

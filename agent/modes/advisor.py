"""Notice a scope whose reports look like another mode than the declared one.

For each scope and each other mode, evidence builds up report by report and never falls below
zero: Page's cumulative sum. The advisor only ever speaks. It changes no mode.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from agent.amounts import duration
from agent.modes.resemblance import Resemblance
from agent.scopes import covering
from agent.words import split_words

ENOUGH_EVIDENCE = 10.0
_MOST_FROM_ONE_REPORT = 2.0
# Without a ceiling, a long disagreement would take as long again to be forgotten.
_MOST_EVIDENCE = 2 * ENOUGH_EVIDENCE


@dataclass(frozen=True)
class Declared:
    """The mode in force for an asset, and the change that set it unless it is the default."""

    mode: str
    scope: str = ""
    change: str | None = None
    time: datetime | None = None


@dataclass(frozen=True)
class Sighting:
    """A report, with what was declared for its asset at its own time and what is declared now."""

    time: datetime
    asset: str
    text: str
    then: Declared
    now: Declared


@dataclass(frozen=True)
class Advice:
    """A finding that a scope's last `incidents` reports, from `since` on, look like `likely`."""

    scope: str
    declared: str
    likely: str
    change: str | None
    declared_at: datetime | None
    since: datetime
    incidents: int
    evidence: float
    words: tuple[str, ...]
    message: str


def find_disagreements(
    resemblance: Resemblance, sightings: Sequence[Sighting], now: datetime, patience: timedelta
) -> list[Advice]:
    """Return advice for the deepest scopes that disagree. Give the sightings oldest first."""
    found = [
        advice
        for scope, reports in sorted(_by_scope(sightings).items())
        if (advice := _advise(resemblance, scope, reports, now, patience))
    ]
    above = {scope for advice in found for scope in covering(advice.scope)[1:]}
    return [advice for advice in found if advice.scope not in above]


def _by_scope(sightings: Sequence[Sighting]) -> dict[str, list[Sighting]]:
    """Return each scope's distinct reports since its present mode began, oldest first."""
    scopes: dict[str, list[Sighting]] = defaultdict(list)
    changed: set[str] = set()
    seen: set[tuple[str, ...]] = set()
    for sighting in reversed(sightings):
        if sighting.then != sighting.now:
            changed.add(max(sighting.then.scope, sighting.now.scope, key=len))
            continue
        # One faulty machine is not a mode, so watch a single asset only if it has its own change.
        top = sighting.now.scope
        watched = {top, *(each for each in covering(sighting.asset)[1:] if len(each) > len(top))}
        # An alarm that chatters counts once, at its latest, whatever reading it shows.
        key = (sighting.asset, *(word for word in split_words(sighting.text) if not word.isdigit()))
        if key not in seen and changed.isdisjoint({*watched, sighting.asset}):
            seen.add(key)
            for scope in watched:
                scopes[scope].append(sighting)
    return {scope: reports[::-1] for scope, reports in scopes.items()}


def _advise(
    resemblance: Resemblance,
    scope: str,
    reports: Sequence[Sighting],
    now: datetime,
    patience: timedelta,
) -> Advice | None:
    declared = reports[-1].now
    others = [mode for mode in resemblance.modes if mode != declared.mode]
    if declared.mode not in resemblance.modes or not others:
        return None
    scores = [resemblance.of_text(report.text) for report in reports]
    sums = {mode: _accumulate(s[mode] - s[declared.mode] for s in scores) for mode in others}
    convincing = [
        mode
        for mode, (evidence, first) in sums.items()
        if evidence >= ENOUGH_EVIDENCE and reports[-1].time - reports[first].time >= patience
    ]
    if not convincing:
        return None
    # Several modes may beat the declared one. They are compared on the stretch that all share.
    shared = scores[max(sums[mode][1] for mode in convincing) :]
    likely = max(convincing, key=lambda mode: sum(score[mode] for score in shared))
    evidence, first = sums[likely]
    return Advice(
        scope=scope,
        declared=declared.mode,
        likely=likely,
        change=declared.change,
        declared_at=declared.time,
        since=reports[first].time,
        incidents=len(reports) - first,
        evidence=evidence,
        words=_telling_words(resemblance, reports[first:], likely, declared.mode),
        message=_message(scope, likely, declared, now - reports[first].time, now),
    )


def _accumulate(steps: Iterable[float]) -> tuple[float, int]:
    """Return the evidence after the last step, and the step since which it has been above zero.

    >>> _accumulate([1, -2, 1.5, 9, -1])
    (2.5, 2)
    """
    evidence, first = 0.0, 0
    for number, step in enumerate(steps):
        evidence += max(-_MOST_FROM_ONE_REPORT, min(step, _MOST_FROM_ONE_REPORT))
        evidence = min(evidence, _MOST_EVIDENCE)
        if evidence <= 0:
            evidence, first = 0.0, number + 1
    return evidence, first


def _telling_words(
    resemblance: Resemblance, reports: Sequence[Sighting], likely: str, declared: str
) -> tuple[str, ...]:
    counts = Counter(word for report in reports for word in set(split_words(report.text)))
    push = {
        word: count * (score[likely] - score[declared])
        for word, count in sorted(counts.items())
        if (score := resemblance.of_word(word)) and score[likely] > score[declared]
    }
    return tuple(sorted(push, key=lambda word: -push[word])[:5])


def _message(scope: str, likely: str, declared: Declared, lasted: timedelta, now: datetime) -> str:
    standing = (
        f"{declared.mode} was set {duration(now - declared.time)} ago"
        if declared.time
        else f"no mode is set, so it is judged as {declared.mode}"
    )
    return (
        f"{scope or 'The whole site'} has looked like {likely} for {duration(lasted)}; {standing}."
    )

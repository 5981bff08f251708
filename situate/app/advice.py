from datetime import datetime, timedelta

from agent.modes.advisor import Advice, Declared, Sighting, find_disagreements
from agent.modes.resemblance import Resemblance
from agent.modes.timeline import Timeline
from store.queries.browsing import recent_reports
from streams.processing.processor import Processor


def advise(processor: Processor, hours: float, at: datetime | None = None) -> list[Advice]:
    """Return the scopes that have looked like another mode for `hours`, as of `at` or now."""
    now = at or processor.now()
    # Batches wait during a view, so only take copies there.
    with processor.view() as view:
        if view.model is None or len(modes := view.model.modes()) < 2:
            return []
        vocabularies = {mode: view.model.vocabulary(mode) for mode in modes}
        cases = {mode: each.cases for mode, each in vocabularies.items()}
        words = {mode: each.uses() for mode, each in vocabularies.items()}
    with processor.store.read() as connection:
        reports = recent_reports(connection, now)
    present = {asset: _declared(view.timeline, asset, now) for asset in {r[1] for r in reports}}
    sightings = [
        Sighting(time, asset, text, _declared(view.timeline, asset, time), present[asset])
        for time, asset, text in reports
    ]
    return find_disagreements(Resemblance(words, cases), sightings, now, timedelta(hours=hours))


def _declared(timeline: Timeline, asset: str, time: datetime) -> Declared:
    if (span := timeline.in_force(asset, time)) is None:
        return Declared(timeline.default_mode)
    return Declared(span.change.mode, span.change.scope, span.change.id, span.change.time)

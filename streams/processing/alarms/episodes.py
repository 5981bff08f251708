"""Keep episodes and news up with a batch's decisions and clears, in the same transaction."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from agent.alarms.episodes import Judged, rank_of
from agent.alarms.paging import is_live, may_change_a_page
from agent.alarms.tracking import Cleared, in_order
from agent.decisions import Decision
from store.journal.episodes import Loaded, clear_times, incident_states
from streams.processing.batch import DAWN, Batch


class Episodes:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._made, self._cleared = len(batch.outcome.made), len(batch.outcome.cleared)

    def keep_up(self) -> None:
        """Take what the batch has done since the last call, and then let the clock act."""
        batch, outcome = self._batch, self._batch.outcome
        made = list(filter(may_change_a_page, outcome.made[self._made :]))
        cleared = outcome.cleared[self._cleared :]
        self._made, self._cleared = len(outcome.made), len(outcome.cleared)
        if made or cleared:
            self._take(made, cleared)
        if batch.is_shared:
            return  # Episodes that are due may be another batch's, so the timers see to them.
        while (due := Loaded(batch.connection, batch.repeat_window)).load_due(batch.clock):
            self._advance(due)
            # One that is not due after all, as the window has grown, must get its new time.
            batch.news += due.save(all_changed=True)

    def _take(self, made: Sequence[Decision], cleared: Sequence[str]) -> None:
        batch = self._batch
        loaded = Loaded(batch.connection, batch.repeat_window)
        loaded.load({d.kind for d in made}, {*cleared, *(d.incident for d in made if d.revision)})
        tracker = loaded.tracker
        ids = {*tracker.members, *(one.incident for one in made if one.ongoing)}
        times = clear_times(batch.connection, ids)
        clears = {id: time for id, time in times.items() if time <= batch.clock}
        steps = (Cleared(time, id) for id, time in clears.items())
        for step in in_order(self._judged(made, clears), steps):
            if isinstance(step, Cleared):
                tracker.clear(step)
            else:
                end = clears.get(step.incident)
                tracker.judge(step, is_open=step.ongoing and (end is None or end > step.time))
        self._advance(loaded)
        batch.news += loaded.save()

    def _judged(self, made: Sequence[Decision], clears: Mapping[str, datetime]) -> list[Judged]:
        batch, judged = self._batch, []
        revised = {one.incident for one in made if one.revision}
        states = incident_states(batch.connection, revised, batch.live, batch.now)
        times: dict[str, datetime] = {}
        for one in made:
            id = one.incident
            # A source's clock may be ahead, and a revision in hindsight must stay the later one.
            time = times[id] = max(min(one.time, batch.now), times.get(id, DAWN))
            rank = rank_of(one.action, one.number in batch.never_quiet)
            own = (time, one.number, id, one.kind, one.asset, one.text, one.mode, rank, one.ongoing)
            if not one.revision:
                judged.append(Judged(*own, batch.live, (), one.key, one.priority))
                continue
            state = states[id]._replace(open=one.ongoing and id not in clears)
            live = is_live(one, state, batch.live, batch.now)
            earlier = tuple(state.actions[: one.revision])
            judged.append(Judged(*own, live, earlier, one.key, one.priority))
        return judged

    def _advance(self, loaded: Loaded) -> None:
        for number in list(loaded.tracker.episodes):
            loaded.tracker.advance(number, self._batch.clock)

"""Keep episodes and news up with a batch's decisions and clears, in the same transaction."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from agent.coverage import Coverage, Sighting, sighting
from agent.decisions import Decision
from agent.episodes.episode import Judged, rank_of
from agent.episodes.tracking import Cleared, Tracker, in_order
from agent.messages.pages import is_live, may_change_a_page
from agent.policy import Policy
from agent.rulings.applying import worse_than
from store.episodes.tracking import Loaded, clear_times, incident_states
from store.journal.decisions import revisions_of
from streams.processing.batch import DAWN, Batch


class Episodes:
    def __init__(self, batch: Batch, policy: Policy) -> None:
        self._batch, self._policy = batch, policy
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

    def confirm(self, standing: Sequence[Decision]) -> None:
        """Take these latest decisions on open, loud incidents as if they had just been made."""
        batch = self._batch
        loaded = Loaded(batch.connection, batch.repeat_window)
        loaded.load({one.kind for one in standing}, {one.incident for one in standing})
        loaded.load_numbered({one.number for one in standing})  # It may have begun one before.
        beyond = self._beyond_their_answers(standing)
        for one in standing:
            step = self._step(one, batch.now, beyond, live=True)
            loaded.tracker.confirm(step._replace(dated=min(one.time, batch.now)))
        batch.news += loaded.save()

    def _take(self, made: Sequence[Decision], cleared: Sequence[str]) -> None:
        batch = self._batch
        loaded = Loaded(batch.connection, batch.repeat_window)
        loaded.load({d.kind for d in made}, {*cleared, *(d.incident for d in made if d.revision)})
        tracker = loaded.tracker
        ids = {*tracker.members, *(one.incident for one in made if one.ongoing)}
        times = clear_times(batch.connection, ids)
        clears = {id: time for id, time in times.items() if time <= batch.clock}
        judged = self._judged(made, clears, self._worse_than_acknowledged(tracker, made))
        for step in in_order(judged, (Cleared(time, id) for id, time in clears.items())):
            if isinstance(step, Cleared):
                tracker.clear(step)
            else:
                end = clears.get(step.incident)
                tracker.judge(step, is_open=step.ongoing and (end is None or end > step.time))
        self._advance(loaded)
        batch.news += loaded.save()

    def _judged(
        self, made: Sequence[Decision], clears: Mapping[str, datetime], worse: Mapping[str, str]
    ) -> list[Judged]:
        batch, judged = self._batch, []
        revised = {one.incident for one in made if one.revision}
        states = incident_states(batch.connection, revised, batch.live, batch.now)
        beyond = self._beyond_their_answers(made)
        times: dict[str, datetime] = {}
        for one in made:
            id = one.incident
            # A source's clock may be ahead, and a revision in hindsight must stay the later one.
            time = times[id] = max(min(one.time, batch.now), times.get(id, DAWN))
            step = self._step(one, time, beyond, live=batch.live)
            if one.revision:
                state = states[id]._replace(open=one.ongoing and id not in clears)
                live = is_live(one, state, batch.live, batch.now)
                step = step._replace(live=live, earlier=tuple(state.actions[: one.revision]))
            judged.append(step._replace(worse=worse[id]) if id in worse else step)
        return judged

    def _step(
        self, one: Decision, time: datetime, beyond: Mapping[int, str], *, live: bool
    ) -> Judged:
        rulebook = self._batch.rulebook
        rank = rank_of(one.action, one.number in self._batch.never_quiet)
        return Judged(
            *(time, one.number, one.incident, one.kind, one.asset, one.text, one.mode, rank),
            *(one.ongoing, live, (), one.key, one.priority),
            unanswered=beyond.get(one.number, ""),
            heard=self._batch.now,
            repaired=rulebook.repaired_before(one.kind, one.time) if rulebook.defects else None,
        )

    def _beyond_their_answers(self, decisions: Sequence[Decision]) -> dict[int, str]:
        """Say, by its number, why each decision is loud although its kind has an answer."""
        rulebook, found = self._batch.rulebook, {}
        answered = [
            (one, answers[0])
            for one in decisions
            if one.kind in rulebook and one.action != "quiet" and not one.ruling
            if (answers := rulebook.in_force(one.kind, one.mode, one.time))
        ]
        alarms = self._sightings({one.incident for one, _ in answered})
        for one, answer in answered:
            why = ""
            if answer.covers and one.reason == "novel":
                why = worse_than(answer, alarms[one.incident]) if one.incident in alarms else ""
                if not why and answer.label:
                    why = "it stands far longer or comes far more often than it used to"
            found[one.number] = f"more than its {answer.noun} covers" + f", as {why}" * bool(why)
        return found

    def _worse_than_acknowledged(
        self, tracker: Tracker, made: Sequence[Decision]
    ) -> dict[str, str]:
        """Say, for each incident of an acknowledged episode, what is worse about it."""
        held = [tracker.episodes[number] for number in tracker.latest.values()]
        covers = {one.kind: Coverage.model_validate_json(one.covers) for one in held if one.covers}
        own = {one.incident: covers[one.kind] for one in made if one.kind in covers}
        return {id: own[id].worse(one) for id, one in self._sightings(own).items()}

    def _sightings(self, ids: Collection[str]) -> dict[str, Sighting]:
        if not ids:
            return {}
        stored, values = revisions_of(self._batch.connection, ids), self._policy.priority_values
        first = ((id, own[0].incident) for id, own in stored.items())
        return {id: sighting(one.text, one.fields, one.key, values) for id, one in first}

    def _advance(self, loaded: Loaded) -> None:
        for number in list(loaded.tracker.episodes):
            loaded.tracker.advance(number, self._batch.clock)

"""An episode is one spell of one kind of alarm. These rules say how it goes, and what is news."""

from datetime import datetime, timedelta
from enum import IntEnum
from typing import Literal, NamedTuple

from agent.canonical import digest
from agent.decisions import Action
from agent.priorities import Priority, higher, urgency

REPEAT_WINDOW = timedelta(minutes=15)
DAY = timedelta(hours=24)
_LONG_PAUSE = timedelta(hours=2)

Sort = Literal["start", "rise", "stuck", "unexpected", "uncovered", "upset"]
"""An episode starts; it rises; it is back and has stayed; an untold incident has turned loud; a
raise is more than its ruling or its acknowledgement covers; its upset is large, or recognised."""
BACK_AFTER_REPAIR = "back after repair"


class Rank(IntEnum):
    """How bad something is. What meets a `never_quiet` rule counts as an alert, and as worse."""

    QUIET = 0
    REVIEW = 1
    ALERT = 2
    NEVER_QUIET = 3

    @property
    def action(self) -> Action:
        return ("quiet", "review", "alert", "alert")[self]


_RANKS = {"quiet": Rank.QUIET, "review": Rank.REVIEW, "alert": Rank.ALERT}


def rank_of(action: Action, never_quiet: bool = False) -> Rank:
    return Rank.NEVER_QUIET if never_quiet and action != "quiet" else _RANKS[action]


class Judged(NamedTuple):
    """What episodes need to know of a decision."""

    time: datetime
    number: int  # The decision's number. An episode takes that of the decision that starts it.
    incident: str
    kind: str
    asset: str
    text: str
    mode: str
    rank: Rank
    ongoing: bool
    live: bool = True  # Imported history makes episodes, but no news.
    earlier: tuple[Action, ...] = ()  # The actions of the incident's earlier revisions.
    key: str | None = None
    priority: Priority | None = None
    dated: datetime | None = None  # Its own time, if it is only now known to be of the present.
    unanswered: str = ""  # Why it is loud although someone has answered for its kind.
    worse: str = ""  # What is worse about it than its kind's acknowledgement covers.
    heard: datetime | None = None  # When it arrived, which its own time may be far from.
    repaired: datetime | None = None  # When its kind was repaired, if that was lately.


class Taken(NamedTuple):
    """Who has taken an episode on, and when."""

    by: str | None
    time: datetime


class Episode(NamedTuple):
    number: int
    kind: str
    asset: str
    text: str  # This, `incident` and `mode` are those of the latest loud decision.
    incident: str
    mode: str
    since: datetime
    last_raised: datetime
    last_loud: datetime  # The last time that anything of it began or ceased to be loud.
    rank: Rank = Rank.QUIET  # The worst that it has been.
    told: Rank = Rank.QUIET  # The worst that has been news. Imported history stays at QUIET.
    raises: int = 0
    open: int = 0  # How many of its incidents are open and loud.
    has_cleared: bool = False  # Whether it has cleared since it started or last stuck.
    expected: bool = False  # Whether its last loud incident turned quiet, and did not just clear.
    back_since: datetime | None = None
    one_off_alert: datetime | None = None  # The time of its latest alert that has no clear to come.
    risen: datetime | None = None
    ended: datetime | None = None
    acknowledged_at: datetime | None = None  # It may have lapsed; ask `acknowledgement`.
    acknowledged_by: str | None = None
    key: str | None = None
    priority: Priority | None = None  # The highest of its raises.
    covers: str | None = None  # The `Coverage` of its acknowledgement, as JSON.
    worse: str | None = None  # Why an answer does not cover it, for people to read.
    one_off: bool = False  # Whether its latest raise has no clear to come.

    @property
    def action(self) -> Action:
        return self.rank.action

    @property
    def gravity(self) -> tuple[bool, Rank, int]:
        """It is greater for a worse episode."""
        return self.is_danger, self.rank, urgency(self.priority)

    @property
    def is_open(self) -> bool:
        """Whether an incident of it is still open and loud."""
        return self.open > 0

    @property
    def never_quiet(self) -> bool:
        return self.rank == Rank.NEVER_QUIET

    @property
    def is_danger(self) -> bool:
        """Whether it must never be swept up with others."""
        return self.never_quiet or self.priority == "urgent"

    @property
    def taken(self) -> Taken | None:
        """Who took it on, even if that has lapsed."""
        return Taken(self.acknowledged_by, self.acknowledged_at) if self.acknowledged_at else None

    @property
    def seen(self) -> str:
        """The state that an `ack` may name. Repeats leave it as it is."""
        state = [self.number, int(self.rank), str(self.acknowledged_at), self.acknowledged_by]
        return digest([*state, str(self.risen)])[:16]


class News(NamedTuple):
    time: datetime
    sort: Sort
    episode: int
    kind: str
    incident: str
    rank: Rank
    number: int = 0  # Its place in the store's news, from 1.


def joins(episode: Episode, judged: Judged, window: timedelta) -> bool:
    """Return whether a loud decision belongs to this episode, and starts no new one."""
    if episode.open:  # After a day with no raise, a clear was probably lost.
        if episode.told and not judged.live:
            return True  # History must not end what people are being reminded of.
        return bool(judged.earlier) or judged.time - episode.last_raised <= DAY
    is_over = judged.live and (judged.heard or judged.time) - episode.last_loud >= window
    if is_over and not judged.earlier and judged.time <= episode.last_raised:
        return False  # Its source's clock may have stopped, and people think that this is over.
    if episode.ended and episode.since - judged.time > window:
        return False
    return judged.time - episode.last_loud < window


def raised(
    episode: Episode | None, judged: Judged, *, opens: bool, was_told: bool = False
) -> tuple[Episode, News | None]:
    """Add a loud decision to an episode, or start one with it.

    `opens` says that the incident is now open and loud, and was not before. `was_told` says that
    people have heard of this very incident.
    """
    time, number, incident, kind, asset, text, mode, rank, ongoing, live, earlier = judged[:11]
    since = judged.dated or time
    old = episode or Episode(number, kind, asset, text, incident, mode, since, time, time)
    is_new = not earlier or episode is None or all(action == "quiet" for action in earlier)
    priority = higher(old.priority, judged.priority)
    more_urgent = priority != old.priority and urgency(priority) > urgency(old.priority)
    worse = _beyond_the_acknowledgement(old, judged) if old.acknowledged_at and is_new else None
    if judged.unanswered and not worse and (old.expected or not old.worse):
        worse = judged.unanswered
    rises = rank > old.rank or more_urgent or worse
    sort: Sort | None = None
    if live and (rank > old.told or more_urgent):
        sort = "rise" if old.told else "unexpected" if earlier[-1:] == ("quiet",) else "start"
    elif live and opens and earlier and earlier[-1] == "quiet" and not was_told:
        sort = "unexpected"
    elif live and worse:
        sort = "uncovered"
    # A new raise is back even if the last one cleared unseen, while it was quiet.
    is_back = opens and not old.open and episode and (old.has_cleared or not (earlier or sort))
    heard = max(time, judged.heard) if live and judged.heard else time
    # Every field is given in order, since `_replace` would be much of the cost of a decision.
    new = Episode(
        *(old.number, kind, asset, text, incident, mode, old.since),
        max(old.last_raised, time) if is_new else old.last_raised,
        max(old.last_loud, time),
        max(old.rank, rank),
        max(old.told, rank) if live else old.told,
        old.raises + is_new,
        old.open + opens,
        old.has_cleared or not (opens or old.open),
        False,
        time if is_back else old.back_since,
        heard if rank >= Rank.ALERT and not ongoing else old.one_off_alert,
        time if rises and episode else old.risen,
        None,
        None if rises else old.acknowledged_at,
        None if rises else old.acknowledged_by,
        judged.key,
        priority,
        None if rises else old.covers,
        worse or (None if old.expected else old.worse),
        not ongoing,
    )
    return new, News(time, sort, new.number, kind, incident, rank) if sort else None


def _beyond_the_acknowledgement(episode: Episode, judged: Judged) -> str | None:
    if not judged.live and judged.time <= episode.last_raised:
        return None
    if judged.worse:
        return f"more than was acknowledged, as {judged.worse}"
    # Some sources raise a standing alarm again at intervals, and that is nothing new.
    usual = (episode.last_raised - episode.since) / max(episode.raises - 1, 1)
    usual = min(usual, DAY) if episode.raises > 1 else timedelta(0)
    if episode.open and judged.time - episode.last_raised > max(_LONG_PAUSE, 2 * usual):
        return "raised anew since it was acknowledged"
    return None


def lowered(episode: Episode, time: datetime, *, cleared: bool) -> Episode:
    """One of its open incidents has cleared, or else has turned quiet."""
    last_loud = max(episode.last_loud, time)
    if episode.open > 1:
        return episode._replace(open=episode.open - 1, last_loud=last_loud)
    return episode._replace(
        open=0,
        last_loud=last_loud,
        back_since=None,
        has_cleared=episode.has_cleared or cleared,
        expected=not cleared and episode.one_off_alert is None,
    )


def excused(episode: Episode, incident: str) -> Episode:
    """An incident that is over has turned out to be quiet. That settles an episode of it alone."""
    if episode.open or (episode.raises, episode.incident) != (1, incident):
        return episode
    return episode._replace(expected=True, one_off_alert=None)


def due_at(episode: Episode, window: timedelta) -> datetime | None:
    """Return when time alone will next change the episode."""
    start = episode.back_since if episode.open else episode.last_loud
    return None if episode.ended or start is None else start + window


def advanced(episode: Episode, now: datetime, window: timedelta) -> tuple[Episode, News | None]:
    """Let time pass, in which an episode may end, or turn out to have stuck."""
    if (due := due_at(episode, window)) is None or due > now:
        return episode, None
    if not episode.open:
        return episode._replace(ended=due), None
    news = News(due, "stuck", episode.number, episode.kind, episode.incident, episode.told)
    return episode._replace(back_since=None, has_cleared=False), news if episode.told else None


def acknowledged(episode: Episode, time: datetime, by: str | None, covers: str | None) -> Episode:
    """Take an episode on, or with no `covers` give it back.

    What is dated before the last change does nothing.
    """
    if time < max(filter(None, (episode.since, episode.risen, episode.acknowledged_at))):
        return episode
    if covers is None:
        return episode._replace(acknowledged_at=None, acknowledged_by=None, covers=None)
    return episode._replace(acknowledged_at=time, acknowledged_by=by, covers=covers)


def set_back(episode: Episode, now: datetime) -> Episode:
    """The clock has been set back, so what seemed to be later than `now` has only just happened."""
    times = ("since", "last_raised", "last_loud", "back_since", "one_off_alert", "risen")
    later = [name for name in (*times, "acknowledged_at") if (getattr(episode, name) or now) > now]
    return episode._replace(**dict.fromkeys(later, now))  # type: ignore[arg-type]


def acknowledgement(episode: Episode, now: datetime) -> Taken | None:
    """Return who has the episode. That lapses when it ends or rises, and after 24 hours."""
    taken = episode.taken
    return taken if taken and not episode.ended and now - taken.time < DAY else None


def is_outstanding(episode: Episode, now: datetime, last_told: datetime | None = None) -> bool:
    """Return whether the episode still needs someone. `last_told` is when it was last sent."""
    taken = episode.acknowledged_at
    if episode.expected or (taken and (episode.ended or now - taken < DAY)):
        return False
    if episode.one_off_alert and now - episode.one_off_alert < DAY:
        return True
    if episode.ended:
        return False
    return episode.is_open or last_told is None or episode.last_raised > last_told

"""The result of a committed batch, and the observer that is told of it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent.decisions import Decision
from agent.model.prototypes import CacheObserver
from agent.modes.outlook import Outlook
from agent.plain import Flat, Hidden, IfAny, shown_as
from store.episodes.reading import ShownEpisode
from store.queries.review import Answered
from streams.records import RejectCause

Status = Literal["taken", "repeat", "conflict", "refused"]


class Reject(NamedTuple):
    number: Hidden[int]
    source: str
    position: int
    cause: RejectCause
    message: str
    new: Hidden[bool]
    """False if the same record from the same place was rejected before."""


class Notice(NamedTuple):
    """Something about a record that was taken, which its sender may not expect."""

    source: str
    position: int
    message: str


class Result(NamedTuple):
    """What came of an event that has `seen` or `submission`, and the state before and after it."""

    position: int
    status: Status
    before: str
    seen: str
    shown: Hidden[Answered | Outlook | ShownEpisode | None]

    @shown_as("about")
    def of_label_or_mode(self) -> Flat[Answered | Outlook | None]:
        return None if isinstance(self.shown, ShownEpisode) else self.shown

    @shown_as("episode")
    def of_ack(self) -> IfAny[ShownEpisode | None]:
        return self.shown if isinstance(self.shown, ShownEpisode) else None


@dataclass
class Outcome:
    decisions: list[Decision] = field(default_factory=list)
    """The decisions to reply with, in order: new ones, and the latest of each repeated incident."""
    made: list[Decision] = field(default_factory=list)
    """Only the decisions that this batch made."""
    answers: dict[int, list[Decision]] = field(default_factory=dict)
    """For each incident, by its index among the records, its own part of `decisions`."""
    rejects: list[Reject] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)
    defects: list[int] = field(default_factory=list)
    """The places in the ledger of the defects that were opened, changed or closed."""
    labelled: list[str] = field(default_factory=list)
    """The ids of the cases that labels became."""
    put_off: set[int] = field(default_factory=set)
    """The numbers of incidents that were too many to judge again in the batch's own transaction."""
    last_decision: int = 0
    """How many decisions the store had once the batch was committed."""
    cases_added: int = 0
    cases_repeated: int = 0
    cases_retracted: int = 0
    alarms_retracted: int = 0
    alarms_kept: int = 0
    """How many alarms of a retracted import still count, because something else gave them too."""
    alarms_restored: int = 0
    changes_retracted: int = 0
    windows_opened: int = 0
    """How many mode changes the mode rules made."""


class Observer(CacheObserver):
    """Hears what a processor does, on the thread that does it."""

    def committed(self, outcome: Outcome) -> None:
        """Handle the outcome of a batch that has just been committed."""

    def timed(self, seconds: float, exclusive_seconds: float) -> None:
        """Handle how long a batch's transaction took, and how long it had the store to itself."""

    def of_upsets(self) -> CacheObserver:
        """Return what is to hear of the prototypes of diagnoses."""
        return CacheObserver()

    def refitted(self, seconds: float) -> None:
        """Handle a fit that has just been computed."""

"""Opens an uploaded log: the remembered mapping, the user's corrections, then guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.errors import SituateError
from situate.app.files import Export, find_exports, open_outages
from situate.app.layouts import Layouts, remember
from situate.settings import Settings
from situate.web.uploads.shapes import Corrections
from store.db.database import Store
from streams.sources.files.formats.spool import Spool
from streams.sources.files.guessing.choices import Guesses
from streams.sources.files.guessing.proposal import Proposal, propose, propose_for_each_log
from streams.sources.files.history import is_read_by_choice
from streams.sources.files.reader import EventFile, columns_of
from streams.sources.files.roles.columns import is_ignored
from streams.sources.files.roles.mapping import FileMapping, checked_mapping

_APPLIED_APART = {"columns", "kept", "outages", "outages_everywhere", "state_values", "where"}


@dataclass(frozen=True)
class Order:
    """A log, and how to read it. The preview and the taking both open it through here."""

    files: Sequence[Spool]
    outages: Spool | None
    corrections: Corrections
    settings: Settings
    layouts: Layouts

    @cached_property
    def said(self) -> FileMapping:
        said = self.corrections.model_dump(exclude=_APPLIED_APART, exclude_none=True)
        said["columns"] = {role: some for role, some in self.corrections.columns.items() if some}
        return checked_mapping(said)

    @cached_property
    def export(self) -> Export:
        """The files, with the mapping before any guess."""
        said = self.said.model_dump(exclude_unset=True)
        first, *others = find_exports(self.files, self.settings, said, lambda: self.layouts)
        if others:
            name, other = (one.parts[0].source.name for one in (first, others[0]))
            raise SituateError(f"{other} is not laid out as {name} is; add each log by itself")
        return first

    @cached_property
    def proposal(self) -> Proposal:
        parts, given = self.export.parts, self.export.mapping
        if self.export.remembered and not columns_of(parts[0], given).missing(given, "events"):
            return propose(parts, given, with_trial=False, guesses=Guesses("records"))
        (_, proposal), *others = propose_for_each_log(parts, given, with_trial=False)
        if others:
            raise SituateError(
                "these files seem to be of different machines, and only their names say which; "
                "add each by itself"
            )
        return proposal

    @cached_property
    def mapping(self) -> FileMapping:
        """The proposal, with the corrections that no guess may follow from."""
        proposed, kept = self.proposal.mapping, self.corrections.kept
        dropped = {role for role, names in self.corrections.columns.items() if not names}
        columns = {role: some for role, some in proposed.columns.items() if role not in dropped}
        ignore = [name for name in proposed.ignore if name not in kept]
        ignore += [name for name, is_kept in kept.items() if not is_kept]
        # A column would take a dropped role again if it had that role's name.
        ignore += [name for name in self.proposal.header if is_ignored(name, list(dropped))]
        update: dict[str, object] = {"columns": columns, "ignore": ignore}
        # These come after the guess, which might otherwise take the state from another column.
        update["state_values"] = proposed.state_values | self.corrections.state_values
        if self.corrections.where is not None:
            update["where"] = checked_mapping({"where": self.corrections.where}).where
        if "state" in dropped:
            update |= {"state_values": {}, "last_state": False}
        return proposed.model_copy(update=update)

    def open_log(self) -> EventFile:
        return EventFile(self.export.parts, self.mapping)

    def remember(self, store: Store, log: EventFile) -> None:
        """Whoever takes a log has confirmed how it is read."""
        if is_read_by_choice(log):
            remember(store, log.table.header, log.mapping)

    def open_outages(self, beside: EventFile) -> EventFile | None:
        if not self.outages:
            return None
        everywhere = FileMapping(defaults={"scope": "/"})
        own = everywhere if self.corrections.outages_everywhere else FileMapping()
        return open_outages(self.outages, beside.mapping, self.settings, own)

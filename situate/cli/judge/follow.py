"""`situate run --follow`: one growing log as a live source, without a server."""

import logging
import queue
import re
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from situate.app.files import open_outages
from situate.cli.file_options import FileFlags, print_notes
from situate.cli.output import tell
from situate.cli.settings_file import save_mapping
from situate.settings import Settings
from situate.settings.tail import FollowSettings
from situate.wiring import make_processor
from store.db.database import Store
from store.delivery import source_states as sources
from streams.outcome import Observer, Outcome
from streams.runtime.duties import Timers
from streams.runtime.reading import SourceReader
from streams.runtime.runtime import Runtime
from streams.runtime.watching import SourceWatch
from streams.sources.files.reader import Files
from streams.sources.files.roles.mapping import Purpose
from streams.sources.tail.source import FollowedFile


class LogFollower:
    def __init__(
        self,
        path: str,
        settings: Settings,
        flags: FileFlags,
        purpose: Purpose,
        silent_seconds: float | None,
    ) -> None:
        """Raise at once for a log that cannot be read with these flags."""
        self._settings, own = settings, _settings_of(Path(path), settings)
        mapping = own.file_mapping(settings, flags.given)
        self._log = FollowedFile(Path(path), mapping, purpose)
        self._log.survey()
        self._watched = own.watched._replace(silent_seconds=silent_seconds or own.silent_seconds)
        lists = [open_outages(mapping.outages, mapping, settings)] if mapping.outages else []
        self.outages = Files(lists)
        print_notes([caution for file in lists for caution in file.cautions])
        if flags.save:
            tell(f"Saved in {save_mapping(path, flags.given, flags.priority_values)}.")

    def run(self, store: Store, show: Callable[[Iterable[Outcome]], None]) -> None:
        """Follow the log until the process is asked to stop."""
        name, committed = self._watched.name, _Committed()
        processor = make_processor(self._settings, store, clock="wall", observer=committed)
        reader = SourceReader(processor, self._log, self._watched)
        logging.basicConfig(format="%(message)s")
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        duties = [reader, SourceWatch(processor, [name]), Timers(processor)]
        try:
            with Runtime(store, duties) as runtime, suppress(KeyboardInterrupt):
                waits = "" if reader.name in runtime.held else " once no other process does"
                tell(f"Following {self._log.name}{waits}. Press Ctrl-C to stop.")
                show(committed.outcomes(wait=True))
        finally:
            signal.signal(signal.SIGTERM, usual)
        show(committed.outcomes(wait=False))
        sources.stop(store, name)


def _settings_of(path: Path, settings: Settings) -> FollowSettings:
    """A log that situate.toml lists is that same source, so it shares a server's place in it."""
    for listed in settings.follow:
        if listed.path.absolute() == path.absolute():
            return listed
    plain = re.sub(r"[^\w.-]", "_", path.name).lstrip(".-")[:80] or "log"
    where = sha256(bytes(path.absolute())).hexdigest()[:6]
    return FollowSettings(name=f"{plain}-{where}", path=path)


class _Committed(Observer):
    """Hands each outcome to the thread that prints, so that a stalled terminal delays no alarm."""

    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[Outcome] = queue.SimpleQueue()

    def committed(self, outcome: Outcome) -> None:
        if outcome.decisions or outcome.rejects or outcome.notices:
            # The incident that a reject raises is no part of a reply, but it belongs on screen.
            replied = {decision.number for decision in outcome.decisions}
            others = [decision for decision in outcome.made if decision.number not in replied]
            self._waiting.put(replace(outcome, decisions=outcome.decisions + others))

    def outcomes(self, *, wait: bool) -> Iterator[Outcome]:
        while wait or not self._waiting.empty():
            with suppress(queue.Empty):
                yield self._waiting.get(timeout=0.2)

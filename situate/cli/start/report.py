import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath

import click
import orjson

from agent.errors import SituateError
from agent.report import Figures
from agent.values import as_scope, clean
from situate.app.files import find_exports
from situate.app.layouts import Layouts
from situate.cli.file_options import FileFlags, file_options, print_notes
from situate.cli.new_file import NewFile
from situate.cli.options import json_option, judging_options, read_time
from situate.cli.output import plain_console, print_json, progress_bars, tell
from situate.reports.alarms.history import Request, Selection
from situate.reports.alarms.messages import Listener
from situate.reports.alarms.of_files import report_of_files
from situate.reports.alarms.of_store import report_of_store
from situate.reports.alarms.reading import completed
from situate.settings import Settings
from store.db.database import Store
from streams.records import Record
from streams.sources.files.cautions import summary_of_problems
from streams.sources.files.reader import Files


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@click.option("--since", metavar="TIME", help="Only alarms raised from then: a time, or -30d.")
@click.option("--until", metavar="TIME", help="Only alarms raised before then.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report as one self-contained page, with charts.",
)
@click.option(
    "--messages",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the messages that someone on call would have had, as JSON Lines.",
)
@json_option
@judging_options
@file_options
def report(
    paths: tuple[str, ...],
    since: str | None,
    until: str | None,
    html: Path | None,
    messages: Path | None,
    as_json: bool,
    settings: Settings,
    file_flags: FileFlags,
) -> None:
    """Measure the alarms of files, or of the store, against ISA-18.2. Nothing is stored.

    It needs no labels, and guesses the columns of a log that it cannot read as it is.
    --asset keeps only the alarms at or below that path.
    """
    outages = [file_flags.mapping(path, settings).outages or path for path in paths]
    page, sent = (
        NewFile(path, settings, inputs=[*paths, *outages], report=True) if path else None
        for path in (html, messages)
    )
    if html and messages and html.resolve() == messages.resolve():
        raise SituateError("--html and --messages need a file each")
    file_flags, asset = _without_asset(file_flags)
    has_flags = file_flags.given.keys() - {"timezone"} or file_flags.dry_run or file_flags.save
    if has_flags and not paths:
        raise SituateError("flags for a file need the file's name: situate report FILE ...")
    with Store.for_reading(settings.db) as site:
        layouts = Layouts.of(site)
        if not (paths or site):
            raise SituateError("there is no store here; name a log: situate report FILE")
        files, guessed = _open(paths, settings, file_flags, asset, layouts)
        if file_flags.dry_run:
            from situate.cli.dry_run import show_dry_run

            show_dry_run(files, as_json=as_json)
            return
        zone = layouts.zone(settings)
        if paths or "timezone" in file_flags.given:
            zone = (files.files[-1].mapping if paths else file_flags.mapping("", settings)).zone
        # A time with no offset means the same here as in the file.
        zoned = settings.model_copy(update={"timezone": str(zone)})
        selection = Selection(
            read_time("--since", since, zoned) if since else None,
            read_time("--until", until, zoned) if until else None,
            _scope(asset),
        )
        with _listening(settings, sent) as listener, progress_bars() as progress:
            request = Request(settings.policy, zone, selection, listener, progress)
            if site and not paths:
                figures, bad = report_of_store(site, request), list[Record]()
            else:
                figures, bad = report_of_files(files, request, site, settings.mode_rules)
    for problem in summary_of_problems(bad):
        tell(problem)
    print_notes(files.remarks())
    figures["guessed"] = guessed
    _show(figures, as_json, page)
    for path in filter(None, (html, messages)):
        tell(f"Wrote {path}.")
    if figures["rejected"]:
        raise SystemExit(1)


def _without_asset(flags: FileFlags) -> tuple[FileFlags, str | None]:
    """Take out --asset, so that rows with no asset are not counted under the chosen one."""
    given = dict(flags.given)
    defaults = dict(given.pop("defaults", {}))
    asset = defaults.pop("asset") if flags.asset else None
    return replace(flags, given=given | ({"defaults": defaults} if defaults else {})), asset


def _scope(asset: str | None) -> str:
    try:
        return as_scope(asset or "")
    except ValueError as error:
        raise SituateError(f"--asset: {error}") from None


def _open(
    paths: Sequence[str], settings: Settings, flags: FileFlags, asset: str | None, layouts: Layouts
) -> tuple[Files, list[str]]:
    """Open the files as if `situate init` had saved its guesses, and say what those were."""
    found = find_exports(paths, settings, flags.given, lambda: layouts)
    exports, guessed = [], []
    for export, words in (one for own in found for one in completed(own, asset)):
        exports.append(export)
        if words:
            path, others = export.parts[0].source.name, len(export.parts) - 1
            name = PurePath(path).name + (f" and {others:,} more were" if others else " was")
            guessed.append(clean(f"{name} read, by a guess, as {words}."))
            tell(f"{guessed[-1]} To keep or change this:  situate init {shlex.quote(path)}")
    return flags.open_exports(exports, settings, "events", whole=not flags.dry_run), guessed


@contextmanager
def _listening(settings: Settings, file: NewFile | None) -> Iterator[Listener]:
    if not file:
        yield Listener.of(settings)
        return
    with file.draft() as draft, draft.open("wb") as lines:
        yield Listener.of(settings, lambda message: lines.write(orjson.dumps(message) + b"\n"))


def _show(figures: Figures, as_json: bool, page: NewFile | None) -> None:
    # The page comes first, so that closing the output early, as `| head` does, cannot lose it.
    if page:
        from situate.reports.alarms.page import render_page

        with page.draft() as draft:
            draft.write_text(render_page(figures), encoding="utf-8")
    if as_json:
        print_json(figures)
    else:
        from situate.cli.start.report_text import render

        plain_console().print(render(figures))

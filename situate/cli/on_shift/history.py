from collections.abc import Iterator

import click

from agent.amounts import duration
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from situate.app.history import MOST_ITEMS, LoneNote, Past, history_of, subject_named
from situate.cli.on_shift.lines import INDENT, headline, note_line, note_text, raises
from situate.cli.options import json_option, priority_options, store_options
from situate.cli.output import print_json, printable, tell
from situate.settings import Settings
from store.db.database import Store


@click.command()
@click.argument("name", metavar="KIND|ASSET")
@click.option("--limit", type=click.IntRange(1, MOST_ITEMS), default=20, help="At most this many.")
@priority_options
@json_option
@store_options
def history(
    name: str, limit: int, choice: PriorityChoice, as_json: bool, settings: Settings
) -> None:
    """List past episodes with their notes, newest first.

    An incident's id stands for its kind. An asset includes all that is below it. With --priority or
    --sort, notes that belong to no listed episode are left out.
    """
    with Store.open(settings.db, create=False) as store, store.read() as connection:
        items, has_more = history_of(connection, subject_named(connection, name), limit, choice)
    if as_json:
        print_json(*items)
    elif items:
        click.echo("\n".join(line for item in items for line in _lines(item)))
    elif choice != ANY_PRIORITY:
        tell(f"{name} has had no episode{' of that priority' * choice.is_narrowed}.")
    else:
        tell(f"{name} has had no alert, review or note.")
    if has_more:
        tell(
            f"These are the {'first' if choice.urgent_first else 'newest'} {limit:,}; see --limit."
        )


def _lines(item: Past | LoneNote) -> Iterator[str]:
    if isinstance(item, LoneNote):
        yield f"{'NOTE':6}  {note_line(item.note)}"
        return
    episode = item.episode
    yield headline(episode)
    state = "still active"
    if not episode.open:
        lasted = episode.last_loud - episode.since
        state = f"lasted {duration(lasted, short=True)}" if lasted else "over"
    who = f" {episode.acknowledged_by or 'Someone'} took it on." if episode.acknowledged_at else ""
    yield INDENT + printable(f"{raises(episode)}, in {episode.mode}; {state}.{who}")
    yield from (f"{INDENT}Note: {note_text(note)}" for note in item.notes)

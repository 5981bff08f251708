import click

from agent.naming import alarm_source
from agent.priority_choice import PriorityChoice
from agent.search.query import HIT_TYPES, MAX_HITS, Hit, HitType, Query, parse_role
from situate.cli.options import (
    json_option,
    priority_options,
    read_name,
    read_scope,
    read_time,
    store_options,
)
from situate.cli.output import clipped, print_json, printable, progress_bars, short_time, tell
from situate.embedding import open_search
from situate.settings import Settings
from store.db.database import Store


@click.command()
@click.argument("phrase", metavar="[QUERY]", nargs=-1)
@click.option("--role", multiple=True, metavar="ROLE=PHRASE", help="Look in one field, or in text.")
@click.option(
    "--not",
    "without",
    multiple=True,
    metavar="[ROLE=]PHRASE",
    help="Rank hits lower the more they resemble this.",
)
@click.option("--type", "types", multiple=True, type=click.Choice(HIT_TYPES), help="Only this.")
@click.option(
    "--mode", metavar="NAME", callback=read_name, help="Only cases and incidents of this mode."
)
@click.option("--label", metavar="NAME", callback=read_name, help="Only those with this label.")
@click.option("--asset", metavar="PATH", callback=read_scope, help="This asset and all below it.")
@click.option("--since", metavar="TIME", help="From this instant on, such as 2026-03-02 or -30d.")
@click.option("--until", metavar="TIME", help="Before this instant.")
@click.option("--limit", type=click.IntRange(1, MAX_HITS), default=10, help="At most this many.")
@click.option("--words", "by_words", is_flag=True, help="Match words, and use no model.")
@priority_options
@json_option
@store_options
def search(
    phrase: tuple[str, ...],
    role: tuple[str, ...],
    without: tuple[str, ...],
    types: tuple[HitType, ...],
    mode: str | None,
    label: str | None,
    asset: str | None,
    since: str | None,
    until: str | None,
    limit: int,
    by_words: bool,
    choice: PriorityChoice,
    as_json: bool,
    settings: Settings,
) -> None:
    """Find cases, incidents and notes by meaning.

    The first search downloads a model and embeds every text, which is done only once.
    """
    query = Query(
        phrase=" ".join(phrase),
        roles=tuple(map(parse_role, role)),
        without=without,
        mode=mode,
        label=label,
        asset=asset,
        since=read_time("--since", since, settings) if since else None,
        until=read_time("--until", until, settings) if until else None,
        limit=limit,
        by_words=by_words,
        types=types or HIT_TYPES,
        choice=choice,
    )
    with Store.open(settings.db, create=False) as store, progress_bars() as progress:
        results = open_search(store, settings).search(query, progress)
    if results.note:
        tell(results.note)
    if as_json:
        print_json(*results.hits)
    else:
        for hit in results.hits:
            _print_hit(hit)
        if results.total > len(results.hits):
            tell(f"These are the best {len(results.hits):,} of {results.total:,}; see --limit.")


def _print_hit(hit: Hit) -> None:
    case = hit.case
    click.secho(f"{hit.score:5.2f}  {clipped(case.text, 300)}", bold=True)
    where = [case.id if case.type == "case" else f"{case.type} {case.id}", short_time(case.time)]
    where += [alarm_source(case), case.mode and f"[{case.mode}]", case.label]
    if case.type == "note":
        where += [f"by {case.by}" if case.by else "", f"{hit.count:,} alike" * (hit.count > 1)]
    elif case.type == "incident":
        where.append(f"{hit.count:,} of kind {case.kind}")
    click.echo(f"       {printable('  '.join(filter(None, where)))}")
    for fact in hit.facts:
        matched = f"{fact.role}: {clipped(fact.value, 50)}  ← {clipped(fact.query, 50)}"
        click.secho(f"       {fact.contribution:+.2f} {printable(matched)}", dim=True)

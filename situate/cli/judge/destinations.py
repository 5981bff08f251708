from contextlib import suppress
from datetime import UTC, datetime, timedelta

import click

from agent.amounts import counted
from agent.canonical import show_time
from agent.episodes.episode import Rank
from agent.errors import SituateError
from agent.messages.routes import unheard
from situate.app.health import find_troubles
from situate.cli.options import json_option, store_options
from situate.cli.output import clipped, print_json, printable, tell
from situate.messaging import service_of, writer
from situate.settings import Settings
from situate.settings.notify import Recipient
from store.db.database import NoStore, Store
from store.delivery import leases, outbox, recipients
from store.delivery.alerts import OpenAlert
from store.delivery.pages import StuckPages
from store.delivery.recipients import Health
from store.queries.kinds import kind_counts


@click.command()
@click.option("--forget", metavar="NAME", help="Drop a destination and all that waits for it.")
@click.option(
    "--test",
    metavar="[NAME]",
    is_flag=False,
    flag_value="",
    default=None,
    help="Send a test message to this destination of messages, or to each of them.",
)
@json_option
@store_options
def destinations(forget: str | None, test: str | None, as_json: bool, settings: Settings) -> None:
    """List where pages and messages go, what waits for each, and which process delivers."""
    if test is not None:
        if forget is not None:
            raise SituateError("give --test or --forget, not both")
        _send_tests(settings, test, as_json)
        return
    now = datetime.now(UTC)
    with Store.open(settings.db, create=False) as store:
        holders = leases.holders(store)
        if forget is not None:
            _forget(store, forget, holders.get(forget))
        with store.read() as connection:
            backlogs = outbox.backlogs(connection)
            troubles = find_troubles(connection, settings, now)
            people = recipients.health(connection)
            assets = {one.asset for one in kind_counts(connection)}
    chosen = {one.name: one for one in settings.recipients}
    unused = {one.name for one in settings.recipients}.difference(one.name for one in people)
    if not (backlogs or people or unused):
        tell("No destinations. Set notify_urls, webhook_urls or alertmanager_urls to add one.")
    for one in people:
        _show_health(one, chosen.get(one.name), holders.get(one.name), now, as_json)
    for name in sorted(unused):
        tell(f"{name}  is set, but no process has started with it yet")
        tell(f"  {_duty(chosen[name], now)}")
    for news in unheard([one.route for one in chosen.values()], assets) if chosen else ():
        tell(f"Warning: no destination takes {news}, so nobody would be told of those.")
    for name, waiting, since in backlogs:
        age, holder = max(0.0, now.timestamp() - since) if since else 0.0, holders.get(name)
        stuck = troubles.stuck.get(name, StuckPages(0, []))
        if as_json:
            shown = {"name": name, "backlog": waiting, "age_seconds": age, "holder": holder}
            oldest = [page._asdict() for page in stuck.oldest]
            print_json(shown | {"stuck": stuck.total, "stuck_pages": oldest})
        else:
            state = f"{waiting:,} waiting for {timedelta(seconds=round(age))}"
            click.echo(f"{name}  {state if waiting else 'up to date'}, {_process(holder)}")
            _show_stuck(stuck, now)
    if not as_json:
        _show_stale(troubles.stale)


def _process(holder: str | None) -> str:
    return f"delivered by {holder}" if holder else "no service is running to deliver it"


def _duty(one: Recipient, now: datetime) -> str:
    route = one.route
    takes = f"takes {', '.join(route.priorities)}" + f" on {', '.join(route.scopes)}" * any(
        route.scopes
    )
    if (start := route.on_duty_from(now)) == now:
        return f"on duty now, and {takes}"
    places = [(scope, level) for scope in route.scopes for level in route.priorities]
    woken = {level: 0 for scope, level in places if route.is_woken(scope, Rank.REVIEW, level, now)}
    but = f", but would be woken now for {', '.join(woken)}, as nobody else would" * bool(woken)
    return f"off duty until {start.astimezone(route.zone):%a %H:%M %Z}{but}; it {takes}"


def _show_health(
    one: Health, chosen: Recipient | None, holder: str | None, now: datetime, as_json: bool
) -> None:
    place, age = one.place, max(timedelta(0), now - (one.since or now)).total_seconds()
    last = place.last and show_time(place.last.time.replace(microsecond=0))
    if as_json:
        shown = {"name": one.name, "backlog": one.waiting, "age_seconds": age, "holder": holder}
        health = {"sent": one.sent, "last_message": last, "failures": place.failures}
        health["on_duty"] = bool(chosen and chosen.route.on_duty_from(now) == now)
        print_json(shown | {"stuck": 0, "stuck_pages": [], **health, "problem": place.problem})
        return
    waiting = f"{one.waiting:,} waiting for {timedelta(seconds=round(age))}"
    click.echo(f"{one.name}  {waiting if one.waiting else 'up to date'}, {_process(holder)}")
    click.echo(f"  {counted(one.sent, 'message')} sent" + (f", last news {last}" if last else ""))
    if chosen:
        click.echo(f"  {_duty(chosen, now)}")
    if place.retry_at:
        wait = timedelta(seconds=max(0, round((place.retry_at - now).total_seconds())))
        tries = f"{counted(place.failures, 'attempt')}, the next in {wait}"
        click.echo(f"  failing ({tries}): {place.problem}")


def _send_tests(settings: Settings, name: str, as_json: bool) -> None:
    if not (names := [one.name for one in settings.recipients]):
        raise SituateError("there is nowhere to send a message; set notify_urls")
    chosen = [one for one in settings.recipients if not name or one.name in _meant(name)]
    if not chosen:
        raise SituateError(f"--test takes one of these: {', '.join(names)}")
    failed = False
    for one in chosen:
        problem = None
        try:
            service_of(one).send(writer(settings).trial())
        except SituateError as failure:
            problem, failed = str(failure), True
        else:  # What waits for it is then tried again at once.
            with (
                suppress(NoStore),
                Store.open(settings.db, create=False) as store,
                store.transaction() as connection,
            ):
                recipients.note_success(connection, one.name)
        if as_json:
            print_json({"name": one.name, "problem": problem})
        else:
            click.echo(f"{one.name}  {f'failed: {problem}' if problem else 'took the test'}")
    if "public_url" not in settings.model_fields_set:
        tell(f"Note: links lead to {settings.console_url()}. For a phone, set public_url.")
    if failed:
        raise SystemExit(1)


def _meant(name: str) -> tuple[str, str]:
    return name, f"message@{name}"


def _show_stuck(stuck: StuckPages, now: datetime) -> None:
    for page in stuck.oldest:
        wait = timedelta(seconds=max(0, round(page.retry_at - now.timestamp())))
        tries = f"{counted(page.failures, 'attempt')}, the next in {wait}"
        click.echo(printable(f"  stuck: {page.decision} ({tries}): {page.problem}"))
    if more := stuck.total - len(stuck.oldest):
        click.echo(f"  and {more:,} more")


def _show_stale(stale: list[OpenAlert]) -> None:
    if stale:
        click.echo(
            "\nAlertmanager has stopped repeating these open incidents. Clear any that ended."
        )
    for alert in stale:
        seen = f"last seen {show_time(alert.seen_at.replace(microsecond=0))}"
        click.echo(
            printable(f"  {alert.incident}  {alert.asset}  {seen}  {clipped(alert.text, 60)}")
        )


def _forget(store: Store, name: str, holder: str | None) -> None:
    if holder:
        raise SituateError(f"{holder} is delivering to {name}; restart it without that destination")
    with store.transaction() as connection:
        was_for_people = recipients.forget(connection, name)
    if not (was_for_people or outbox.forget(store, name)):
        raise SituateError(f"there is no destination {name!r}; `situate destinations` lists them")
    tell(f"Forgot {name}.")

import itertools
import sys

import click

from agent.amounts import counted
from situate.cli.file_options import FileFlags, file_options, print_notes
from situate.cli.judge.cluster import broker_option, make_cluster
from situate.cli.options import json_option
from situate.cli.output import print_json, progress_bars, tell
from situate.settings import load_settings
from streams.records import BATCH_RECORDS, in_batches
from streams.sources.files.live import live_batches
from streams.sources.kafka.sender import Sender
from streams.sources.kafka.topics import create_missing


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@broker_option
@json_option
@file_options
def send(paths: tuple[str, ...], broker: str | None, as_json: bool, file_flags: FileFlags) -> None:
    """Publish events to Kafka. A FILE of - streams JSON Lines from standard input.

    A bad record is reported and not sent. Sending a file again changes nothing.
    """
    settings = load_settings(broker=broker)
    named = [path for path in paths if path != "-" or file_flags.dry_run]
    files = file_flags.open(named, settings, "events")
    if file_flags.dry_run:
        from situate.cli.dry_run import show_dry_run

        show_dry_run(files, as_json=as_json)
        return
    sources = [in_batches(file) for file in files.files]
    if "-" in paths:
        mapping = file_flags.mapping("-", settings)
        sources.append(live_batches(sys.stdin.buffer, mapping, size=BATCH_RECORDS))
    cluster, rejected = make_cluster(settings), 0
    create_missing(cluster, [*cluster.topics.shared, cluster.topics.modes], settings.partitions)
    with Sender(cluster) as sender, progress_bars(bool(named)) as progress:
        for batch in itertools.chain(*sources):
            for record, problem in sender.send(batch):
                tell(f"{record.source}, line {record.position}: {problem}")
                rejected += 1
            progress("Sending", files.done, files.size)

    print_notes(files.remarks())
    if as_json:
        print_json({"sent": sender.sent.total(), "rejected": rejected, "topics": dict(sender.sent)})
    else:
        each = [f"{counted(count, 'event')} to {topic}" for topic, count in sender.sent.items()]
        click.echo(f"Sent {', '.join(each) or 'nothing'}.")
    if rejected:
        tell(f"{counted(rejected, 'record')} not sent. Correct the file and send it again.")
        raise SystemExit(1)

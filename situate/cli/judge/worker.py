import contextlib
import logging
import os
import signal
import threading
from typing import NoReturn

import click

from agent.errors import SituateError
from situate.cli.judge.cluster import broker_option, make_cluster
from situate.cli.options import judging_options
from situate.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@broker_option
@click.option(
    "--engine",
    type=click.Choice(["faust", "direct"]),
    help="The library that reads Kafka; faust by default.",
)
@click.option("--metrics-port", metavar="PORT", help="Serve Prometheus metrics on this port.")
@judging_options
def worker(settings: Settings) -> None:
    """Consume events from Kafka, and publish decisions and rejects.

    Missing topics are created. SIGTERM or Ctrl-C finishes the batch and exits.
    """
    from situate.service import Service
    from store.db.database import Store
    from streams.sources.kafka.publisher import Publisher
    from streams.sources.kafka.topics import cautions, create_missing
    from streams.sources.kafka.worker import Worker

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for package in ("situate", "streams"):
        logging.getLogger(package).setLevel(logging.INFO)
    cluster = make_cluster(settings)
    create_missing(cluster, cluster.topics, settings.partitions)
    for caution in cautions(cluster):
        log.warning("%s", caution)
    with contextlib.ExitStack() as stack:
        publisher = Publisher(cluster, stack.enter_context(Store.open(settings.db)))
        service = stack.enter_context(
            Service(settings, destinations=[publisher], reads_sources=False)
        )
        consumer = Worker(
            cluster,
            service.processor,
            service.runtime,
            service.metrics,
            zone=settings.zone,
            stall_seconds=settings.stall_seconds,
        )
        if settings.metrics_port:
            stack.enter_context(service.metrics.serve(settings.metrics_host, settings.metrics_port))
        stopping = _stop_on_signals()
        log.info(
            "%s worker on Kafka at %s, with the store %s",
            *(settings.engine, cluster.brokers, service.store.name),
        )
        try:
            consumer.run(settings.engine, stopping)
        except Exception as error:
            _give_up(error)
    log.info("stopped")


def _stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)  # A second signal exits at once, safely.
        stopping.set()

    for number in numbers:
        signal.signal(number, stop)
    return stopping


def _give_up(error: Exception) -> NoReturn:
    """Exit as a crash would, which loses nothing. Tidying up could wait on what has hung."""
    log.critical("giving up: %s", error, exc_info=not isinstance(error, SituateError))
    os._exit(1)

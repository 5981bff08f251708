"""Build a running service from the settings: processor, runtime, destinations and metrics."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from typing import Any, Self

from agent.rulings.defects import RecordedDefect
from situate.app.advice import advise
from situate.app.defects import described
from situate.app.health import find_troubles
from situate.app.source_health import source_troubles
from situate.messaging import messengers
from situate.settings import Settings
from situate.sources import source_duties
from situate.wiring import make_processor
from store.db.database import Store
from store.delivery import pages
from store.intake import names
from streams.delivery.channels import Channel, Webhook
from streams.delivery.defect_hook import DefectHook
from streams.delivery.pager import Pager
from streams.delivery.redelivery import Mending
from streams.metrics import Metrics
from streams.metrics.state import StateCollector
from streams.outcome import Outcome
from streams.processing.processor import Processor
from streams.records import Record
from streams.runtime.destination import Delivery, Destination
from streams.runtime.duties import Duty, Refits, Timers
from streams.runtime.runtime import Runtime
from streams.sources.alertmanager.api import Peers
from streams.sources.alertmanager.incoming import AlertMapping
from streams.sources.alertmanager.intake import Intake
from streams.sources.alertmanager.outgoing import Alertmanager
from streams.sources.alertmanager.reconciling import Reconciling


class _Observer(Metrics):
    runtime: Runtime | None = None

    def committed(self, outcome: Outcome) -> None:
        if self.runtime and (
            outcome.decisions or outcome.rejects or outcome.cleared or outcome.defects
        ):
            self.runtime.wake()
        super().committed(outcome)


class Service:
    """A processor and its background duties. Enter it before the first batch. It is thread-safe."""

    def __init__(
        self,
        settings: Settings,
        *,
        destinations: Sequence[Destination] = (),
        served_at: str | None = None,
        reads_sources: bool = True,
    ) -> None:
        self.settings = settings
        with ExitStack() as stack:
            self.store = store = stack.enter_context(Store.open(settings.db))
            observer = _Observer(settings.policy)
            self.metrics: Metrics = observer
            self.processor = processor = make_processor(
                settings, store, clock="wall", background_refits=True, observer=observer
            )
            self._channels = _channels(settings, served_at)
            pagers = _pagers(settings, store, self._channels)
            duties: list[Duty] = [Timers(processor), Refits(processor)]
            self._hooks = _defect_hooks(settings, processor, served_at)
            duties += [Delivery(store, to) for to in (*destinations, *pagers, *self._hooks)]
            self._messengers = messengers(settings, store, served_at, processor.diagnoses)
            duties += self._messengers
            duties.append(Mending(processor, [Alertmanager, Webhook]))
            urls = [url.get_secret_value() for url in settings.alertmanager_urls]
            peers = stack.enter_context(closing(Peers(urls))) if urls else None
            mapping = AlertMapping(settings.alertmanager_asset_labels, settings.alertmanager_text)
            self._intake = Intake(processor, mapping, peers)
            if peers:
                duties.append(Reconciling(processor, self._intake, peers))
            duties += source_duties(settings, processor, reads_sources)
            self.runtime = observer.runtime = Runtime(store, duties)
            observer.registry.register(
                StateCollector(
                    processor,
                    self.runtime,
                    lambda: advise(processor, hours=settings.advisor_hours),
                    timedelta(hours=settings.alertmanager_stale_hours),
                )
            )
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        with self._stack as stack:
            with self.store.read() as connection:
                modes, labels = names.known(connection, "mode"), names.known(connection, "label")
            self.metrics.expect(sorted(modes), sorted(labels))
            stack.enter_context(self.runtime)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def read_alerts(self, body: bytes) -> list[Record]:
        """Return the records for one notification from Alertmanager."""
        return self._intake.read(body)

    def link_to(self, served_at: str) -> None:
        """Have pages link to the address that the server was given, unless `public_url` is set."""
        for channel in (*self._channels, *self._hooks):
            channel.console_url = self.settings.console_url(served_at)
        for messenger in self._messengers:
            messenger.link_to(self.settings.console_url(served_at))

    def problems(self) -> list[str]:
        """Say what is failing in this process, and what the store shows to be stuck or stale."""
        failing = self.runtime.problems()
        with self.store.read() as connection:
            found = find_troubles(connection, self.settings, self.processor.now())
        lost = source_troubles(self.store, self.processor.now())
        said = [f"{duty} is failing: {why}" for duty, why in failing.items() if duty not in lost]
        said += lost.values()
        return said + found.without(failing).sentences()


@contextmanager
def paging(settings: Settings, store: Store) -> Iterator[None]:
    """Run only delivery, for a command that moves the clock and refits by itself."""
    pagers = _pagers(settings, store, _channels(settings))
    people = messengers(settings, store)
    with Runtime(store, [*(Delivery(store, pager) for pager in pagers), *people]) as runtime:
        try:
            yield
        finally:
            for messenger in people:
                messenger.stop_waiting()
    with store.read() as connection:
        stuck = {pager.name for pager in pagers}.intersection(pages.stuck(connection))
    for name in sorted(stuck.union(runtime.problems())):
        logging.getLogger(__name__).warning("%s: its alerts wait in the store, undelivered", name)


def telling_of_defects(settings: Settings, processor: Processor) -> Runtime:
    """Return a context that sends changes to defects, for a command that makes some."""
    store = processor.store
    return Runtime(store, [Delivery(store, hook) for hook in _defect_hooks(settings, processor)])


def _defect_hooks(
    settings: Settings, processor: Processor, served_at: str | None = None
) -> list[DefectHook]:
    def describe(defect: RecordedDefect) -> dict[str, Any]:
        shown = described(processor, defect, with_savings=False)
        return shown.model_dump(mode="json", exclude={"seen", "messages_saved"})

    logging.getLogger("httpx").setLevel(logging.WARNING)
    urls, console = (
        {url.get_secret_value() for url in settings.defect_urls},
        settings.console_url(served_at),
    )
    return [DefectHook(url, console, processor, describe) for url in sorted(urls)]


def _channels(settings: Settings, served_at: str | None = None) -> list[Channel]:
    # httpx logs each request's address, and a webhook's address is a secret.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    console, labels = settings.console_url(served_at), settings.alertmanager_pass_labels
    channels = [
        *(Alertmanager(u.get_secret_value(), console, labels) for u in settings.alertmanager_urls),
        *(Webhook(url.get_secret_value(), console) for url in settings.webhook_urls),
    ]
    return list({channel.name: channel for channel in channels}.values())


def _pagers(settings: Settings, store: Store, channels: Sequence[Channel]) -> list[Pager]:
    hold, policy = settings.alert_hold_seconds, settings.policy
    return [Pager(store, channel, hold, policy=policy) for channel in channels]

"""Build a processor from the settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from situate.embedding import embedder_loader, encoder_spec
from situate.settings import Settings
from store.db.database import Store
from streams.outcome import Observer
from streams.processing.processor import Clock, Processor


def make_processor(
    settings: Settings,
    store: Store,
    *,
    clock: Clock = "events",
    live: bool | None = None,
    background_refits: bool = False,
    observer: Observer | None = None,
) -> Processor:
    return Processor(
        store,
        settings.policy,
        clock=clock,
        live=live,
        background_refits=background_refits,
        encoder=encoder_spec(settings.encoder, settings) if settings.encoder else None,
        loader=embedder_loader(settings),
        cache_bytes=int(settings.cache_megabytes * 2**20),
        observer=observer,
        mode_rules=settings.mode_rules,
        unit_depth=settings.unit_depth,
        usual_route=settings.usual_route(settings.zone),
        repeat_window=timedelta(seconds=settings.repeat_window_seconds),
    )


@contextmanager
def open_processor(
    settings: Settings, *, clock: Clock = "events", live: bool | None = None, create: bool = True
) -> Iterator[Processor]:
    """Yield a processor and then close its store, for a command that does its work and ends."""
    with Store.open(settings.db, create=create) as store:
        yield make_processor(settings, store, clock=clock, live=live)

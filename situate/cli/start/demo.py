import signal
import socket
import threading
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from situate.cli.output import plain_console, tell
from situate.cli.start.story import tell_story
from situate.demo.live import FORGOTTEN_UNIT, VISITORS_UNIT, Simulation
from situate.demo.signals import MODE_RULES, SIGNALLED_UNIT
from situate.settings import Settings
from situate.wiring import open_processor
from store.db.database import StoreUnavailable
from streams.processing.processor import Processor

_USUAL_PORT: int = Settings.model_fields["port"].default
_BANNER = "A simulated plant. Change anything: it all goes when the demo stops."
_SECONDS_BETWEEN_REPORTS = 1.0

_TOUR = """
The simulated plant is running. Open {address}

Things to try
  1. Under Live, report "pump offline" on {yours}/pump7, and tick Ongoing.
     It joins the Alarms, where you can acknowledge it and add a note.
  2. Under Modes, switch {yours} to shutdown. The pump goes quiet, and
     Live lists it under Held quiet. End the shutdown, and it alerts again.
  3. Filter the feed by {yours}/pump7, and press Clear: the pump is fixed.
  4. Watch unit2: its shutdown ends in two minutes, raising what is still off.
  5. Label a report under Review, and open any decision to see why it was made.
  6. {forgotten} runs again, but nobody ended its shutdown. See the advice.
  7. A tank's level switch chatters. Under Kinds, answer for it once, and every
     repeat goes quiet.
  8. A signal sets the mode of {signalled}, which stops in a minute. Under
     Modes, see how fresh the signal is, and override it.
  9. turbine2 has just tripped. Under Alarms, open its upset to see what came
     first, what it looks like, and what was done last time.

The command line works on it too, from another terminal
  situate mode show --db {db}
  situate kinds --unanswered --db {db}
  situate explain i-2 --db {db}

Ctrl-C stops the demo and removes its store. Your own is not touched."""


@click.command()
@click.option("--story", is_flag=True, help="Tell the pump story in the terminal, and exit.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"By default {_USUAL_PORT}, or any that is free."
)
@click.option("--seed", type=int, default=7, help="Another number gives another plant.")
def demo(story: bool, port: int | None, seed: int) -> None:
    """Run a simulated plant, live, with the console."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up on SIGTERM too.
    with TemporaryDirectory(prefix="situate-demo-") as folder:
        # Use only defaults: with the user's settings, simulated alerts could page real people.
        settings = Settings.model_construct(
            db=str(Path(folder, "demo.db")),
            port=_free_port() if port is None else port,
            advisor_hours=0,
            mode_rules=MODE_RULES,
        )
        if story:
            with open_processor(settings) as processor:
                tell_story(plain_console(), processor, seed)
        else:
            _run_live(settings, seed)


def _run_live(settings: Settings, seed: int) -> None:
    from situate.service import Service
    from situate.web.server import serve

    tell("Learning the simulated plant's history...")
    simulation, stop = Simulation(seed, datetime.now(UTC)), threading.Event()
    with open_processor(settings) as processor:
        simulation.catch_up(processor)
    with Service(settings) as service:
        plant = threading.Thread(target=_simulate, args=(simulation, service.processor, stop))

        def show_tour(address: str) -> None:
            units = {"yours": VISITORS_UNIT, "forgotten": FORGOTTEN_UNIT}
            click.echo(
                _TOUR.format(address=address, db=settings.db, signalled=SIGNALLED_UNIT, **units)
            )

        plant.start()
        try:
            serve(service, on_ready=show_tour, banner=_BANNER)
        finally:
            stop.set()
            plant.join()


def _simulate(simulation: Simulation, processor: Processor, stop: threading.Event) -> None:
    try:
        while not stop.wait(_SECONDS_BETWEEN_REPORTS):
            simulation.step(processor, processor.now())
    except StoreUnavailable as error:
        tell(f"The simulated plant has stopped: {error}")


def _free_port() -> int:
    try:
        socket.create_server(("127.0.0.1", _USUAL_PORT)).close()
    except OSError:
        return 0
    return _USUAL_PORT

"""The pump story: one report in routine, in a shutdown, and in routine again. Then a trip."""

from datetime import timedelta

from rich.console import Console

from agent.upsets.finding import upset_id
from situate.app.upsets import show_upset
from situate.cli.audit.explain import print_explanation
from situate.cli.on_shift.upsets import print_upset
from situate.cli.output import print_decisions
from situate.demo.feed import HISTORY_CASES, as_records, feed
from situate.demo.plant import EPOCH, Plant, RawEvent, mode_change
from situate.demo.trips import TRIPS, TURBINES, diagnosis, trip
from store.audit.auditor import Auditor
from streams.processing.learning import learn
from streams.processing.processor import Processor

UNIT = "plant1/unit2"


def tell_story(console: Console, processor: Processor, seed: int) -> None:
    def scene(words: str, *events: RawEvent) -> None:
        console.print(f"\n{words}", style="bold")
        print_decisions(feed(processor, *events).decisions, as_json=False)

    with console.status("Learning a simulated history"):
        learned = learn(processor, as_records(Plant(seed).cases(HISTORY_CASES))).added
    console.print(f"Learned {learned:,} labelled cases from a simulated plant.")

    scene("1. Unit 2 is in routine operation, and a pump stops.", _report(1, 8, "pump offline"))
    shutdown = mode_change(
        UNIT, "shutdown", EPOCH + timedelta(hours=9), EPOCH + timedelta(hours=17)
    )
    scene(
        "2. It is shut down from 09:00 to 17:00. The same words are now expected.",
        shutdown | {"id": "m-1"},
        _report(2, 10, "pump offline", ongoing=True),
    )
    scene(
        "3. That is no mute button: a fault, a hazard and the unheard-of get through.",
        _report(3, 11, "pump offline, seal leaking"),
        _report(4, 12, "pump offline, smoke"),
        _report(5, 13, "forklift clipped pipe support"),
    )
    scene(
        "4. Routine again. The pump left offline is raised, and a new report alerts.",
        _report(6, 18, "pump offline", pump=4),
    )
    console.print("\n5. Why was i-2 quiet at 10:00?", style="bold")
    print_explanation(
        console, Auditor(processor.store).explain("i-2", revision=0, top=6, each_way=True)
    )
    _tell_of_trips(console, processor, seed)
    console.print("\nNext: `situate demo` runs this plant live, with the console.")


def _tell_of_trips(console: Console, processor: Processor, seed: int) -> None:
    cause, first, second = next(iter(TRIPS)), EPOCH + timedelta(2), EPOCH + timedelta(9)
    for words, turbine, time in (
        (
            "6. A turbine trips. Its alarms are one upset, and the mechanics name it.",
            TURBINES[0],
            first,
        ),
        (
            "7. A week later the other turbine trips, and Situate knows what it is.",
            TURBINES[1],
            second,
        ),
    ):
        console.print(f"\n{words}", style="bold")
        alarms = trip(turbine, cause, time, seed)
        feed(processor, *(one.incident() for one in alarms), *(one.clear() for one in alarms))
        feed(processor, *[diagnosis(turbine, cause, time)] * (time == first))
        print_upset(show_upset(processor, upset_id(turbine, time)))


def _report(number: int, hour: int, text: str, ongoing: bool = False, pump: int = 7) -> RawEvent:
    return {
        "id": f"i-{number}",
        "time": (EPOCH + timedelta(hours=hour)).isoformat(),
        "asset": f"{UNIT}/pump{pump}",
        "text": text,
        "fields": {"source": "alarm"},
        "ongoing": ongoing,
    }

"""The pump story: one report in routine, in a shutdown, and in routine again."""

from datetime import timedelta

from rich.console import Console

from situate.cli.audit.explain import print_explanation
from situate.cli.output import print_decisions
from situate.demo.feed import HISTORY_CASES, as_records, feed
from situate.demo.plant import EPOCH, Plant, RawEvent, mode_change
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
    console.print("\nNext: `situate demo` runs this plant live, with the console.")


def _report(number: int, hour: int, text: str, ongoing: bool = False, pump: int = 7) -> RawEvent:
    return {
        "id": f"i-{number}",
        "time": (EPOCH + timedelta(hours=hour)).isoformat(),
        "asset": f"{UNIT}/pump{pump}",
        "text": text,
        "fields": {"source": "alarm"},
        "ongoing": ongoing,
    }

"""How often is a note suggested for something unrelated, and how often for something related?

Each record of a real table becomes a note, and each query an alarm that has no note of its own.
Unrelated phrases are of two sorts: everyday ones, and faults of other trades, which are harder to
tell apart. The floors are chosen on search_floor_phrases.txt and on every other fault, and are then
tried on the rest. A language model wrote all the phrases, so they are model-labelled.
"""

import argparse
import csv
import re
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from agent.encoding.embeddings import Embedder, ModelUnavailableError
from agent.search.query import Method
from benchmarks.embedded import DATA, minilm, read_table
from situate.settings.embeddings import EmbeddingSettings
from store.db.database import Store
from store.queries.search import Searcher
from store.queries.similar_notes import FLOORS, SimilarNotes
from streams.processing.processor import Processor
from streams.records import in_batches, read_record

TABLES = ("reactor-events", "excavator-orders", "wildlife-strikes")
QUERIES_DRAWN_FROM = 3000
MOST_WRONG = 0.01  # The floor is the lowest step at which no more than this share get a note.
STEPS = [step / 20 for step in range(6, 20)]
BUILDING = DATA.parent / "logs" / "building-alarms.csv"


class Alarm(NamedTuple):
    kind: str
    asset: str
    text: str


def no_model() -> Embedder:
    raise ModelUnavailableError("searching by words")


def noted(path: Path, faults: dict[str, str]) -> Store:
    """A store with a note on each fault. The note's text is the fault's id."""
    store = Store.open(path)
    common = {"type": "note", "time": datetime(2026, 1, 1, tzinfo=UTC), "asset": "plant"}
    events = (common | {"about": text, "text": id} for id, text in faults.items())
    for records in in_batches(read_record(event, "benchmark", 1) for event in events):
        assert not Processor(store).process(records).rejects
    return store


def suggester(store: Store, load: Callable[[], Embedder], floor: float) -> SimilarNotes:
    searcher = Searcher(store, load, EmbeddingSettings().search_floor)
    return SimilarNotes(searcher, dict.fromkeys(FLOORS, floor))


def suggested(similar: SimilarNotes, phrases: Iterable[str]) -> dict[str, str]:
    found = similar.suggested_notes(Alarm(phrase, "plant", phrase) for phrase in phrases)
    return {phrase: one.note.text for phrase, one in found.items()}


def lines_of(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text("utf-8").splitlines()


def choose_floor(stores: Iterable[Store], load: Callable[[], Embedder]) -> float:
    phrases = lines_of("search_floor_phrases.txt") + lines_of("search_other_trades.txt")[::2]
    wrong = dict.fromkeys(stores, phrases)
    allowed = MOST_WRONG * len(phrases) * len(wrong)
    for floor in STEPS:
        wrong = {s: list(suggested(suggester(s, load, floor), left)) for s, left in wrong.items()}
        if sum(map(len, wrong.values())) <= allowed:
            break
    return floor


def suggestions(folder: str, size: int, model: Embedder) -> None:
    with Path(__file__).with_name("search_queries.csv").open(encoding="utf-8") as file:
        listed = list(csv.DictReader(file))
    unrelated = {
        "everyday": [row["query"] for row in listed if not row["table"]],
        "other trades": lines_of("search_other_trades.txt")[1::2],
    }
    loaders: dict[Method, Callable[[], Embedder]] = {"meaning": lambda: model, "words": no_model}
    with ExitStack() as stack:
        stores = {}
        for table in TABLES:
            rows = {row.text.lower(): row for row in read_table(table, size)}.values()
            print(f"{table}: {len(rows):,} notes")
            path = Path(folder) / f"{table}-notes.db"
            stores[table] = stack.enter_context(noted(path, {row.id: row.text for row in rows}))
        for method, load in loaders.items():
            floor = choose_floor(stores.values(), load)
            print(f"Suggested notes by {method}: the floor {floor}, and {FLOORS[method]} in use")
            for table, store in stores.items():
                similar = suggester(store, load, floor)
                wanted = {row["query"]: row["case"] for row in listed if row["table"] == table}
                wrong = "; ".join(
                    f"{sort} {len(suggested(similar, some))} of {len(some)}"
                    for sort, some in unrelated.items()
                )
                started = time.process_time()
                found = suggested(similar, wanted)
                each = (time.process_time() - started) / len(wanted)
                exact = sum(wanted[phrase] == id for phrase, id in found.items())
                print(
                    f"  {table:18} {wrong}; paraphrases {len(found)} "
                    f"of {len(wanted)}, {exact} from the very record; {each * 1e3:.1f} CPU ms each"
                )
            if BUILDING.exists():
                building(Path(folder) / method, stores, load, floor)


def building(
    folder: Path, stores: dict[str, Store], load: Callable[[], Embedder], floor: float
) -> None:
    """Real alarms. Two are siblings if only their numbers differ, as with AHU3 and AHU13."""
    with BUILDING.open(encoding="utf-8-sig", newline="") as file:
        texts = sorted({row["ModuleLabel"].strip() for row in csv.DictReader(file)})
    family = {text: re.sub(r"[\d\s]", "", text).lower() for text in texts}
    folder.mkdir()
    # Every other alarm has a note, and the rest look for one. Then they change places.
    outcomes = []
    for half in (0, 1):
        known, asking = texts[half::2], texts[1 - half :: 2]
        with noted(folder / f"{half}.db", {text: text for text in known}) as store:
            found = suggested(suggester(store, load, floor), asking)
        for text in asking:
            has_sibling = family[text] in map(family.get, known)
            outcomes.append(
                (has_sibling, text in found, family.get(found.get(text, "")) == family[text])
            )
    siblings, others = ([one for one in outcomes if one[0] == has] for has in (True, False))
    right, strays = sum(one[2] for one in siblings), sum(one[1] for one in others)
    print(
        f"  building alarms    {right} of {len(siblings)} get a sibling's note; "
        f"{strays} of {len(others)} with no sibling get another's"
    )
    for table, store in stores.items():
        found = suggested(suggester(store, load, floor), texts)
        print(f"  building alarms    {len(found)} of {len(texts)} get a note from {table}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=QUERIES_DRAWN_FROM, help="of each table; 0 is all"
    )
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        suggestions(folder, rows and max(rows, QUERIES_DRAWN_FROM), minilm())


if __name__ == "__main__":
    main()

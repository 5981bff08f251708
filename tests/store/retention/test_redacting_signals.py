"""A signal's value is free text too, and a rule quotes it in the ledger."""

from pathlib import Path

from store.audit.bundles.checking import verify_bundle
from store.audit.bundles.writing import write_bundle
from store.audit.verify import verify
from tests.support.retention import checkpoint, redact, tables_with
from tests.support.signals import STATE, Plant, rule, signal
from tests.support.site import UNIT, incident, mode


def test_a_signals_value_goes_from_everywhere_and_its_modes_stay(store):
    plant = Plant(store, rule()).taught()
    plant.run(signal(1, "Stopped"), incident("during", 2))
    plant.run(signal(3, "Locked out by Jo Bloggs"), incident("after", 4))
    kept, windows = checkpoint(store), plant.windows()
    assert tables_with(store, "Bloggs") == {"ledger", "signals"}

    done = redact(store, containing="Jo Bloggs")
    assert (done.ids["signal"], len(done.ids["amend"]), done.remaining) == ([STATE], 1, [])
    assert tables_with(store, "Bloggs") == set()
    timeline = plant.processor.timeline()
    assert [(one.by, one.reason) for one in timeline.edits(done.ids["amend"][0])] == [
        ("mode rule", None)
    ]
    assert verify(store, kept, decisions=True).problems == []
    write_bundle(store, "after", None, Path("after.zip"))
    assert verify_bundle(Path("after.zip")).problems == []

    plant.run(signal(3, "Locked out by Jo Bloggs"), signal(4.5, "locked out by jo bloggs"))
    assert tables_with(store, "Bloggs") == set()
    plant.run(signal(5, "Stopped"))
    assert plant.windows() == [*windows, ("shutdown", 5, None)]


def test_the_repeat_of_a_redacted_value_does_not_undo_what_a_person_did(store):
    plant = Plant(store, rule())
    plant.run(signal(1, "Stopped"), mode("back", 2, "routine"))
    assert redact(store, containing="Stopped").ids["signal"] == [STATE]
    plant.run(signal(3, "Stopped"))
    assert plant.mode_at(4) == "routine"


def test_no_redaction_changes_who_made_a_mode_change(store):
    plant = Plant(store, rule())
    plant.run(signal(1, "Stopped"), mode("m", 2, scope="elsewhere") | {"by": "the mode rule team"})
    assert redact(store, containing="mode rule").entry is None
    assert [span.change.by for span in plant.processor.timeline().spans(UNIT)] == ["mode rule"]

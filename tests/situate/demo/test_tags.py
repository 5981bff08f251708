from situate.app.kinds import list_kinds
from situate.demo.feed import feed
from situate.demo.live import SECOND, Simulation
from situate.demo.plant import EPOCH
from situate.demo.tags import CHATTERER
from store.journal.decisions import DecisionFilter, find_decisions
from streams.processing.processor import Processor


def test_the_demos_commonest_kind_chatters_on_and_one_answer_silences_it(store):
    now, simulation = EPOCH, Simulation(7, EPOCH)
    processor = Processor(store, clock="wall", now=lambda: now)
    simulation.catch_up(processor)
    top = list_kinds(processor, limit=1).kinds[0].counts
    assert (top.key, top.total > 50) == (CHATTERER.key, True)
    ruling = {"type": "ruling", "time": now, "kind": top.kind, "label": "expected", "mode": "*"}
    feed(processor, ruling)
    for _ in range(15):
        now += 5 * SECOND
        simulation.step(processor, now)
    with store.read() as connection:
        since = find_decisions(connection, DecisionFilter(asset=CHATTERER.asset, since=EPOCH))
    assert len(since) >= 3
    assert {decision.reason for decision in since} == {"ruling"}

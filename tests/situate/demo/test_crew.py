from situate.app.alarms import in_rows
from situate.demo.live import Simulation
from situate.demo.plant import EPOCH
from store.episodes.reading import open_episodes
from streams.processing.processor import Processor


def test_the_demo_opens_on_alarms_that_repeat_have_a_past_or_are_taken(store):
    Simulation(7, EPOCH).catch_up(processor := Processor(store, clock="wall", now=lambda: EPOCH))
    processor.find_upsets()
    with store.read() as connection:
        shown = open_episodes(connection, EPOCH)
    noted = {one.episode.text.split()[0]: one for one in shown[::-1] if one.last_note}
    untaken = [one for one in shown if not one.acknowledged]
    with store.read() as connection:
        rows = in_rows(connection, [one.episode for one in untaken])
    assert len(rows) <= 10 < len(shown)
    [bearing] = [one for one in untaken if one.episode.text == "bearing temperature 91.4 high"]
    assert "Regreased" in bearing.last_note.text
    assert noted["condensate"].episode.raises > 20
    assert noted["steam"].acknowledged.by == "Day shift"

from situate.demo.live import Simulation
from situate.demo.plant import EPOCH
from store.episodes.reading import open_episodes
from streams.processing.processor import Processor


def test_the_demo_opens_on_alarms_that_repeat_have_a_past_or_are_taken(store):
    Simulation(7, EPOCH).catch_up(Processor(store, clock="wall", now=lambda: EPOCH))
    with store.read() as connection:
        shown = open_episodes(connection, EPOCH)
    noted = {one.episode.text.split()[0]: one for one in shown[::-1] if one.last_note}
    untaken = [one for one in shown if not one.acknowledged]
    assert len(untaken) <= 10 < len(shown)
    [bearing] = [one for one in untaken if one.episode.text == "bearing temperature 91.4 high"]
    assert "Regreased" in bearing.last_note.text
    assert noted["condensate"].episode.raises > 20
    assert noted["steam"].acknowledged.by == "Day shift"

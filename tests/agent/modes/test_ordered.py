import random

from agent.modes import ordered


def test_every_copy_agrees_with_a_sorted_list_however_it_is_edited_later(monkeypatch):
    monkeypatch.setattr(ordered, "_PAGE", 2)
    chance, copies = random.Random(1), [(ordered.Intervals(), [])]
    for step in range(150):
        base, items = chance.choice(copies[-3:])
        starts = [chance.randrange(100) for _ in range(chance.choice([0, 1, 1, 9]))]
        added = [(at, f"{step}-{n}", at + chance.choice([1, 3, 60])) for n, at in enumerate(starts)]
        removed = chance.sample(items, min(len(items), chance.choice([0, 1, 4])))
        copies.append((base.edited(added, removed), sorted({*items, *added} - {*removed})))
    for copy, items in copies:
        low, time, high = sorted(chance.randrange(110) for _ in range(3))
        assert list(copy.onward((time,))) == [item for item in items if item[0] >= time]
        assert copy.before((time,)) == max((item for item in items if item[0] < time), default=None)
        reaching = [item for item in items if low <= item[0] < high and item[2] > time]
        assert list(copy.reaching(time, (low,), (high,))) == reaching[::-1]

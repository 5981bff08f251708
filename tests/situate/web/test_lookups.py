from situate.app import held_quiet
from tests.support.web import PUMP, UNIT, at, incident, shutdown


def test_an_incident_is_open_until_the_clock_reaches_its_clear(either_api):
    api, ids = either_api, ["open", "ended", "ends later"]
    api.submit(*(incident(id, ongoing=True) for id in ids), incident("one-off"))
    api.submit(
        {"type": "clear", "incident": "ended", "time": at()},
        {"type": "clear", "incident": "ends later", "time": at(hours=1)},
    )
    states = api.read("/ongoing", id=[*ids, "one-off", "unknown"])["items"]
    assert {one["id"]: (one["open"], one["cleared_at"] is not None) for one in states} == {
        "open": (True, False),
        "ended": (False, True),
        "ends later": (True, True),
    }


def test_a_filter_finds_held_incidents_older_than_those_checked_without_it(either_api, monkeypatch):
    api = either_api
    monkeypatch.setattr(held_quiet, "CHECKED", 3)
    others = [incident(f"o{n}", asset="plant1/unit10/pump3", ongoing=True) for n in range(4)]
    api.submit(shutdown(scope="plant1"), incident("old", ongoing=True), *others)

    def held(**wanted):
        page = api.read("/held", **wanted)
        return [item["decision"]["incident"] for item in page["items"]], page["complete"]

    assert held() == (["o1", "o2", "o3"], False)
    assert held(asset=UNIT) == held(asset=PUMP, mode="shutdown") == (["old"], True)
    assert held(asset=UNIT, mode="routine") == ([], True)


def test_paths_are_suggested_from_a_part_or_a_misspelling(api):
    def look_up(like):
        found = api.read("/paths", like=like)
        return found["known"], found["items"]

    pumps = [f"plant1/unit{n}/pump3" for n in (1, 2, 10)]
    assert look_up("PUMP3") == (False, pumps)
    assert look_up("unit2 pump") == (False, [pumps[1]])
    assert look_up("/plant1/unit2/") == (True, ["plant1/unit2", pumps[1]])
    assert look_up("plant1/uint2")[1][0] == "plant1/unit2"
    assert look_up("%") == (False, [])


def test_only_an_asset_makes_a_path_known(api):
    api.submit(shutdown(scope="plant1/unit9"))
    api.read("/assets")
    assert not api.read("/paths", like="plant1/unit9")["known"]
    api.submit(incident("a", asset="plant1/unit9/fan"))
    assert api.read("/paths", like="plant1/unit9")["known"]


def test_a_search_counts_the_cases_that_its_limit_left_out(api):
    every = api.read("/search", q="pump", by_words=True, limit=1000)
    few = api.read("/search", q="pump", by_words=True, limit=5)
    assert few["total"] == every["total"] == len(every["hits"]) == 24
    assert few["hits"] == every["hits"][:5]
